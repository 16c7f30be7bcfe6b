"""Reading environment variables that have a form. One that is empty counts as unset."""

import math
import os
from datetime import datetime, time

from django.core.exceptions import ImproperlyConfigured


def choice(variable: str, *choices: str) -> str:
    """The first is the default."""
    if (text := _given(variable, choices[0])) not in choices:
        raise ImproperlyConfigured(f"{variable} must be one of: {', '.join(choices)}.")
    return text


def seconds(variable: str, default: float) -> float:
    try:
        number = float(_given(variable, str(default)))
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        raise ImproperlyConfigured(f"{variable} must be a number of seconds.")
    return number


def count(variable: str, default: int) -> int:
    if not (text := _given(variable, "")):
        return default
    if not (text.isascii() and text.isdigit() and int(text)):
        raise ImproperlyConfigured(f"{variable} must be a whole number from 1 up.")
    return int(text)


def time_of_day(variable: str, default: str) -> time | None:
    text = _given(variable, default)
    try:
        return None if text == "off" else datetime.strptime(text, "%H:%M").time()
    except ValueError:
        raise ImproperlyConfigured(f"{variable} must be a time in UTC, such as {default}, or off.") from None


def _given(variable: str, default: str) -> str:
    return os.environ.get(variable, "").strip().lower() or default
