"""The folder that a chunked run works in. A result's file appears whole, so what exists is done."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from dedup_engine.array_files import Arrays, mapped, read_bundle, replacing, save_bundle
from dedup_engine.census import Census
from dedup_engine.evidence import FROZEN
from dedup_engine.frozen import Frozen
from dedup_engine.links import Links
from dedup_engine.settings import Settings
from dedup_engine.table import Table

LINK_ARRAYS = ("left", "right", "cheap", "chance")


@dataclass(frozen=True)
class Sizes:
    records: int = 5000  # in a chunk
    pairs: int = 100_000  # in a chunk
    sample_records: int = 20_000  # the most that settle the census's choices
    sample_pairs: int = 150_000  # that the prior learns from


class Work:
    def __init__(self, folder: Path) -> None:
        self.folder, self.evidence = folder, folder / "evidence"
        plan = json.loads((folder / "plan.json").read_text(encoding="utf-8"))
        self.count: int = plan["count"]
        self.sources: dict[str, int] = plan["sources"]
        self.columns: list[str] = plan["columns"]
        self.settings, self.sizes = Settings.from_json(plan["settings"]), Sizes(**plan["sizes"])

    @classmethod
    def begin(cls, folder: Path, table: Table, settings: Settings, sizes: Sizes, notes: dict[str, Any]) -> Self:
        """From here on the table is not needed in memory."""
        (folder / "evidence").mkdir(parents=True, exist_ok=True)
        for number, start in enumerate(range(0, len(table), sizes.records)):
            _write_json(folder / "table" / str(number), vars(table.take(range(len(table))[start:][: sizes.records])))
        sampled = min(max(len(table) // 10, sizes.sample_records // 4), sizes.sample_records, len(table))
        sample = [place * len(table) // sampled for place in range(sampled)]
        _write_json(folder / "table" / "sample", vars(table.take(sample)))
        plan = {"count": len(table), "sources": Census.of(table.sources).sources, "columns": list(table.columns)}
        _write_json(folder / "notes.json", notes)
        _write_json(folder / "plan.json", plan | {"settings": asdict(settings), "sizes": asdict(sizes)})
        return cls(folder)

    @property
    def record_chunks(self) -> int:
        return -(-self.count // self.sizes.records)

    def rows(self, number: int) -> slice:
        return slice(number * self.sizes.records, min((number + 1) * self.sizes.records, self.count))

    def table(self, part: int | str) -> Table:
        return Table(**json.loads((self.folder / "table" / str(part)).read_bytes()))

    @cached_property
    def frozen(self) -> Frozen:
        return Frozen(self.evidence / FROZEN)

    def links(self, name: str) -> Links:
        return Links(**mapped(self.folder / name, *LINK_ARRAYS))

    def results(self, stage: str, count: int, *names: str) -> Iterator[dict[str, NDArray[Any]]]:
        return (read_bundle(result_path(self.folder, stage, number), *names) for number in range(count))


def result_path(folder: Path, stage: str, number: int) -> Path:
    return folder / stage / f"{number}.npz"


def save_result(folder: Path, stage: str, number: int, arrays: Arrays) -> None:
    save_bundle(result_path(folder, stage, number), arrays)


def _write_json(path: Path, content: object) -> None:
    with replacing(path) as file:
        file.write(json.dumps(content).encode())
