"""The matcher counts records from zero; the database has its own ids."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dedup_engine.constraints import Constraints, Groups

ABSENT = -1


class Positions:
    def __init__(self, records: ArrayLike) -> None:
        self.records: NDArray[np.int64] = np.asarray(records, dtype=np.int64)

    def __len__(self) -> int:
        return len(self.records)

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.argsort(self.records, kind="stable")

    def of(self, records: ArrayLike) -> NDArray[np.int64]:
        """Each record's position, or `ABSENT`."""
        wanted = np.asarray(records, dtype=np.int64)
        if not len(self):
            return np.full(wanted.shape, ABSENT)
        nearest = self._order[
            np.searchsorted(self.records, wanted, sorter=self._order).clip(
                max=len(self) - 1
            )
        ]
        return np.where(self.records[nearest] == wanted, nearest, ABSENT)

    def align(
        self, rows: Iterable[tuple[int, int]] | NDArray[np.int64], missing: int
    ) -> NDArray[np.int64]:
        """From (record, value) rows, the value at each position."""
        table = np.array(
            rows if isinstance(rows, np.ndarray) else list(rows), dtype=np.int64
        ).reshape(-1, 2)
        at = self.of(table[:, 0])
        values = np.full(len(self), missing, dtype=np.int64)
        values[at[at != ABSENT]] = table[at != ABSENT, 1]
        return values

    def constraints(self, decisions: Iterable[Groups]) -> Constraints:
        """Records that are absent here get positions past the end, so that they still
        link the others.
        """
        decisions = list(decisions)
        named = np.unique(
            np.array(
                [r for groups in decisions for group in groups for r in group],
                dtype=np.int64,
            )
        )
        at = self.of(named)
        at[at == ABSENT] = len(self) + np.arange(np.count_nonzero(at == ABSENT))
        position = dict(zip(named.tolist(), at.tolist(), strict=True))
        return Constraints(
            [[position[record] for record in group] for group in groups]
            for groups in decisions
        )
