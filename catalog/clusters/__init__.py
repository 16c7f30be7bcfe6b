"""The live clusters, the decisions that bind them, and their merged records.

It reads a run's stored scores, and never runs the matcher. Readers take no lock: they
see the generation that `Dataset.generation` names, and a replaced one stays until the
next run begins.
"""
