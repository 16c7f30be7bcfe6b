"""Columns of codes, categories, lists, numbers and positions, parsed once and compared many pairs at a time."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from dedup_engine.arrays import Bools, Floats, Ints, ratio
from dedup_engine.census import Census
from dedup_engine.evidence import Feature
from dedup_engine.hashing import number_values
from dedup_engine.measures import Measured
from dedup_engine.phrases import _
from dedup_engine.schema import Kind
from dedup_engine.tokens import TokenSets, rarity

EARTH_RADIUS = 6_371_000
_RANKS = 2 ** np.arange(1, 9)
Parsed = TypeVar("Parsed")


def parse_each(parse: Callable[[str], Parsed], cells: Sequence[str]) -> list[Parsed]:
    """Every cell parsed, each distinct one only once."""
    parsed = {cell: parse(cell) for cell in set(cells)}
    return [parsed[cell] for cell in cells]


class Field:
    """One column. Its features are named "column: measure", and are NaN where either value is missing."""

    def __init__(self, column: str, kind: Kind, texts: Sequence[str], census: Census) -> None:
        self.column, self.kind = column, kind
        self.label = _("the position") if kind == Kind.position else ""
        self.texts = np.array(texts, dtype=object)  # the normalised values; "" is missing
        self.codes = number_values(texts)
        self.present: Bools = self.codes >= 0
        self.population = census.count
        self.holders = (census / "values").holders(self.codes)  # how many records have each record's value
        self.rarity = rarity(self.holders, self.population)
        # Of the whole column: the share that has a value; how much it tells, from 0 for an empty or constant one to 1
        # for a full one with no repeats; how often two values are equal; and their mean length.
        self.filled, self.informativeness, self.repetition, self.length = (census / "profile").chosen(self._profile)
        self.known = round(self.filled * self.population)

    def _profile(self) -> list[float]:
        known, count = int(self.present.sum()), len(self.codes)
        if not known:
            return [0, 0, 0, 0]
        holders = self.holders[self.present]
        length = sum(map(len, self.texts)) / known
        return [known / count, float(rarity(holders, count).sum() / count), float(holders.mean() / known), length]

    def compare(self, left: Ints, right: Ints) -> Measured:
        known = self.present[left] & self.present[right]
        measured = self.measure(left, right)
        return {feature: np.where(known, values, np.float32("nan")) for feature, values in measured.items()}

    def measure(self, left: Ints, right: Ints) -> Measured:
        equal = (self.codes[left] == self.codes[right]) * self.rarity[left]
        return {self.feature("equal", _("%(name)s is the same"), _("%(name)s differs"), pivot=1e-4): equal}

    def feature(self, measure: str, supports: str, opposes: str, direction: int = 1, pivot: float = 0.5) -> Feature:
        return Feature(f"{self.column}: {measure}", self.column, supports, opposes, direction, pivot, self.label)


class CodeField(Field):
    def measure(self, left: Ints, right: Ints) -> Measured:
        spelling = cpdist(self.texts[left], self.texts[right], scorer=OSA.normalized_similarity)
        return super().measure(left, right) | {
            self.feature("spelling", _("%(name)s is nearly the same"), _("%(name)s differs"), pivot=0.8): spelling
        }


class SetField(Field):
    """Phones, photos and other lists."""

    def __init__(self, column: str, kind: Kind, items: Sequence[Sequence[str]], census: Census) -> None:
        super().__init__(column, kind, [" ".join(sorted(found)) for found in items], census)
        self.items = TokenSets.of(items, census / "items")

    def measure(self, left: Ints, right: Ints) -> Measured:
        overlap = self.items.overlap(left, right)
        return {
            self.feature("overlap", _("%(name)s is largely the same"), _("%(name)s differs")): overlap.cosine,
            self.feature(
                "rarest shared", _("%(name)s shares a rare entry"), _("%(name)s shares nothing rare")
            ): overlap.rarest,
        }


class NumberField(Field):
    """Numbers, money, and dates as days."""

    def __init__(self, column: str, kind: Kind, numbers: Floats, census: Census) -> None:
        texts = ["" if number != number else repr(number) for number in numbers.tolist()]
        super().__init__(column, kind, texts, census)
        self.numbers = numbers
        self._below, self._up_to = (census / "order").span(numbers)

    def measure(self, left: Ints, right: Ints) -> Measured:
        first, second = self.numbers[left], self.numbers[right]
        gap = np.abs(first - second)
        # A share of the larger value; for dates, a month apart counts as a tenth.
        scale = gap + 270 if self.kind == Kind.date else np.maximum(np.abs(first), np.abs(second))
        between = np.maximum(self._up_to[left], self._up_to[right]) - np.minimum(self._below[left], self._below[right])
        return super().measure(left, right) | {
            self.feature("difference", _("%(name)s is close"), _("%(name)s differs"), -1, 0.08): np.nan_to_num(
                ratio(gap, scale)
            ),
            # Two values are close when few others lie between them, whatever the unit.
            self.feature("closeness", _("%(name)s is unusually close"), ""): rarity(between, self.known),
        }


class PositionField(Field):
    def __init__(self, column: str, latitudes: Floats, longitudes: Floats, census: Census) -> None:
        # (0, 0) is what a failed geocoder leaves behind.
        known = np.isfinite(latitudes + longitudes) & ((latitudes != 0) | (longitudes != 0))
        texts = [f"{a:.6f} {b:.6f}" if k else "" for a, b, k in zip(latitudes, longitudes, known, strict=True)]
        super().__init__(column, Kind.position, texts, census)
        north, east = np.radians(np.where(known, latitudes, np.nan)), np.radians(longitudes)
        # Metres from the centre of the Earth: no seam at the date line or the poles.
        self.points = EARTH_RADIUS * np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
        self._radii = (census / "points").radii(self.points, _RANKS)

    def metres(self, left: Ints, right: Ints) -> Floats:
        return np.linalg.norm(self.points[left] - self.points[right], axis=1)

    def measure(self, left: Ints, right: Ints) -> Measured:
        metres = self.metres(left, right)
        closeness = rarity(np.sqrt(self._nearer(left, metres) * self._nearer(right, metres)), self.known)
        return {
            self.feature("distance", _("%(name)s is close"), _("%(name)s is far apart"), -1, 2.3): np.log10(1 + metres),
            self.feature(
                "closeness", _("%(name)s is unusually close"), _("%(name)s is not unusually close")
            ): closeness,
        }

    def _nearer(self, records: Ints, metres: Floats) -> Floats:
        """Roughly how many records lie within each distance of each record."""
        radii = self._radii[records]
        passed = (radii <= metres[:, None]).sum(axis=1)
        beyond = np.where(passed == len(_RANKS), (metres + 1) / (radii[:, -1] + 1), 1)
        return np.minimum(2.0**passed * beyond, max(self.known, 1))
