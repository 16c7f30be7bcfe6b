"""A source that gives a column in another unit than the others do."""

import numpy as np

from dedup_engine.arrays import Floats, Ints
from dedup_engine.statistics.table import Statistics

# Minutes against seconds, centimetres against metres, grams against kilograms, minutes
# against milliseconds.
STEPS = np.array([1, 60, 100, 1000, 60_000])
LEAST_VALUES = 30
# How far, in its logarithm, each quartile of a rescaled source may lie from that of the
# largest source.
MOST_MISFIT = 0.2


def in_one_unit(
    numbers: Floats, sources: Ints, statistics: Statistics
) -> tuple[Floats, dict[str, float]]:
    """The numbers in the unit of the largest source, and the factor of each source that
    needed one.
    """
    factors, names = (
        statistics.chosen(lambda: _factors(numbers, sources)),
        list(statistics.sources),
    )
    for source, factor in factors:
        numbers[sources == source] *= factor
    return numbers, {names[source]: factor for source, factor in factors}


def _factors(numbers: Floats, sources: Ints) -> list[tuple[int, float]]:
    usable = numbers > 0
    counts, steps = (
        np.bincount(sources[usable], minlength=1),
        np.r_[STEPS, 1 / STEPS[1:]],
    )
    quartiles = {
        int(source): np.quantile(
            numbers[usable & (sources == source)], [0.25, 0.5, 0.75]
        )
        for source in np.flatnonzero(counts >= LEAST_VALUES)
    }
    misfits = {
        source: np.abs(
            np.log(np.outer(steps, own) / quartiles[int(counts.argmax())])
        ).max(axis=1)
        for source, own in quartiles.items()
    }
    return [
        (source, float(steps[m.argmin()]))
        for source, m in misfits.items()
        if m.argmin() and m.min() < MOST_MISFIT
    ]
