"""A catalogue's rows, read as the things that keys are made of."""

import hashlib
import re
from dataclasses import asdict
from functools import partial

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints
from dedup_engine.features.fields import parse_each
from dedup_engine.features.records import Records
from dedup_engine.presets.products.columns import ProductColumns
from dedup_engine.schema import Kind
from dedup_engine.statistics.hashing import mix, number_values
from dedup_engine.values.codes import (
    digit_groups,
    is_in_store,
    normalise_gtin,
    normalise_sku,
)
from dedup_engine.values.sizes import Size, sizes_in_cell, split_sizes
from dedup_engine.values.text import plain, words
from dedup_engine.values.urls import canonical_url
from dedup_engine.values.words import comparable

# A code or an address that stands for more different titles than this is a placeholder,
# or a section's page.
MOST_TITLES = 8
MOST_VAGUE_WORDS = 3
SIZE_UNITS = ("g", "ml", "")


class Offers:
    """Arrays of numbers stand for values: equal for equal ones, and -1 where there is
    none.
    """

    def __init__(self, records: Records) -> None:
        self._table, self.sources = records.table, records.sources
        self.statistics = statistics = records.statistics / "offers"
        chosen = (statistics / "columns").chosen(
            lambda: asdict(ProductColumns.of(records.table, records.kinds))
        )
        self.columns = columns = ProductColumns(**chosen)
        titled = parse_each(split_sizes, self._cells(columns.title))
        self.title_texts = [title for title, _ in titled]
        self.description_texts = parse_each(plain, self._cells(columns.description))
        self.titles = number_values(self.title_texts)
        self.vague_title: Bools = np.array(
            parse_each(_is_vague, self.title_texts), dtype=bool
        )
        self._read_sizes([sizes for _, sizes in titled])

        addresses = parse_each(canonical_url, self._cells(columns.url))
        self.addresses = number_values(addresses)
        self.page_names = number_values(
            [address.rpartition("/")[2] for address in addresses]
        )
        self.pages = self._identifying(
            "pages",
            [address if re.search("[/?]", address) else "" for address in addresses],
        )
        barcodes = [
            parse_each(normalise_gtin, self._cells(column))
            for column in ("", *columns.gtins)
        ]
        # A shop's own barcode is left to the any-table features, which compare it
        # within that shop alone.
        global_ones = [
            max((code for code in row if not is_in_store(code)), default="")
            for row in zip(*barcodes, strict=True)
        ]
        self.gtins = self._identifying("barcodes", global_ones)
        self.skus = [
            self._identifying(
                f"sku {column}", parse_each(normalise_sku, self._cells(column))
            )
            for column in columns.skus
        ]
        self.sku_groups = number_values(
            parse_each(digit_groups, self._cells(next(iter(columns.skus), "")))
        )
        # The first word will do: "Polar" and "Polar Appliances Ltd" are one brand.
        self.brands = number_values(
            [
                brand.split(" ")[0]
                for brand in parse_each(plain, self._cells(columns.brand))
            ]
        )
        self.variants = [
            number_values(parse_each(plain, self._cells(column)))
            for column in columns.variants
        ]
        prices = max(
            records.of_kind(Kind.money), key=lambda field: field.filled, default=None
        )
        self.prices = prices.codes if prices else np.full(records.count, -1)

    @property
    def says_little(self) -> Bools:
        """Whether an offer has a vague title, and neither a size nor a description."""
        return (self.fingerprints < 0) & ~self.sized & self.vague_title

    @property
    def codes(self) -> list[Ints]:
        """From the most to the least authoritative."""
        return [self.gtins, *self.skus]

    def _cells(self, column: str) -> list[str]:
        return self._table.columns[column] if column else [""] * len(self._table)

    def _read_sizes(self, in_titles: list[list[Size]]) -> None:
        stated: list[list[Size]] = [[] for _ in in_titles]
        for column in self.columns.sizes:
            found = parse_each(
                partial(sizes_in_cell, header=column), self._cells(column)
            )
            stated = [
                earlier + more for earlier, more in zip(stated, found, strict=True)
            ]
        self.title_amounts, self.stated_amounts = _amounts(in_titles), _amounts(stated)
        sizes = [
            " ".join(sorted(set(map(str, a + b))))
            for a, b in zip(in_titles, stated, strict=True)
        ]
        self.sized: Bools = np.array([bool(size) for size in sizes], dtype=bool)
        rows = list(zip(self.title_texts, sizes, self.description_texts, strict=True))
        self.title_weights = number_values(
            [
                f"{comparable(title)}|{size}" if title and size else ""
                for title, size, _ in rows
            ]
        )
        self.fingerprints = number_values(
            [fingerprint(*row) if row[0] and row[2] else "" for row in rows]
        )

    def _identifying(self, name: str, texts: list[str]) -> Ints:
        values = number_values(texts)
        titles = (self.statistics / name).variety(
            combine(values, self.sources), self.titles
        )
        return np.where(titles > MOST_TITLES, -1, values)


def fingerprint(title: str, size: str, description: str) -> str:
    return hashlib.blake2b(
        "\n".join((title, size, description)).encode(errors="replace"), digest_size=16
    ).hexdigest()


def combine(values: Ints, others: Ints) -> Ints:
    """A number for each distinct (value, other), and -1 where there is no value."""
    return np.where(values < 0, -1, mix(values, others))


def count_kinds(groups: Ints, values: Ints) -> Ints:
    """For each record, how many different values its group holds; 0 for no group."""
    known = (groups >= 0) & (values >= 0)
    found, numbers = np.unique(groups, return_inverse=True)
    firsts = np.unique(mix(groups[known], values[known]), return_index=True)[1]
    return np.bincount(numbers[known][firsts], minlength=len(found))[numbers]


def _is_vague(title: str) -> bool:
    """Whether a title could name a kind of product as well as one product."""
    return len(words(title)) <= MOST_VAGUE_WORDS and not any(
        letter.isdigit() for letter in title
    )


def _amounts(sizes: list[list[Size]]) -> Floats:
    """A column per unit, with each record's first amount in it, or NaN."""
    firsts = [{size.unit: size.amount for size in reversed(found)} for found in sizes]
    return np.array(
        [[first.get(unit, np.nan) for unit in SIZE_UNITS] for first in firsts]
    ).reshape(-1, len(SIZE_UNITS))
