"""Phrases for people.

The engine keeps them in English, and its caller may translate them.
"""


def _(phrase: str) -> str:
    """Mark a phrase for gettext's catalogue."""
    return phrase
