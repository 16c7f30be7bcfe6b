"""What can be added to a table before it is matched: photos, embeddings and positions."""
