"""What is stored, and the runs over it.

A file is read by `files`, stored by `imports`, matched by `runs` into `clusters`, and
written out by `exporting`. This package may use `dedup_engine`. It knows nothing of
questions, answers or audits: `annotation` writes its decisions, and `evaluation` its
model versions.

Whatever writes to a dataset first calls `Dataset.lock` in a transaction, and takes a
change number if it alters records or decisions. "Under the lock" in a docstring means
that the caller has done so.
"""
