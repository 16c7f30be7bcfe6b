"""All that the matcher knows about a table as a whole.

Everything else that it computes belongs to one record or one pair. So with a run's
statistics, any few records can be read and compared as they would have been in that
run.

The statistics answer from what they hold, and what they lack they work out from the
question and keep. Empty ones thus describe the first table that they are used on.
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Self, TypeVar

import numpy as np
import scipy
from numpy.typing import NDArray

from dedup_engine.arrays import Floats, Ints, locate
from dedup_engine.statistics.counts import KEY_MASK, Tally
from dedup_engine.statistics.hashing import number_values

Value = TypeVar("Value")
Arrays = list[NDArray[Any]]
# Sources that were never counted are numbered past the others, by their hash.
NEW_SOURCES = 1 << 16


class Statistics:
    """`statistics / "name"` are the same statistics, asked about that part of the
    table.
    """

    def __init__(self, sources: dict[str, int]) -> None:
        self.sources = dict(sorted(sources.items()))  # how many records each has
        self.count = sum(sources.values())
        self.choices: dict[str, Any] = {}
        self.tables: dict[str, Arrays] = {}
        # Kept only when asked for, to add to other parts'.
        self.tallies: dict[str, Tally] | None = None
        self._path: tuple[str, ...] = ()
        self._derived: dict[str, Any] = {}

    @classmethod
    def of(cls, sources: Sequence[str]) -> Self:
        return cls(Counter(sources))

    def __truediv__(self, name: str) -> Self:
        part = copy(self)
        part._path = (*self._path, name)
        return part

    @property
    def _name(self) -> str:
        return json.dumps(self._path)

    @property
    def source_sizes(self) -> Ints:
        return np.array(list(self.sources.values()), dtype=np.int64)

    def source_numbers(self, names: Sequence[str]) -> Ints:
        known = self.derived(
            lambda: {name: number for number, name in enumerate(self.sources)}
        )
        unknown = list(set(names) - known.keys())
        numbers = known | dict(
            zip(unknown, len(known) + number_values(unknown) % NEW_SOURCES, strict=True)
        )
        return np.array([numbers[name] for name in names], dtype=np.int64)

    def chosen(self, choose: Callable[[], Value]) -> Value:
        """Something that a sample of the table settles as well as the whole, such as a
        median.

        It must fit JSON.
        """
        if self._name not in self.choices:
            self.choices[self._name] = choose()
        return self.choices[self._name]

    def derived(self, build: Callable[[], Value]) -> Value:
        """Something built from what the statistics hold, once in each process."""
        if self._name not in self._derived:
            self._derived[self._name] = build()
        return self._derived[self._name]

    def holders(self, keys: Ints, counts: Ints | None = None) -> Ints:
        """How many records have each key, given a key for each record or a count for
        each key.

        At least 1.
        """
        return self._look_up(keys, lambda: Tally.of("total", keys, counts=counts))

    def variety(self, keys: Ints, values: Ints) -> Ints:
        """How many different values go with each key, negative ones aside.

        At least 1.
        """
        return self._look_up(
            keys, lambda: Tally.of("variety", keys[values >= 0], values[values >= 0])
        )

    def peak(self, keys: Ints, groups: Ints) -> Ints:
        """The most records of any one group that have each key. At least 1."""
        return self._look_up(keys, lambda: Tally.of("peak", keys, groups))

    def span(self, numbers: Floats) -> tuple[Ints, Ints]:
        """How many of the table's numbers lie below each, and how many up to it."""
        (ordered,) = self._table(
            lambda: Tally("numbers", [numbers[np.isfinite(numbers)]])
        )
        return np.searchsorted(ordered, numbers), np.searchsorted(
            ordered, numbers, side="right"
        )

    def radii(self, points: Floats, ranks: Ints, copies: Ints | None = None) -> Floats:
        """How far each point is from its k-th nearest, itself the first.

        Equal `copies` count once.
        """
        placed = np.isfinite(points).all(axis=1)
        (known,) = self._table(
            lambda: Tally(
                "points",
                [points[placed], *([] if copies is None else [copies[placed]])],
            )
        )
        radii = np.full((len(points), len(ranks)), np.inf, dtype=np.float32)
        if self.tallies is None and len(known) and placed.any():
            tree = self.derived(lambda: scipy.spatial.cKDTree(known))
            found, _ = tree.query(
                points[placed], k=np.r_[1, ranks, ranks - (ranks > 1)]
            )
            counted, uncounted = np.split(found[:, 1:], 2, axis=1)
            radii[placed] = np.where(
                found[:, :1] == 0, counted, np.where(ranks > 1, uncounted, 0)
            )
        return radii

    def _look_up(self, keys: Ints, tally: Callable[[], Tally]) -> Ints:
        known, counts = self._table(tally)
        at = locate(known, keys.astype(np.int64) & KEY_MASK)
        found = np.ones(len(keys), dtype=np.int32)
        found[at >= 0] = counts[at[at >= 0]]
        return found

    def _table(self, tally: Callable[[], Tally]) -> Arrays:
        if self._name not in self.tables:
            taken = tally()
            self.tables[self._name] = taken.table()
            if self.tallies is not None:
                self.tallies[self._name] = taken
        return self.tables[self._name]
