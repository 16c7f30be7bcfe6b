"""The first model and its adaptation to a table; which pairs to ask about; and why a pair scored as it did."""
