"""Pages on what is stored, and what every package's pages share."""
