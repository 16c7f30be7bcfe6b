"""One file that holds an installation, and reads alike into either database."""
