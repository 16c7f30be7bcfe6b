"""Files to sheets of text, and back. It knows nothing of datasets or the database."""
