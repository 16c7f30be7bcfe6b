"""How often a verdict is a slip, and what a count of verdicts is worth then."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import scipy

from evaluation.stats.counts import count_in
from evaluation.stats.intervals import TAIL, Count
from evaluation.stats.tallies import Cell

# A rate is taken to rest on at least this many sound verdicts. With no check, that
# allows for up to 9% of slips.
USUAL_VERDICTS = 49
# Stricter than a figure's, since slips and the checks on them are not quite binomial.
RATE_TAIL = 0.01
# At a half, verdicts say nothing, and no correction is finite.
HIGHEST_RATE = 0.4


class Range(NamedTuple):
    low: float = 0
    estimate: float = 0
    high: float = 0


@dataclass(frozen=True)
class Rate:
    """Slips among the verdicts that were checked."""

    slips: float = 0
    verdicts: float = 0

    @property
    def range(self) -> Range:
        """Clopper and Pearson's. With no check, the estimate corrects nothing."""
        sound = max(self.verdicts - self.slips, USUAL_VERDICTS)
        high = scipy.special.betaincinv(self.slips + 1, sound, 1 - RATE_TAIL)
        low = (
            scipy.special.betaincinv(self.slips, sound + 1, RATE_TAIL)
            if self.slips
            else 0
        )
        rates = low, self.slips / (self.slips + sound), high
        return Range(*(min(float(rate), HIGHEST_RATE) for rate in rates))


def false_alarms(pairs: int, rate: float, run: int) -> tuple[float, int]:
    """The pairs whose first `run` verdicts are all slips, beside `pairs` whose first is
    sound: their expected number, and an upper bound.
    """
    expected = pairs * rate**run / (1 - rate)
    return expected, ceil(scipy.special.pdtrik(1 - TAIL, expected)) if expected else 0


def count_despite(cell: Cell, rate: float, tail: float = TAIL) -> Count:
    """The true pairs of a cell whose verdicts were each given once.

    Slips pull a share towards a half, and Rogan and Gladen's formula undoes that.
    """
    if not cell.size:
        return Count(0, 0, 0, 0, 0)
    # Slips leave some doubt even when every pair is asked about, as if there were more.
    size = cell.size / (1 - 2 * rate) ** 2
    shares = np.array(count_in(cell._replace(size=size), tail)) / size
    corrected = np.clip((shares - rate) / (1 - 2 * rate), 0, 1)
    return Count(*(cell.size * corrected).tolist())


def across(
    slips: Range, interval: Callable[[float], tuple[float, float, float]]
) -> tuple[float, float, float]:
    """An estimate at the likely rate, with the low and high of any in the range."""
    estimates, lows, highs = zip(*map(interval, slips), strict=True)
    return estimates[1], min(lows), max(highs)
