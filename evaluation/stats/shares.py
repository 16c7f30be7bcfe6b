"""A share of anything that sampled items have, with Korn and Graubard's interval."""

from collections.abc import Iterable

import numpy as np
import scipy
from numpy.typing import ArrayLike

from evaluation.stats.estimates import FEWEST_ANSWERS, Figure
from evaluation.stats.frame import Floats
from evaluation.stats.intervals import TAIL


def weighted_share(
    good: ArrayLike,
    bad: ArrayLike,
    unknown: ArrayLike,
    weights: ArrayLike,
    noticed: float = 1,
) -> Figure | None:
    """Of all that the items have, the share that is good.

    An item stands for `weights` others like it, and for more if its errors are not all
    `noticed`.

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
    estimate = float(np.clip(weights @ good / (weights @ (good + bad)), 0, 1))
    weights = weights / noticed
    low, high = _lower(good, whole, weights), 1 - _lower(bad, whole, weights)
    return Figure(estimate, min(low, estimate), max(high, estimate), labels)


def _lower(part: Floats, whole: Floats, weights: Floats) -> float:
    """Clopper and Pearson's bound, for a simple random sample that would be as precise
    as this one.
    """
    total = weights @ whole
    share = float(np.clip(weights @ part / total, 0, 1))
    # The finite population correction is in this: an item that stands only for itself
    # adds no error.
    spread = weights * (weights - 1) / total**2
    if share == 0 or not spread @ whole:
        return share
    effective = 1 / (spread @ whole**2)
    if share < 1 and (variance := spread @ (part - share * whole) ** 2) > 1e-15:
        effective = min(effective, share * (1 - share) / variance)
    return float(
        scipy.special.betaincinv(share * effective, (1 - share) * effective + 1, TAIL)
    )


def spanning(levels: Iterable[Figure | None]) -> Figure | None:
    """The likely one of three figures, with an interval that holds those of all."""
    least, likely, most = levels
    found = [figure for figure in (least, likely, most) if figure]
    return likely and Figure(
        likely.estimate,
        min(figure.low for figure in found),
        max(figure.high for figure in found),
        likely.labels,
    )


def complement(figure: Figure | None) -> Figure | None:
    return figure and Figure(
        1 - figure.estimate, 1 - figure.high, 1 - figure.low, figure.labels
    )
