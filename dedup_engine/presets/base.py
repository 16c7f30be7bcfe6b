"""What a preset may add to the any-table matcher."""

from typing import Any

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Bools, Floats, Ints
from dedup_engine.measures import Measured, Measures
from dedup_engine.progress import Progress
from dedup_engine.records import Records
from dedup_engine.settings import Scope, Settings
from dedup_engine.table import Table


class Domain:
    """Knowledge of one kind of data. This base adds none; a preset overrides what it needs.

    One is made for any part of a table, and its methods are called in the order they stand here. What it needs of the
    whole table it asks of `records.census`. From `dense_parts` on, it may have been packed and unpacked: it then has
    only its arrays, each of which must have a row per record, and what is the same for every part.
    """

    default_scope = Scope.all
    joins = False  # whether it has a `join`

    @classmethod
    def prepare(cls, table: Table, settings: Settings) -> tuple[Table, Settings]:
        """The table as it should be compared: columns may be added, cleaned or given other kinds. Rows stay put."""
        return table, settings

    def __init__(self, records: Records, progress: Progress) -> None:
        """Do slow work here, reporting the stage "preparing". Options are in `records.settings.options`."""
        self.records = records
        self.notes: dict[str, Any] = {}  # counts and warnings worth showing; must fit JSON

    def flags(self, found: dict[str, Ints]) -> dict[str, Ints]:
        """Records by the reason they are flagged, given those flagged already. No model merges a flagged record."""
        return found

    def dense_parts(self, parts: dict[str, Floats]) -> dict[str, Floats]:
        """The dense vector as named blocks with a row per record, given the default ones, named by column."""
        return parts

    def keys(self) -> list[sparse.csr_array]:
        """Weighted tokens. Two records in scope whose dot products add up to 1 are compared, however unlike."""
        return []

    def join(self, flagged: Bools) -> Ints:
        """For each record, the first of the group that rules put it in. It may read numbers, but no text or tokens."""
        return np.arange(len(flagged))

    def compare(self, left: Ints, right: Ints) -> Measured:
        """More features, the same ones on any data. Called on blocks of pairs, perhaps empty, from several threads."""
        return {}

    def prior(self, pairs: Measures, general: Floats) -> Floats:
        """The probability of "same" with no labels, given the any-table one. It may add features to `pairs`."""
        return general

    def rulings(self, pairs: Measures, general: Ints) -> Ints:
        """FORCED, VETOED or 0 for each pair, given the vetoes on flagged records. Only people outrank a ruling."""
        return general
