"""Confidence bounds on counts of true pairs, and on figures computed from several
counts.

`tail` is always the chance that one bound fails: 0.025 on each side makes a 95%
interval.
"""

from collections.abc import Callable, Sequence
from math import hypot
from typing import NamedTuple

import scipy

TAIL = 0.025


class Count(NamedTuple):
    """How many pairs of a set are true.

    `least` and `most` are the estimate when all that is unknown (unsure answers, cells
    with no answer) goes one way. `low` and `high` add sampling error to them.
    """

    low: float
    least: float
    estimate: float
    most: float
    high: float

    def at_most(self, limit: float) -> "Count":
        return Count(*(min(value, limit) for value in self))


def upper_count(size: float, asked: float, found: float, tail: float = TAIL) -> float:
    """The most items of a kind that a population may hold, when `found` were among
    `asked` drawn without replacement.

    The exact hypergeometric bound is a beta-binomial quantile of the unseen items, here
    taken from the beta distribution of equal mean and variance. It is Clopper-Pearson's
    in a large population, and `found` in a census.
    """
    unseen = size - asked
    if unseen == 0 or found >= asked:
        return found + unseen
    share = (found + 1) / (asked + 1)
    if unseen <= 1:
        return max(found + unseen * (share > tail), size * found / asked)
    concentration = (asked + 1) * (unseen - 1) / (size + 1)
    bound = unseen * float(
        scipy.special.betaincinv(
            share * concentration, (1 - share) * concentration, 1 - tail
        )
    )
    return max(found + min(round(bound), unseen), size * found / asked)


def lower_count(size: float, asked: float, found: float, tail: float = TAIL) -> float:
    """The mirror image of `upper_count`."""
    return size - upper_count(size, asked, asked - found, tail)


def gamma_quantile(mean: float, variance: float, level: float) -> float:
    """A quantile of the gamma distribution with these moments: skewed, like a weighted
    count of rare events.
    """
    if mean <= 0 or variance <= 0:
        return mean
    return variance / mean * float(scipy.special.gammaincinv(mean**2 / variance, level))


def add(counts: Sequence[Count]) -> Count:
    """The sum of independent counts.

    Their sampling errors add in squares; what is unknown adds in full.
    """
    least, most = (
        sum(count.least for count in counts),
        sum(count.most for count in counts),
    )
    below = hypot(*(count.least - count.low for count in counts))
    above = hypot(*(count.high - count.most for count in counts))
    return Count(
        least - below,
        least,
        sum(count.estimate for count in counts),
        most,
        most + above,
    )


def propagate(
    figure: Callable[..., float], counts: Sequence[Count]
) -> tuple[float, float, float]:
    """The estimate, low and high of a figure that is monotone in each of several
    independent counts.

    Each count's own uneven interval is carried through the figure, and the effects add
    in squares (the method of variance estimates recovery), starting from the worst and
    the best that the unknowns allow.
    """
    centre = [count.estimate for count in counts]
    rising = [
        figure(*_replaced(centre, index, count.high))
        >= figure(*_replaced(centre, index, count.low))
        for index, count in enumerate(counts)
    ]

    def reach(upward: bool) -> tuple[float, float]:
        ends = [
            (c.most, c.high) if up == upward else (c.least, c.low)
            for c, up in zip(counts, rising, strict=True)
        ]
        start = [resolved for resolved, _ in ends]
        base = figure(*start)
        return base, hypot(
            *(
                figure(*_replaced(start, index, end)) - base
                for index, (_, end) in enumerate(ends)
            )
        )

    estimate, (worst, below), (best, above) = (
        figure(*centre),
        reach(upward=False),
        reach(upward=True),
    )
    return estimate, min(estimate, worst - below), max(estimate, best + above)


def _replaced(values: list[float], index: int, value: float) -> list[float]:
    return [*values[:index], value, *values[index + 1 :]]
