"""Looking for a word in every file of a folder, also in the compressed ones."""

import re
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import pyarrow as pa

ZSTD_FRAME = re.compile(rb"\x28\xb5\x2f\xfd")


def holding(folder, word):
    # The second is how NumPy keeps text.
    spellings = [word.encode(), word.encode("utf-32-le")]
    return {
        path
        for path in folder.rglob("*")
        if path.is_file()
        and any(one in part for part in _contents(path) for one in spellings)
    }


def everything_in(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return b"".join(part for path in files for part in _contents(path))


def _contents(path):
    parts = [path.read_bytes()]
    if path.suffix in (".zip", ".npz"):
        with ZipFile(path) as packed:
            parts += map(packed.read, packed.namelist())
    for part in parts:
        yield part
        for frame in ZSTD_FRAME.finditer(part):
            yield _unpacked(part[frame.start() :])


def _unpacked(data):
    """As far as it goes: other bytes follow the frame."""
    found, stream = bytearray(), pa.CompressedInputStream(pa.BufferReader(data), "zstd")
    with suppress(OSError):
        while byte := stream.read(1):
            found += byte
    return found
