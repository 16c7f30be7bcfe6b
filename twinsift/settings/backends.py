"""Where the rows and the workers' messages go: the data folder, or the servers that the
environment names.
"""

import hashlib
import os
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured


def database(home: Path) -> dict[str, Any]:
    if url := _url(
        "DATABASE_URL", "postgresql://USER:PASSWORD@HOST/NAME", "postgresql", "postgres"
    ):
        try:
            return dict(
                dj_database_url.parse(url, conn_max_age=None, conn_health_checks=True)
            )
        except ValueError as error:
            raise ImproperlyConfigured(
                "DATABASE_URL cannot be read. Percent-encode its user and password."
            ) from error
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home / "twinsift.sqlite3",
        "CONN_MAX_AGE": None,
        # IMMEDIATE takes the write lock up front, so a busy database means a wait
        # rather than an error.
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 120,
            # So that what is erased is gone.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
        },
    }


def broker(file: Path, identity: str) -> tuple[str, dict[str, Any]]:
    """Celery's address and transport options."""
    if url := _url("REDIS_URL", "redis://HOST:PORT/0", "redis", "rediss"):
        # Installations that share a Redis must not take each other's messages.
        installation = hashlib.sha256(f"broker {identity}".encode()).hexdigest()[:12]
        # By default a send waits for ever on a Redis that has gone silent, and so does
        # the request that made it.
        timeouts = {"socket_connect_timeout": 5, "socket_timeout": 5}
        return _verifying(url), {
            "global_keyprefix": f"twinsift-{installation}:",
            **timeouts,
        }
    # Or a "?", ";" or "%" in the folder's name would be read as part of the address.
    return f"sqla+sqlite:///{quote(str(file))}", {}


def _verifying(url: str) -> str:
    """Unless told otherwise, kombu takes any certificate."""
    query = url.partition("?")[2]
    if not url.startswith("rediss:") or "ssl_cert_reqs" in parse_qs(query):
        return url
    return f"{url.rstrip('?')}{'&' if query else '?'}ssl_cert_reqs=required"


def mail_server() -> tuple[str, int, str, str, bool, bool]:
    """Host, port, user, password, and whether to use STARTTLS or TLS.

    A password is never sent in the clear.
    """
    url = urlsplit(
        _url("TWINSIFT_SMTP_URL", "smtp://USER:PASSWORD@HOST:PORT", "smtp", "smtps")
    )
    user, password, is_tls = (
        unquote(url.username or ""),
        unquote(url.password or ""),
        url.scheme == "smtps",
    )
    try:
        port = url.port or (465 if is_tls else 587 if user else 25)
    except ValueError as error:
        raise ImproperlyConfigured(
            "TWINSIFT_SMTP_URL cannot be read. Percent-encode its user and password."
        ) from error
    return url.hostname or "", port, user, password, bool(user) and not is_tls, is_tls


def _url(variable: str, example: str, *schemes: str) -> str:
    url = os.environ.get(variable, "").strip()
    if url and url.partition("://")[0] not in schemes:
        # The value is not repeated, as it may hold a password.
        raise ImproperlyConfigured(
            f"{variable} must look like {example}. Unset it to do without."
        )
    return url
