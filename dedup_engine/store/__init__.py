"""What a run keeps: its statistics and its parsed records, in Arrow files."""
