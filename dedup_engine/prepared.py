"""Records read and made ready for comparing, and all that can be said of pairs among them."""

from dataclasses import dataclass

import numpy as np

from dedup_engine import notation
from dedup_engine.arrays import Bools, Floats, Ints
from dedup_engine.census import Census
from dedup_engine.embeddings.columns import Embeddings
from dedup_engine.evidence import VETOED, Feature, ruled
from dedup_engine.measures import Measured, Measures
from dedup_engine.photos.references import record_photos
from dedup_engine.presets.domains import DOMAINS
from dedup_engine.progress import Progress, silent, within
from dedup_engine.records import Records
from dedup_engine.settings import Preset, Scope, Settings
from dedup_engine.table import Table
from dedup_engine.tokens import TokenSets, held_by_few
from dedup_engine.unlabelled.prior import general_prior
from dedup_engine.vague import vague_records
from dedup_engine.vectors import Vectors, dense_parts, make_vectors

# A picture in more records than this is a logo, a render or a stock photo.
MOST_HOLDERS_OF_PHOTO = 20


@dataclass
class Judged:
    """A row for each pair, as in `Evidence`."""

    features: list[Feature]
    values: Floats
    prior: Floats
    rulings: Ints

    @classmethod
    def none(cls, features: list[Feature]) -> "Judged":
        return cls(features, np.zeros((0, len(features)), np.float32), np.zeros(0, np.float32), np.zeros(0, np.int8))

    @property
    def hopes(self) -> Floats:
        return ruled(self.prior, self.rulings)

    def take(self, rows: Ints) -> "Judged":
        return Judged(self.features, self.values[rows], self.prior[rows], self.rulings[rows])


def scope_of(settings: Settings) -> Scope:
    return Scope(settings.scope or DOMAINS[Preset(settings.preset)].default_scope)


class Prepared:
    """Any part of the table that the census describes."""

    def __init__(self, table: Table, settings: Settings, census: Census, progress: Progress = silent) -> None:
        preset = DOMAINS[Preset(settings.preset)]
        table = notation.settled(table, settings.kinds, census / "notation")
        self.records = records = Records(*preset.prepare(table, settings), census, progress)
        self.domain = preset(records, progress)
        flags = self.domain.flags({"vague": vague_records(records)})
        self.flags = {reason: np.isin(np.arange(records.count), members) for reason, members in flags.items()}
        self.embeddings = Embeddings(table, census / "embeddings")
        photos = TokenSets.of(record_photos(table, settings.kinds), census / "photos")
        self._rare_photos = held_by_few(photos, MOST_HOLDERS_OF_PHOTO)

    @property
    def flagged(self) -> Bools:
        return np.logical_or.reduce(list(self.flags.values()))

    def vectors(self) -> Vectors:
        parts = self.domain.dense_parts(dense_parts(self.records))
        return make_vectors(self.records, parts, [self._rare_photos, *self.domain.keys()])

    def groups(self) -> Ints:
        return self.domain.join(self.flagged)

    def judge(
        self, left: Ints, right: Ints, cheap: Floats, surroundings: Floats, groups: Ints, progress: Progress = silent
    ) -> Judged:
        """Each pair is judged against its rivals, so give every pair that matters to the two records of one."""
        pairs = Measures(left, right, groups)
        pairs.compute(self._compare, within(progress, 0, 0.7))
        general = general_prior(self.records, pairs, cheap, surroundings, within(progress, 0.7, 1))
        prior = self.domain.prior(pairs, general).astype(np.float32)
        flagged = self.flagged
        rulings = self.domain.rulings(pairs, np.where(flagged[left] | flagged[right], VETOED, 0)).astype(np.int8)
        return Judged(list(pairs.features.values()), pairs.drain(), prior, rulings)

    def _compare(self, left: Ints, right: Ints) -> Measured:
        return (
            self.records.compare(left, right) | self.domain.compare(left, right) | self.embeddings.compare(left, right)
        )
