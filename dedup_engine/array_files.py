"""Arrays in files, which may be larger than the memory that is spent on them."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes its name once it is complete, so two processes may write the same one."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def save_bundle(path: Path, arrays: Arrays) -> None:
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_bundle(path: Path, *names: str) -> dict[str, NDArray[Any]]:
    """All of its arrays, or those named."""
    with np.load(path) as bundle:
        return {name: bundle[name] for name in names or bundle}


def save_arrays(folder: Path, arrays: Arrays) -> None:
    save_joined(folder, [arrays])


def save_joined(folder: Path, parts: Iterable[Arrays]) -> None:
    """A file for each name, with the rows of every part in turn. One part is in memory at a time."""
    folder.mkdir(exist_ok=True)
    with ExitStack() as stack:
        writers: dict[str, _Appender] = {}
        for part in parts:
            for name, array in part.items():
                if name not in writers:
                    writers[name] = _Appender(stack.enter_context((folder / f"{name}.npy").open("wb")), array)
                writers[name].append(array)


def mapped(folder: Path, *names: str) -> dict[str, Any]:
    return {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names}


class _Appender:
    """The format pads its header, so that the number of rows can be corrected in place."""

    def __init__(self, file: IO[bytes], like: NDArray[Any]) -> None:
        self._file, self._dtype, self._shape = file, like.dtype, [0, *like.shape[1:]]
        self._write_header()

    def append(self, rows: NDArray[Any]) -> None:
        self._file.write(np.ascontiguousarray(rows, self._dtype).reshape(-1).view(np.uint8).data)
        self._shape[0] += len(rows)
        self._file.seek(0)
        self._write_header()
        self._file.seek(0, 2)

    def _write_header(self) -> None:
        header = {"descr": self._dtype.str, "fortran_order": False, "shape": tuple(self._shape)}
        np.lib.format.write_array_header_1_0(self._file, header)
