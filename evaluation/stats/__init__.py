"""The statistics of audits, as plain functions on arrays, with no Django.

docs/statistics.md explains the methods.
"""
