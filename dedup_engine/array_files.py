"""Named arrays in one Arrow file, which is mapped rather than read."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import pyarrow as pa
import scipy

from dedup_engine.arrays import TOKEN_BITS

# Numbers in one or two dimensions, texts, or rows of tokens as a sparse matrix.
Arrays = Mapping[str, Any]


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes its name once it is complete, so two processes may write the
    same one.
    """
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Bundle(Mapping[str, Any]):
    """Arrays in Arrow's form.

    A file has one row, so that its arrays may differ in length.
    """

    def __init__(self, columns: dict[str, pa.Array], path: Path | None = None) -> None:
        self.columns, self._path = columns, path

    @classmethod
    def of(cls, arrays: "Arrays | Unopened") -> "Bundle":
        if isinstance(arrays, Unopened):
            if arrays.fetch:
                arrays.fetch(arrays.path)
            return cls.load(arrays.path)
        if isinstance(arrays, Bundle):
            return arrays
        return cls({name: _encoded(one) for name, one in arrays.items()})

    @classmethod
    def load(cls, path: Path) -> Self:
        with pa.memory_map(str(path)) as file:
            row = pa.ipc.open_file(file).get_batch(0)
        return cls(
            {
                name: column.values
                for name, column in zip(row.schema.names, row.columns, strict=True)
            },
            path,
        )

    def save(self, path: Path) -> None:
        """A file never changes, so folders share it where they can."""
        if self._path and self._path.exists():
            link(self._path, path)
            return
        lists = {
            name: pa.LargeListArray.from_arrays(as_arrow([0, len(one)]), one)
            for name, one in self.columns.items()
        }
        row = pa.RecordBatch.from_arrays(list(lists.values()), names=list(lists))
        with replacing(path) as file, pa.ipc.new_file(file, row.schema) as writer:
            writer.write_batch(row)
        self._path = path

    def under(self, prefix: str) -> "Bundle":
        """The arrays that `prefixed` has named."""
        return Bundle(
            {
                name.removeprefix(f"{prefix}/"): column
                for name, column in self.columns.items()
                if name.startswith(f"{prefix}/")
            }
        )

    def __getitem__(self, name: str) -> Any:
        return _decoded(self.columns[name])

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)


@dataclass(frozen=True)
class Unopened:
    """A bundle's file, to be mapped only while it is in use."""

    path: Path
    fetch: Callable[[Path], None] | None = None  # if it may not be there yet


def save(arrays: Arrays | Unopened, path: Path) -> None:
    if isinstance(arrays, Unopened):
        link(arrays.path, path)
    else:
        Bundle.of(arrays).save(path)


def prefixed(prefix: str, arrays: Arrays) -> dict[str, Any]:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def link(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    if not (target.exists() and target.samefile(source)):
        target.unlink(missing_ok=True)
        try:
            os.link(source, target)
        except OSError:  # some shared file systems have no hard links
            shutil.copyfile(source, target)


def _encoded(array: Any) -> pa.Array:
    if hasattr(array, "indptr"):
        entries = pa.StructArray.from_arrays(
            [as_arrow(array.indices, np.int32), as_arrow(array.data)], ["id", "weight"]
        )
        return pa.ListArray.from_arrays(as_arrow(array.indptr, np.int32), entries)
    if isinstance(array, list) or array.dtype == object:
        return pa.array(array, pa.large_string())
    if array.ndim == 1:
        return as_arrow(array)
    flat = as_arrow(array.reshape(-1))
    return pa.Array.from_buffers(
        pa.list_(flat.type, array.shape[1]), len(array), [None], children=[flat]
    )


def as_arrow(values: Any, dtype: type | None = None) -> pa.Array:
    """Through buffers, here and below, as pyarrow's conversions import pandas."""
    array = np.ascontiguousarray(values, dtype)
    data = np.packbits(array, bitorder="little") if array.dtype == bool else array
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(array.dtype), len(array), [None, pa.py_buffer(data)]
    )


def _decoded(array: pa.Array) -> Any:
    if pa.types.is_list(array.type):
        (ids, weights), starts = (
            map(_decoded, array.flatten().flatten()),
            _decoded(array.offsets),
        )
        return scipy.sparse.csr_array(
            (np.asarray(weights, np.float32), ids, starts - starts[0]),
            (len(array), 1 << TOKEN_BITS),
        )
    if pa.types.is_fixed_size_list(array.type):
        return _decoded(array.flatten()).reshape(len(array), array.type.list_size)
    if pa.types.is_large_string(array.type):
        return array.to_numpy(zero_copy_only=False)
    data, end = array.buffers()[1] or b"", array.offset + len(array)
    if pa.types.is_boolean(array.type):
        return np.unpackbits(
            np.frombuffer(data, np.uint8), count=end, bitorder="little"
        ).view(bool)[array.offset :]
    name = str(array.type)
    return np.frombuffer(data, {"float": "float32"}.get(name, name), end)[
        array.offset :
    ]


def release_memory() -> None:
    """Give freed memory back to the system, which allocators are slow to do."""
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
