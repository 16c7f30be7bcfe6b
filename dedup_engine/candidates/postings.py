"""For each token, the records that hold it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy

from dedup_engine.array_files import Arrays, Bundle, prefixed
from dedup_engine.arrays import (
    Floats,
    Ints,
    distinct,
    locate,
    order_by,
    ranges,
    run_starts,
)
from dedup_engine.compressed import Numbers
from dedup_engine.statistics.tokens import owners


@dataclass
class Postings:
    tokens: Ints
    starts: Ints
    records: Ints
    weights: Floats

    @classmethod
    def of(cls, matrix: scipy.sparse.csr_array, ids: Ints) -> Self:
        order = order_by(matrix.indices)
        starts = run_starts(tokens := matrix.indices[order])
        records = ids.astype(np.int32)[owners(matrix)[order]]
        return cls(
            tokens[starts],
            _narrow(np.r_[starts, len(order)]),
            records,
            matrix.data[order],
        )

    @classmethod
    def joined(
        cls, parts: Sequence[Self], asked: Ints | None = None, most: int = 0
    ) -> Self:
        """Given the `asked` tokens, it has no other with more than `most` records."""
        tokens = distinct(np.concatenate([part.tokens for part in parts]))
        sizes = np.zeros(len(tokens), dtype=np.int64)
        for part in parts:
            sizes[np.searchsorted(tokens, part.tokens)] += np.diff(part.starts)
        if asked is not None:
            wanted = (sizes <= most) | (locate(asked, tokens) >= 0)
            tokens, sizes = tokens[wanted], sizes[wanted]
        starts = np.r_[0, np.cumsum(sizes)]
        records, weights = (np.empty(starts[-1], one) for one in (np.int32, np.float32))
        filled = starts[:-1].copy()
        for part in parts:
            own = np.flatnonzero((at := locate(tokens, part.tokens)) >= 0)
            at, first, last = at[own], part.starts[own], part.starts[own + 1]
            which, entries = ranges(first, last)
            places = entries + (filled[at] - first)[which]
            records[places], weights[places] = (
                part.records[entries],
                part.weights[entries],
            )
            filled[at] += last - first
        return cls(tokens, _narrow(starts), records, weights)

    def among(self, tokens: Ints, ids: Ints) -> Self:
        """Only these tokens, and each record by its entry in `ids`, unless negative."""
        own = (at := locate(self.tokens, tokens))[at >= 0]
        which, entries = ranges(self.starts[own], self.starts[own + 1])
        stays = (records := ids[self.records[entries]]) >= 0
        starts = np.r_[0, np.cumsum(np.bincount(which[stays], minlength=len(own)))]
        return type(self)(
            self.tokens[own],
            _narrow(starts),
            records[stays],
            self.weights[entries[stays]],
        )

    def products(
        self, queries: scipy.sparse.csr_array, count: int
    ) -> scipy.sparse.csr_array:
        known = (columns := locate(self.tokens, queries.indices)) >= 0
        starts = np.r_[0, np.cumsum(known)][queries.indptr]
        cells = (a.astype(self.starts.dtype) for a in (columns[known], starts))
        narrow = scipy.sparse.csr_array(
            (queries.data[known], *cells), (queries.shape[0], len(self.tokens))
        )
        return narrow @ scipy.sparse.csr_array(
            (self.weights, self.records, self.starts), (len(self.tokens), count)
        )

    def compressed(self) -> Arrays:
        arrays = {"tokens": self.tokens, "starts": self.starts}
        for name in ("records", "weights"):
            arrays |= prefixed(name, Numbers.of(getattr(self, name)).parts[0])
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Bundle) -> Self:
        """Compressed ones serve only for `among`."""
        entries: Any = (
            arrays[name] if name in arrays.columns else Numbers([arrays.under(name)])
            for name in ("records", "weights")
        )
        return cls(arrays["tokens"], arrays["starts"], *entries)


def _narrow(starts: Ints) -> Ints:
    return starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
