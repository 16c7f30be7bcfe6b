"""The listings preset, as the pipeline sees it."""

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Floats, Ints
from dedup_engine.evidence import VETOED
from dedup_engine.measures import Measured, Measures
from dedup_engine.presets.base import Domain
from dedup_engine.presets.listings.comparison import Comparison
from dedup_engine.presets.listings.features import feature, feature_name
from dedup_engine.presets.listings.odds import probability, weigh
from dedup_engine.presets.listings.rivals import rival_penalty
from dedup_engine.presets.listings.vector import listing_vector
from dedup_engine.presets.listings.whereabouts import Whereabouts
from dedup_engine.progress import Progress
from dedup_engine.records import Records

LEAST_SHARED_PHRASES = 4


class Listings(Domain):
    def __init__(self, records: Records, progress: Progress) -> None:
        super().__init__(records, progress)
        self._comparison = Comparison(records)
        self._facts = self._comparison.facts
        self._whereabouts = Whereabouts(self._facts, self._comparison.places)
        self.notes["roles"] = self._facts.roles

    def dense_parts(self, parts: dict[str, Floats]) -> dict[str, Floats]:
        factors = self.records.settings.options.get("weights", {})
        return listing_vector(self._facts, self._comparison.places.points, factors)

    def keys(self) -> list[sparse.csr_array]:
        return [self._comparison.phrases.keys(LEAST_SHARED_PHRASES), self._whereabouts.keys()]

    def compare(self, left: Ints, right: Ints) -> Measured:
        return self._named(self._comparison.compare(left, right))

    def prior(self, pairs: Measures, general: Floats) -> Floats:
        parts = weigh(pairs)
        log_odds = np.sum(list(parts.values()), axis=0)
        telling = self._facts.floor.value, self._facts.lot, self._facts.deal.value
        penalty = np.max([rival_penalty(values, pairs.left, pairs.right, log_odds) for values in telling], axis=0)
        pairs.add(self._named(parts | {"rivals odds": -penalty}))
        return probability(log_odds - penalty)

    def rulings(self, pairs: Measures, general: Ints) -> Ints:
        return np.where(pairs[feature_name("same deal")] == 0, VETOED, general)

    def _named(self, measures: dict[str, Floats]) -> Measured:
        return {feature(measure, self._facts.roles): values for measure, values in measures.items()}
