"""Rows that wait on disk, so that a large feed takes little memory."""

import marshal
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import Any

IN_MEMORY = 2**23  # bytes


def spooled(rows: Iterable[list[str]]) -> Sequence[list[str]]:
    """A list if they are few. Each is padded to the width of the widest."""
    spool = _Spool(rows)
    return spool if spool.ends[-1] > IN_MEMORY else list(spool)


class _Spool(Sequence[list[str]]):
    def __init__(self, rows: Iterable[list[str]]) -> None:
        self._file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self.ends, self._width = array("q", [0]), 0
        for row in rows:
            self._width = max(self._width, len(row))
            self.ends.append(self.ends[-1] + self._file.write(marshal.dumps(row)))

    def __len__(self) -> int:
        return len(self.ends) - 1

    def __iter__(self) -> Iterator[list[str]]:
        return map(self._read, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        found = range(len(self))[index]
        return (
            [*map(self._read, found)] if isinstance(found, range) else self._read(found)
        )

    def _read(self, index: int) -> list[str]:
        start = self._file.seek(self.ends[index])
        row: list[str] = marshal.loads(self._file.read(self.ends[index + 1] - start))
        return row + [""] * (self._width - len(row))
