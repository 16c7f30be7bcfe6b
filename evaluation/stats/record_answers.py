"""A record audit's answers, and what they say about each sampled record."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evaluation.stats.frame import Bools, Floats, Ints, together
from evaluation.stats.record_sampling import RecordFrame
from evaluation.stats.tallies import (
    DIFFERENT,
    LEAST,
    LIKELY,
    MOST,
    SAME,
    UNSURE,
    no_credit,
)


@dataclass(eq=False)
class RecordAnswers:
    """The served part of a record sample.

    A row is one verdict on a record that was offered, or found by a search. A record
    that was skipped, or that nobody was sure of, is not `decided`, and has no rows.
    `credit` and `noticed` are as for `Answers`, and counts take the credit at `level`.
    """

    frame: RecordFrame
    records: Ints
    decided: Bools
    # For each row:
    item: Ints  # its place in `records`
    other: Ints
    verdict: Ints
    offered: Bools
    credit: Floats = field(default_factory=no_credit)
    noticed: float = 1
    level: int = LIKELY

    def __post_init__(self) -> None:
        self.records, self.item, self.other, self.verdict = (
            np.asarray(column, dtype=np.int64)
            for column in (self.records, self.item, self.other, self.verdict)
        )
        self.decided, self.offered = (
            np.asarray(self.decided, dtype=bool),
            np.asarray(self.offered, dtype=bool),
        )
        if (
            len(self.records) != len(self.decided)
            or len({*map(len, (self.item, self.other, self.verdict))}) > 1
        ):
            raise ValueError(
                "Every record needs to be decided or not, and every row a record and "
                "a verdict."
            )
        covered = self.frame.pairs.covers(self.records[self.item], self.other)
        self.item, self.other, self.verdict = (
            self.item[covered],
            self.other[covered],
            self.verdict[covered],
        )
        self.offered = self.offered[covered]
        if not self.credit.size:
            self.credit = np.ones((3, len(self.item)))

    @classmethod
    def none(cls, frame: RecordFrame) -> "RecordAnswers":
        return cls(frame, *np.zeros((6, 0), dtype=np.int64))

    @cached_property
    def levels(self) -> list["RecordAnswers"]:
        """With the least, the likely and the most errors that slips allow."""
        return [replace(self, level=level) for level in (LEAST, LIKELY, MOST)]

    @cached_property
    def strata(self) -> Ints:
        return self.frame.strata[self.records].astype(np.int64)

    @cached_property
    def asked(self) -> Ints:
        """Records served, by stratum."""
        return np.bincount(self.strata, minlength=len(self.frame.sizes))

    @cached_property
    def weights(self) -> Floats:
        """How many records each served one stands for."""
        return self.frame.sizes[self.strata] / self.asked[self.strata]

    @cached_property
    def merged(self) -> Bools:
        """Which rows the audited clustering merges."""
        return together(self.frame.pairs.clusters, self.records[self.item], self.other)

    @cached_property
    def mates(self) -> Ints:
        return self.frame.mates[self.records]

    @cached_property
    def wrong_mates(self) -> Floats:
        """Each record's cluster mates that are surely not its duplicates.

        Those offered stand for a large cluster.
        """
        return self._among_mates((self.verdict == DIFFERENT) * self.credit[self.level])

    @cached_property
    def right_mates(self) -> Floats:
        return self._among_mates(self.verdict != UNSURE) - self.wrong_mates

    @cached_property
    def unsure_mates(self) -> Floats:
        return np.where(
            self.decided, self._among_mates(self.verdict == UNSURE), self.mates
        )

    @cached_property
    def missed(self) -> Floats:
        """Each record's sure duplicates outside its cluster."""
        return self._per_record(
            (~self.merged & (self.verdict == SAME)) * self.credit[self.level]
        )

    @cached_property
    def unsure_missed(self) -> Floats:
        """An undecided record may hide as many misses as any other of its stratum has,
        and at least one.
        """
        worst = np.ones(len(self.frame.sizes))
        np.maximum.at(worst, self.strata, self.missed)
        return np.where(
            self.decided,
            self._per_record(~self.merged & (self.verdict == UNSURE)),
            worst[self.strata],
        )

    def _among_mates(self, rows: Bools | Floats) -> Floats:
        shown = self.merged & self.offered
        return (
            self.mates
            * self._per_record(shown * rows)
            / np.maximum(self._per_record(shown), 1)
        )

    def _per_record(self, rows: Bools | Floats) -> Floats:
        return np.bincount(self.item, rows, len(self.records)).astype(np.float64)
