"""Phrases and photos, weighted by how many different homes carry them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Floats, Ints, Pairs, ratio
from dedup_engine.normalise import plain, words
from dedup_engine.presets.listings.facts import Facts
from dedup_engine.tokens import TokenSets, incidence, row_sums, with_data

PHRASE_WORDS = 4
AREA_STEP = 0.06
MOST_HOLDERS_TO_PAIR = 20


def phrases(text: str) -> list[str]:
    found = words(plain(text))
    return [" ".join(run) for run in zip(*(found[start:] for start in range(PHRASE_WORDS)), strict=False)]


@dataclass
class Shared:
    """What pairs have in common; NaN where either record has no marks."""

    weight: Floats  # a mark that only one home carries counts 1
    share: Floats  # that weight as a share of the lighter record's


class Marks:
    """A phrase in ten adverts of one flat is telling. In three adverts of different flats it is boilerplate."""

    def __init__(self, marks: Iterable[Sequence[str]], facts: Facts) -> None:
        matrix = TokenSets.of(marks).matrix
        self._held = with_data(matrix, np.ones_like(matrix.data))
        self._weights = (_homes(self._held, facts) ** -2.0).astype(np.float32)
        self._mass = self._held @ self._weights

    def shared(self, left: Ints, right: Ints) -> Shared:
        both = self._held[left].multiply(self._held[right])
        lighter = np.minimum(self._mass[left], self._mass[right])
        weight = np.where(lighter > 0, row_sums(both, self._weights[both.indices]), np.nan)
        return Shared(weight, ratio(weight, lighter))

    def pairs(self, least_weight: float) -> Pairs:
        """The pairs that share at least this weight in marks that few records hold."""
        holders = np.bincount(self._held.indices, minlength=self._held.shape[1])
        telling = np.flatnonzero((holders > 1) & (holders <= MOST_HOLDERS_TO_PAIR) & (self._weights > 0.1))
        held = self._held[:, telling]
        found = sparse.triu(with_data(held, self._weights[telling][held.indices]) @ held.T, k=1).tocoo()
        return found.row[found.data >= least_weight], found.col[found.data >= least_weight]


def _homes(held: sparse.csr_array, facts: Facts) -> Floats:
    """Roughly the least number of homes that could explain each mark's holders."""
    owners, marks = held.nonzero()

    def variety(values: Floats | Ints) -> Ints:
        known = np.isfinite(values[owners])
        numbers = np.unique(values, return_inverse=True)[1][owners[known]]
        return np.diff(incidence(marks[known], numbers, (held.shape[1], max(facts.count, 1))).indptr)

    # Two grids, so that nearly equal areas on either side of one step still count once.
    sizes = np.minimum(*(variety(np.floor(facts.log_area.value / AREA_STEP + shift)) for shift in (0, 0.5)))
    # The last term stands in where listings state neither size nor floor.
    return np.maximum.reduce(
        [sizes, variety(facts.floor.value), variety(facts.lot), np.sqrt(variety(facts.copy) / 4)]
    ).clip(1)
