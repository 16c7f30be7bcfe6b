"""The REST calls that change records."""
