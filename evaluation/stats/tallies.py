"""An audit's answers, counted by stratum and by what a clustering does with the pairs.

The frame tells exactly how many pairs of each stratum a clustering merges, and the
answers that fall among them are a simple random sample of them. Only the share of true
pairs in each such cell is left to estimate.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evaluation.stats.frame import (
    MERGED,
    Floats,
    Frame,
    Ints,
    common_clusters,
    together,
)

SAME, DIFFERENT, UNSURE = 1, 0, -1
LEAST, LIKELY, MOST = range(3)


def no_credit() -> Floats:
    return np.ones((3, 0))


@dataclass(eq=False)
class Answers:
    """The served part of a sample, with a verdict for each pair.

    A skipped pair is UNSURE. `credit` says how many of the clusters' errors a verdict
    against them stands for, at LEAST, LIKELY and at MOST: under one where it may be a
    slip, and over one for the errors that slips hid. At least the share `noticed` of
    the errors asked about were seen.
    """

    left: Ints
    right: Ints
    stratum: Ints
    verdict: Ints
    credit: Floats = field(default_factory=no_credit)
    noticed: float = 1

    def __post_init__(self) -> None:
        columns = [
            np.asarray(column, dtype=np.int64)
            for column in (self.left, self.right, self.stratum, self.verdict)
        ]
        self.left, self.right, self.stratum, self.verdict = columns
        if len({len(column) for column in columns}) > 1:
            raise ValueError(
                "Every answer needs a left record, a right record, a stratum and a "
                "verdict."
            )
        if (np.abs(self.verdict) > 1).any():
            raise ValueError("A verdict is 1 (same), 0 (different) or -1 (unsure).")
        if not self.credit.size:
            self.credit = np.ones((3, len(self.verdict)))

    @property
    def same(self) -> Floats:
        """What each verdict adds to the true pairs, at LEAST, LIKELY and at MOST."""
        if_merged = (self.verdict != UNSURE) - self.credit[::-1] * (
            self.verdict == DIFFERENT
        )
        if_apart = self.credit * (self.verdict == SAME)
        return np.where(self.stratum == MERGED, if_merged, if_apart)

    def only(self, kept: ArrayLike) -> "Answers":
        mask = np.asarray(kept, dtype=bool)
        columns = (self.left, self.right, self.stratum, self.verdict)
        left, right, stratum, verdict = (column[mask] for column in columns)
        return Answers(
            left, right, stratum, verdict, self.credit[:, mask], self.noticed
        )


class Clustered(NamedTuple):
    """Some clustering of a frame's records, with the pairs that it merges in each
    stratum and outside the frame.

    Counting these reads every candidate, but no answer, so it is done once.
    """

    clusters: Ints
    sizes: Ints
    outside: int

    @classmethod
    def of(cls, frame: Frame, clusters: Ints) -> "Clustered":
        merged_pairs = frame.pairs_inside(clusters).size
        strata = frame.strata[together(clusters, frame.left, frame.right)]
        sizes = np.bincount(strata[strata > MERGED], minlength=len(frame.sizes))
        sizes[MERGED] = frame.pairs_inside(
            common_clusters(frame.clusters, clusters)
        ).size
        return cls(clusters, sizes, merged_pairs - int(sizes.sum()))


class Cell(NamedTuple):
    """Some pairs of one stratum, and the answers among them.

    Through slips, the true pairs among those decided may be `fewer` or `more` than
    `same`.
    """

    size: float
    asked: float
    same: float
    unsure: float
    fewer: float = 0
    more: float = 0
    noticed: float = 1

    @property
    def least(self) -> float:
        return max(self.same - self.fewer, 0)

    @property
    def most(self) -> float:
        return min(self.same + self.more + self.unsure, self.asked)

    def resized(self, asked: float) -> "Cell":
        """With this many answers, which go like the present ones."""
        factor = asked / self.asked if self.asked else 0
        same, unsure, fewer, more = (factor * count for count in self[2:6])
        return Cell(self.size, asked, same, unsure, fewer, more, self.noticed)

    def thinned(self) -> "Cell":
        """A slip that hides an error is as if the pair had not been asked about."""
        return self.resized(self.asked * self.noticed)._replace(noticed=1)


@dataclass(frozen=True)
class Tally:
    """A set of pairs: a cell for each stratum, and how many lie outside the frame."""

    cells: tuple[Cell, ...] = ()
    outside: int = 0

    @property
    def size(self) -> int:
        return round(sum(cell.size for cell in self.cells)) + self.outside

    @property
    def asked(self) -> int:
        return round(sum(cell.asked for cell in self.cells))

    def without(self, part: "Tally") -> "Tally":
        """What remains when a subset is taken away.

        Counts stay possible even if `part` is not quite a subset.
        """
        cells = []
        for mine, theirs in zip(self.cells, part.cells, strict=True):
            size = max(mine.size - theirs.size, 0)
            asked = min(max(mine.asked - theirs.asked, 0), size)
            same = min(max(mine.same - theirs.same, 0), asked)
            unsure = min(max(mine.unsure - theirs.unsure, 0), asked - same)
            fewer, more = (
                max(mine.fewer - theirs.fewer, 0),
                max(mine.more - theirs.more, 0),
            )
            cells.append(Cell(size, asked, same, unsure, fewer, more, mine.noticed))
        return Tally(tuple(cells), max(self.outside - part.outside, 0))

    def audited(self) -> "Tally":
        """The part that the audited clustering merges."""
        return Tally((self.cells[MERGED], *(Cell(0, 0, 0, 0) for _ in self.cells[1:])))


def tally_frame(frame: Frame, answers: Answers) -> Tally:
    """All the pairs of the frame."""
    if ((answers.stratum < 0) | (answers.stratum >= len(frame.sizes))).any():
        raise ValueError("The answers name a stratum that this frame does not have.")
    cells = _cells(frame.sizes, answers)
    if any(cell.asked > cell.size for cell in cells):
        raise ValueError("A stratum has more answers than pairs.")
    return Tally(cells)


def tally_merged(frame: Frame, answers: Answers, clustering: Ints | Clustered) -> Tally:
    """The pairs that some clustering of the frame's records merges."""
    clusters, sizes, outside = (
        clustering
        if isinstance(clustering, Clustered)
        else Clustered.of(frame, clustering)
    )
    among = together(clusters, answers.left, answers.right)
    return Tally(_cells(sizes, answers.only(among)), outside)


def _cells(sizes: Ints, answers: Answers) -> tuple[Cell, ...]:
    def summed(values: ArrayLike) -> Floats:
        return np.bincount(answers.stratum, values, len(sizes)).astype(np.float64)

    asked = np.bincount(answers.stratum, minlength=len(sizes))
    unsure = summed(answers.verdict == UNSURE)
    least, same, most = (summed(one).clip(0, asked - unsure) for one in answers.same)
    columns = (sizes, asked, same, unsure, same - least, most - same)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return tuple(Cell(*row)._replace(noticed=answers.noticed) for row in rows)
