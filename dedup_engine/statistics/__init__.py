"""What is counted over a whole table, so that any part of it can be read as the whole
was.
"""
