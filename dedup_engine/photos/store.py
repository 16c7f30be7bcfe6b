"""Where photos come from, where their display copies are kept, and why one fails."""

import hashlib
import os
import re
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from dedup_engine.photos.references import is_url

MOST_BYTES = 50 * 2**20
_LEAVING = re.compile(r"^/|(?:^|/)\.\.(?:/|$)")
_ACCEPTED = "image/jpeg, image/png, image/webp, image/*;q=0.5"


class Problem(StrEnum):
    missing = "missing"  # no such file, or the server gave an error or took too long
    refused = "refused"  # outside the photo folders, at a private address, or too large
    unreadable = "unreadable"  # not a picture
    not_fetched = "not_fetched"  # a web address, while fetching is off


class PhotoError(Exception):
    def __init__(self, problem: Problem, reason: str) -> None:
        super().__init__(reason)
        self.problem = problem


def cache_path(folder: Path, key: str, suffix: str) -> Path:
    digest = hashlib.blake2b(key.encode(errors="replace"), digest_size=16).hexdigest()
    return folder / digest[:2] / f"{digest[2:]}{suffix}"


@dataclass(frozen=True)
class PhotoStore:
    """A reference is an http(s) address, or a relative path under one of `folders`.

    Reading writes only to `cache`.
    """

    cache: Path
    folders: Sequence[Path] = ()
    fetch: bool = False
    allow_private: bool = False

    def picture(self, reference: str) -> Path | None:
        """The display-size JPEG, if a run has read this photo. Never fetches."""
        try:
            path = self.cached_at(reference)
        except PhotoError:
            return None
        return path if path.is_file() else None

    def cached_at(self, reference: str) -> Path:
        """Where the display copy belongs. A file that is replaced gets a new place."""
        if is_url(reference):
            return cache_path(self.cache, reference, ".jpg")
        status = self._file(reference).stat()
        return cache_path(
            self.cache, f"{reference}|{status.st_size}|{status.st_mtime_ns}", ".jpg"
        )

    def original(self, reference: str) -> bytes:
        if is_url(reference):
            if not self.fetch:
                raise PhotoError(Problem.not_fetched, "fetching is off")
            return self._download(reference)
        try:
            return self._file(reference).read_bytes()
        except OSError as error:
            raise PhotoError(Problem.unreadable, "the file cannot be opened") from error

    def delete(self, reference: str) -> None:
        """The display copy and the file, as far as there are any."""
        with suppress(PhotoError):
            self.cached_at(reference).unlink(missing_ok=True)
            if not is_url(reference):
                self._file(reference).unlink()

    def _download(self, url: str) -> bytes:
        from dedup_engine import http

        try:
            return http.download(
                url,
                _ACCEPTED,
                MOST_BYTES,
                lambda address: self.allow_private or http.is_public(address),
            )
        except http.RequestFailed as error:
            problem = (
                Problem.refused
                if isinstance(error, http.RequestRefused)
                else Problem.missing
            )
            raise PhotoError(problem, str(error)) from error

    def _file(self, reference: str) -> Path:
        relative = reference.replace("\\", "/")
        if _LEAVING.search(relative):
            raise PhotoError(Problem.refused, "the path leaves the photo folder")
        for folder in self.folders:
            try:
                # As text, since most of a missing file's time would go on its `Path`.
                status = os.stat(f"{folder}/{relative}")  # noqa: PTH116
                path = (folder / relative).resolve()
            except (OSError, ValueError, RuntimeError):
                # Also a name that no file can have, or a loop of links.
                continue
            if not path.is_relative_to(folder.resolve()):
                raise PhotoError(Problem.refused, "the path leaves the photo folder")
            if status.st_size > MOST_BYTES:
                raise PhotoError(Problem.refused, "the file is too large")
            if stat.S_ISREG(status.st_mode):
                return path
        raise PhotoError(Problem.missing, "there is no such file")
