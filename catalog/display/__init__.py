"""Records, clusters and scores as a person sees them. It only reads."""
