"""Columns parsed by their kind, and the named measures of a pair of records."""
