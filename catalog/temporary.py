"""Temporary folders that do not outlast a killed process for long.

Each is locked while it is in use, so any process, on any host, can tell which are left
over.
"""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from typing import BinaryIO

from django.apps import apps
from django.conf import settings
from filelock import FileLock, Timeout

ELSEWHERE = ".elsewhere.json"


def root() -> Path:
    # The library writes tables with no installation.
    is_installed = apps.ready and apps.is_installed("catalog")
    return settings.HOME / "tmp" if is_installed else Path(gettempdir())


@contextmanager
def folder(*elsewhere: Path) -> Iterator[Path]:
    """The files and folders `elsewhere` are deleted with it."""
    own = root() / uuid.uuid4().hex
    own.parent.mkdir(exist_ok=True)
    with _removing(own):
        own.mkdir(mode=0o700)
        if elsewhere:
            names = [str(path.absolute()) for path in elsewhere]
            (own / ELSEWHERE).write_text(json.dumps(names), encoding="utf-8")
        yield own


@contextmanager
def replacing(target: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that takes the target's place once it is complete and on disk."""
    draft = target.with_name(f".twinsift-{uuid.uuid4().hex[:16]}.part")
    with folder(draft):
        draft.touch(mode, exist_ok=False)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def sweep() -> None:
    for left in filter(Path.is_dir, root().glob("*")):
        with suppress(Timeout), _removing(left, blocking=False):
            pass


@contextmanager
def _removing(own: Path, blocking: bool = True) -> Iterator[None]:
    lock = own.with_suffix(".lock")
    try:
        with FileLock(lock, blocking=blocking):
            try:
                yield
            finally:
                # What cannot go yet, as an open file on Windows, waits for a sweep.
                if remove(*_elsewhere(own)):
                    remove(own)
    finally:
        if not own.exists():
            remove(lock)


def _elsewhere(own: Path) -> list[Path]:
    try:
        return [*map(Path, json.loads((own / ELSEWHERE).read_bytes()))]
    except (FileNotFoundError, ValueError):  # none, or none yet
        return []


def remove(*paths: Path) -> bool:
    """Files or folders. Says whether all are gone."""
    for path in paths:
        shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            path.unlink()
    return not any(map(Path.exists, paths))
