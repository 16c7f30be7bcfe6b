"""A sheet's way into a dataset: `identity` names each record, `importing` stores it.

Call `importing` through `annotation.record_changes`, so that the queue follows.
"""
