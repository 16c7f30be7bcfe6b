"""Columns of codes, categories, lists, numbers and positions, parsed once and compared many pairs at a time."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist
from scipy.spatial import cKDTree

from dedup_engine.arrays import Bools, Floats, Ints, ratio
from dedup_engine.evidence import Feature
from dedup_engine.measures import Measured
from dedup_engine.phrases import _
from dedup_engine.schema import Kind
from dedup_engine.tokens import TokenSets, rarity

EARTH_RADIUS = 6_371_000
Parsed = TypeVar("Parsed")


def parse_each(parse: Callable[[str], Parsed], cells: Sequence[str]) -> list[Parsed]:
    """Every cell parsed, each distinct one only once."""
    parsed = {cell: parse(cell) for cell in set(cells)}
    return [parsed[cell] for cell in cells]


def number_values(texts: Sequence[str]) -> Ints:
    """Equal numbers for equal texts, and -1 for empty ones."""
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))} | {"": -1}
    return np.array([numbers[text] for text in texts], dtype=np.int64)


class Field:
    """One column. Its features are named "column: measure", and are NaN where either value is missing."""

    def __init__(self, column: str, kind: Kind, texts: Sequence[str]) -> None:
        self.column, self.kind = column, kind
        self.label = _("the position") if kind == Kind.position else ""
        self.texts = np.array(texts, dtype=object)  # the normalised values; "" is missing
        self.codes = number_values(texts)
        self.present: Bools = self.codes >= 0
        self.holders = np.bincount(self.codes + 1)[self.codes + 1]  # how many records have each record's value
        self.rarity = rarity(self.holders, len(texts))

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

    def __init__(self, column: str, kind: Kind, items: Sequence[Sequence[str]]) -> None:
        super().__init__(column, kind, [" ".join(sorted(found)) for found in items])
        self.items = TokenSets.of(items)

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

    def __init__(self, column: str, kind: Kind, numbers: Floats) -> None:
        super().__init__(column, kind, ["" if number != number else repr(number) for number in numbers.tolist()])
        self.numbers = numbers
        ordered = np.sort(numbers[self.present])
        self._below, self._up_to = np.searchsorted(ordered, numbers), np.searchsorted(ordered, numbers, side="right")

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
            self.feature("closeness", _("%(name)s is unusually close"), ""): rarity(between, int(self.present.sum())),
        }


class PositionField(Field):
    def __init__(self, column: str, latitudes: Floats, longitudes: Floats) -> None:
        # (0, 0) is what a failed geocoder leaves behind.
        known = np.isfinite(latitudes + longitudes) & ((latitudes != 0) | (longitudes != 0))
        texts = [f"{a:.6f} {b:.6f}" if k else "" for a, b, k in zip(latitudes, longitudes, known, strict=True)]
        super().__init__(column, Kind.position, texts)
        north, east = np.radians(np.where(known, latitudes, np.nan)), np.radians(longitudes)
        # Metres from the centre of the Earth: no seam at the date line or the poles.
        self.points = EARTH_RADIUS * np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
        self._ranks = 2 ** np.arange(1, 9)
        self._radii = np.full((len(texts), len(self._ranks)), np.inf)
        if known.any():
            self._radii[known] = cKDTree(self.points[known]).query(self.points[known], k=self._ranks)[0]

    def metres(self, left: Ints, right: Ints) -> Floats:
        return np.linalg.norm(self.points[left] - self.points[right], axis=1)

    def measure(self, left: Ints, right: Ints) -> Measured:
        metres = self.metres(left, right)
        closeness = rarity(np.sqrt(self._nearer(left, metres) * self._nearer(right, metres)), int(self.present.sum()))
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
        beyond = np.where(passed == len(self._ranks), (metres + 1) / (radii[:, -1] + 1), 1)
        return np.minimum(2.0**passed * beyond, max(self.present.sum(), 1))
