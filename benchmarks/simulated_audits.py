"""Audits drawn by the product's own samplers, and answered from the truth by moderators
who may err.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmarks.matched_sets import Matched
from evaluation.stats.frame import MERGED, Bools, Ints, together
from evaluation.stats.record_answers import RecordAnswers
from evaluation.stats.record_sampling import RecordFrame, draw_records, offers
from evaluation.stats.sampling import draw
from evaluation.stats.tallies import Answers
from evaluation.stats.truth import true_figures


@dataclass(frozen=True)
class Team:
    """Each verdict is wrong at `error_rate`, whoever gives it."""

    error_rate: float = 0
    second_look: bool = False

    def verdicts(self, true: Bools, merged: Bools, rng: np.random.Generator) -> Ints:
        first, second, ruling = true ^ (rng.random((3, len(true))) < self.error_rate)
        disputed = self.second_look & (first != merged) & (second != first)
        return np.where(disputed, ruling, first).astype(np.int64)


class Auditor:
    def __init__(self, matched: Matched) -> None:
        self.frame, self.entities = matched.frame, matched.entities
        self.records = RecordFrame(self.frame)

    def pair_answers(self, count: int, seed: int, team: Team | None = None) -> Answers:
        sample, rng = draw(self.frame, count, seed), np.random.default_rng([seed, 3])
        true = together(self.entities, sample.left, sample.right)
        verdicts = (team or Team()).verdicts(true, sample.stratum == MERGED, rng)
        return Answers(sample.left, sample.right, sample.stratum, verdicts)

    def record_answers(
        self, count: int, seed: int, team: Team | None = None
    ) -> RecordAnswers:
        records, rng = (
            draw_records(self.records, count, seed),
            np.random.default_rng([seed, 4]),
        )
        rows = [self._rows[record] for record in records]
        item = np.repeat(np.arange(len(records)), [row.shape[1] for row in rows])
        other, offered = np.concatenate(
            [np.zeros((2, 0), dtype=np.int64), *rows], axis=1
        )
        true, merged = (
            together(labels, records[item], other)
            for labels in (self.entities, self.frame.clusters)
        )
        verdicts = (team or Team()).verdicts(true, merged, rng)
        return RecordAnswers(
            self.records,
            records,
            np.ones(len(records), dtype=bool),
            item,
            other,
            verdicts,
            offered,
        )

    @cached_property
    def _rows(self) -> list[Ints]:
        """For each record, the others offered, then the duplicates that a thorough
        search adds; and which are which.
        """
        order = np.argsort(self.entities, kind="stable")
        members = np.split(order, np.cumsum(np.bincount(self.entities))[:-1])
        rows: list[Ints] = []
        for record, listed in enumerate(
            offers(self.frame, np.arange(len(self.entities)), seed=0)
        ):
            others = np.r_[
                listed,
                np.setdiff1d(members[self.entities[record]], np.r_[listed, record]),
            ]
            rows.append(
                np.array([others, np.arange(len(others)) < len(listed)], dtype=np.int64)
            )
        return rows

    def truth(self, clusters: Ints) -> dict[str, float]:
        return true_figures(self.frame, self.entities, clusters)
