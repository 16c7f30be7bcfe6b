"""Matching records as they come, between runs."""
