"""Matching records as they come, between runs.

The embedded index opens in one process only. So a request does not search: `asking`
leaves a row, and `owner`, in the process that holds the index, answers it. Nothing here
waits for the index inside a transaction.
"""
