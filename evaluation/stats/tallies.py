"""An audit's answers, counted by stratum and by what a clustering does with the pairs.

The frame tells exactly how many pairs of each stratum a clustering merges, and the
answers that fall among them are a simple random sample of them. Only the share of true
pairs in each such cell is left to estimate.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evaluation.stats.frame import MERGED, Frame, Ints, common_clusters, together

SAME, DIFFERENT, UNSURE = 1, 0, -1


@dataclass(eq=False)
class Answers:
    """The served prefix of a sample, with a verdict for each pair.

    A skipped pair is UNSURE.
    """

    left: Ints
    right: Ints
    stratum: Ints
    verdict: Ints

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

    def only(self, kept: ArrayLike) -> "Answers":
        mask = np.asarray(kept, dtype=bool)
        return Answers(
            self.left[mask], self.right[mask], self.stratum[mask], self.verdict[mask]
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
    """Some pairs of one stratum, and the answers among them."""

    size: int
    asked: int
    same: float
    unsure: float


@dataclass(frozen=True)
class Tally:
    """A set of pairs: a cell for each stratum, and how many lie outside the frame."""

    cells: tuple[Cell, ...] = ()
    outside: int = 0

    @property
    def size(self) -> int:
        return sum(cell.size for cell in self.cells) + self.outside

    @property
    def asked(self) -> int:
        return sum(cell.asked for cell in self.cells)

    def without(self, part: "Tally") -> "Tally":
        """What remains when a subset is taken away.

        Counts stay possible even if `part` is not quite a subset.
        """
        cells = []
        for mine, theirs in zip(self.cells, part.cells, strict=True):
            size = max(mine.size - theirs.size, 0)
            asked = min(max(mine.asked - theirs.asked, 0), size)
            same = min(max(mine.same - theirs.same, 0), asked)
            cells.append(
                Cell(
                    size,
                    asked,
                    same,
                    min(max(mine.unsure - theirs.unsure, 0), asked - same),
                )
            )
        return Tally(tuple(cells), max(self.outside - part.outside, 0))

    def audited(self) -> "Tally":
        """The part that the audited clustering merges."""
        return Tally((self.cells[MERGED], *(Cell(0, 0, 0, 0) for _ in self.cells[1:])))


def tally_frame(frame: Frame, answers: Answers) -> Tally:
    """All the pairs of the frame."""
    if ((answers.stratum < 0) | (answers.stratum >= len(frame.sizes))).any():
        raise ValueError("The answers name a stratum that this frame does not have.")
    cells = _cells(frame.sizes, answers.stratum, answers.verdict)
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
    return Tally(_cells(sizes, answers.stratum[among], answers.verdict[among]), outside)


def _cells(sizes: Ints, strata: Ints, verdicts: Ints) -> tuple[Cell, ...]:
    counted = (strata, strata[verdicts == SAME], strata[verdicts == UNSURE])
    asked, same, unsure = (
        np.bincount(some, minlength=len(sizes)).tolist() for some in counted
    )
    return tuple(map(Cell, sizes.tolist(), asked, same, unsure))
