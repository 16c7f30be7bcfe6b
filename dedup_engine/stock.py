"""The files beside a run's evidence that let changed records be matched without the rest being parsed again."""

from copy import copy
from pathlib import Path
from typing import Any

import numpy as np

from dedup_engine.array_files import save_arrays
from dedup_engine.arrays import Ints
from dedup_engine.evidence import FROZEN
from dedup_engine.frozen import Frozen
from dedup_engine.hashing import row_digests
from dedup_engine.prepared import Prepared
from dedup_engine.settings import Settings
from dedup_engine.table import Table

BLOCK = 5000


def digests_of(table: Table) -> Ints:
    return row_digests(table.sources, table.ids, *(table.columns[name] for name in sorted(table.columns)))


def lay_in(folder: Path, table: Table, settings: Settings, prepared: Prepared) -> None:
    """After a run in memory."""
    frozen = Frozen.create(folder / FROZEN, settings, list(table.columns), prepared.records.census)
    places = frozen.shelve(0, frozen.packer.pack(prepared))
    save_arrays(folder, {"places": places, "digests": digests_of(table)})


def joined_by_rules(frozen: Frozen, places: Ints) -> tuple[Ints, dict[str, Any]]:
    """For each record, the first of the group that the preset's rules put it in; and what they noted."""
    packer = frozen.packer
    if not packer.sample.domain.joins:
        return np.arange(len(places), dtype=np.int32), {}
    blocks = (frozen.read(places[start : start + BLOCK], packer.head_size) for start in range(0, len(places), BLOCK))
    everyone = packer.unpack_numbers(b"".join(map(b"".join, blocks)))
    everyone.domain = copy(everyone.domain)
    everyone.domain.notes = {}
    return everyone.groups(), everyone.domain.notes
