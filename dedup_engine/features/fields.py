"""Columns of codes, links, lists and phones, parsed once and compared many pairs at a
time.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import TypeVar

import numpy as np
from rapidfuzz.distance import OSA, Postfix
from rapidfuzz.process import cpdist

from dedup_engine.arrays import Bools, Floats, Ints
from dedup_engine.features.feature import Feature, Measured
from dedup_engine.features.traits import Trait, trait_of
from dedup_engine.phrases import _
from dedup_engine.schema import Kind
from dedup_engine.statistics.hashing import number_values
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import TokenSets, rarity
from dedup_engine.values import codes, phones, urls
from dedup_engine.values.text import plain

Cell = TypeVar("Cell")
Parsed = TypeVar("Parsed")
# The digits of a phone number that is written without its area code.
LOCAL_DIGITS = 6


class Level(IntEnum):
    """How far two values agree, on one scale for every kind of column."""

    different = 0
    conflict = 1  # alike, but each has a number, mark or word of its own
    partial = 2
    near = 3  # a slip of the pen apart
    compatible = 4  # one is a shorter or vaguer form of the other
    equal = 5


def parse_each(parse: Callable[[Cell], Parsed], cells: Sequence[Cell]) -> list[Parsed]:
    """Every cell parsed, each distinct one only once."""
    parsed = {cell: parse(cell) for cell in set(cells)}
    return list(map(parsed.__getitem__, cells))


def read_texts(
    parse: Callable[[str], str], cells: Sequence[str], statistics: Statistics
) -> list[str]:
    """As `parse_each`, and only once for a table that is counted first."""
    return list(statistics.read(lambda: [parse_each(parse, cells)])[0])


def read_floats(
    parse: Callable[[str], float], cells: Sequence[str], statistics: Statistics
) -> Floats:
    return statistics.read(lambda: [np.array(parse_each(parse, cells), float)])[0]


class Field:
    """One column. Its features are named "column: measure", and are NaN where either
    value is missing.
    """

    def __init__(
        self, column: str, kind: Kind, texts: Sequence[str], statistics: Statistics
    ) -> None:
        self.column, self.kind, self.trait = column, kind, trait_of(column)
        self.label = _("the position") if kind == Kind.position else ""
        # The normalised values; "" is missing.
        self.texts = np.array(texts, dtype=object)
        self.codes = number_values(texts)
        self.population = statistics.count
        # How many records have each record's value.
        self.holders = (statistics / "values").holders(self.codes)
        # Of the whole column: the share that has a value; how much a value tells, from
        # 0 if all are one to 1 if none repeats; the share of values that repeat; and
        # their mean length.
        self.filled, self.informativeness, self.repeated, self.length = (
            statistics / "profile"
        ).chosen(self._profile)
        self.known = round(self.filled * self.population)

    @property
    def present(self) -> Bools:
        return self.codes >= 0

    def _profile(self) -> list[float]:
        known, count = int(self.present.sum()), len(self.codes)
        if not known:
            return [0, 0, 0, 0]
        holders, length = self.holders[self.present], sum(map(len, self.texts)) / known
        return [
            known / count,
            float(rarity(holders, known).mean()),
            float((holders > 1).mean()),
            length,
        ]

    def compare(self, left: Ints, right: Ints) -> Measured:
        known = np.flatnonzero((self.codes[left] >= 0) & (self.codes[right] >= 0))
        measured = self.measure(left[known], right[known])
        found = np.full((len(measured), len(left)), np.nan, dtype=np.float32)
        found[:, known] = list(measured.values())
        return dict(zip(measured, found, strict=True))

    def measure(self, left: Ints, right: Ints) -> Measured:
        """For pairs that have both values."""
        raise NotImplementedError

    def agreement(self, left: Ints, right: Ints, levels: Floats | Ints) -> Measured:
        """What every column gives: the level, and how rare the value is that the two
        agree on.
        """
        rare = rarity(
            np.maximum(self.holders[left], self.holders[right]), self.known
        ) * (levels >= Level.compatible)
        same, differs = _("%(name)s is the same"), _("%(name)s differs")
        return {
            self.feature(
                "agreement", same, differs, pivot=Level.near + 0.5
            ): levels.astype(np.float32),
            self.feature("equal", same, "", pivot=1e-4): np.where(
                np.isnan(levels), np.nan, rare
            ),
        }

    def equal(self, left: Ints, right: Ints) -> Bools:
        return self.codes[left] == self.codes[right]

    def feature(
        self,
        measure: str,
        supports: str = "",
        opposes: str = "",
        direction: int = 1,
        pivot: float = 0.5,
    ) -> Feature:
        return Feature(
            f"{self.column}: {measure}",
            self.column,
            supports,
            opposes,
            direction,
            pivot,
            self.label,
        )


class CodeField(Field):
    def __init__(
        self, column: str, cells: Sequence[str], sources: Ints, statistics: Statistics
    ) -> None:
        trait = trait_of(column)
        is_barcode = trait == Trait.barcode or (statistics / "barcodes").chosen(
            lambda: _are_barcodes(cells)
        )

        def read(cell: str) -> str:
            if "@" in cell:
                return cell.strip().lower()
            return (is_barcode and codes.normalise_gtin(cell)) or codes.normalise_sku(
                cell
            ).lstrip("0")

        super().__init__(
            column, Kind.code, texts := read_texts(read, cells, statistics), statistics
        )
        is_email = (statistics / "emails").chosen(
            lambda: 2 * sum("@" in text for text in texts) > sum(map(bool, texts))
        )
        self.trait = Trait.barcode if is_barcode else Trait.email if is_email else trait
        self._groups = number_values(parse_each(codes.digit_groups, cells))
        # For a barcode that only one shop can read, that shop.
        self._shops = np.where(
            np.array(parse_each(codes.is_in_store, texts), dtype=bool) & is_barcode,
            sources,
            -1,
        )

    def measure(self, left: Ints, right: Ints) -> Measured:
        first, second = self.texts[left], self.texts[right]
        edits, lengths = (
            cpdist(first, second, scorer=OSA.distance),
            np.array([_lengths(first), _lengths(second)]),
        )
        shorter, spelling = lengths.min(axis=0), 1 - edits / lengths.max(axis=0)
        regrouped = (
            (self._groups[left] != self._groups[right])
            & (self._groups[left] >= 0)
            & (self._groups[right] >= 0)
        )
        within = (edits == lengths.max(axis=0) - shorter) & (shorter >= 4)
        levels = np.select(
            [
                (edits == 0) & ~regrouped,
                within & (edits > 0),
                (edits == 1) & (shorter >= 4),
                spelling >= 0.5,
            ],
            [Level.equal, Level.compatible, Level.near, Level.conflict],
        )
        unknown = np.where(self._shops[left] == self._shops[right], 0, np.nan)
        nearly = self.feature(
            "spelling",
            _("%(name)s is nearly the same"),
            _("%(name)s differs"),
            pivot=0.8,
        )
        return self.agreement(left, right, levels + unknown) | {
            nearly: spelling + unknown
        }


def _lengths(texts: np.ndarray) -> Ints:
    return np.fromiter(map(len, texts), np.int32, len(texts))


def _are_barcodes(cells: Sequence[str]) -> bool:
    """A check digit comes right by chance one time in ten."""
    some = sorted(set(cells) - {""})[::50] or [""]
    return len(some) > 4 and sum(map(codes.is_gtin, some)) > 0.8 * len(some)


class LinkField(Field):
    def __init__(
        self, column: str, cells: Sequence[str], statistics: Statistics
    ) -> None:
        super().__init__(
            column,
            Kind.url,
            links := read_texts(urls.canonical_url, cells, statistics),
            statistics,
        )
        hosts = parse_each(urls.host_of, links)
        self._hosts = number_values(hosts)
        self._is_page = np.array(
            [not link.endswith(host) for link, host in zip(links, hosts, strict=True)],
            dtype=bool,
        )
        self.items = TokenSets.read(urls.item_codes, links, statistics / "items")

    def measure(self, left: Ints, right: Ints) -> Measured:
        one_site, pages = (
            self._hosts[left] == self._hosts[right],
            (self._is_page[left], self._is_page[right]),
        )
        same_item = self.items.overlap(left, right).most > 0.99
        # Each site has its own page about a thing, so pages of two sites say nothing.
        levels = np.select(
            [
                self.equal(left, right),
                same_item,
                one_site & (pages[0] & pages[1]),
                one_site,
                pages[0] | pages[1],
            ],
            [Level.equal, Level.compatible, Level.conflict, Level.partial, np.nan],
        )
        return self.agreement(left, right, levels)


class SetField(Field):
    """Photos and other lists."""

    def __init__(
        self,
        column: str,
        kind: Kind,
        items: Sequence[Sequence[str]],
        statistics: Statistics,
    ) -> None:
        super().__init__(
            column, kind, [" ".join(sorted(found)) for found in items], statistics
        )
        self.items = TokenSets.of(items, statistics / "items")

    @staticmethod
    def read(entries: Sequence[str]) -> list[str]:
        return list(filter(None, map(plain, entries)))

    def measure(self, left: Ints, right: Ints) -> Measured:
        overlap = self.items.overlap(left, right)
        rare = self.feature(
            "rarest shared",
            _("%(name)s shares a rare entry"),
            _("%(name)s shares nothing rare"),
        )
        return self.agreement(left, right, self.levels(left, right, overlap.most)) | {
            self.feature(
                "overlap", _("%(name)s is largely the same"), _("%(name)s differs")
            ): overlap.cosine,
            rare: overlap.rarest,
        }

    def levels(self, left: Ints, right: Ints, shared: Floats) -> Ints:
        tests = [self.equal(left, right), shared > 0.99, shared > 0]
        return np.select(tests, [Level.equal, Level.compatible, Level.partial])


class PhoneField(SetField):
    def __init__(
        self, column: str, cells: Sequence[str], statistics: Statistics
    ) -> None:
        region = (statistics / "region").chosen(
            lambda: phones.usual_region(sorted(set(cells))[:: len(cells) // 500 + 1])
        )
        found = parse_each(lambda cell: phones.read_phones(cell, region), cells)
        super().__init__(
            column,
            Kind.phone,
            [[phone.number for phone in own] for own in found],
            statistics,
        )
        self._countries = np.array(
            [own[0].country if len(own) == 1 else 0 for own in found], dtype=np.int16
        )

    def levels(self, left: Ints, right: Ints, shared: Floats) -> Ints:
        first, second, countries = (
            self.texts[left],
            self.texts[right],
            (self._countries[left], self._countries[right]),
        )
        abroad = (countries[0] != countries[1]) & (np.minimum(*countries) > 0)
        shorter = np.minimum(_lengths(first), _lengths(second))
        local = (cpdist(first, second, scorer=Postfix.similarity) == shorter) & (
            shorter >= LOCAL_DIGITS
        )
        slip = cpdist(first, second, scorer=OSA.distance, score_cutoff=1) == 1
        tests = [abroad, shared > 0, local, slip]
        return np.select(
            tests, [Level.different, Level.equal, Level.compatible, Level.near]
        )
