"""Product catalogues: exact keys within a supplier, and the model for the rest."""
