"""Counts from one part of a table, which add up with those from other parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from dedup_engine.arrays import Floats, Ints, distinct, run_starts

# A key and a value share one integer, so that one sort groups them.
VALUE_BITS = 24
KEY_MASK = (1 << 63 - VALUE_BITS) - 1
Kind = Literal["total", "variety", "peak", "numbers", "points"]


@dataclass
class Tally:
    kind: Kind
    arrays: list[NDArray[Any]]

    @classmethod
    def of(
        cls,
        kind: Kind,
        keys: Ints,
        values: Ints | None = None,
        counts: Ints | Floats | None = None,
    ) -> Self:
        cells = (keys.astype(np.int64) & KEY_MASK) << VALUE_BITS
        if values is not None:
            cells |= values & (1 << VALUE_BITS) - 1
        if kind == "variety":
            return cls(kind, [distinct(cells)])
        return cls(
            kind,
            [
                cells,
                np.ones(len(cells), np.int32)
                if counts is None
                else counts.astype(np.int32),
            ],
        )

    @classmethod
    def sum(cls, parts: Sequence[Self]) -> Self:
        """With each cell once."""
        kind, arrays = parts[0].kind, zip(*(one.arrays for one in parts), strict=True)
        first, *rest = map(np.concatenate, arrays)
        if kind == "variety":
            return cls(kind, [distinct(first)])
        if kind in ("total", "peak"):
            order = np.argsort(first)
            starts = run_starts(first[order])
            return cls(
                kind, [first[order[starts]], np.add.reduceat(rest[0][order], starts)]
            )
        return cls(kind, [first, *rest])

    def table(self) -> list[NDArray[Any]]:
        """What the statistics look answers up in.

        Keys that count 1, which most do, are left out.
        """
        first, *rest = self.sum([self]).arrays
        if self.kind == "numbers":
            return [np.sort(first)]
        if self.kind == "points":
            points = first[np.unique(rest[0], return_index=True)[1]] if rest else first
            return [points[np.lexsort(points.T)]]
        cells = first >> VALUE_BITS
        counts = rest[0] if rest else np.ones(len(cells), dtype=np.int32)
        starts = run_starts(cells)
        counts = (
            (np.maximum if self.kind == "peak" else np.add)
            .reduceat(counts, starts)
            .astype(np.int32)
        )
        return [cells[starts[counts > 1]], counts[counts > 1]]
