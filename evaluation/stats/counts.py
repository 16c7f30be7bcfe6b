"""How many true pairs a set of pairs holds, judged from the answers that fell in it."""

from collections.abc import Sequence

from evaluation.stats.frame import MERGED
from evaluation.stats.intervals import (
    TAIL,
    Count,
    add,
    gamma_quantile,
    lower_count,
    upper_count,
)
from evaluation.stats.tallies import Cell, Tally

# Matchers leave a thin tail of misses far below the last one that an audit meets. So an
# overlooked miss weighs at least this share of the pairs found, over the square root of
# the answers about merged pairs: 2% at 200 of them.
# The value comes from replays on five public sets; benchmarks/audit_coverage.py checks
# it.
LEAST_UNSEEN_SHARE = 0.3


class TruePairs:
    """Counts the true pairs in parts of one audited frame, whose tally is `whole`."""

    def __init__(
        self, whole: Tally, tail: float = TAIL, *, outside_is_wrong: bool = False
    ) -> None:
        self.whole = whole
        self._tail = tail
        self._shares = _true_shares(whole.cells)
        self._unseen_weight = _unseen_weight(whole)
        self._most_in_bands = self._rare(whole).high
        self._most_outside = (
            0
            if outside_is_wrong
            else self._most_in_bands + self._cell(whole, MERGED).high
        )

    def among_merged(self, tally: Tally) -> Count:
        """For pairs that a clustering merges, where any cell may be mostly true."""
        cells = [self._cell(tally, stratum) for stratum in range(1, len(tally.cells))]
        # A few answers say little about a large cell, but it cannot hold more true
        # pairs than all the bands do.
        in_bands = add(cells).at_most(self._most_in_bands)
        return add([self._cell(tally, MERGED), self._with_outside(in_bands, tally)])

    def among_unmerged(self, tally: Tally) -> Count:
        """For pairs that a clustering leaves apart, where true pairs grow rare as the
        score falls.
        """
        return add(
            [self._cell(tally, MERGED), self._rare(tally).at_most(self._most_in_bands)]
        )

    def _with_outside(self, in_bands: Count, tally: Tally) -> Count:
        """Adds the merged pairs outside the frame.

        No answer speaks for them, so they count as wrong.

        Only the upper bound lets them be right: as often as the candidates merged along
        with them, and in no greater number than the frame's own true pairs, or one
        giant cluster could claim any number of finds.
        """
        candidates = sum(cell.size for cell in tally.cells[1:])
        share = in_bands.high / candidates if candidates else 1
        possible = min(share * tally.outside, self._most_outside)
        return in_bands._replace(
            most=in_bands.most + possible, high=in_bands.high + possible
        )

    def _cell(self, tally: Tally, stratum: int) -> Count:
        return count_in(tally.cells[stratum], self._tail, self._shares[stratum])

    def _rare(self, tally: Tally) -> Count:
        """Fay and Feuer's gamma interval over the bands.

        The upper bound allows for one more miss than was seen. The lower does without
        the weightiest, which may be a fluke or a slip.
        """
        counts = add(
            [self._cell(tally, stratum) for stratum in range(1, len(tally.cells))]
        )
        sampled = [cell.thinned() for cell in tally.cells[1:] if cell.asked]
        unseen, variance = _moments(sampled, _without_weightiest(sampled))
        low = sum(cell.least for cell in sampled) + int(
            gamma_quantile(unseen, variance, self._tail)
        )
        unseen, variance = _moments(sampled, [cell.most for cell in sampled])
        extra = self._unseen_weight
        high = (
            counts.most
            - unseen
            + gamma_quantile(unseen + extra, variance + extra**2, 1 - self._tail)
        )
        return counts._replace(
            low=min(low, counts.least), high=min(max(high, counts.most), counts.high)
        )


def count_in(cell: Cell, tail: float = TAIL, usual_share: float = 0) -> Count:
    """The true pairs of a cell, from a simple random sample.

    With no decided answer, `usual_share` is the guess.
    """
    size, decided = cell.size, cell.asked - cell.unsure
    estimate = size * (cell.same / decided if decided > 0 else usual_share)
    if not cell.asked:
        return Count(0, 0, estimate, size, size)
    seen = cell.thinned()
    return Count(
        lower_count(size, seen.asked, seen.least, tail),
        size * cell.least / cell.asked,
        estimate,
        size * cell.most / cell.asked,
        upper_count(size, seen.asked, seen.most, tail),
    )


def _moments(cells: Sequence[Cell], found: Sequence[float]) -> tuple[float, float]:
    """The estimate of the true pairs that were not asked about, and its variance."""
    unseen = variance = 0.0
    for cell, count in zip(cells, found, strict=True):
        unseen += (cell.size - cell.asked) * count / cell.asked
        # Shrunk, so that a few answers which all say "same" are not taken for
        # certainty.
        other_share = (cell.asked - count + 1) / (cell.asked + 1)
        variance += (
            cell.size * (cell.size - cell.asked) * count * other_share / cell.asked**2
        )
    return unseen, variance


def _without_weightiest(cells: Sequence[Cell]) -> list[float]:
    """The true pairs found in each cell, less the one that stands for most others."""
    weights = [cell.size / cell.asked if cell.least else 0 for cell in cells]
    found = [cell.least for cell in cells]
    if any(weights):
        weightiest = weights.index(max(weights))
        found[weightiest] = max(found[weightiest] - 1, 0)
    return found


def _unseen_weight(whole: Tally) -> float:
    """How many pairs one overlooked miss would stand for: as many as in the band after
    the last with a miss.

    Allowing for one in the deepest band would make every interval useless. This is the
    one assumption behind recall: misses thin out as the score falls. Fully labelled
    bands hide nothing, and are passed over.
    """
    merged, *bands = whole.cells
    weights = {
        index: band.size / band.asked - 1
        for index, band in enumerate(bands)
        if 0 < band.asked < band.size
    }
    last_miss = max(
        (index for index, band in enumerate(bands) if band.same + band.more), default=0
    )
    frontier = min(
        (index for index in weights if index > last_miss), default=len(bands)
    )
    near = max(
        (weight for index, weight in weights.items() if index <= frontier), default=0
    )
    found = merged.size * merged.most / max(merged.asked, 1)
    least = LEAST_UNSEEN_SHARE * found / max(merged.asked, 1) ** 0.5
    return min(max(near, least), max(weights.values(), default=0))


def _true_shares(cells: Sequence[Cell]) -> list[float]:
    """The share of true pairs in each stratum.

    One with no decided answer takes that of the band below it.
    """
    shares = [0.0]
    for cell in reversed(cells):
        decided = cell.asked - cell.unsure
        shares.append(cell.same / decided if decided else shares[-1])
    return shares[:0:-1]
