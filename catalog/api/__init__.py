"""REST calls on what is stored, and the base classes of every package's calls.

The calls that change records are in `twinsift.web.api`, since the queue must follow
them.
"""
