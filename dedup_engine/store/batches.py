"""Arrays with a row for each record, kept in Arrow batches and taken out by id."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_engine.array_files import Arrays, Bundle, Unopened, as_arrow, save
from dedup_engine.arrays import Bools, Ints, run_starts

ABSENT = -1
SMALL, MOST_SMALL = 2000, 8


class Batches:
    """A batch never changes.

    A changed record comes in a new batch, and its id then points there.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        # By id: the batch in the high half, the row in the low one.
        self.places: Ints = np.zeros(0, dtype=np.int64)
        self._batches: list[Bundle | Unopened] = []
        self._opened: dict[int, pa.RecordBatch] = {}

    @property
    def ids(self) -> Ints:
        return np.flatnonzero(self.places != ABSENT)

    def holds(self, ids: Ints) -> Bools:
        held = ids < len(self.places)
        held[held] = self.places[ids[held]] != ABSENT
        return held

    def add(self, ids: Ints, arrays: Arrays | Unopened) -> None:
        """A row whose id is ABSENT is left out, and so are arrays of other names."""
        rows = np.flatnonzero(ids != ABSENT)
        self.point(ids[rows], len(self._batches) << 32 | rows)
        if not isinstance(arrays, Unopened | Bundle):
            arrays = Bundle.of({name: arrays[name] for name in self.names})
        self._batches.append(arrays)

    @contextmanager
    def borrowing(self, ids: Ints, arrays: Arrays) -> Iterator[None]:
        """Add records, and afterwards put back what their ids held."""
        held = self.holds(ids)
        places = self.places[ids[held]]
        self.add(ids, arrays)
        try:
            yield
        finally:
            self.places[ids] = ABSENT
            self.places[ids[held]] = places
            self._cut_to(len(self._batches) - 1)

    def compact(self) -> None:
        """Join the last batches, once several small ones have come."""
        numbers = reversed(range(len(self._batches)))
        small = list(takewhile(lambda n: len(self._batch(n)) < SMALL, numbers))
        if len(small) > MOST_SMALL:
            ids = np.flatnonzero(self.places >= small[-1] << 32)
            joined = self.take(ids, self.names)
            self._cut_to(small[-1])
            self.add(ids, joined)

    def _cut_to(self, count: int) -> None:
        del self._batches[count:]
        self._opened = {
            number: batch for number, batch in self._opened.items() if number < count
        }

    def point(self, ids: Ints, places: Ints | int) -> None:
        if (lacking := ids.max(initial=-1) + 1 - len(self.places)) > 0:
            self.places = np.r_[
                self.places, np.full(lacking + len(self.places) // 8, ABSENT)
            ]
        self.places[ids] = places

    def renumber(self, ids: Ints) -> None:
        """Each record gets the entry of `ids` that its id was. ABSENT removes it."""
        held = self.ids
        held = held[ids[held] != ABSENT]
        places, self.places = self.places[held], np.zeros(0, dtype=np.int64)
        self.point(ids[held], places)

    def take(self, ids: Ints, names: Sequence[str]) -> Bundle:
        order = np.argsort(self.places[ids], kind="stable")
        places = self.places[ids[order]]
        runs = np.split(places, run_starts(places >> 32)[1:]) if len(ids) else []
        parts = [
            _rows(self._batch(int(run[0] >> 32)).select(names), run & 0xFFFFFFFF)
            for run in runs
        ] or [self._batch(0).select(names).slice(0, 0)]
        taken = parts[0] if len(parts) == 1 else pa.concat_batches(parts)
        if (np.diff(order) < 0).any():
            taken = taken.take(as_arrow(np.argsort(order)))
        return Bundle(dict(zip(names, taken.columns, strict=True)))

    def _batch(self, number: int) -> pa.RecordBatch:
        if number in self._opened:
            return self._opened[number]
        columns = Bundle.of(given := self._batches[number]).columns
        batch = pa.record_batch({name: columns[name] for name in self.names})
        if isinstance(given, Bundle):
            self._opened[number] = batch
        return batch

    def save(self, stem: Path) -> None:
        for number, batch in enumerate(self._batches):
            save(batch, Path(f"{stem}-{number}.arrow"))
        order = {"places": self.places, "batches": np.arange(len(self._batches))}
        save(order, Path(f"{stem}.arrow"))

    @classmethod
    def load(
        cls,
        stem: Path,
        names: Sequence[str],
        opener: Callable[[Path], Bundle | Unopened],
    ) -> Self:
        batches, saved = cls(names), Bundle.load(Path(f"{stem}.arrow"))
        files = [Path(f"{stem}-{number}.arrow") for number in saved["batches"]]
        batches.places = saved["places"].copy()
        batches._batches = list(map(opener, files))
        return batches


def _rows(batch: pa.RecordBatch, rows: Ints) -> pa.RecordBatch:
    if (np.diff(rows) == 1).all():
        return batch.slice(rows[0], len(rows))
    return batch.take(as_arrow(rows))
