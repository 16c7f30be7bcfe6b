"""The live clusters, the decisions that bind them, and their merged records.

It reads a run's stored scores, and never runs the matcher. Readers take no lock: they
see the rows that `Dataset.rows_generation` names, and replaced ones stay until the next
run that writes them all.
"""
