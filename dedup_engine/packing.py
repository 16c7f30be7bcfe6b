"""Prepared records as one string of bytes each, so that any few of a million can be compared without parsing them.

An object is packed by its arrays, wherever they are inside it. Each must have a row per record. The rest of it is the
same for all records, and comes from a sample.
"""

import json
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np
from scipy import sparse

from dedup_engine.arrays import ranges
from dedup_engine.census import Census
from dedup_engine.tokens import token_rows

Packed = TypeVar("Packed")
# Where the arrays are: a number for an array, or the shapes of those parts of an object that hold any.
Shape = int | dict[Any, "Shape"]
ENTRY = np.dtype([("id", "<i4"), ("weight", "<f4")])


class Packer(Generic[Packed]):
    """A record is its numbers and its counts of tokens, then those tokens, then its texts in JSON."""

    def __init__(self, sample: Packed) -> None:
        self.sample = sample
        self._paths: list[tuple[Any, ...]] = []
        self._shapes: dict[int, Shape | None] = {}
        self._shape = self._survey(sample, ())
        arrays = list(enumerate(self._arrays(sample)))
        self._sparse = [number for number, array in arrays if sparse.issparse(array)]
        self._texts = [number for number, array in arrays if array.dtype == object]
        self._numbers = [number for number, _ in arrays if number not in {*self._sparse, *self._texts}]
        columns = [(str(number), arrays[number][1].dtype, arrays[number][1].shape[1:]) for number in self._numbers]
        self._head = np.dtype([*columns, ("sizes", "<i4", (len(self._sparse),))])

    @property
    def head_size(self) -> int:
        return self._head.itemsize

    def pack(self, whole: Packed) -> list[bytes]:
        arrays = list(self._arrays(whole))
        (count,) = {array.shape[0] for array in arrays}
        heads = np.zeros(count, self._head)
        for number in self._numbers:
            np.copyto(heads[str(number)], arrays[number], casting="safe")
        sizes = heads["sizes"]
        sizes[:] = np.array([np.diff(arrays[number].indptr) for number in self._sparse]).T
        entries = np.empty(sizes.sum(), ENTRY)
        for number, places in zip(self._sparse, _places(sizes), strict=True):
            entries["id"][places], entries["weight"][places] = arrays[number].indices, arrays[number].data
        bounds = pairwise(np.r_[0, np.cumsum(sizes.sum(axis=1))].tolist())
        texts = zip(range(count), *(arrays[number] for number in self._texts), strict=True)
        return [
            heads[row : row + 1].tobytes()
            + entries[start:end].tobytes()
            + json.dumps(own, ensure_ascii=False).encode(errors="surrogatepass")
            for (start, end), (row, *own) in zip(bounds, texts, strict=True)
        ]

    def unpack(self, records: Sequence[bytes]) -> Packed:
        size = self.head_size
        heads = np.frombuffer(b"".join([record[:size] for record in records]), self._head)
        arrays, sizes = self._numbers_of(heads), heads["sizes"]
        ends = list(zip(records, (size + ENTRY.itemsize * sizes.sum(axis=1)).tolist(), strict=True))
        entries = np.frombuffer(b"".join([memoryview(record)[size:end] for record, end in ends]), "<i8")
        for column, (number, places) in enumerate(zip(self._sparse, _places(sizes), strict=True)):
            own = entries[places].view(ENTRY)
            arrays[number] = token_rows(sizes[:, column], own["id"], own["weight"])
        texts = json.loads(b"[" + b",".join([record[end:] for record, end in ends]) + b"]")
        columns = np.array(texts, dtype=object).reshape(len(records), len(self._texts)).T
        return self._rebuild(self.sample, self._shape, arrays | dict(zip(self._texts, columns, strict=True)), {})

    def unpack_numbers(self, heads: bytes) -> Packed:
        """From the first `head_size` bytes of each record. Its tokens and texts are None."""
        arrays = dict.fromkeys(range(len(self._paths))) | self._numbers_of(np.frombuffer(heads, self._head))
        return self._rebuild(self.sample, self._shape, arrays, {})

    def _numbers_of(self, heads: np.ndarray) -> dict[int, Any]:
        return {number: heads[str(number)].copy() for number in self._numbers}

    def _survey(self, thing: Any, path: tuple[Any, ...]) -> Shape | None:
        if isinstance(thing, np.ndarray) or sparse.issparse(thing):
            self._paths.append(path)
            return len(self._paths) - 1
        if id(thing) not in self._shapes:
            shapes = {key: self._survey(part, (*path, key)) for key, part in _parts(thing).items()}
            self._shapes[id(thing)] = {key: shape for key, shape in shapes.items() if shape is not None} or None
        return self._shapes[id(thing)]

    def _arrays(self, whole: Any) -> Iterator[Any]:
        for path in self._paths:
            thing = whole
            for key in path:
                thing = thing[key] if isinstance(thing, list | tuple | dict) else getattr(thing, key)
            yield thing

    def _rebuild(self, sample: Any, shape: Shape | None, arrays: dict[int, Any], built: dict[int, Any]) -> Any:
        if not isinstance(shape, dict):
            return sample if shape is None else arrays[shape]
        if id(sample) not in built:
            parts = _parts(sample)
            parts |= {key: self._rebuild(parts[key], inner, arrays, built) for key, inner in shape.items()}
            if isinstance(sample, list | tuple | dict):
                built[id(sample)] = parts if isinstance(sample, dict) else type(sample)(parts.values())
            else:
                built[id(sample)] = copy(sample)
                built[id(sample)].__dict__ = parts
        return built[id(sample)]


def _parts(thing: Any) -> dict[Any, Any]:
    if isinstance(thing, list | tuple | dict):
        return dict(thing if isinstance(thing, dict) else enumerate(thing))
    if type(thing).__module__.startswith("dedup_engine.") and not isinstance(thing, Census | str):
        # A cached property is worked out again from the rest.
        own = vars(thing).items()
        return {name: part for name, part in own if not isinstance(getattr(type(thing), name, None), cached_property)}
    return {}


def _places(sizes: np.ndarray) -> Iterator[np.ndarray]:
    """For each sparse array, where its entries lie among those of all, which go record by record."""
    ends = np.cumsum(sizes).reshape(sizes.shape)
    return (ranges(end - size, end)[1] for end, size in zip(ends.T, sizes.T, strict=True))
