"""Pictures from a folder or an archive, copied into a dataset's photo folder."""

import io
import lzma
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, NamedTuple

from dedup_engine.errors import EngineError
from dedup_engine.photos.store import MOST_BYTES
from dedup_engine.phrases import _
from dedup_engine.schema import PICTURE_TYPES

SUFFIXES = {f".{one}" for one in PICTURE_TYPES}
# Pictures hardly compress, so an archive that grows more than this holds something
# else.
MOST_GROWTH, ALWAYS_ALLOWED_BYTES = 20, 200 * 2**20
MOST_FILES = 2_000_000
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
)


class _Entry(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]


def copy_photos(
    source: Path,
    folder: Path,
    name: str | None = None,
    is_wanted: Callable[[str], bool] = bool,
) -> int:
    """Copy the pictures of a folder or a zip or tar archive, keeping their relative
    paths, and count them.

    Links, hidden files and other kinds of file are passed over. If the source is
    refused, nothing is copied. `name` is what messages call the source, for an upload
    that was saved under another name.
    """
    name = name or source.name
    if not source.exists():
        raise EngineError(f"There is no folder or archive of photos at {source}.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as staging:
            paths = [
                path
                for path in _unpack(source, Path(staging), name)
                if is_wanted(str(path))
            ]
            for path in paths:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                Path(staging, path).replace(folder / path)
    except _DAMAGE as error:
        raise EngineError(
            _("%(name)s is damaged or encrypted: %(cause)s"), name=name, cause=error
        ) from error
    except OSError as error:
        raise EngineError(
            _("The photos of %(name)s could not be copied: %(cause)s"),
            name=name,
            cause=error.strerror or error,
        ) from error
    return len(paths)


def _unpack(source: Path, staging: Path, name: str) -> set[PurePosixPath]:
    paths, room = set(), _room(source, staging)
    for count, entry in enumerate(_entries(source, name)):
        room -= entry.size
        if (room < 0 and not source.is_dir()) or count >= MOST_FILES:
            raise EngineError(
                _(
                    "%(name)s unpacks to far more than its own size, or more than the "
                    "disk has free."
                ),
                name=name,
            )
        if (path := _picture_path(entry.name, name)) is None:
            continue
        if entry.size > MOST_BYTES:
            raise EngineError(
                _("%(photo)s in %(name)s is larger than %(limit)s MB."),
                photo=entry.name,
                name=name,
                limit=MOST_BYTES // 2**20,
            )
        if stream := entry.open():
            (staging / path).parent.mkdir(parents=True, exist_ok=True)
            with stream:
                (staging / path).write_bytes(stream.read(entry.size))
            paths.add(path)
    if not paths:
        raise EngineError(
            _("%(name)s holds no pictures (%(types)s)."),
            name=name,
            types=", ".join(sorted(SUFFIXES)),
        )
    return paths


def _room(source: Path, staging: Path) -> int:
    return min(
        max(MOST_GROWTH * source.stat().st_size, ALWAYS_ALLOWED_BYTES),
        shutil.disk_usage(staging).free,
    )


def _picture_path(entry: str, name: str) -> PurePosixPath | None:
    path = PurePosixPath(entry.replace("\\", "/"))
    if (
        path.is_absolute()
        or ".." in path.parts
        or any(PureWindowsPath(part).drive for part in path.parts)
    ):
        raise EngineError(
            _("%(name)s has a path that leads outside it: %(path)s"),
            name=name,
            path=entry,
        )
    hidden = any(part.startswith((".", "__MACOSX")) for part in path.parts)
    return path if path.suffix.lower() in SUFFIXES and not hidden else None


def _entries(source: Path, name: str) -> Iterator[_Entry]:
    """The ordinary files in a folder or an archive."""
    if source.is_dir():
        for path in sorted(source.rglob("*")):
            if stat.S_ISREG((status := path.lstat()).st_mode):
                yield _Entry(
                    path.relative_to(source).as_posix(),
                    status.st_size,
                    partial(io.FileIO, path),
                )
    elif tarfile.is_tarfile(source):
        with tarfile.open(source) as tar:
            yield from (
                _Entry(item.name, item.size, partial(tar.extractfile, item))
                for item in tar
                if item.isfile()
            )
    elif zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as archive:
            for item in archive.infolist():
                if not item.is_dir() and not stat.S_ISLNK(item.external_attr >> 16):
                    yield _Entry(
                        item.filename, item.file_size, partial(archive.open, item)
                    )
    else:
        raise EngineError(
            _("%(name)s is neither a folder nor a zip or tar archive."), name=name
        )
