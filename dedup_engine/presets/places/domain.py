"""The places preset: parts that add up to one score, which is 0 at an even chance."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import scipy

from dedup_engine.arrays import Bools, Floats, Ints, Pairs, logit, sigmoid
from dedup_engine.features.feature import VETOED, Feature, Measured
from dedup_engine.features.fields import parse_each
from dedup_engine.features.measures import Measures
from dedup_engine.features.number_fields import PositionField
from dedup_engine.features.records import Records
from dedup_engine.features.traits import Trait
from dedup_engine.phrases import _
from dedup_engine.presets.base import Domain
from dedup_engine.presets.places.addresses import Addresses
from dedup_engine.presets.places.aliases import Aliases
from dedup_engine.presets.places.assignment import rivalry
from dedup_engine.presets.places.columns import PlaceColumns, cells
from dedup_engine.presets.places.distance import Positions
from dedup_engine.presets.places.names import PlaceNames
from dedup_engine.presets.places.wording import Wording, qualifier, split_former_name
from dedup_engine.progress import Progress
from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from dedup_engine.statistics.tokens import sharing
from dedup_engine.table import Table
from dedup_engine.values.text import plain, words
from dedup_engine.values.words import in_latin

NAME = Feature(
    "place: name",
    "",
    _("the names agree, word order and stop words aside"),
    _("the names differ"),
    1,
)
RARE_WORDS = Feature(
    "place: rare words",
    "",
    _("the names share words that few places have"),
    _("no rare word is shared"),
    1,
)
DISTANCE = Feature(
    "place: distance",
    "",
    _("the positions are close, given their accuracy"),
    _("the positions are too far apart"),
    1,
)
STREET = Feature(
    "place: street",
    "",
    _("the street addresses agree"),
    _("the street addresses differ"),
    1,
)
AREA = Feature(
    "place: area",
    "",
    _("the town or postcode is the same"),
    _("the town, postcode or country differs"),
    1,
)
PHONE = Feature(
    "place: phone", "", _("they share a phone number"), _("the phone numbers differ"), 1
)
SOURCE = Feature(
    "place: source",
    "",
    _("they come from different sources"),
    _("one source rarely lists a place twice"),
    1,
)
RIVAL = Feature(
    "place: rival",
    "",
    _("neither has a better match"),
    _("one of them has a better match"),
    1,
)
LOCATION = Feature(
    "place: location",
    "",
    _("they are in the same spot"),
    _("they are in different spots"),
    1,
)
OVERALL = Feature(
    "place: overall",
    "",
    _("the records are alike overall"),
    _("the records are not much alike overall"),
    1,
)
DOOR = Feature(
    "place: door", "", "", _("the house number, phone or category differs"), 1, -0.1
)
PARTS = (NAME, RARE_WORDS, LOCATION, DOOR, OVERALL, SOURCE)
SCORE = Feature(
    "place: score",
    "",
    _("name and location fit one place"),
    _("name and location do not fit one place"),
    1,
)
KNOWN_NAME = Feature(
    "place: known name",
    "",
    _("the names are the same, or known aliases"),
    _("the names differ"),
    1,
)

# The parts must add up to this much for an even chance.
MINIMUM = 3.0
# The parts overlap, so a point is worth less than a unit of log odds.
LOG_ODDS_PER_POINT = 0.6
# Position, street, town and phone all say one thing, and neighbours share it: location
# alone proves nothing.
MOST_FOR_LOCATION = 4.0
# Neighbours share the rest of a location, so another house number, phone or category
# counts outside that limit, by how rarely the table's plain duplicates differ in it.
# Before the table's own pairs count, one in ten is taken to differ.
ASSUMED_PAIRS, ASSUMED_DIFFERING = 2, 0.2
OVERALL_RANGE = (-6, 5)
# The name's part, by how much of the two names is shared.
NAME_CURVE = ([0, 0.3, 0.6, 1], [-6, -3, 0.5, 3])
EXACT_NAME, OTHER_NUMBERS, NO_NAME = 0.5, -3.0, -2.0
SAME_SOURCE, SAME_SOURCE_OTHER_NAME = -3.0, -8.0


class Places(Domain):
    @classmethod
    def prepare(cls, table: Table, settings: Settings) -> tuple[Table, Settings]:
        """Two places are no more alike for having equally accurate positions."""
        accuracy = PlaceColumns.of(table, settings.kinds).accuracy
        return table, replace(
            settings, kinds={**settings.kinds, accuracy: Kind.ignore}
        ) if accuracy else settings

    def __init__(self, records: Records, progress: Progress) -> None:
        super().__init__(records, progress)
        self._statistics = records.statistics / "places"
        columns = (self._statistics / "columns").chosen(
            lambda: asdict(PlaceColumns.of(records.table, records.kinds))
        )
        self._columns = PlaceColumns(**columns)
        self._names, self._aliases = self._read_names()
        self._named = (self._statistics / "named").chosen(
            self._names.present.any().item
        )
        self._addresses = Addresses(records, self._columns)
        self._positions = self._read_positions()
        self._door_points = (self._statistics / "doors").chosen(self._learn_door_points)
        progress("preparing", 1)

    def keys(self) -> list[scipy.sparse.csr_array]:
        return [self._aliases.keys()]

    def compare(self, left: Ints, right: Ints) -> Measured:
        street = self._addresses.street(left, right)
        names = self._compare_names(left, right)
        doors = np.c_[self._door_points] * (self._doors(left, right) == 0)
        return names | {
            DISTANCE: self._positions.score(left, right)
            if self._positions
            else np.full(len(left), np.nan),
            STREET: street,
            AREA: self._addresses.area(left, right, street),
            DOOR: doors.sum(axis=0) / (1 + names[KNOWN_NAME]),
            PHONE: self._addresses.phone(left, right),
        }

    def are_keyed(self, left: Ints, right: Ints) -> Bools:
        return self._aliases.shared(left, right)

    def outline(self) -> list[Any]:
        return []

    def notes(self, flagged: Bools) -> dict[str, Any]:
        return (
            {"assumed_accuracy": round(self._positions.usual_accuracy)}
            if self._positions
            else {}
        )

    def judge(
        self, pairs: Measures, general: Floats, flagged: Bools
    ) -> tuple[Floats, Ints]:
        masters = self.records.apart
        return self._prior(pairs, general), np.where(
            masters[pairs.left] & masters[pairs.right], VETOED, 0
        )

    def _prior(self, pairs: Measures, general: Floats) -> Floats:
        location = np.nansum(
            [pairs[part.name] for part in (DISTANCE, STREET, AREA, PHONE)], axis=0
        )
        overall = np.clip(logit(general), *OVERALL_RANGE)
        # It knows neither the aliases nor the stop words, so it cannot object to names
        # that they make equal.
        overall = np.where(
            pairs[KNOWN_NAME.name] == 1, np.maximum(overall, -1), overall
        )
        pairs.add({LOCATION: np.minimum(location, MOST_FOR_LOCATION), OVERALL: overall})
        scores = np.sum([pairs[part.name] for part in PARTS], axis=0) - MINIMUM
        rival = rivalry(
            scores, pairs.left, pairs.right, self.records.sources, self.records.apart
        )
        pairs.add({RIVAL: rival, SCORE: scores + rival})
        # With no name to go by, the any-table score knows more than this one.
        return _probability(pairs) if self._named else general

    def _compare_names(self, left: Ints, right: Ints) -> Measured:
        names = self._names.agreement(left, right)
        alias = self._aliases.shared(left, right) & ~names.exact
        share = np.where(alias, 1, 0.6 * names.most + 0.4 * names.least)
        score = (
            np.interp(share, *NAME_CURVE)
            + EXACT_NAME * names.exact
            + OTHER_NUMBERS * (names.other_numbers & ~alias)
        )
        one_source = (self.records.sources[left] == self.records.sources[right]) & (
            self.records.source_count > 1
        )
        return {
            NAME: np.nan_to_num(score, nan=NO_NAME),
            # From -1 for a name that every other place has, to 1.5 for one with a word
            # of its own.
            RARE_WORDS: np.clip(
                1.5 + 0.6 * np.log(np.maximum(names.rare_words, 0.5 * alias) + 1e-6),
                -1,
                1.5,
            ),
            # A source spells a place one way, so two names in it are two places,
            # however close.
            SOURCE: one_source
            * np.where(names.exact | alias, SAME_SOURCE, SAME_SOURCE_OTHER_NAME),
            KNOWN_NAME: (names.exact | alias).astype(np.float32),
        }

    def _doors(self, left: Ints, right: Ints) -> Floats:
        """A row each for the house number, the phone and the categories: 0 where they
        differ, NaN where unknown.
        """
        categories = np.full(len(left), np.nan)
        for field in self.records.of_kind(Kind.category):
            if (
                field.column not in asdict(self._columns).values()
                and field.trait == Trait.none
            ):
                known = field.present[left] & field.present[right]
                categories = np.fmax(
                    categories, np.where(known, field.equal(left, right), np.nan)
                )
        return np.array([*self._addresses.doors(left, right), categories])

    def _learn_door_points(self) -> list[float]:
        left, right = self._namesakes()
        close = (
            self._positions.score(left, right) > 0
            if self._positions
            else self._addresses.street(left, right) > 0
        )
        doors = self._doors(left[close], right[close])
        rates = ((doors == 0).sum(axis=1) + ASSUMED_DIFFERING) / (
            np.isfinite(doors).sum(axis=1) + ASSUMED_PAIRS
        )
        return (np.log(rates) / LOG_ODDS_PER_POINT).tolist()

    def _read_names(self) -> tuple[PlaceNames, Aliases]:
        table, columns, options = (
            self.records.table,
            self._columns,
            self.records.settings.options,
        )
        wording = Wording(options)
        written = parse_each(split_former_name, cells(table, columns.name))
        current = parse_each(wording.words, [name for name, _ in written])
        located = zip(
            cells(table, columns.town),
            cells(table, columns.address),
            written,
            strict=True,
        )
        surroundings = [
            words(in_latin(plain(f"{town} {address} {qualifier(name)}")))
            for town, address, (name, _) in located
        ]
        keys = [
            [key for name in (*names, other) if name and (key := wording.key(name))]
            for names, other in zip(
                written, cells(table, columns.other_name), strict=True
            )
        ]
        aliases = Aliases(
            table, keys, wording, options.get("aliases"), self._statistics / "aliases"
        )
        return PlaceNames(
            current, surroundings, self.records.sources, self._statistics / "names"
        ), aliases

    def _read_positions(self) -> Positions | None:
        fields = [
            field
            for field in self.records.fields
            if isinstance(field, PositionField) and field.filled
        ]
        if not fields:
            return None
        chief = max(fields, key=lambda field: field.filled)
        accuracies = cells(self.records.table, self._columns.accuracy)
        return Positions(
            chief,
            accuracies,
            self.records.sources,
            self._namesakes,
            self._statistics / "positions",
        )

    def _namesakes(self) -> Pairs:
        left, right = sharing(self._aliases.keys())
        sources = self.records.sources
        telling = self._names.agreement(left, right).rare_words >= 0.5
        telling &= (sources[left] != sources[right]) | (self.records.source_count == 1)
        return left[telling], right[telling]


def _probability(pairs: Measures) -> Floats:
    return sigmoid(LOG_ODDS_PER_POINT * pairs[SCORE.name])
