"""The statistics of the pair audit, as plain functions on arrays. docs/evaluation.md explains the methods."""
