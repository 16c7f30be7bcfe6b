"""How many more answers a figure needs, if they go like those so far."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from math import ceil

import numpy as np

from evaluation.stats.counts import count_in
from evaluation.stats.estimates import FEWEST_ANSWERS, Figure
from evaluation.stats.frame import MERGED
from evaluation.stats.sampling import schedule
from evaluation.stats.tallies import Cell, Tally

MOST_MORE_LABELS = 10_000
# What is taken for a figure, and for the share of records that have a duplicate, until
# they are measured.
GUESS, LEAST_DUPLICATED = 0.9, 0.05
Z = 1.96


def pairs_for_precision(whole: Tally, margin: float) -> int | None:
    """The top-up of a pair audit after which precision's interval is no wider than
    twice `margin`.

    None when nothing is merged, or no feasible top-up would do, as when too many
    answers are unsure.
    """
    merged = whole.cells[MERGED]
    if not merged.size:
        return None
    decided = merged.asked - merged.unsure
    share = merged.same / decided if decided >= FEWEST_ANSWERS else GUESS

    def enough(more: int) -> bool:
        added = top_up_shares(whole, more)[MERGED] * (merged.size - merged.asked)
        asked, unsure = (
            merged.asked + round(added),
            merged.unsure * (1 + added / max(merged.asked, FEWEST_ANSWERS)),
        )
        same = share * (asked - unsure)
        count = count_in(Cell(merged.size, asked, same, unsure, noticed=merged.noticed))
        return (
            asked >= min(FEWEST_ANSWERS, merged.size)
            and count.high - count.low <= 2 * margin * merged.size
        )

    return 0 if enough(0) else fewest(enough)


def records_for_recall(
    size: int, duplicated: int, asked: int, recall: Figure | None, margin: float
) -> int | None:
    """The top-up of a record audit after which recall's interval is no wider than twice
    `margin`.

    The squared width goes with 1/asked - 1/size. Before a figure exists, it is taken to
    be that of a simple random sample of the `duplicated` records, which is rough.
    """
    if recall and asked < size:
        spread = ((recall.high - recall.low) / 2) ** 2 / (1 / asked - 1 / size)
    elif recall:
        return 0 if recall.high - recall.low <= 2 * margin else None
    else:
        spread = Z**2 * GUESS * (1 - GUESS) / max(duplicated / size, LEAST_DUPLICATED)
    more = (
        max(ceil(1 / (margin**2 / spread + 1 / size) - 1e-9) - asked, 0)
        if spread
        else 0
    )
    return more if more <= MOST_MORE_LABELS else None


def fewest(enough: Callable[[int], bool]) -> int | None:
    """The smallest top-up that is enough, found by doubling and then halving."""
    too_few, more = 0, 10
    while not enough(more):
        if more == MOST_MORE_LABELS:
            return None
        too_few, more = more, min(2 * more, MOST_MORE_LABELS)
    return bisect_left(range(more), True, too_few + 1, key=enough)


def top_up_shares(whole: Tally, more: int) -> list[float]:
    """The share of each stratum's remaining pairs that the next `more` questions ask
    about.
    """
    sizes, asked = np.array([(cell.size, cell.asked) for cell in whole.cells]).T
    return (
        np.bincount(schedule(sizes, asked, more), minlength=len(sizes))
        / np.maximum(sizes - asked, 1)
    ).tolist()


def grown(tally: Tally, shares: Sequence[float]) -> Tally:
    """The tally once these shares of each stratum's remaining pairs are answered too.

    Unasked cells get the benefit.
    """
    cells = []
    for cell, share in zip(tally.cells, shares, strict=True):
        asked = cell.asked + round(share * (cell.size - cell.asked))
        cells.append(
            cell.resized(asked)
            if cell.asked
            else cell._replace(asked=asked, same=asked)
        )
    return Tally(tuple(cells), tally.outside)
