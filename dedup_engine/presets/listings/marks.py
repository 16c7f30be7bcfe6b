"""Phrases and photos, weighted by how many different homes carry them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from dedup_engine.arrays import Floats, Ints, order_by, ratio
from dedup_engine.presets.listings.facts import Facts
from dedup_engine.statistics.hashing import mix
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import (
    TokenSets,
    held_by_few,
    owners,
    row_sums,
    with_data,
)
from dedup_engine.values.text import plain, words

PHRASE_WORDS = 4
AREA_STEP = 0.06
MOST_HOLDERS_TO_PAIR = 20


def phrases(texts: Iterable[str], statistics: Statistics) -> TokenSets:
    return TokenSets.read(
        lambda text: words(plain(text)), texts, statistics, PHRASE_WORDS
    )


@dataclass
class Shared:
    """What pairs have in common; NaN where either record has no marks."""

    weight: Floats  # a mark that only one home carries counts 1
    share: Floats  # that weight as a share of the lighter record's
    within: Floats  # the same, with marks weighted by their plain rarity


class Marks:
    """A phrase in ten adverts of one flat is telling.

    In three adverts of different flats it is boilerplate.
    """

    def __init__(self, tokens: TokenSets, facts: Facts, statistics: Statistics) -> None:
        self.tokens = tokens
        self._weights = with_data(
            tokens.holders,
            (_homes(tokens, facts, statistics) ** -2.0).astype(np.float32),
        )
        self._mass = row_sums(self._weights, self._weights.data)
        self._mass_by_rarity = tokens.mass.copy()

    def shared(self, left: Ints, right: Ints) -> Shared:
        places, held = self._places
        both = places[left].multiply(held[right])
        entries = both.data - 1
        lighter = np.minimum(self._mass[left], self._mass[right])
        weight = np.where(
            lighter > 0, row_sums(both, self._weights.data[entries]), np.nan
        )
        rarities = self.tokens.weights_of(self.tokens.holders.data[entries])
        least = np.minimum(self._mass_by_rarity[left], self._mass_by_rarity[right])
        return Shared(
            weight, ratio(weight, lighter), ratio(row_sums(both, rarities**2), least)
        )

    @cached_property
    def _places(self) -> tuple[scipy.sparse.csr_array, scipy.sparse.csr_array]:
        """Each entry's place, from 1; and 1 for each."""
        places = np.arange(1, self._weights.nnz + 1, dtype=np.int32)
        return with_data(self._weights, places), with_data(
            self._weights, np.ones_like(places)
        )

    def keys(self, least_weight: float) -> scipy.sparse.csr_array:
        """Keys that pair the records which share at least this weight in marks that few
        records hold.
        """
        weights = self._weights.data
        return held_by_few(
            self.tokens,
            MOST_HOLDERS_TO_PAIR,
            np.sqrt(weights / least_weight) * (weights > 0.1),
        )


def _homes(tokens: TokenSets, facts: Facts, statistics: Statistics) -> Floats:
    """For each mark of each record, roughly the least number of homes that could
    explain its holders.
    """
    records, marks = owners(tokens.holders), tokens.holders.indices
    # Looked up in order, which is several times as quick.
    order = order_by(marks)
    records, marks = records[order], marks[order]

    def variety(name: str, values: Floats | Ints) -> Ints:
        return (statistics / name).variety(
            marks, np.where(np.isfinite(values), mix(values), -1)[records]
        )

    # Two grids, so that nearly equal areas on either side of one step still count once.
    steps = facts.log_area.value / AREA_STEP
    sizes = np.minimum(
        variety("sizes", np.floor(steps)),
        variety("shifted sizes", np.floor(steps + 0.5)),
    )
    # The last term stands in where listings state neither size nor floor.
    others = (
        variety("floors", facts.floor.value),
        variety("lots", facts.lot),
        (variety("copies", facts.copy) / 4) ** 0.5,
    )
    homes = np.empty(len(marks))
    homes[order] = np.maximum.reduce([sizes, *others])
    return homes
