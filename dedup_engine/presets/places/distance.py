"""Distance as evidence, by how far each position can be trusted."""

from collections.abc import Callable, Sequence

import numpy as np

from dedup_engine.arrays import Floats, Ints, Pairs
from dedup_engine.features.fields import parse_each
from dedup_engine.features.number_fields import PositionField
from dedup_engine.statistics.hashing import mix
from dedup_engine.statistics.table import Statistics
from dedup_engine.values.numbers import parse_number

# Metres. Two exact pins on one hotel still differ by about the size of its grounds.
GROUNDS = 60
USUAL_ACCURACY = 70
LEAST_NAMESAKES = 20
# So many records of one source on one spot mark a town centre that stands in for their
# positions.
LEAST_STACKED, STACKED_ACCURACY = 5, 1000
# Points: the peak for positions of the usual accuracy, what it loses for each e-fold of
# coarseness, and the fall.
PEAK, PEAK_LOSS, FALL, FLOOR = 3.0, 0.6, 1.5, -14.0


def decay(metres: Floats, spread: Floats, usual_spread: float) -> Floats:
    """Points for "same".

    Coarse positions, with a wide spread, have a lower peak and fall more slowly.
    """
    peak = np.clip(PEAK - PEAK_LOSS * np.log(spread / usual_spread), 0, PEAK)
    return np.maximum(peak - FALL * np.log1p((metres / spread) ** 2), FLOOR)


class Positions:
    def __init__(
        self,
        field: PositionField,
        accuracies: Sequence[str],
        sources: Ints,
        namesakes: Callable[[], Pairs],
        statistics: Statistics,
    ) -> None:
        """`namesakes` gives the two ends of pairs that are probably one place, by their
        names alone.
        """
        self.field = field
        stated = np.array(parse_each(parse_number, accuracies), dtype=float)
        unstated = ~(stated > 0)

        def usual() -> float:
            left, right = namesakes()
            return _usual_accuracy(
                field.metres(left, right)[unstated[left] & unstated[right]]
            )

        self.usual_accuracy = (statistics / "accuracy").chosen(usual)
        stacked = (statistics / "spots").holders(
            mix(field.codes, sources)
        ) >= LEAST_STACKED
        assumed = np.maximum(self.usual_accuracy, stacked * STACKED_ACCURACY)
        self._accuracy = np.where(unstated, assumed, stated)

    def spread(self, left: Ints, right: Ints) -> Floats:
        """How far apart two positions of one place may well be."""
        return np.sqrt(
            self._accuracy[left] ** 2 + self._accuracy[right] ** 2 + GROUNDS**2
        )

    def score(self, left: Ints, right: Ints) -> Floats:
        """NaN where either position is missing."""
        usual_spread = float(np.sqrt(2 * self.usual_accuracy**2 + GROUNDS**2))
        return decay(
            self.field.metres(left, right), self.spread(left, right), usual_spread
        )


def _usual_accuracy(metres: Floats) -> float:
    """What to assume where none is stated: tens of metres for shops, kilometres for
    towns.
    """
    known = metres[metres > 0]  # a copied position says nothing about accuracy
    return (
        float(np.quantile(known, 0.75))
        if len(known) >= LEAST_NAMESAKES
        else USUAL_ACCURACY
    )
