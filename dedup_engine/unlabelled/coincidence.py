"""The most that a pair's agreement can prove. Among many people, two called Peter Schmidt are to be expected."""

import numpy as np
from numpy.typing import ArrayLike

from dedup_engine.arrays import Bools, Floats, Ints, sigmoid
from dedup_engine.fields import CodeField, Field, NumberField, PositionField, SetField
from dedup_engine.measures import Measures
from dedup_engine.records import Records
from dedup_engine.schema import Kind
from dedup_engine.text_fields import NameField, TextField
from dedup_engine.tokens import LEAST_POPULATION, row_sums

EQUAL, NEAR, FAR, UNKNOWN = range(4)
# A value that no other entity in the table holds is taken to have this many holders.
UNSEEN = 0.01
# Two spellings this alike may be one word; two values this similar are near.
SLIP, SIMILAR = 0.75, 0.5
STEPS, SLACK = 5, 0.5


class Coincidence:
    """A ceiling on log odds: Fellegi-Sunter's, were all columns and words independent.

    Real values go together, which makes coincidences commoner still. So no pair deserves more than this, and it binds
    only in tables that say little about each record.
    """

    def __init__(self, records: Records, pairs: Measures, duplicates: Floats) -> None:
        """`duplicates` is how many each record seems to have. They do not make its values common."""
        self._census = records.census / "coincidence"
        self._surprise = np.zeros(len(pairs), dtype=np.float32)
        self._levels = []
        # A name in the wrong column, such as a surname among the given names, still agrees.
        same_words = pairs[f"{records.whole.column}: words within"] > 0.999
        for field in records.fields:
            known = field.present[pairs.left] & field.present[pairs.right]
            equal = field.codes[pairs.left] == field.codes[pairs.right]
            equal |= same_words & (field.kind == Kind.name)
            own = _surprise_of_values(field, duplicates)
            whole = np.minimum(own[pairs.left], own[pairs.right])
            near, partial = _partial_agreement(field, pairs, whole)
            self._surprise += known * np.where(equal, whole, np.nan_to_num(partial))
            self._levels.append(np.select([~known, equal, near], [UNKNOWN, EQUAL, NEAR], FAR).astype(np.uint8))

    def ceiling(self, probabilities: Floats, weights: Floats) -> Floats:
        """Given each pair's present probability, and its weight as an example of a duplicate."""
        base, *costs = self._census.learnt(lambda: self._learn(probabilities, weights))
        return self._surprise + base + sum(map(np.take, costs, self._levels))

    def _learn(self, probabilities: Floats, weights: Floats) -> list[ArrayLike]:
        """How often duplicates disagree is learnt from the pairs that stay under the ceiling, in a few steps."""
        all_pairs = self._census.learning * max(self._census.count, 2) ** 2 / 2
        likely = np.flatnonzero(probabilities > 0.01)
        believed = guessed = probabilities[likely]
        levels = [found[likely] for found in self._levels]
        for _ in range(STEPS):
            base = np.float32(np.log((believed.sum() + 1) / all_pairs) + SLACK)
            examples = weights[likely] * believed / guessed
            costs = [_log_shares(np.bincount(found, examples, UNKNOWN + 1)) for found in levels]
            ceiling = self._surprise[likely] + base + sum(map(np.take, costs, levels))
            believed = np.minimum(guessed, sigmoid(ceiling))
        return [base, *costs]


def _log_shares(counts: Floats | Ints) -> Floats:
    known = counts[:UNKNOWN] + 3
    return np.log(np.r_[known / known.sum(), 1]).astype(np.float32)


def _surprise_of_values(field: Field, duplicates: Floats) -> Floats:
    """For each record, minus the log of the chance that another entity has its value."""
    population = max(field.known, LEAST_POPULATION)

    def surprise(holders: Floats) -> Floats:
        return np.log(population / np.maximum(holders - 1, UNSEEN)).astype(np.float32)

    if not isinstance(field, TextField | SetField):
        return surprise(field.holders - duplicates)
    tokens = field.words if isinstance(field, TextField) else field.items
    held = tokens.holders
    return row_sums(held, surprise(held.data - np.repeat(duplicates, np.diff(held.indptr))))


def _partial_agreement(field: Field, pairs: Measures, whole: Floats) -> tuple[Bools, Floats]:
    """For unequal values: whether they are near, and their surprise, given that of equal ones."""

    def measured(measure: str) -> Floats:
        return pairs[f"{field.column}: {measure}"]

    match field:
        case TextField():
            alike = np.maximum(measured("letters within"), measured("words within"))
            if isinstance(field, NameField):
                alike = np.maximum(alike, measured("spelling") * (measured("spelling") >= SLIP))
            return alike >= SIMILAR, alike * whole
        case CodeField():
            near = measured("spelling") >= SLIP
            return near, near * measured("spelling") * whole
        case SetField():
            return measured("overlap") > 0, np.sqrt(measured("overlap")) * whole
        case NumberField() | PositionField():
            # Closeness counts a record's own duplicates as neighbours, which understates it most for positions.
            scale = np.log(field.population + 1) * (2 if isinstance(field, PositionField) else 1)
            near = measured("closeness") >= SIMILAR
            return near, near * measured("closeness") * np.float32(scale)
    return np.zeros(len(pairs), dtype=bool), 0 * whole
