"""Exact keys, from cheap to dear, which join a supplier's offers into products."""

from collections.abc import Iterator, Sequence

import numpy as np

from dedup_engine.arrays import Bools, Ints
from dedup_engine.clustering import components
from dedup_engine.presets.products.offers import Offers, combine, count_kinds

KEYS = ("url", "sku", "title_weight", "fingerprint")


def join_by_keys(offers: Offers, left_out: Bools) -> tuple[Ints, dict[str, int]]:
    """For each offer, the first offer of its product; and how many duplicates each key
    was the first to catch.
    """
    products: Ints = np.arange(len(left_out))
    caught = dict.fromkeys(KEYS, 0)
    for name, values, blockers in _keys(offers):
        joined = _join(
            products, combine(np.where(left_out, -1, values), offers.sources), blockers
        )
        caught[name] += len(np.unique(products)) - len(np.unique(joined))
        products = joined
    return products, caught


def _keys(offers: Offers) -> Iterator[tuple[str, Ints, list[Ints]]]:
    """Each key's name and values, and the values that block it where they conflict."""
    codes = offers.codes
    yield "url", offers.pages, [*codes, *offers.variants]
    yield "sku", offers.gtins, []
    for rank, skus in enumerate(offers.skus, start=1):
        yield (
            "sku",
            skus,
            [*codes[:rank], offers.sku_groups, offers.brands, *offers.variants],
        )
    # A crawl may meet one product at two prices. In a price list or under a vague
    # title, with no size, they are two packs, licences or models.
    list_prices = np.where(
        ((offers.addresses < 0) | offers.vague_title) & ~offers.sized, offers.prices, -1
    )
    for name, values in (
        ("title_weight", offers.title_weights),
        ("fingerprint", offers.fingerprints),
    ):
        yield name, values, [*codes, offers.brands, *offers.variants, list_prices]


def _join(products: Ints, groups: Ints, blockers: Sequence[Ints]) -> Ints:
    """Products joined wherever their offers share a group, unless that would put
    conflicting values together.
    """
    values = [_of_product(products, blocker) for blocker in blockers]
    for value in values:
        # Where a group holds two SKUs, an offer with none could be either, so it joins
        # neither.
        groups = combine(groups, np.where(count_kinds(groups, value) > 1, value, -1))
    members = np.flatnonzero(groups >= 0)
    _, firsts, numbers = np.unique(
        groups[members], return_index=True, return_inverse=True
    )
    everyone = np.arange(len(products))
    joined = components(
        len(products),
        np.r_[everyone, members],
        np.r_[products, members[firsts][numbers]],
    )
    # A product with two titles can still bridge two groups that conflict.
    bridged = np.zeros(len(products), dtype=bool)
    for value in values:
        bridged |= count_kinds(joined, value) > 1
    return np.where(bridged, products, joined)


def _of_product(products: Ints, values: Ints) -> Ints:
    """An offer with no value takes that of the offers it is already joined to."""
    known = np.full(len(products), -1)
    np.maximum.at(known, products, values)
    return known[products]
