"""The data folder, which holds all of an installation's state."""

import os
import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path


def locate() -> Path:
    return Path(os.environ.get("TWINSIFT_HOME") or user_data_path("twinsift", appauthor=False)).expanduser().resolve()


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
            f"The data folder {home} cannot be used: {error.strerror}. Set TWINSIFT_HOME to a folder you can write to."
        ) from error
