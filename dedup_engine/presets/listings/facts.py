"""What each listing says about its home, from its columns or else from its text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints
from dedup_engine.features.fields import parse_each, read_floats, read_texts
from dedup_engine.features.records import Records
from dedup_engine.presets.listings import wording
from dedup_engine.presets.listings.roles import find_roles
from dedup_engine.statistics.hashing import mix, number_values
from dedup_engine.values.numbers import parse_money, parse_number
from dedup_engine.values.text import fold, plain

LONGEST_TEXT = 3000
# Facts about the home itself come early; later figures tend to be about its parts and
# surroundings.
OPENING = 600
SMALL_GROUP = 100
Reader = Callable[[str], float]


@dataclass
class Fact:
    """A figure for each record, NaN where unknown."""

    listed: Floats  # in a column
    written: Floats  # in the title or description

    @cached_property
    def value(self) -> Floats:
        return np.where(np.isnan(self.listed), self.written, self.listed)

    def gap(self, left: Ints, right: Ints) -> Floats:
        return np.abs(self.value[left] - self.value[right])

    def least_gap(self, left: Ints, right: Ints) -> Floats:
        """The gap on the kindest reading, where column and text disagree."""
        readings = self.listed, self.written
        return np.fmin.reduce(
            [
                np.abs(first[left] - second[right])
                for first in readings
                for second in readings
            ]
        )

    def is_listed(self, left: Ints, right: Ints) -> Bools:
        return np.isfinite(self.listed[left] + self.listed[right])


class Facts:
    def __init__(self, records: Records) -> None:
        self.count, self._columns, self.statistics = (
            records.count,
            records.table.columns,
            records.statistics / "listings",
        )
        chosen = records.settings.options.get("roles", {})
        self.roles = (self.statistics / "roles").chosen(
            lambda: find_roles(self._columns, records.kinds, chosen)
        )
        self.titles, self.descriptions = self.cells("title"), self.cells("description")
        self._texts = [
            f"{title}. {text}"
            for title, text in zip(self.titles, self.descriptions, strict=True)
        ]
        self._openings = [text[:OPENING] for text in self._texts]

        self.area = self._read_area()
        self.log_area = Fact(np.log(self.area.listed), np.log(self.area.written))
        self.floor = self._read_floor()
        self.rooms = self._fact(
            "rooms", _either(wording.rooms, _positive), wording.rooms, self._openings
        )
        self.bedrooms = self._fact(
            "bedrooms", _positive, wording.bedrooms, self._openings
        )
        self.kitchen = self._fact("kitchen", _positive, wording.kitchen, self._texts)
        self.ceiling = self._fact("ceiling", _positive, wording.ceiling, self._texts)
        self.year = self._fact("year", _positive, wording.year, self._texts)
        self.deal = self._fact("deal", wording.deal, wording.deal, self._openings)
        self.category = self._fact(
            "category", wording.category, wording.category, self.titles
        )
        self.storeys, self.plot = (
            self._listed("storeys", _positive),
            self._listed("plot", _positive),
        )
        self.lift = self._listed("lift", wording.yes_or_no)
        self.log_price = np.log(
            self._listed("price", lambda cell: _positive(cell, parse_money))
        )
        self.building, self.seller = self.labels("building"), self.labels("seller")
        lots = (
            parse_each(wording.listed_lot, self.cells("lot")),
            read_texts(wording.lot, self.cells("address"), self.statistics / "flats"),
        )
        written_lots = read_texts(wording.lot, self._texts, self.statistics / "lots")
        self.lot = numbered(
            [
                next(filter(None, found), "")
                for found in zip(*lots, written_lots, strict=True)
            ]
        )
        self.is_new = self._read_newness()
        # Equal for full copies, which must not make their own words, pin or photos look
        # common.
        contents = (
            self._texts,
            self.cells("address"),
            *(f.value.astype(str) for f in (self.area, self.floor, self.deal)),
        )
        self.copy = number_values(
            ["|".join(parts) for parts in zip(*contents, strict=True)]
        )

    def holders(self, name: str, *labels: Floats) -> Floats:
        """For each record, how many listings have its labels, full copies counting
        once; NaN where it lacks one.
        """
        known = np.isfinite(np.sum(labels, axis=0))
        found = (self.statistics / "holders" / name).variety(
            mix(*labels), np.where(known, self.copy, -1)
        )
        return np.where(known, found, np.nan)

    def share(self, name: str, labels: Floats, among: Floats, usual: float) -> Floats:
        """The share of each record's group that has its label, drawn towards `usual`
        where the group is small.
        """
        in_group = self.holders(
            f"{name} group", np.where(np.isnan(labels), np.nan, among)
        )
        return (self.holders(name, among, labels) + usual * SMALL_GROUP) / (
            in_group + SMALL_GROUP
        )

    def cells(self, role: str) -> list[str]:
        """The folded cells of a role's column; all empty when there is none."""
        if role not in self.roles:
            return [""] * self.count
        return read_texts(
            lambda cell: " ".join(fold(cell[:LONGEST_TEXT]).split()),
            self._columns[self.roles[role]],
            self.statistics / "folded" / role,
        )

    def labels(self, role: str) -> Floats:
        return numbered(parse_each(plain, self.cells(role)))

    def _listed(self, role: str, read: Reader) -> Floats:
        return read_floats(read, self.cells(role), self.statistics / "listed" / role)

    def _fact(
        self, role: str, read_cell: Reader, read_text: Reader, texts: list[str]
    ) -> Fact:
        return Fact(
            self._listed(role, read_cell),
            read_floats(read_text, texts, self.statistics / "written" / role),
        )

    def _read_area(self) -> Fact:
        unit = (
            wording.SQUARE_FOOT
            if re.search(r"ft|feet", self.roles.get("area", "").lower())
            else 1
        )
        read = _either(wording.area, lambda cell: unit * parse_number(cell))
        area = self._fact("area", read, wording.area, self._openings)
        return Fact(
            *(
                np.where(found > 1, found, np.nan)
                for found in (area.listed, area.written)
            )
        )

    def _read_floor(self) -> Fact:
        first = bool(wording.COUNTED_FROM_ONE.search(fold(self.roles.get("floor", ""))))
        read = _either(
            wording.floor,
            lambda cell: 0 if cell == "ground" else parse_number(cell) - first,
        )
        return self._fact("floor", read, wording.floor, self._openings)

    def _read_newness(self) -> Bools:
        labelled = np.array(
            parse_each(wording.is_new, self.cells("category")), dtype=bool
        )
        written = read_floats(wording.is_new, self._openings, self.statistics / "new")
        return labelled | (written == 1) | (self._listed("new", wording.yes_or_no) == 1)


def numbered(texts: list[str]) -> Floats:
    """Equal numbers for equal texts, and NaN for empty ones."""
    numbers = number_values(texts)
    return np.where(numbers < 0, np.nan, numbers)


def equal(values: Floats, left: Ints, right: Ints) -> Floats:
    """1 where a pair agrees, 0 where it differs and NaN where either is unknown."""
    return 1 - np.sign(np.abs(values[left] - values[right]))


def _positive(cell: str, read: Reader = parse_number) -> float:
    """Portals write 0 for "not given"."""
    number = read(cell)
    return number if number > 0 else np.nan


def _either(first: Reader, second: Reader) -> Reader:
    return lambda cell: second(cell) if np.isnan(found := first(cell)) else found
