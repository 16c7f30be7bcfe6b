"""What is learnt from a table as a whole, under which any of its records can be read
and matched.
"""

import json
import uuid
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from dedup_engine.array_files import Bundle, replacing
from dedup_engine.candidates.search import Reach
from dedup_engine.models.adaptation import Adaptation
from dedup_engine.presets.prepared import Prepared, scope_of
from dedup_engine.progress import Progress, silent
from dedup_engine.settings import FIT_VERSION, Settings
from dedup_engine.statistics.table import Statistics
from dedup_engine.store.packing import Packer
from dedup_engine.table import Table


class Fitted:
    def __init__(
        self, settings: Settings, columns: list[str], statistics: Statistics
    ) -> None:
        self.settings, self.columns, self.statistics = settings, columns, statistics
        self.name = uuid.uuid4().hex
        # The first model's adaptation. It is learnt from pairs, so the table's first
        # `match` fills it in.
        self.adaptation: Adaptation | None = None
        self._saved: Bundle | None = None

    @property
    def reach(self) -> Reach:
        return Reach(self.settings.neighbours, scope_of(self.settings), self.statistics)

    @cached_property
    def packer(self) -> Packer[Prepared]:
        (template := self.prepare(Table([""], [""], {}))).vectorise()
        return Packer(template)

    def fits(self, table: Table, settings: Settings) -> bool:
        """Whether it was fitted under these settings, on these columns and on all these
        sources.
        """
        is_alike = (
            set(table.columns) == set(self.columns)
            and set(table.sources) <= self.statistics.sources.keys()
        )
        return is_alike and settings.fingerprint() == self.settings.fingerprint()

    def conformed(self, table: Table) -> Table:
        """With the fitted columns, and no others."""
        columns = {
            name: table.columns.get(name) or [""] * len(table) for name in self.columns
        }
        return Table(table.ids, table.sources, columns)

    def prepare(self, table: Table, progress: Progress = silent) -> Prepared:
        return Prepared(self.conformed(table), self.settings, self.statistics, progress)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        tables = list(self.statistics.tables.values())
        counts = {
            f"{number}.{at}": array
            for number, arrays in enumerate(tables)
            for at, array in enumerate(arrays)
        }
        if counts:
            self._saved = self._saved or Bundle.of(counts)
        (self._saved or Bundle.of({"none": np.zeros(0)})).save(
            folder / "statistics.arrow"
        )
        if self.adaptation:
            Bundle.of(vars(self.adaptation)).save(folder / "adaptation.arrow")
        facts = {
            "name": self.name,
            "version": FIT_VERSION,
            "columns": self.columns,
            "settings": asdict(self.settings),
            "sources": self.statistics.sources,
            "choices": self.statistics.choices,
            "tables": {
                name: len(arrays) for name, arrays in self.statistics.tables.items()
            },
        }
        with replacing(folder / "fitted.json") as file:
            file.write(json.dumps(facts).encode())

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts, counts = (
            json.loads((folder / "fitted.json").read_bytes()),
            Bundle.load(folder / "statistics.arrow"),
        )
        statistics = Statistics(facts["sources"])
        statistics.choices = facts["choices"]
        for number, (name, size) in enumerate(facts["tables"].items()):
            statistics.tables[name] = [counts[f"{number}.{at}"] for at in range(size)]
        fitted = cls(
            Settings.from_json(facts["settings"]), facts["columns"], statistics
        )
        fitted.name, fitted._saved = facts["name"], counts if facts["tables"] else None
        if (folder / "adaptation.arrow").exists():
            fitted.adaptation = Adaptation(**Bundle.load(folder / "adaptation.arrow"))
        return fitted
