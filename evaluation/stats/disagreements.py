"""Telling two clusterings apart by the pairs that only one of them merges.

Pairs that both treat alike cancel out, so no question is spent on them. The questions
come in rounds, until an interval decides.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from evaluation.stats.frame import Frame, Ints, PairIndex, common_clusters
from evaluation.stats.intervals import propagate
from evaluation.stats.planning import fewest
from evaluation.stats.slips import Range, across, count_despite
from evaluation.stats.tallies import Cell

# The pairs that only the first clustering merges, and those of the second.
Sides = Sequence[Cell]

SMALLEST_ROUND, LARGEST_ROUND, MOST_QUESTIONS = 20, 200, 600
# Every round is another chance of a wrong verdict, so each is made longer than a guess
# says that it need be, and runs are compared on a stricter tail.
SPARE, ROUND_TAIL = 1.5, 0.01
LEAST_PER_SIDE = 4
# Pairs out of scope are drawn and put aside, so this many are drawn for each that is
# wanted.
SPARE_DRAWS = 200


@dataclass(frozen=True)
class Change:
    """In pairs, from the first clustering to the second."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference:
    false_merges: Change
    misses: Change
    errors: Change

    @classmethod
    def of(cls, sides: Sides, slips: Range) -> "Difference":
        def lost_less_won(rate: float) -> tuple[float, float, float]:
            counts = [count_despite(side, rate, ROUND_TAIL) for side in sides]
            return propagate(lambda lost, won: lost - won, counts)

        added = sides[1].size - sides[0].size
        misses = np.array(across(slips, lost_less_won))
        changes = (added + misses, misses, added + 2 * misses)
        return cls(*(Change(*change.tolist()) for change in changes))

    @property
    def verdict(self) -> str:
        """On the second."""
        if self.errors.high < 0:
            return "better"
        return "worse" if self.errors.low > 0 else "undecided"


def count_disagreements(frame: Frame, first: Ints, second: Ints) -> list[int]:
    both = frame.pairs_inside(common_clusters(first, second)).size
    return [frame.pairs_inside(one).size - both for one in (first, second)]


def draw_disagreements(
    frame: Frame, first: Ints, second: Ints, seed: int
) -> list[Ints]:
    """For each side, rows of in-scope pairs. Every prefix is a simple random sample."""
    drawn, rng = [], np.random.default_rng(seed)
    for merging, other in ((first, second), (second, first)):
        # With the other's clusters for sources, the pairs lie across sources.
        index = PairIndex(
            np.where(frame.clusters >= 0, merging, -1), other, "across-sources"
        )
        count = min(index.size, SPARE_DRAWS * MOST_QUESTIONS)
        left, right = index.pairs(rng.choice(index.size, count, replace=False))
        drawn.append(np.c_[left, right][frame.covers(left, right)][:MOST_QUESTIONS])
    return drawn


def next_round(
    sides: Sides,
    decides: Callable[[Sides], bool],
    guesses: Sequence[float] | None = None,
) -> list[int]:
    """How many questions to ask on each side. None, once it is decided or past help.

    `guesses` are the sides' shares of true pairs, for as long as they have no answers.
    """
    asked = sum(side.asked for side in sides)
    room = int(min(MOST_QUESTIONS, sum(side.size for side in sides)) - asked)
    if room <= 0 or (asked and decides(sides)):
        return [0, 0]
    if asked or guesses:
        shares = [
            side.same / decided if (decided := side.asked - side.unsure) else guess
            for side, guess in zip(sides, guesses or (0.5, 0.5), strict=True)
        ]
        needed = fewest(lambda more: decides(_grown(sides, shares, more)))
        if asked >= LARGEST_ROUND and (needed or np.inf) > SPARE * room:
            return [0, 0]
        count = ceil(SPARE * needed) if needed else LARGEST_ROUND
        # A guess from a few answers is rough, so the sample at most triples.
        count = min(count, int(2 * asked) or count)
    else:
        count = 0
    return _shared_out(sides, min(max(count, SMALLEST_ROUND), LARGEST_ROUND, room))


def _shared_out(sides: Sides, count: int) -> list[int]:
    """In proportion to the sides' sizes, which gives the narrowest interval."""
    rooms = [int(side.size - side.asked) for side in sides]
    count, sizes = min(count, sum(rooms)), sum(side.size for side in sides)
    total = count + sum(side.asked for side in sides)
    fair = np.clip(
        total * sides[0].size / sizes, LEAST_PER_SIDE, total - LEAST_PER_SIDE
    )
    first = round(fair - sides[0].asked)
    first = min(max(first, count - rooms[1], 0), rooms[0], count)
    return [first, count - first]


def _grown(sides: Sides, shares: Sequence[float], count: int) -> Sides:
    return [
        side._replace(asked=side.asked + more, same=side.same + share * more)
        for side, share, more in zip(
            sides, shares, _shared_out(sides, count), strict=True
        )
    ]
