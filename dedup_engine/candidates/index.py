"""What an index must do."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints
from dedup_engine.candidates.vectors import Queries
from dedup_engine.settings import Scope

Channel = Literal["text", "dense", "keys"]
# What the keys of two records must add up to, less a rounding error.
LEAST_FOR_KEYS = 0.999


@dataclass(frozen=True)
class Search:
    limit: int
    scope: Scope = Scope.all


class Found(NamedTuple):
    """Each search's answers for a row stand together, best first. A pair may repeat."""

    rows: Ints  # of the vectors that were searched by
    ids: Ints
    scores: Floats  # dot products; for the dense vector, distances
    searches: Ints  # which search found it

    @classmethod
    def joined(cls, parts: Iterable["Found"]) -> "Found":
        nothing = cls(
            np.zeros(0, np.int32),
            np.zeros(0, np.int32),
            np.zeros(0, np.float32),
            np.zeros(0, np.int32),
        )
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def take(self, rows: Ints | Bools) -> "Found":
        return Found(
            self.rows[rows], self.ids[rows], self.scores[rows], self.searches[rows]
        )


class Index(Protocol):
    def neighbours(
        self, channel: Channel, searches: Sequence[Search], vectors: Queries, ids: Ints
    ) -> Found:
        """Each row's nearest under each search, but not its own id."""
