"""A table's records, of which any few can be had ready for comparing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np

from dedup_engine.array_files import Arrays, Bundle, Unopened, save
from dedup_engine.arrays import Bools, Ints, split
from dedup_engine.candidates.vectors import Queries, Vectors
from dedup_engine.compressed import TextRows, as_lines
from dedup_engine.presets.prepared import Prepared
from dedup_engine.progress import Progress, silent, within
from dedup_engine.store.batches import ABSENT, Batches
from dedup_engine.store.fitted import Fitted
from dedup_engine.table import Table

PARSED_AT_ONCE, BATCH = 5000, 50_000


def lines_of(table: Table, columns: Sequence[str]) -> Iterator[bytes]:
    cells = (table.columns[name] for name in columns)
    return as_lines(zip(table.ids, table.sources, *cells, strict=True))


class Store:
    """It keeps each record's cells, and its outline.

    A parsed record takes thirty times the room of its cells. So it is held during a
    full run and for live matching, and otherwise parsed again when it is needed.
    """

    def __init__(self, fitted: Fitted, cells: TextRows) -> None:
        self._fitted, self.cells = fitted, cells

    # These wait for their first use, since the packer needs the complete statistics.
    @cached_property
    def outlines(self) -> Batches:
        packer = self._fitted.packer
        return Batches(packer.names(*packer.template.outline()))

    @cached_property
    def parsed(self) -> Batches:
        return Batches(self._fitted.packer.names(self._fitted.packer.template))

    @property
    def ids(self) -> Ints:
        return self.outlines.ids

    def ids_by_row(self) -> Ints:
        """For each stored row of cells, its record's id or ABSENT."""
        present, ids = self.ids, np.full(self.cells.stored, ABSENT, np.int32)
        ids[self.cells.stored_rows(present)] = present
        return ids

    def holds(self, ids: Ints) -> Bools:
        return self.outlines.holds(ids)

    def table(self, ids: Ints) -> Table:
        names, rows = self._fitted.columns, self.cells[ids]
        keys, sources, *columns = (
            map(list, zip(*rows, strict=True))
            if rows
            else [[] for _ in range(2 + len(names))]
        )
        return Table(keys, sources, dict(zip(names, columns, strict=True)))

    def add(self, ids: Ints, packed: Arrays) -> None:
        for batches in (self.outlines, self.parsed):
            batches.add(ids, packed)

    def add_parts(
        self, parts: Sequence[Ints], packed: Sequence[Arrays | Unopened]
    ) -> None:
        for ids, one in zip(parts, packed, strict=True):
            self.parsed.add(ids, one)
        everyone = np.concatenate(parts)
        self.outlines.add(everyone, self.parsed.take(everyone, self.outlines.names))

    def replace(self, changed: Ints, present: Ints, packed: Arrays) -> None:
        """Of the changed records, those that are not present are withdrawn."""
        for batches in (self.outlines, self.parsed):
            batches.point(changed, ABSENT)
            batches.add(present, packed)
            batches.compact()

    @contextmanager
    def borrowing(self, ids: Ints, packed: Arrays) -> Iterator[None]:
        """For a while, these stand in for what the ids hold."""
        with self.outlines.borrowing(ids, packed), self.parsed.borrowing(ids, packed):
            yield

    def renumber(self, ids: Ints) -> None:
        """Each record gets the entry of `ids` that its id was. ABSENT removes it."""
        self.outlines.renumber(ids)
        self.parsed.renumber(ids)
        rows = np.zeros(ids.max(initial=-1) + 1, dtype=np.int64)
        rows[ids[ids != ABSENT]] = np.flatnonzero(ids != ABSENT)
        self.cells = self.cells.chosen(rows)

    def prepared(self, ids: Ints, names: Sequence[str] | None = None) -> Prepared:
        """With the named arrays, or else all."""
        return self._fitted.packer.unpack(
            self._take(ids, self.parsed.names if names is None else names)
        )

    def outline(self, ids: Ints) -> Prepared:
        return self._fitted.packer.unpack(self.outlines.take(ids, self.outlines.names))

    def queries(self, ids: Ints) -> Queries:
        names = self._fitted.packer.names(self._fitted.packer.template.queries)
        return self.prepared(ids, names).queries

    def vectors(self, ids: Ints) -> Vectors:
        return self.prepared(ids).vectorise()

    def _take(
        self, ids: Ints, names: Sequence[str], progress: Progress = silent
    ) -> Bundle:
        at_hand, held = Batches(names), self.parsed.holds(ids)
        if held.all() and len(self.parsed.places):
            return self.parsed.take(ids, names)
        if held.any():
            at_hand.add(np.flatnonzero(held), self.parsed.take(ids[held], names))
        for rows in split(np.flatnonzero(~held), PARSED_AT_ONCE):
            progress("preparing", rows[:1].sum() / max(len(ids), 1))
            prepared = self._fitted.prepare(self.table(ids[rows]))
            prepared.vectorise()
            at_hand.add(rows, self._fitted.packer.pack(prepared))
        return at_hand.take(np.arange(len(ids)), names)

    def write_parsed(self, folder: Path, progress: Progress = silent) -> None:
        """The full run's records, for any store of the same fit."""
        ids = self.ids
        ids = ids[self.cells.stored_rows(ids) < len(self.cells.parts[0]["digests"])]
        for number, some in enumerate(split(ids, BATCH)):
            own = within(
                progress,
                number * BATCH / max(len(ids), 1),
                min((number + 1) * BATCH / max(len(ids), 1), 1),
            )
            rows = Bundle.of({"rows": self.cells.stored_rows(some)}).columns
            parsed = self._take(some, self.parsed.names, own)
            save(Bundle(parsed.columns | rows), folder / f"{number}.arrow")

    def use_parsed(self, folder: Path) -> None:
        ids = self.ids_by_row()
        for file in sorted(folder.glob("*.arrow")):
            with suppress(OSError, ValueError):  # its records can be parsed again
                batch = Bundle.load(file)
                self.parsed.add(ids[batch["rows"]], batch)

    def parse_the_rest(self) -> None:
        if len(later := (present := self.ids)[~self.parsed.holds(present)]):
            self.parsed.add(later, self._take(later, self.parsed.names))

    def save(self, folder: Path, with_parsed: bool = False) -> None:
        self.cells.save(folder / "cells")
        if "outlines" in vars(self):
            self.outlines.save(folder / "outlines")
            if with_parsed:
                self.parsed.save(folder / "parsed")

    @classmethod
    def load(
        cls, folder: Path, fitted: Fitted, fetch: Callable[[Path], None] | None = None
    ) -> Self:
        """`fetch` brings a file of parsed records when it is first needed."""
        store = cls(fitted, TextRows.load(folder / "cells"))
        if (folder / "outlines.arrow").exists():
            store.outlines = Batches.load(
                folder / "outlines", store.outlines.names, Bundle.load
            )
        if (folder / "parsed.arrow").exists():
            store.parsed = Batches.load(
                folder / "parsed", store.parsed.names, partial(Unopened, fetch=fetch)
            )
        return store
