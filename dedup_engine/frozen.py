"""What a full run leaves for later work: its settings, its census, and its records as it parsed them."""

import json
import os
import uuid
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from dedup_engine.array_files import replacing
from dedup_engine.arrays import Ints, run_starts
from dedup_engine.candidates import Reach
from dedup_engine.census import Census
from dedup_engine.packing import Packer
from dedup_engine.prepared import Prepared, scope_of
from dedup_engine.settings import FEATURE_VERSION, Settings
from dedup_engine.table import Table


class Frozen:
    """Its files are only ever added to, so folders may share them through hard links.

    A record's *place* is three numbers: which file holds it, where, and its length.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        facts = json.loads((folder / "frozen.json").read_text(encoding="utf-8"))
        self.columns: list[str] = facts["columns"]
        self.settings = Settings.from_json(facts["settings"])
        # Another version packs and reads records in another way.
        self.is_readable: bool = facts.get("version") == FEATURE_VERSION

    @classmethod
    def create(cls, folder: Path, settings: Settings, columns: Sequence[str], census: Census) -> Self:
        census.save(folder / "census")
        facts = {"name": uuid.uuid4().hex, "columns": list(columns), "settings": asdict(settings)}
        (folder / "frozen.json").write_text(json.dumps(facts | {"version": FEATURE_VERSION}), encoding="utf-8")
        return cls(folder)

    @cached_property
    def census(self) -> Census:
        return Census.load(self.folder / "census")

    @property
    def reach(self) -> Reach:
        return Reach(self.settings.neighbours, scope_of(self.settings), len(self.census.sources))

    @cached_property
    def packer(self) -> Packer[Prepared]:
        return Packer(self.prepare(Table([""], [""], {})))

    def fits(self, table: Table, settings: Settings) -> bool:
        """Whether the run had these settings, these columns and all these sources."""
        is_alike = set(table.columns) == set(self.columns) and set(table.sources) <= self.census.sources.keys()
        return is_alike and settings.fingerprint() == self.settings.fingerprint()

    def conformed(self, table: Table) -> Table:
        """With the run's columns, and no others."""
        columns = {name: table.columns.get(name) or [""] * len(table) for name in self.columns}
        return Table(table.ids, table.sources, columns)

    def prepare(self, table: Table) -> Prepared:
        return Prepared(self.conformed(table), self.settings, self.census)

    def shelve(self, number: int, records: Sequence[bytes]) -> Ints:
        """Write packed records to a new file, and give their places."""
        with replacing(self._path(number)) as file:
            file.writelines(records)
        sizes = np.array(list(map(len, records)), dtype=np.int64)
        return np.c_[np.full(len(sizes), number), np.cumsum(sizes) - sizes, sizes]

    def read(self, places: Ints, most: int | None = None) -> list[bytes]:
        """Packed records, or the first `most` bytes of each. They are read, not mapped, to keep memory bounded."""
        order = np.argsort(places[:, 0], kind="stable")
        found = [b""] * len(places)
        for rows in np.split(order, run_starts(places[order, 0]))[1:]:
            with self._path(places[rows[0], 0]).open("rb", buffering=0) as file:
                for row, (start, size) in zip(rows.tolist(), places[rows, 1:].tolist(), strict=True):
                    found[row] = os.pread(file.fileno(), most or size, start)
        return found

    def unpack(self, places: Ints) -> Prepared:
        return self.packer.unpack(self.read(places))

    def _path(self, number: int) -> Path:
        return self.folder / "records" / str(number)
