"""Refusals, and telling a full disk or a lost database from a fault in Twinsift."""

import re
import shutil

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

from dedup_engine.errors import EngineError


class Refusal(Exception):
    """A request that cannot be carried out.

    The message names the cause for a person, and nothing has changed. It is shown on
    pages too, so the `options` that would help stand apart, for a command to name.
    """

    def __init__(self, message: str, *options: str) -> None:
        super().__init__(message)
        self.options = options


def in_words(error: Refusal | EngineError) -> str:
    """In the active language."""
    if isinstance(error, Refusal):
        return str(error)
    return _(error.phrase) % error.facts if error.facts else _(error.phrase)


DATABASE_ERRORS = (OperationalError, InterfaceError)
# SQLite, PostgreSQL, NumPy, CatBoost and Qdrant each raise an error of their own,
# mostly without the errno.
FULL_DISK = re.compile(
    r"No space left on device|Disk quota exceeded|or disk is full|"
    r"Not enough free space|requested and \d+ written"
)


def is_full_disk(error: BaseException | None) -> bool:
    if error is None:
        return False
    # All that SQLite says when it has no room for its shared memory.
    if "disk I/O error" in str(error):
        return shutil.disk_usage(settings.HOME).free < 2**20
    return bool(FULL_DISK.search(str(error))) or is_full_disk(error.__context__)


def is_lost_database(error: BaseException | None) -> bool:
    return isinstance(error, DATABASE_ERRORS) and not is_full_disk(error)


def describe_outage(error: BaseException | None) -> str:
    """Empty if the error is no outage."""
    if is_full_disk(error):
        return _(
            "The disk is full. Make room and try again. What was saved before is safe."
        )
    if is_lost_database(error):
        return _(
            "The database does not answer. Try again shortly. What was saved before "
            "is safe."
        )
    return ""
