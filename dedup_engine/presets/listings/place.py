"""Where a home is, and how many other listings are just as near."""

import re
from typing import Any

import numpy as np

from dedup_engine.arrays import Floats, Ints
from dedup_engine.features.fields import parse_each
from dedup_engine.features.number_fields import PositionField
from dedup_engine.features.records import Records
from dedup_engine.presets.listings.facts import Facts, equal, numbered
from dedup_engine.statistics.tokens import TokenSets
from dedup_engine.values.text import plain

# Pins this close are as good as equal.
PIN_ERROR = 40
# A small file is taken as a sample of a market at least this large.
LEAST_MARKET = 500
_RANKS = 2 ** np.arange(11)
_WAYS = "street|st|road|rd|avenue|ave?|lane|ln|drive|dr|way|boulevard|blvd|terrace"
_STREET_TYPES = re.compile(
    rf"\b(?:{_WAYS}|place|pl|square|sq|bd|court|ct"
    r"|улица|ул|проспект|просп|пр|т|переулок|пер|шоссе|ш|бульвар|набережная|наб|дом|д|"
    r"корпус|корп|к|стр|г"
    r"|ulice|ul|namesti|nam|trida|rue|allee|quai|impasse|chemin|de|du|des|la|le|"
    r"\w*\d\w*)\b"
)
_LANDMARK = re.compile(
    r"\b(?:near|metro|station|метро|станция|рядом|stanice|pres|proche)\b|^м "
)
# Not a postcode, nor the ordinal in "5th Avenue" or "2-я Садовая".
_HOUSE = re.compile(r"(?<![\w/])(\d{1,4})(?!\d|st|nd|rd|th|-[яий]| \d\d\b)")
# A number in the street's own name: "Route 66", "Zone 4 Road", "rue du 8 Mai 1945",
# "ул. 1905 года", "28. října".
_IN_NAME = re.compile(
    r"\b(?:route|highway|hwy) \d+\b(?=,|$)"
    rf"|(?<=[^\W\d] )\d+ (?=(?:{_WAYS}|ter|crescent|cres)\.?(?:,|$| \d))"
    r"|(?<= du )\d+ \w+(?: 1[789]\d\d\b)?"
    r"|\b\d+(?:\. ?| |-)(?:лет|года|января|февраля|марта|апреля|мая|июня|июля|августа|"
    r"сентября|октября|ноября|декабря"
    r"|ledna|unora|brezna|dubna|kvetna|cervna|cervence|srpna|zari|rijna|listopadu|"
    r"prosince)"
)
_NUMBER = re.compile(r"\d+")


def read_address(address: str) -> tuple[list[str], float]:
    """The words that name the street, and the house number, from folded text.

    A landmark gives neither.
    """
    if _LANDMARK.search(text := plain(address)):
        return [], np.nan
    house, numbers = (
        _HOUSE.search(_IN_NAME.sub(" ", address)),
        _NUMBER.findall(" ".join(_IN_NAME.findall(address))),
    )
    return sorted(_STREET_TYPES.sub(" ", text).split() + numbers), float(
        house[1]
    ) if house else np.nan


class Places:
    def __init__(self, records: Records, facts: Facts) -> None:
        statistics = facts.statistics / "places"
        lines = [
            f"{house}, {line}"
            for house, line in zip(
                facts.cells("house"), facts.cells("address"), strict=True
            )
        ]

        def read() -> list[Any]:
            found = parse_each(lambda line: read_address(line.lstrip(", ")), lines)
            houses = np.array([house for _, house in found], dtype=float)
            return [[" ".join(street) for street, _ in found], houses]

        streets, self.house = statistics.read(read)
        self._street_words = TokenSets.read(str.split, streets, statistics / "streets")
        self.street = numbered(streets)
        self.district, self.city = facts.labels("district"), facts.labels("city")
        regions = {"city": self.city, "district": self.district, "street": self.street}
        self._crowds = [
            (labels, _crowd(facts, name, labels)) for name, labels in regions.items()
        ]
        self._door_crowd = _crowd(facts, "door", self.street, self.house)
        self._market = np.maximum(
            facts.holders("market", np.zeros(facts.count)), LEAST_MARKET
        )

        positions = [
            field for field in records.fields if isinstance(field, PositionField)
        ]
        fullest = max(positions, key=lambda field: field.filled, default=None)
        self.points = fullest.points if fullest else np.full((facts.count, 3), np.nan)
        self._radii = (statistics / "points").radii(self.points, _RANKS, facts.copy)

    def metres(self, left: Ints, right: Ints) -> Floats:
        return np.linalg.norm(self.points[left] - self.points[right], axis=1)

    def same_street(self, left: Ints, right: Ints) -> Floats:
        """How far one street name lies within the other, from 0 to 1."""
        return self._street_words.overlap(left, right).most

    def crowd(
        self, left: Ints, right: Ints, metres: Floats, same_door: Floats
    ) -> Floats:
        """How many listings are in the smallest place that holds both records."""
        counts = [
            np.where(equal(labels, left, right) == 1, crowd[left], np.nan)
            for labels, crowd in self._crowds
        ]
        counts.append(
            np.where(
                same_door == 1,
                np.maximum(self._door_crowd[left], self._door_crowd[right]),
                np.nan,
            )
        )
        counts.append(np.sqrt(self._within(left, metres) * self._within(right, metres)))
        least = np.fmin.reduce(counts)
        return np.where(np.isnan(least), self._market[left], least)

    def _within(self, records: Ints, metres: Floats) -> Floats:
        passed = (self._radii[records] <= metres[:, None] + PIN_ERROR).sum(axis=1)
        return np.where(np.isnan(metres), np.nan, 2 ** (passed - 0.5))


def _crowd(facts: Facts, name: str, *labels: Floats) -> Floats:
    """For each record, how many listings have its labels, allowing for those that have
    none.
    """
    holders = facts.holders(name, *labels)
    filled = (facts.statistics / "filled" / name).chosen(
        lambda: float(np.isfinite(holders).sum() / max(len(holders), 1))
    )
    return holders / max(filled, 0.01)
