"""Reading the environment: variables that have a form, and the data folder.

A variable that is empty counts as unset.
"""

import math
import os
import re
import secrets
from datetime import datetime, time
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path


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
        raise ImproperlyConfigured(
            f"{variable} must be a time in UTC, such as {default}, or off."
        ) from None


def site(variable: str) -> SplitResult | None:
    if not (text := _given(variable, "").removesuffix("/")):
        return None
    if not re.fullmatch(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?", text):
        raise ImproperlyConfigured(
            f"{variable} must be an address with no path, such as "
            "https://twinsift.example.com."
        )
    return urlsplit(text)


def _given(variable: str, default: str) -> str:
    return os.environ.get(variable, "").strip().lower() or default


def home() -> Path:
    return (
        Path(
            os.environ.get("TWINSIFT_HOME")
            or user_data_path("twinsift", appauthor=False)
        )
        .expanduser()
        .resolve()
    )


def secret_key(home: Path) -> str:
    """The installation's own key. The first call makes it, and the folder."""
    path = home / "secret-key"
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home / "secret-key.lock"):
            path.touch(mode=0o600)
            if not path.read_text():
                path.write_text(secrets.token_urlsafe(50))
            return path.read_text()
    except OSError as error:
        raise ImproperlyConfigured(
            f"The data folder {home} cannot be used: {error.strerror}. Set "
            "TWINSIFT_HOME to a folder you can write to."
        ) from error


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_private(address: str) -> bool:
    """Whether nobody on the network can read what is sent there."""
    url = urlsplit(address)
    return url.scheme == "https" or is_loopback(url.hostname or "")
