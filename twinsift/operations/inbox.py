"""Loading each new file of a dataset's inbox, once.

The files are only read: they stay where they are.
"""

import hashlib
import os
import signal
import sys
import time
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from annotation import record_changes
from catalog.errors import Refusal
from catalog.files.reading import READING_OPTIONS, read_table
from catalog.files.sheet import Sheet
from catalog.imports.layout import Layout
from catalog.imports.options import Options
from catalog.jobs.leases import Lease
from catalog.models import Dataset
from evaluation import alerts
from evaluation.models import Alert
from twinsift.operations.models import InboxFile

OPTIONS_FILE = "options.toml"
OPTIONS = {
    "source": str,
    "replace_source": bool,
    "sheet": str,
    "encoding": str,
    "delimiter": str,
    "header_row": int,
}
# How programs name a file that they have not finished.
DRAFT_PREFIXES, DRAFT_SUFFIXES = (
    (".", "~", "_"),
    (".part", ".partial", ".filepart", ".tmp", ".crdownload", "~"),
)


class Unfinished(Exception):
    """The file is still being written."""


@dataclass(frozen=True)
class Found:
    path: Path
    size: int
    modified: int

    @classmethod
    def at(cls, path: Path) -> "Found":
        status = path.stat()
        return cls(path, status.st_size, status.st_mtime_ns)

    @property
    def name(self) -> str:
        return os.fsencode(self.path.name).decode(errors="backslashreplace")


def folder(dataset: Dataset) -> Path:
    return settings.INBOX / dataset.name


def load(lease: Lease) -> str:
    """The job. A bad file raises an alert, and the others are still loaded."""
    dataset, loaded, unfinished = lease.dataset, 0, 0
    lease.progress("reading", 0)
    # What stands in the way now. These are tried again, unlike a file whose content was
    # refused.
    obstacles: list[tuple[str, str]] = []
    try:
        files, options = _files(dataset), _options(dataset)
    except Refusal as refusal:
        files, options, obstacles = [], {}, [(str(folder(dataset)), str(refusal))]
    latest = {one.name: one for one in dataset.inbox_files.order_by("pk")}
    new = [file for file in files if not _is_as_taken(file, latest.get(file.name))]
    _wait_for_quiet(lease, new)
    for done, file in enumerate(new):
        lease.progress("reading", done / len(new))
        try:
            latest[file.name], was_imported = _take(
                lease, file, latest.get(file.name), options
            )
            loaded += was_imported
        except (Unfinished, FileNotFoundError):
            unfinished += 1
        except OSError as error:
            obstacles.append(
                (
                    file.name,
                    _("It cannot be read: %(cause)s.") % {"cause": error.strerror},
                )
            )
    refused = [
        (file.name, one.refusal)
        for file in files
        if (one := latest.get(file.name)) and one.refusal
    ]
    _alert(dataset, obstacles + refused)
    counts = {
        "loaded": loaded,
        "bad": len(obstacles + refused),
        "unfinished": unfinished,
    }
    return (
        _(
            "Files loaded: %(loaded)s. Bad: %(bad)s. Still being written: "
            "%(unfinished)s."
        )
        % counts
    )


def _files(dataset: Dataset) -> list[Found]:
    """Oldest first, so that the newest has the last word."""
    try:
        paths = list(folder(dataset).iterdir())
    except FileNotFoundError:
        paths = []
    except OSError as error:
        raise Refusal(
            _("It cannot be read: %(cause)s.") % {"cause": error.strerror}
        ) from error
    found = []
    for path in paths:
        name = path.name.lower()
        if (
            name != OPTIONS_FILE
            and not name.startswith(DRAFT_PREFIXES)
            and not name.endswith(DRAFT_SUFFIXES)
        ):
            with suppress(FileNotFoundError):
                if path.is_file() and not path.is_symlink():
                    found.append(Found.at(path))
    return sorted(found, key=lambda file: (file.modified, file.name))


def _options(dataset: Dataset) -> dict[str, Any]:
    try:
        options = tomllib.loads(
            (folder(dataset) / OPTIONS_FILE).read_text(encoding="utf-8-sig")
        )
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise Refusal(f"{OPTIONS_FILE}: {error}") from error
    for name, value in options.items():
        if type(value) is not OPTIONS.get(name) or (
            isinstance(value, int) and value < 0
        ):
            known = ", ".join(
                f"{option} ({kind.__name__})" for option, kind in OPTIONS.items()
            )
            message = _(
                "%(file)s cannot have %(name)s = %(value)r. Options: %(known)s."
            )
            raise Refusal(
                message
                % {"file": OPTIONS_FILE, "name": name, "value": value, "known": known}
            )
    return options


