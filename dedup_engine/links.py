"""Scored pairs that can be looked up by either of their records."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from dedup_engine.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    locate,
    order_by,
    pair_keys,
    places_in,
    ranges,
)


@dataclass
class Links:
    """Sorted by (left, right)."""

    left: Ints
    right: Ints
    score: Floats  # the probability of "same", as last judged
    alone: Floats  # the same by the first model, from the two records alone
    similarity: Floats  # of their texts, from 0 to 1

    @classmethod
    def scored(cls, left: Ints, right: Ints, score: Floats) -> Self:
        """Where only the score matters."""
        return cls(left, right, score, score, score)

    @classmethod
    def none(cls) -> Self:
        return cls.scored(
            np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.float32)
        )

    @classmethod
    def union(cls, *parts: Self) -> Self:
        """In any order and either way round. Of a pair that repeats, the first."""
        one, other, *rest = (
            np.concatenate([getattr(part, each.name) for part in parts])
            for each in fields(cls)
        )
        firsts = np.unique(pair_keys(one, other), return_index=True)[1]
        return cls(np.minimum(one, other), np.maximum(one, other), *rest).take(firsts)

    def __len__(self) -> int:
        return len(self.left)

    @property
    def keys(self) -> Ints:
        keys = self.left.astype(np.int64)
        keys <<= 32
        keys |= self.right
        return keys

    @property
    def records(self) -> Ints:
        return distinct(np.r_[self.left, self.right])

    def take(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    def among(self, records: Ints) -> Self:
        """With each record named by its place in `records`, which must ascend and hold
        them all.
        """
        left, right = places_in(records, self.left), places_in(records, self.right)
        return replace(self, left=left, right=right)

    def with_more(self, more: Self) -> Self:
        """As `union`, without sorting, for pairs that it lacks."""
        if not len(more):
            return self
        at = np.searchsorted(self.keys, more.keys)
        return type(self)(
            *(
                np.insert(getattr(self, each.name), at, getattr(more, each.name))
                for each in fields(self)
            )
        )

    def touches(self, records: Ints) -> Bools:
        """`records` must ascend."""
        return (locate(records, self.left) >= 0) | (locate(records, self.right) >= 0)

    def touching(self, records: Ints) -> Self:
        """The pairs of some records, without reading the rest."""
        wanted, (order, rights) = records.astype(self.left.dtype), self._by_right
        by_left, by_right = (
            ranges(
                np.searchsorted(ends, wanted),
                np.searchsorted(ends, wanted, side="right"),
            )[1]
            for ends in (self.left, rights)
        )
        return self.take(distinct(np.r_[by_left, order[by_right]]))

    @cached_property
    def _by_right(self) -> tuple[Ints, Ints]:
        order = order_by(self.right).astype(np.int32)
        return order, self.right[order]
