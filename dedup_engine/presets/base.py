"""What a preset may add to the any-table matcher."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from dedup_engine.arrays import Bools, Floats, Ints
from dedup_engine.features.feature import Measured
from dedup_engine.features.measures import Measures
from dedup_engine.features.records import Records
from dedup_engine.progress import Progress
from dedup_engine.settings import Scope, Settings
from dedup_engine.table import Table


class Domain:
    """Knowledge of one kind of data.

    This base adds none; a preset overrides what it needs.

    One is made for any part of a table, and its methods are called in the order they
    stand here. What it needs of the whole table it asks of `records.statistics`. From
    `dense_parts` on, it may have been packed and unpacked: it then has only its arrays,
    each of which must have a row per record, and what is the same for every part.
    """

    default_scope = Scope.all
    uses_first_model = True  # or else it has an `own_score`

    @classmethod
    def scope_under(cls, settings: Settings) -> Scope:
        """Which pairs are scored."""
        scope = Scope(settings.scope or cls.default_scope)
        return Scope.across_sources if scope == Scope.one_to_one else scope

    @classmethod
    def prepare(cls, table: Table, settings: Settings) -> tuple[Table, Settings]:
        """The table as it should be compared: columns may be added, cleaned or given
        other kinds.

        Rows stay put.
        """
        return table, settings

    def __init__(self, records: Records, progress: Progress) -> None:
        """Do slow work here, reporting the stage "preparing".

        Options are in `records.settings.options`.
        """
        self.records = records

    def dense_parts(self, parts: dict[str, Floats]) -> dict[str, Floats]:
        """The dense vector as named blocks with a row per record, given the default
        ones, named by column.
        """
        return parts

    def keys(self) -> list[scipy.sparse.csr_array]:
        """Weighted tokens.

        Two records in scope whose dot products add up to 1 are compared, however
        unlike.
        """
        return []

    def compare(self, left: Ints, right: Ints) -> Measured:
        """More features, the same ones on any data.

        Called on blocks of pairs, perhaps empty, from several threads.
        """
        return {}

    def own_score(self, pairs: Measures) -> Floats:
        """The probability of "same" from the two records alone, for a preset that does
        without the first model. `pairs` has only the preset's own features.
        """
        raise NotImplementedError

    def are_keyed(self, left: Ints, right: Ints) -> Bools:
        """Whether the preset may decide a pair that the first model dismisses."""
        return np.zeros(len(left), dtype=bool)

    def compared_parts(self) -> list[Any]:
        """What `compare` and `are_keyed` read, for a preset with an `own_score`."""
        return [self]

    def outline(self) -> list[Any]:
        """What the methods below read, beside the records' `sources` and `apart`.

        It is kept for every record, so a preset does well to list just that.
        """
        return [] if type(self) is Domain else [self]

    def flags(self, found: dict[str, Bools]) -> dict[str, Bools]:
        """Which records are flagged, by reason, given those flagged already.

        No model merges a flagged record.
        """
        return found

    def judge(
        self, pairs: Measures, general: Floats, flagged: Bools
    ) -> tuple[Floats, Ints]:
        """Given the first model's probabilities: those with no labels, and FORCED,
        VETOED or 0 for each pair.

        `pairs` has the preset's own features, and it may add more. Only people outrank
        a ruling.
        """
        return general, np.zeros(len(pairs), dtype=np.int8)

    def notes(self, flagged: Bools) -> dict[str, Any]:
        """Counts and warnings worth showing, given all the table's records.

        They must fit JSON.
        """
        return {}
