"""Cells read as text, numbers, dates, phones, codes and addresses.

Nothing here knows of a table.
"""
