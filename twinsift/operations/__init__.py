"""Looking after an installation: the daily pipeline, health, backups and upgrades.

A Django app with the label `operations`.
"""
