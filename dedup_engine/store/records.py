"""Prepared records, kept in Arrow batches and taken out by id."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_engine.array_files import Arrays, Bundle
from dedup_engine.arrays import Ints, run_starts
from dedup_engine.candidates.vectors import Vectors
from dedup_engine.presets.prepared import Prepared
from dedup_engine.store.fitted import Fitted

ABSENT = -1
SMALL, MOST_SMALL = 2000, 50


class Store:
    """A batch never changes.

    A changed record comes in a new batch, and its id then points there.
    """

    def __init__(self, fitted: Fitted) -> None:
        self._packer = fitted.packer
        # By id: the batch in the high half, the row in the low one.
        self.places: Ints = np.zeros(0, dtype=np.int64)
        self._batches: list[Bundle] = []
        self._opened: dict[int, pa.RecordBatch] = {}

    @property
    def ids(self) -> Ints:
        return np.flatnonzero(self.places != ABSENT)

    def holds(self, ids: Ints) -> np.ndarray:
        held = ids < len(self.places)
        held[held] = self.places[ids[held]] != ABSENT
        return held

    def add(self, ids: Ints, packed: Arrays) -> None:
        self.point(ids, len(self._batches) << 32 | np.arange(len(ids)))
        self._batches.append(Bundle.of(packed))

    @contextmanager
    def borrowing(self, ids: Ints, packed: Arrays) -> Iterator[None]:
        """Add records, and afterwards put back what their ids held."""
        held = self.holds(ids)
        places = self.places[ids[held]]
        self.add(ids, packed)
        try:
            yield
        finally:
            self.places[ids] = ABSENT
            self.places[ids[held]] = places
            self._cut_to(len(self._batches) - 1)

    def compact(self) -> None:
        """Join the last batches, once many small ones have come."""
        small = list(
            takewhile(
                lambda batch: len(next(iter(batch.columns.values()))) < SMALL,
                reversed(self._batches),
            )
        )
        if len(small) > MOST_SMALL:
            first = len(self._batches) - len(small)
            ids = np.flatnonzero(self.places >> 32 >= first)
            joined = self._take(ids, list(small[0]))
            self._cut_to(first)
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
        """The records in the order of their ids get these ids.

        One that gets ABSENT is removed.
        """
        places, self.places = self.places[self.ids], np.zeros(0, dtype=np.int64)
        self.point(ids[ids != ABSENT], places[ids != ABSENT])

    def prepared(self, ids: Ints, names: Sequence[str] | None = None) -> Prepared:
        """With the named arrays, or else all that comparing needs."""
        packer = self._packer
        if names is None:
            vectors = packer.template.vectors
            searched = packer.names(vectors.text, vectors.queries, vectors.keys)
            names = [
                name for name in packer.names(packer.template) if name not in searched
            ]
        return packer.unpack(self._take(ids, names))

    def vectors(self, ids: Ints) -> Vectors:
        return self.prepared(
            ids, self._packer.names(self._packer.template.vectors)
        ).vectors

    def bounds(self, ids: Ints) -> Prepared:
        """With only what says whether two may be compared: sources and marks."""
        template = self._packer.template
        return self.prepared(
            ids, self._packer.names(template.records.sources, template.rule_marks)
        )

    def _take(self, ids: Ints, names: Sequence[str]) -> Bundle:
        order = np.argsort(self.places[ids], kind="stable")
        places = self.places[ids[order]]
        runs = np.split(places, run_starts(places >> 32)[1:]) if len(ids) else []
        parts = [
            self._batch(int(run[0] >> 32)).select(names).take(run & 0xFFFFFFFF)
            for run in runs
        ]
        taken = (
            parts[0]
            if len(parts) == 1
            else pa.concat_batches(parts or [self._batch(0).select(names).slice(0, 0)])
        )
        if (np.diff(order) < 0).any():
            taken = taken.take(np.argsort(order))
        return Bundle(dict(zip(names, taken.columns, strict=True)))

    def _batch(self, number: int) -> pa.RecordBatch:
        if number not in self._opened:
            self._opened[number] = pa.record_batch(self._batches[number].columns)
        return self._opened[number]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for number, batch in enumerate(self._batches):
            batch.save(folder / f"records-{number}.arrow")
        Bundle.of(
            {"places": self.places, "batches": np.arange(len(self._batches))}
        ).save(folder / "places.arrow")

    @classmethod
    def load(cls, folder: Path, fitted: Fitted) -> Self:
        store, saved = cls(fitted), Bundle.load(folder / "places.arrow")
        store.places = saved["places"].copy()
        store._batches = [
            Bundle.load(folder / f"records-{number}.arrow")
            for number in saved["batches"]
        ]
        return store
