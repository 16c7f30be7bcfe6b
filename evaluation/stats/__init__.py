"""The statistics of audits, as plain functions on arrays. docs/evaluation.md explains the methods."""
