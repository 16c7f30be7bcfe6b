"""Columns of numbers, money, dates, times and positions."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from dedup_engine.arrays import Floats, Ints, ratio
from dedup_engine.features.feature import Measured
from dedup_engine.features.fields import Field, Level, parse_each, read_floats
from dedup_engine.phrases import _
from dedup_engine.schema import Kind
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import rarity
from dedup_engine.values.dates import parse_date

EARTH_RADIUS = 6_371_000
_RANKS = 2 ** np.arange(1, 9)


class NumberField(Field):
    def __init__(
        self, column: str, kind: Kind, numbers: Floats, statistics: Statistics
    ) -> None:
        texts = [
            "" if number != number else repr(number) for number in numbers.tolist()
        ]
        super().__init__(column, kind, texts, statistics)
        self.numbers = numbers
        self._below, self._up_to = np.array(
            (statistics / "order").span(numbers), dtype=np.int32
        )
        self._is_whole = (statistics / "whole").chosen(
            lambda: not np.nansum(numbers % 1) and kind == Kind.number
        )
        del self.texts

    def measure(self, left: Ints, right: Ints) -> Measured:
        difference = self._difference(self.numbers[left], self.numbers[right])
        between = np.maximum(self._up_to[left], self._up_to[right]) - np.minimum(
            self._below[left], self._below[right]
        )
        return self.agreement(left, right, self._levels(left, right, difference)) | {
            self.feature(
                "difference", _("%(name)s is close"), _("%(name)s differs"), -1, 0.08
            ): difference,
            # Two values are close when few others lie between them, whatever the unit.
            self.feature("closeness", _("%(name)s is unusually close")): rarity(
                between, self.known
            ),
        }

    def _difference(self, first: Floats, second: Floats) -> Floats:
        """A share of the larger value."""
        return np.nan_to_num(
            ratio(np.abs(first - second), np.maximum(np.abs(first), np.abs(second)))
        )

    def _levels(self, left: Ints, right: Ints, difference: Floats) -> Ints:
        # A count is right or wrong; a measure may be rounded.
        rounded = (difference < 0.01) & (not self._is_whole)
        tests = [
            difference == 0,
            rounded,
            difference < 0.03,
            difference < 0.12,
            difference < 0.35,
        ]
        return np.select(
            tests,
            [Level.equal, Level.compatible, Level.near, Level.partial, Level.conflict],
        )


class TimeField(NumberField):
    """Minutes since midnight."""

    def _difference(self, first: Floats, second: Floats) -> Floats:
        return np.abs(first - second) / (np.abs(first - second) + 270)

    def _levels(self, left: Ints, right: Ints, difference: Floats) -> Ints:
        minutes = np.abs(self.numbers[left] - self.numbers[right])
        return np.select(
            [minutes == 0, minutes <= 5, minutes <= 30],
            [Level.equal, Level.near, Level.partial],
        )


class DateField(TimeField):
    """Days, with any time of day as their fraction."""

    def __init__(
        self, column: str, cells: Sequence[str], statistics: Statistics
    ) -> None:
        days = read_floats(parse_date, cells, statistics)
        self._written = np.array(
            parse_each(lambda cell: cell.strip()[:30], cells), dtype=object
        )
        super().__init__(column, Kind.date, days, statistics)
        dates = parse_each(
            lambda day: date.fromordinal(day).timetuple()[:3],
            np.fmax(days, 1).astype(int).tolist(),
        )
        self._parts = np.array(dates, dtype=np.int16).reshape(-1, 3)
        self.has_times = (statistics / "times").chosen(
            lambda: bool(np.nansum(days % 1))
        )

    def _levels(self, left: Ints, right: Ints, difference: Floats) -> Ints:
        first, second = self._parts[left], self._parts[right]
        same = first == second
        timed = (self.numbers[left] % 1 > 0) & (self.numbers[right] % 1 > 0)
        year_alone = same[:, 0] & (
            (first[:, 1:] == 1).all(axis=1) | (second[:, 1:] == 1).all(axis=1)
        )
        swapped = same[:, 0] & (first[:, 1:] == second[:, :0:-1]).all(axis=1)
        digits = sum(
            (first // place % 10 != second // place % 10).sum(axis=1)
            for place in (1, 10, 100)
        )
        slip = (digits == 1) | (
            cpdist(
                self._written[left],
                self._written[right],
                scorer=OSA.distance,
                score_cutoff=1,
            )
            == 1
        )
        return np.select(
            [
                difference == 0,
                same.all(axis=1) & timed,
                same.all(axis=1) | year_alone,
                swapped | slip,
            ],
            [Level.equal, Level.conflict, Level.compatible, Level.near],
            Level.partial * ((same.sum(axis=1) == 2) | (difference < 0.01)),
        )


class PositionField(Field):
    def __init__(
        self, column: str, latitudes: Floats, longitudes: Floats, statistics: Statistics
    ) -> None:
        # (0, 0) is what a failed geocoder leaves behind.
        known = np.isfinite(latitudes + longitudes) & (
            (latitudes != 0) | (longitudes != 0)
        )
        texts = [
            f"{a:.6f} {b:.6f}" if k else ""
            for a, b, k in zip(
                latitudes.tolist(), longitudes.tolist(), known, strict=True
            )
        ]
        super().__init__(column, Kind.position, texts, statistics)
        north = np.where(known, latitudes, np.nan)
        self.points, self._swapped = (
            _in_space(north, longitudes),
            _in_space(longitudes, north).astype(np.float32),
        )
        self._radii = (statistics / "points").radii(self.points, _RANKS)
        del self.texts

    def metres(self, left: Ints, right: Ints) -> Floats:
        """Two pins that meet when one's latitude and longitude change places are taken
        to meet.
        """
        direct = np.linalg.norm(self.points[left] - self.points[right], axis=1)
        swapped = np.linalg.norm(self.points[left] - self._swapped[right], axis=1)
        return np.where(100 * swapped < direct, swapped, direct)

    def measure(self, left: Ints, right: Ints) -> Measured:
        metres = self.metres(left, right)
        nearer = np.sqrt(self._nearer(left, metres) * self._nearer(right, metres))
        closeness = rarity(nearer, self.known)
        levels = np.select(
            [
                metres < 15,
                metres < 100,
                (metres < 500) | (nearer <= 4),
                metres < 3000,
                closeness > 0.3,
            ],
            [Level.equal, Level.compatible, Level.near, Level.partial, Level.conflict],
        )
        close = self.feature(
            "closeness",
            _("%(name)s is unusually close"),
            _("%(name)s is not unusually close"),
        )
        return self.agreement(left, right, levels) | {
            self.feature(
                "distance", _("%(name)s is close"), _("%(name)s is far apart"), -1, 2.3
            ): np.log10(1 + metres),
            close: closeness,
        }

    def _nearer(self, records: Ints, metres: Floats) -> Floats:
        """Roughly how many records lie within each distance of each record."""
        radii = self._radii[records]
        passed = (radii <= metres[:, None]).sum(axis=1)
        beyond = np.where(passed == len(_RANKS), (metres + 1) / (radii[:, -1] + 1), 1)
        return np.minimum(2.0**passed * beyond, max(self.known, 1))


def _in_space(latitudes: Floats, longitudes: Floats) -> Floats:
    """Metres from the centre of the Earth: no seam at the date line or the poles."""
    north, east = np.radians(latitudes), np.radians(longitudes)
    return (
        EARTH_RADIUS
        * np.c_[
            np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
        ]
    )
