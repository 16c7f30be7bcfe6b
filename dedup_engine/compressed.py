"""Rows in compressed blocks, of which any few are read without the rest."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from dedup_engine.array_files import Arrays, Bundle
from dedup_engine.arrays import Bools, Ints, in_blocks, order_by, run_starts

Rows = Ints | Bools | slice | int
# The rows of a block, and their bytes.
Block = tuple[int, bytes | NDArray[Any]]


def _compressed(blocks: Iterable[Block]) -> dict[str, NDArray[Any]]:
    codec, data, sizes = pa.Codec("zstd", 1), [], []
    for count, plain in blocks:
        data.append(codec.compress(buffer := pa.py_buffer(plain), asbytes=True))
        sizes.append((count, buffer.size, len(data[-1])))
    return {
        "data": np.frombuffer(b"".join(data), np.uint8),
        "sizes": np.array(sizes, dtype=np.int64).reshape(-1, 3),
    }


def _as_one(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class Blocks:
    """The first part never changes, so what is added to it is saved beside a link.

    `places` are the stored rows in the order that they are read in, if not in theirs.
    """

    def __init__(self, parts: Sequence[Arrays], places: Ints | None = None) -> None:
        self.parts, self.places = list(map(Bundle.of, parts)), places

    @classmethod
    def stacked(cls, wholes: Sequence[Self]) -> Self:
        """Of two or more."""
        firsts = np.cumsum([0, *(one.stored for one in wholes)])
        places = [
            first + one.stored_rows(slice(None))
            for first, one in zip(firsts, wholes, strict=False)
        ]
        first, *rest = (part for one in wholes for part in one.parts)
        return cls([first, _as_one(rest)], np.concatenate(places))

    def joined(self) -> Self:
        return type(self)([_as_one(self.parts)], self.places)

    def chosen(self, rows: Rows) -> Self:
        """Some of the rows, still compressed."""
        return type(self)(self.parts, self.stored_rows(rows))

    @property
    def stored(self) -> int:
        return int(self._firsts[-1])

    def __len__(self) -> int:
        return self.stored if self.places is None else len(self.places)

    def stored_rows(self, rows: Rows) -> Ints:
        if self.places is not None:
            return np.atleast_1d(self.places[rows])
        if isinstance(rows, slice):
            return np.arange(*rows.indices(self.stored))
        wanted = np.atleast_1d(rows)
        return np.flatnonzero(wanted) if wanted.dtype == bool else wanted

    def _read(self, stored: Ints) -> Iterator[tuple[pa.Buffer, Ints, Ints]]:
        """Each block that has some of these rows; where they are in it; and where among
        those asked for.
        """
        order, codec = order_by(stored), pa.Codec("zstd")
        blocks = np.searchsorted(self._firsts, stored[order], side="right") - 1
        starts = run_starts(blocks)
        for number, asked in zip(
            blocks[starts].tolist(), np.split(order, starts[1:]), strict=False
        ):
            part, size, start, end = self._extents[number].tolist()
            plain = codec.decompress(self._data[part][start:end], size)
            yield plain, stored[asked] - self._firsts[number], asked

    @cached_property
    def _data(self) -> list[NDArray[np.uint8]]:
        return [part["data"] for part in self.parts]

    @cached_property
    def _firsts(self) -> Ints:
        return np.cumsum(np.concatenate([[0], *(p["sizes"][:, 0] for p in self.parts)]))

    @cached_property
    def _extents(self) -> Ints:
        """For each block: its part, its size when plain, its start and its end."""
        return np.concatenate(
            [
                np.c_[np.full(len(ends), number), sizes[:, 1], ends - sizes[:, 2], ends]
                for number, sizes in enumerate(part["sizes"] for part in self.parts)
                for ends in [np.cumsum(sizes[:, 2])]
            ]
        )

    def save(self, stem: Path) -> None:
        for number, part in enumerate(self.parts):
            part.save(Path(f"{stem}-{number}.arrow"))
        order = {"parts": np.arange(len(self.parts))}
        if self.places is not None:
            order["places"] = self.places.astype(np.min_scalar_type(-self.stored - 1))
        Bundle.of(order).save(Path(f"{stem}.arrow"))

    @classmethod
    def load(cls, stem: Path) -> Self:
        order = Bundle.load(Path(f"{stem}.arrow"))
        parts = [Bundle.load(Path(f"{stem}-{n}.arrow")) for n in order["parts"]]
        return cls(parts, order.get("places"))


class Numbers(Blocks):
    """A matrix or a vector, which is indexed by row like an array."""

    BLOCK_ROWS, BLOCK_NUMBERS = 512, 8192  # at least

    @classmethod
    def of(cls, values: NDArray[Any]) -> Self:
        # By column, and then by byte: like beside like.
        def planes(some: NDArray[Any]) -> NDArray[np.uint8]:
            columns = np.ascontiguousarray(some.T).reshape(-1, 1)
            return np.ascontiguousarray(columns.view(np.uint8).T)

        size = max(cls.BLOCK_ROWS, cls.BLOCK_NUMBERS // max(values[:1].size, 1))
        blocks = (values[at : at + size] for at in range(0, len(values), size))
        arrays = _compressed((len(one), planes(one)) for one in blocks)
        return cls([arrays | {"form": values[:0].copy()}])

    @cached_property
    def _form(self) -> NDArray[Any]:
        return self.parts[0]["form"]

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self._form.shape[1:]

    def __getitem__(self, rows: Ints | Bools | slice) -> NDArray[Any]:
        stored = self.stored_rows(rows)
        found = np.empty((*self._form.shape[1:], len(stored)), self._form.dtype)
        self.read_into(found, stored)
        return found.T

    def read_into(self, columns: NDArray[Any], stored: Ints) -> None:
        for plain, inside, asked in self._read(stored):
            planes = np.frombuffer(plain, np.uint8).reshape(columns.itemsize, -1)
            own = planes.reshape(len(planes), *columns.shape[:-1], -1)[
                ..., _as_slice(inside)
            ]
            block = np.stack(list(own), axis=-1).view(columns.dtype)[..., 0]
            columns[..., _as_slice(asked)] = block


def _as_slice(places: Ints) -> Ints | slice:
    """Which is several times as quick to copy by."""
    is_run = (np.diff(places) == 1).all()
    return slice(places[0], places[-1] + 1) if is_run else places


class TextRows(Blocks):
    BLOCK_ROWS = 128

    @classmethod
    def of(cls, lines: Iterable[bytes]) -> Self:
        """Of rows that `as_lines` has written."""
        rest, digests = iter(lines), [cls.digests_of([])]

        def blocks() -> Iterator[Block]:
            while some := list(islice(rest, cls.BLOCK_ROWS)):
                digests.append(cls.digests_of(some))
                yield len(some), b"\n".join(some)

        return cls([_compressed(blocks()) | {"digests": np.concatenate(digests)}])

    @staticmethod
    def digests_of(lines: Sequence[bytes]) -> Ints:
        return np.fromiter(map(xxh3_64_intdigest, lines), np.uint64, len(lines))

    @property
    def digests(self) -> Ints:
        """A number for each row, which changes with any of its cells."""
        stored = np.concatenate([part["digests"] for part in self.parts])
        return stored[self.stored_rows(slice(None))]

    def __getitem__(self, rows: Ints) -> list[list[str]]:
        found = [b""] * len(rows)
        for plain, inside, asked in self._read(self.stored_rows(rows)):
            lines = plain.to_pybytes().split(b"\n")
            for at, line in zip(asked.tolist(), inside.tolist(), strict=True):
                found[at] = lines[line]
        return json.loads(b"[%s]" % b",".join(found))


def as_lines(rows: Iterable[Sequence[str]]) -> Iterator[bytes]:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    return (encode(row).encode(errors="surrogatepass") for row in rows)


class Matrix:
    """Groups of columns side by side, each compressed by itself."""

    def __init__(self, *groups: Numbers) -> None:
        self.groups = groups

    @classmethod
    def stacked(cls, wholes: Sequence[Self]) -> Self:
        groups = zip(*(one.groups for one in wholes), strict=True)
        return cls(*map(Numbers.stacked, groups))

    def chosen(self, rows: Rows) -> Self:
        return type(self)(*(group.chosen(rows) for group in self.groups))

    def __len__(self) -> int:
        return len(self.groups[0])

    def __getitem__(self, rows: Rows) -> NDArray[np.float32]:
        stored = [group.stored_rows(rows) for group in self.groups]
        ends = np.cumsum([group.shape[1] for group in self.groups])
        found = np.empty((ends[-1], len(stored[0])), np.float32)
        for group, own, columns in zip(
            self.groups, stored, np.split(found, ends[:-1]), strict=True
        ):
            group.read_into(columns, own)
        return found[:, 0] if isinstance(rows, int | np.integer) else found.T

    def column(self, at: int) -> NDArray[np.float32]:
        widths = np.cumsum([0, *(group.shape[1] for group in self.groups)])
        number = int(np.searchsorted(widths, at, side="right")) - 1
        group, at = self.groups[number], at - widths[number]
        blocks = in_blocks(lambda part: group[part][:, at].copy(), len(self), 20_000)
        return np.concatenate([block for _part, block in blocks])

    def save(self, stem: Path) -> None:
        for letter, group in zip("ab", self.groups, strict=False):
            group.save(Path(f"{stem}-{letter}"))

    @classmethod
    def load(cls, stem: Path) -> Self:
        files = sorted(stem.parent.glob(f"{stem.name}-?.arrow"))
        return cls(*(Numbers.load(file.with_suffix("")) for file in files))
