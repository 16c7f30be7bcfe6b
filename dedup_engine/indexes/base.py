"""What an index must do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from dedup_engine.arrays import Ints, Pairs
from dedup_engine.progress import Progress
from dedup_engine.settings import Scope
from dedup_engine.vectors import Vectors

Channel = Literal["text", "dense", "keys"]
# What the keys of two records must add up to, less a rounding error.
LEAST_FOR_KEYS = 0.999


@dataclass(frozen=True)
class Search:
    limit: int
    scope: Scope = Scope.all


class Index(Protocol):
    def neighbours(
        self, channel: Channel, searches: Sequence[Search], vectors: Vectors, ids: Ints, progress: Progress
    ) -> Pairs:
        """(row of `vectors`, id) for each row's nearest under each search, but not its own id. A pair may repeat."""
