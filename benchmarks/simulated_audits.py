"""Audits drawn by the product's own samplers, and answered from the truth by moderators
who may err.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evaluation.stats.disagreements import Sides
from evaluation.stats.frame import Frame, Ints, together
from evaluation.stats.looks import Looks, Repeats
from evaluation.stats.record_answers import RecordAnswers
from evaluation.stats.record_sampling import RecordFrame, draw_records, offers
from evaluation.stats.sampling import draw
from evaluation.stats.tallies import SAME, Answers, Cell
from evaluation.stats.truth import true_figures


@dataclass(frozen=True)
class Audit:
    """With the verdicts that stand."""

    pairs: Answers
    records: RecordAnswers
    looks: Looks
    first_looks: int
    second_looks: int


class Moderator:
    """Each verdict is a slip with the chance `rate`, whatever was said before."""

    def __init__(self, entities: Ints, rate: float, seed: int) -> None:
        self._entities, self._rate = entities, rate
        self._rng = np.random.default_rng([seed, 3])

    def verdicts(self, left: Ints, right: Ints) -> Ints:
        slips = self._rng.random(len(left)) < self._rate
        return (together(self._entities, left, right) ^ slips).astype(np.int64)

    def rounds(
        self, drawn: list[Ints], sizes: list[int], ask: Callable[[Sides], list[int]]
    ) -> Sides:
        """Answer the rounds of a comparison, for as long as `ask` has questions."""
        sides = [Cell(size, 0, 0, 0) for size in sizes]
        verdicts = [self.verdicts(*pairs.T) for pairs in drawn]
        while True:
            counts = [
                int(side.asked) + more
                for side, more in zip(sides, ask(sides), strict=True)
            ]
            given = [some[:count] for some, count in zip(verdicts, counts, strict=True)]
            grown = [
                Cell(size, len(some), int(some.sum()), 0)
                for size, some in zip(sizes, given, strict=True)
            ]
            if grown == sides:
                return sides
            sides = grown


class Auditor:
    def __init__(self, frame: Frame, entities: Ints) -> None:
        self.frame, self.entities = frame, entities
        self.records = RecordFrame(frame)

    def audit(
        self, pairs: int, records: int, seed: int, rate: float = 0, again: bool = True
    ) -> Audit:
        """By one moderator, who takes the second looks too if `again`."""
        moderator, drawn = (
            Moderator(self.entities, rate, seed),
            draw(self.frame, pairs, seed),
        )
        verdicts = moderator.verdicts(drawn.left, drawn.right)
        of_pairs = Answers(drawn.left, drawn.right, drawn.stratum, verdicts)
        of_records = self._record_answers(records, seed, moderator)
        repeats = np.zeros((0, 4), dtype=np.int64)
        while True:
            looks = Looks(of_pairs, of_records, Repeats.of(repeats))
            if not again or not len(due := looks.due(len(repeats))):
                first = len(drawn) + len(of_records.item)
                return Audit(*looks.standing(), looks, first, len(repeats))
            ends = looks.left[due], looks.right[due]
            repeats = np.r_[repeats, np.c_[*ends, moderator.verdicts(*ends), 0 * due]]

    def _record_answers(
        self, count: int, seed: int, moderator: Moderator
    ) -> RecordAnswers:
        if not count:
            return RecordAnswers.none(self.records)
        records = draw_records(self.records, count, seed)
        rows = [self._rows[record] for record in records]
        item = np.repeat(np.arange(len(records)), [row.shape[1] for row in rows])
        other, offered = np.concatenate(rows, axis=1)
        verdicts = moderator.verdicts(records[item], other)
        # A duplicate that a search overlooks leaves no row to ask about again.
        kept = (offered == 1) | (verdicts == SAME)
        columns = (column[kept] for column in (item, other, verdicts, offered))
        return RecordAnswers(self.records, records, records >= 0, *columns)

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
