"""Which pairs to compare: records as vectors, the indexes that search them, and growth
between groups.
"""
