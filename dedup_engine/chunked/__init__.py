"""Evidence for a table of any size, gathered in chunks that any process with the same folder can take."""
