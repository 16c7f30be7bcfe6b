"""Records read under their preset, and made ready for comparing."""

from dataclasses import replace
from typing import Any

import numpy as np

from dedup_engine import rules
from dedup_engine.arrays import Bools, Ints
from dedup_engine.candidates.vectors import Queries, Vectors, dense_parts, make_vectors
from dedup_engine.embeddings.columns import Embeddings
from dedup_engine.features import notation
from dedup_engine.features.feature import Measured
from dedup_engine.features.records import Records
from dedup_engine.features.vague import Vagueness
from dedup_engine.photos.references import photo_tokens
from dedup_engine.presets.base import Domain
from dedup_engine.presets.listings.domain import Listings
from dedup_engine.presets.places.domain import Places
from dedup_engine.presets.products.domain import Products
from dedup_engine.progress import Progress, silent
from dedup_engine.rules import Effect
from dedup_engine.schema import Kind
from dedup_engine.settings import Preset, Scope, Settings
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import as_keys, held_by_few
from dedup_engine.table import Table

# A picture in more records than this is a logo, a render or a stock photo.
MOST_HOLDERS_OF_PHOTO = 20
# Among the statistics' choices, the columns that are left out.
IDLE = "idle columns"


def scope_of(settings: Settings) -> Scope:
    return DOMAINS[Preset(settings.preset)].scope_under(settings)


class Prepared:
    """Any part of the table that the statistics describe."""

    def __init__(
        self,
        table: Table,
        settings: Settings,
        statistics: Statistics,
        progress: Progress = silent,
    ) -> None:
        preset = DOMAINS[Preset(settings.preset)]
        by_rules = settings.kinds
        idle = dict.fromkeys(statistics.choices.get(IDLE, ()), Kind.ignore)
        settings = replace(settings, kinds={**settings.kinds, **idle})
        table = notation.settled(table, settings.kinds, statistics / "notation")
        self.rules = rules.listed(settings.rules)
        by_source = scope_of(settings) == Scope.within_source
        self.rule_marks = list(rules.marks_of(self.rules, table, by_rules, by_source).T)
        self.records = records = Records(
            *preset.prepare(table, settings), statistics, progress
        )
        self.domain = preset(records, progress)
        self.vagueness = Vagueness(records)
        self.embeddings = Embeddings(table, statistics / "embeddings")
        self._photos = photo_tokens(table, settings.kinds, statistics)
        self.queries: Queries

    def vectorise(self) -> Vectors:
        """Of these, only the `queries` are kept."""
        keys = [
            held_by_few(self._photos, MOST_HOLDERS_OF_PHOTO),
            as_keys(self.vagueness.copies),
            *self.domain.keys(),
            *map(as_keys, self.marks.T[rules.columns_of(self.rules, Effect.always)]),
        ]
        parts = self.domain.dense_parts(dense_parts(self.records))
        vectors = make_vectors(self.records, parts, keys)
        if rules.columns_of(self.rules, Effect.within):
            vectors = vectors.within(rules.blocks_of(self.rules, self.marks))
        self.queries = Queries(
            vectors.queries, vectors.keys, vectors.dense, vectors.sources
        )
        return vectors

    def outline(self) -> list[Any]:
        """What is read of a record to judge pairs that have been compared."""
        records = self.records
        parts = [records.sources, records.apart, self.rule_marks, self.vagueness]
        if self.domain.uses_first_model:
            identifying = records.of_kind(Kind.phone, Kind.code, Kind.url)
            parts += [records.whole.words.holders, *(one.codes for one in identifying)]
        return [*parts, *self.domain.outline()]

    def screened_parts(self) -> list[Any]:
        """What is read to tell whether a pair is worth all the features."""
        own = [self.rule_marks, self.vagueness, *self.domain.compared_parts()]
        return [self.records.sources, self.records.whole.words.holders, *own]

    @property
    def marks(self) -> Ints:
        shape = len(self.rules), self.records.count
        return np.array(self.rule_marks, dtype=np.int64).reshape(shape).T

    def rulings(self, left: Ints, right: Ints) -> Ints:
        return rules.rulings(self.rules, self.marks, left, right)

    def compare(self, left: Ints, right: Ints) -> Measured:
        return (
            self.records.compare(left, right)
            | self.domain.compare(left, right)
            | self.embeddings.compare(left, right)
        )

    def are_keyed(self, left: Ints, right: Ints) -> Bools:
        """Whether rules may decide a pair, so that it must be judged however unlike the
        two look.
        """
        copies = self.vagueness.copies
        return (
            (copies[left] == copies[right]) & (copies[left] >= 0)
            | self.domain.are_keyed(left, right)
            | (self.rulings(left, right) > 0)
        )

    def flags(self) -> dict[str, Bools]:
        """Which records no model may merge, by reason.

        Give it a record's copies along with the record.
        """
        return self.domain.flags({"vague": self.vagueness.among_these()})

    def flagged(self) -> Bools:
        return np.logical_or.reduce(list(self.flags().values()))


DOMAINS: dict[Preset, type[Domain]] = {
    Preset.auto: Domain,
    Preset.listings: Listings,
    Preset.places: Places,
    Preset.products: Products,
}
