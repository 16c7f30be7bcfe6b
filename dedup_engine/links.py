"""Pairs that can be looked up by either of their records."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, distinct, locate, pair_keys, ranges
from dedup_engine.evidence import Evidence


@dataclass
class Links:
    """Compared pairs, sorted by (left, right)."""

    left: Ints
    right: Ints
    cheap: Floats
    chance: Floats  # of "same", as last judged

    def __len__(self) -> int:
        return len(self.left)

    @property
    def keys(self) -> Ints:
        return pair_keys(self.left, self.right)

    @property
    def records(self) -> Ints:
        return distinct(np.r_[self.left, self.right])

    def take(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(self.left[rows], self.right[rows], self.cheap[rows], self.chance[rows])

    @classmethod
    def union(cls, *parts: Self) -> Self:
        """In any order and either way round. Of a pair that repeats, the first."""
        one, other, cheap, chance = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("left", "right", "cheap", "chance")
        )
        firsts = np.unique(pair_keys(one, other), return_index=True)[1]
        return cls(np.minimum(one, other), np.maximum(one, other), cheap, chance).take(firsts)

    def touches(self, records: Ints) -> Bools:
        """`records` must ascend."""
        return (locate(records, self.left) >= 0) | (locate(records, self.right) >= 0)

    def touching(self, records: Ints) -> Self:
        """The pairs of some records, without reading the rest."""
        wanted, (order, rights) = records.astype(self.left.dtype), self._by_right
        by_left, by_right = (
            ranges(np.searchsorted(ends, wanted), np.searchsorted(ends, wanted, side="right"))[1]
            for ends in (self.left, rights)
        )
        return self.take(distinct(np.r_[by_left, order[by_right]]))

    @cached_property
    def _by_right(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.right, kind="stable").astype(np.int32)
        return order, self.right[order]


def compared_links(evidence: Evidence, scores: Floats | None = None) -> Links:
    """With the given scores, or else the prior."""
    kept = evidence.kept
    chance = evidence.hopes if scores is None else scores[kept]
    return Links(evidence.left[kept], evidence.right[kept], evidence.cheap[kept], chance)