def _is_as_taken(file: Found, taken: InboxFile | None) -> bool:
    return taken is not None and (taken.size, taken.modified) == (
        file.size,
        file.modified,
    )


def _wait_for_quiet(lease: Lease, files: list[Found]) -> None:
    """Until the newest has had time to change again.

    A clock that is ahead adds nothing to the wait.
    """
    if files:
        until = (
            min(files[-1].modified / 1e9, time.time()) + settings.INBOX_QUIET_SECONDS
        )
        while (left := until - time.time()) > 0:
            lease.progress("reading", 0)
            time.sleep(min(left, 1))


def _take(
    lease: Lease, file: Found, earlier: InboxFile | None, options: dict[str, Any]
) -> tuple[InboxFile, bool]:
    """Its row, and whether it was imported."""
    _require_finished(file)
    with file.path.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    taken = InboxFile(
        dataset=lease.dataset,
        name=file.name,
        size=file.size,
        modified=file.modified,
        digest=digest,
    )
    was_touched = earlier and not earlier.refusal and earlier.digest == digest
    was_renamed = lease.dataset.inbox_files.filter(
        digest=digest, modified=file.modified, refusal=""
    ).exists()
    sheet = None
    if not (was_touched or was_renamed):
        try:
            reading = {
                name: value
                for name, value in options.items()
                if name in READING_OPTIONS
            }
            sheet = read_table(file.path, name=file.name, **reading)
        except Refusal as refusal:
            taken.refusal = str(refusal)
    _require_finished(file)
    with lease.writing():
        if sheet is not None:
            taken.refusal = _import(lease.dataset, sheet, file.name, options)
        taken.save()
    return taken, sheet is not None and not taken.refusal


def _import(dataset: Dataset, sheet: Sheet, name: str, options: dict[str, Any]) -> str:
    """The cause, if it is refused."""
    chosen = Options(
        quotes_records=False,
        **{
            option: value
            for option, value in options.items()
            if option not in READING_OPTIONS
        },
    )
    try:
        with transaction.atomic():
            _require_known_column(dataset.lock(), sheet, chosen)
            record_changes.import_sheet(dataset.name, sheet, name, chosen)
    except Refusal as refusal:
        return str(refusal)
    return ""


def _require_known_column(dataset: Dataset, sheet: Sheet, chosen: Options) -> None:
    """By name or from an earlier import, since nobody is there to check a guess."""
    mapping, known = Layout(dataset, sheet, chosen, guess=False).mapping, dataset.kinds
    if known and all(known.keys().isdisjoint(to) for to in mapping.values()):
        raise Refusal(
            _(
                "It has none of the dataset's columns, so it seems to be meant for "
                "another."
            )
        )


def _require_finished(file: Found) -> None:
    if Found.at(file.path) != file or _is_open_for_writing(file.path):
        raise Unfinished


def _is_open_for_writing(path: Path) -> bool:
    """Linux refuses a read lease on such a file, if it is local and ours.

    Elsewhere only the quiet time tells.
    """
    if sys.platform != "linux":
        return False
    import fcntl

    with path.open("rb") as file:
        try:
            # A writer who comes while we hold the lease is announced by a signal, and
            # the usual one would end us.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return isinstance(error, BlockingIOError) and _grants_leases(path)
    return False


def _grants_leases(path: Path) -> bool:
    """Network file systems give the same answer for a file that nobody has open."""
    mounts = [
        one
        for one in psutil.disk_partitions(all=True)
        if path.resolve().is_relative_to(one.mountpoint)
    ]
    return not max(mounts, key=lambda one: len(one.mountpoint)).fstype.startswith(
        ("nfs", "cifs", "smb")
    )


def _alert(dataset: Dataset, problems: list[tuple[str, str]]) -> None:
    """A further bad file is an incident of its own: an alert that is open, or
    dismissed, would tell nobody of it.
    """
    findings = [
        ("failed", {"subject": name, "cause": cause}) for name, cause in problems
    ]
    with transaction.atomic():
        told = (
            dataset.lock().alerts.filter(kind=Alert.Kind.INBOX, closed_at=None).first()
        )
        if told and any(list(finding) not in told.findings for finding in findings):
            alerts.follow(dataset, Alert.Kind.INBOX, [])
        alerts.follow(dataset, Alert.Kind.INBOX, findings)
