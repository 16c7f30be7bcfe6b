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
from functools import lru_cache, partial
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from dedup_engine.arrays import Floats, Ints, kd_tree, locate
from dedup_engine.statistics.counts import KEY_MASK, Tally
from dedup_engine.statistics.hashing import number_values

Value = TypeVar("Value")
Arrays = list[NDArray[Any]]
# Sources that were never counted are numbered past the others, by their hash.
NEW_SOURCES = 1 << 16
# A neighbour beyond this rank is stood in for by a nearer one, among every so many
# points. That is good to a fifth of the rank.
MOST_EXACT_RANK, THINNING = 32, 8


_name_of = lru_cache(maxsize=10_000)(json.dumps)


class Statistics:
    """`statistics / "name"` are the same statistics, asked about that part of the
    table.
    """

    def __init__(self, sources: dict[str, int]) -> None:
        self.sources = dict(sorted(sources.items()))  # how many records each has
        self.count = sum(sources.values())
        self.choices: dict[str, Any] = {}
        self.tables: dict[str, Arrays] = {}
        # While one part of a table is counted: what to add to the other parts'.
        self.tallies: dict[str, Tally] | None = None
        # And what was read from its cells, for when it is prepared under the sum.
        self.readings: dict[str, Sequence[Any]] = {}
        self._path: tuple[str, ...] = ()
        self._derived: dict[str, Any] = {}

    @classmethod
    def of(cls, sources: Sequence[str]) -> Self:
        return cls(Counter(sources))

    def forget_counts(self) -> None:
        """Keep only the choices."""
        self.tables.clear()
        self._derived.clear()

    def __truediv__(self, name: str) -> Self:
        part = object.__new__(type(self))
        vars(part).update(vars(self), _path=(*self._path, name))
        return part

    @property
    def _name(self) -> str:
        return _name_of(self._path)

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
        return np.fromiter(map(numbers.__getitem__, names), np.int64, len(names))

    def chosen(self, choose: Callable[[], Value]) -> Value:
        """Something that a sample of the table settles as well as the whole, such as a
        median.

        It must fit JSON.
        """
        if self._name not in self.choices:
            self.choices[self._name] = choose()
        return self.choices[self._name]

    def read(self, reader: Callable[[], Sequence[Any]]) -> Sequence[Any]:
        """Arrays or lists of texts that depend on no count, and are slow to come by."""
        if self._name in self.readings:
            return self.readings[self._name]
        found = reader()
        if self.tallies is not None:
            self.readings[self._name] = found
        return found

    def derived(self, build: Callable[[], Value]) -> Value:
        """Something built from what the statistics hold, once in each process."""
        if self._name not in self._derived:
            self._derived[self._name] = build()
        return self._derived[self._name]

    def holders(self, keys: Ints, counts: Ints | Floats | None = None) -> Ints:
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

        `ranks` ascend. Equal `copies` count once.
        """
        placed = np.isfinite(points).all(axis=1)
        (known,) = self._table(
            lambda: Tally(
                "points",
                [points[placed], *([] if copies is None else [copies[placed]])],
            )
        )
        radii = np.full((len(points), len(ranks)), np.inf, dtype=np.float32)
        steps = THINNING ** np.ceil(
            np.log(np.maximum(ranks / MOST_EXACT_RANK, 1)) / np.log(THINNING) - 1e-9
        ).astype(int)
        for step in set(steps.tolist()) if len(known) and placed.any() else ():
            tree = (self / str(step)).derived(partial(kd_tree, known[::step]))
            own = ranks[steps == step] // step
            found, _ = tree.query(points[placed], k=np.r_[1, own, own - (own > 1)])
            counted, uncounted = np.split(found[:, 1:], 2, axis=1)
            radii[np.ix_(placed, steps == step)] = np.where(
                (found[:, :1] == 0) | (step > 1),
                counted,
                np.where(own > 1, uncounted, 0),
            )
        return np.maximum.accumulate(radii, axis=1)

    def _look_up(self, keys: Ints, tally: Callable[[], Tally]) -> Ints:
        known, counts = self._table(tally)
        at = locate(known, keys.astype(np.int64) & KEY_MASK)
        found = np.ones(len(keys), dtype=np.int32)
        found[at >= 0] = counts[at[at >= 0]]
        return found

    def _table(self, tally: Callable[[], Tally]) -> Arrays:
        """While counting, an empty one: no answer is used then."""
        if self.tallies is not None:
            taken = self.tallies.setdefault(self._name, tally())
            return Tally(taken.kind, [array[:0] for array in taken.arrays]).table()
        if self._name not in self.tables:
            self.tables[self._name] = tally().table()
        return self.tables[self._name]
