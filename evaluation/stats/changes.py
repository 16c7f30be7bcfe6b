"""Whether a measure has really changed, and by enough to matter."""

from math import hypot, sqrt

import numpy as np
from numpy.typing import ArrayLike

from evaluation.stats.estimates import Figure

# Many measures are watched every day, so chance must almost never raise an alert.
SURE_Z = 4.0
LEAST_SCORED = 50


def share_jump(before: tuple[int, int], now: tuple[int, int], least: float) -> float:
    """The change between two shares, each (part, whole), if it is at least `least` and
    beyond chance.

    Otherwise 0.
    """
    if not before[1] or not now[1]:
        return 0
    change, pooled = (
        now[0] / now[1] - before[0] / before[1],
        (before[0] + now[0]) / (before[1] + now[1]),
    )
    error = sqrt(pooled * (1 - pooled) * (1 / before[1] + 1 / now[1]))
    return change if abs(change) >= max(least, SURE_Z * error) else 0


def distribution_shift(before: ArrayLike, now: ArrayLike, least: float) -> float:
    """The largest gap between two histograms' running shares (Kolmogorov and Smirnov's
    distance), or else 0.

    As with `share_jump`, it must be at least `least` and beyond chance.
    """
    first, second = np.cumsum(before).tolist(), np.cumsum(now).tolist()
    if min(first[-1], second[-1]) < LEAST_SCORED:
        return 0
    return max(
        abs(share_jump((a, first[-1]), (b, second[-1]), least))
        for a, b in zip(first, second, strict=True)
    )


def has_fallen(before: Figure, now: Figure) -> bool:
    """Whether the 95% interval of the difference between two audits' figures lies below
    zero (Newcombe's method).
    """
    return before.estimate - now.estimate > hypot(
        before.estimate - before.low, now.high - now.estimate
    )
