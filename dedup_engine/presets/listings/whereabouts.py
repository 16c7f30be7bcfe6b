"""Candidates for a listing with no position, which the dense vector cannot place."""

from __future__ import annotations

import numpy as np
import scipy

from dedup_engine.arrays import TOKEN_BITS, distinct
from dedup_engine.presets.listings.facts import Facts
from dedup_engine.presets.listings.marks import MOST_HOLDERS_TO_PAIR
from dedup_engine.presets.listings.place import Places
from dedup_engine.statistics.hashing import mix
from dedup_engine.statistics.tokens import WIDTH, token_rows

# A key weighs this much in a listing with no position, and its inverse in the others.
# So it pairs no two of those.
UNPLACED_WEIGHT = 8


class Whereabouts:
    """In a large market, many adverts read more like a listing than its duplicate does.

    Few share its street too.
    """

    def __init__(self, facts: Facts, places: Places) -> None:
        layout, area = (
            (facts.floor.value, facts.rooms.value),
            np.round(facts.area.value),
        )
        shared = {
            "house": (places.street, places.house),
            "street and layout": (places.street, *layout),
            "street and area": (places.street, area),
            "district and layout": (places.district, *layout),
            "district and area": (places.district, area),
        }
        holders = np.column_stack(
            [
                facts.holders(f"key of {name}", *labels)
                for name, labels in shared.items()
            ]
        )
        ids = np.column_stack(
            [
                mix(number, *labels) % WIDTH
                for number, labels in enumerate(shared.values())
            ]
        )
        self._ids = np.where(holders <= MOST_HOLDERS_TO_PAIR, ids, -1).astype(np.int32)
        self._placed = np.isfinite(places.points.sum(axis=1))

    def keys(self) -> scipy.sparse.csr_array:
        held = self._ids >= 0
        cells = distinct(np.nonzero(held)[0] << TOKEN_BITS | self._ids[held])
        rows = cells >> TOKEN_BITS
        weights = np.where(self._placed[rows], 1 / UNPLACED_WEIGHT, UNPLACED_WEIGHT)
        return token_rows(
            np.bincount(rows, minlength=len(held)), cells % WIDTH, weights
        )
