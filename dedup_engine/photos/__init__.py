"""Photos: where they are kept, which of them show the same picture, and what that says
about records.
"""
