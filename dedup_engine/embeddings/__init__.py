"""Neural embeddings of texts and photos. Only `models` needs the optional extra."""
