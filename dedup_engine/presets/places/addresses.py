"""What the street address, postcode, town, country and phone say about two places."""

import re

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from dedup_engine.arrays import Floats, Ints
from dedup_engine.features.fields import parse_each
from dedup_engine.features.records import Records
from dedup_engine.presets.places.columns import PlaceColumns, cells
from dedup_engine.schema import Kind
from dedup_engine.statistics.hashing import number_values
from dedup_engine.statistics.tokens import TokenSets
from dedup_engine.values.phones import parse_phones
from dedup_engine.values.text import plain
from dedup_engine.values.words import in_latin

_DIGITS = re.compile(r"[1-9]\d*")


class Addresses:
    """Each score is in points for "same", and 0 where either record is silent."""

    def __init__(self, records: Records, columns: PlaceColumns) -> None:
        statistics = records.statistics / "addresses"
        streets, postcodes, towns, countries = (
            parse_each(lambda cell: in_latin(plain(cell)), cells(records.table, column))
            for column in (
                columns.address,
                columns.postcode,
                columns.town,
                columns.country,
            )
        )
        self._streets = TokenSets.of_grams(
            [street.replace(" ", "") for street in streets], statistics / "streets"
        )
        self._whereabouts = np.array(
            [f"{a} {b}".replace(" ", "") for a, b in zip(towns, streets, strict=True)],
            object,
        )
        self._town_names = np.array(
            [town.replace(" ", "") for town in towns], dtype=object
        )
        self._numbers = TokenSets.of(
            parse_each(_DIGITS.findall, streets), statistics / "numbers"
        )
        self._postcodes = number_values(
            [code.replace(" ", "").lstrip("0") for code in postcodes]
        )
        self._countries = number_values(countries)
        # "DE" in one source and "Germany" in another is no disagreement.
        self._country_form = np.array([min(len(country), 4) for country in countries])
        phones = [
            cells(records.table, field.column) for field in records.of_kind(Kind.phone)
        ]
        self._phones = TokenSets.of(
            (
                parse_phones(";".join(row))
                for row in zip([""] * records.count, *phones, strict=True)
            ),
            statistics / "phones",
        )

    def street(self, left: Ints, right: Ints) -> Floats:
        letters = self._streets.overlap(left, right)
        likeness = (letters.cosine + letters.most) / 2
        return np.nan_to_num(
            np.interp(likeness, [0, 0.25, 0.8], [-1, 0, 3])
        ) + np.nan_to_num(self._house(left, right))

    def doors(self, left: Ints, right: Ints) -> list[Floats]:
        """How far the house numbers agree, and the phones: 0 if they differ, NaN if
        either is unknown.
        """
        return [self._house(left, right), self._phones.overlap(left, right).rarest]

    def _house(self, left: Ints, right: Ints) -> Floats:
        return self._numbers.overlap(left, right).most

    def area(self, left: Ints, right: Ints, street: Floats) -> Floats:
        """One agency names the village and another the island: whatever agrees excuses
        much of what does not.
        """
        town, postcode = (
            self._town(left, right),
            _agreement(self._postcodes, left, right),
        )
        agreed = np.maximum(np.maximum(0.5 * town, 1.5 * postcode), 0)
        disagreed = 3.5 * np.minimum(town, 0) + np.minimum(postcode, 0)
        excuse = np.clip(np.maximum(2 * agreed, street / 2), 0, 1)
        comparable = self._country_form[left] == self._country_form[right]
        abroad = comparable & (_agreement(self._countries, left, right) < 0)
        return agreed + (1 - 0.8 * excuse) * disagreed - 5 * abroad

    def phone(self, left: Ints, right: Ints) -> Floats:
        """A chain's booking line, which many records give, counts for less."""
        return np.nan_to_num(4 * self._phones.overlap(left, right).rarest ** 2)

    def _town(self, left: Ints, right: Ints) -> Floats:
        """From -1 to 1: whether either's town is in the other's town or address."""
        towns, whereabouts = self._town_names, self._whereabouts
        forward = cpdist(towns[left], whereabouts[right], scorer=fuzz.partial_ratio)
        backward = cpdist(towns[right], whereabouts[left], scorer=fuzz.partial_ratio)
        known = (towns[left] != "") & (towns[right] != "")
        return np.interp(np.maximum(forward, backward), [70, 90], [-1, 1]) * known


def _agreement(codes: Ints, left: Ints, right: Ints) -> Ints:
    """1 for equal, -1 for different, 0 for unknown."""
    return np.where(codes[left] == codes[right], 1, -1) * (
        (codes[left] >= 0) & (codes[right] >= 0)
    )
