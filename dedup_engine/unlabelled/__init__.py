"""Judging pairs with no labels: a first guess by fixed weights, refined by what the table itself shows."""
