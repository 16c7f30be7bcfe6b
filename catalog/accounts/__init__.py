"""People, their passwords and tokens, and who is asking.

A Django app with the label `accounts`. It knows nothing of datasets: roles on those are
in `catalog.datasets.access`. Its pages are in `twinsift.web`.
"""
