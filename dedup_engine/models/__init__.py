"""The first model, its adaptation to a table, and which pairs to ask about."""
