"""A sheet's way into a dataset.

`layout` lines its columns up, `identity` names its rows, `changes` compares them with
the records, and `importing` stores them. Change records through
`annotation.record_changes`, so that the queue follows.
"""
