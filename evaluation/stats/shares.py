"""A share of anything that sampled items have, with Korn and Graubard's interval."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from evaluation.stats.estimates import FEWEST_ANSWERS, Figure
from evaluation.stats.frame import Floats
from evaluation.stats.intervals import TAIL


def weighted_share(
    good: ArrayLike, bad: ArrayLike, unknown: ArrayLike, weights: ArrayLike
) -> Figure | None:
    """Of all that the items have, the share that is good.

    An item stands for `weights` others like it.

    The estimate leaves the unknown out. The interval runs from all of it being bad to
    all of it being good. None with fewer than ten items that say anything, unless the
    items are all there are.
    """
    good, bad, unknown, weights = np.broadcast_arrays(
        *(np.asarray(x, float) for x in (good, bad, unknown, weights))
    )
    labels = int(np.count_nonzero(good + bad))
    if not labels or (labels < FEWEST_ANSWERS and (weights > 1).any()):
        return None
    whole = good + bad + unknown
    estimate = float(weights @ good / (weights @ (good + bad)))
    low, high = _lower(good, whole, weights), 1 - _lower(bad, whole, weights)
    return Figure(estimate, min(low, estimate), max(high, estimate), labels)


def _lower(part: Floats, whole: Floats, weights: Floats) -> float:
    """Clopper and Pearson's bound, for a simple random sample that would be as precise
    as this one.
    """
    total = weights @ whole
    share = float(weights @ part / total)
    # The finite population correction is in this: an item that stands only for itself
    # adds no error.
    spread = weights * (weights - 1) / total**2
    if share == 0 or not spread @ whole:
        return share
    effective = 1 / (spread @ whole**2)
    if (variance := spread @ (part - share * whole) ** 2) > 1e-15:
        effective = min(effective, share * (1 - share) / variance)
    return float(
        scipy.special.betaincinv(share * effective, (1 - share) * effective + 1, TAIL)
    )


def complement(figure: Figure | None) -> Figure | None:
    return figure and Figure(
        1 - figure.estimate, 1 - figure.high, 1 - figure.low, figure.labels
    )
