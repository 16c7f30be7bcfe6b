"""The listings preset, as the pipeline sees it."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from dedup_engine.arrays import Bools, Floats, Ints
from dedup_engine.features.feature import VETOED, Measured
from dedup_engine.features.measures import Measures
from dedup_engine.features.records import Records
from dedup_engine.presets.base import Domain
from dedup_engine.presets.listings.comparison import Comparison
from dedup_engine.presets.listings.features import feature, feature_name
from dedup_engine.presets.listings.odds import probability, weigh
from dedup_engine.presets.listings.rivals import rival_penalty
from dedup_engine.presets.listings.vector import listing_vector
from dedup_engine.presets.listings.whereabouts import Whereabouts
from dedup_engine.progress import Progress
from dedup_engine.schema import Kind

LEAST_SHARED_PHRASES = 4


class Listings(Domain):
    uses_first_model = False

    def __init__(self, records: Records, progress: Progress) -> None:
        super().__init__(records, progress)
        self._comparison = Comparison(records)
        self._facts = self._comparison.facts
        self._whereabouts = Whereabouts(self._facts, self._comparison.places)

    def dense_parts(self, parts: dict[str, Floats]) -> dict[str, Floats]:
        factors = self.records.settings.options.get("weights", {})
        return listing_vector(self._facts, self._comparison.places.points, factors)

    def keys(self) -> list[scipy.sparse.csr_array]:
        return [
            self._comparison.phrases.keys(LEAST_SHARED_PHRASES),
            self._whereabouts.keys(),
        ]

    def compare(self, left: Ints, right: Ints) -> Measured:
        return self._named(self._comparison.compare(left, right))

    def own_score(self, pairs: Measures) -> Floats:
        return probability(np.sum(list(weigh(pairs).values()), axis=0))

    def compared_parts(self) -> list[Any]:
        return [self._comparison]

    def outline(self) -> list[Any]:
        return [self._facts.floor, self._facts.lot, self._facts.deal]

    def judge(
        self, pairs: Measures, general: Floats, flagged: Bools
    ) -> tuple[Floats, Ints]:
        parts = weigh(pairs)
        log_odds = np.sum(list(parts.values()), axis=0)
        telling = self._facts.floor.value, self._facts.lot, self._facts.deal.value
        penalty = np.max(
            [
                rival_penalty(values, pairs.left, pairs.right, log_odds)
                for values in telling
            ],
            axis=0,
        )
        pairs.add(self._named(parts | {"rivals odds": -penalty}))
        return probability(log_odds - penalty), np.where(
            pairs[feature_name("same deal")] == 0, VETOED, 0
        )

    def notes(self, flagged: Bools) -> dict[str, Any]:
        read = (Kind.position, Kind.photos, Kind.list, Kind.phone, Kind.url)
        unused = [
            field.column
            for field in self.records.fields
            if field.kind not in read and field.column not in self._facts.roles.values()
        ]
        return {"roles": self._facts.roles, "unused": unused}

    def _named(self, measures: dict[str, Floats]) -> Measured:
        return {
            feature(measure, self._facts.roles): values
            for measure, values in measures.items()
        }
