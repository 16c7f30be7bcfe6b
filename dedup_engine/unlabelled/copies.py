"""Pairs that agree wherever they can.

Rarity misjudges them when one entity has so many records that its words are common.
"""

import numpy as np

from dedup_engine.arrays import Bools, Floats
from dedup_engine.fields import Field, NumberField, PositionField, SetField
from dedup_engine.measures import Measures
from dedup_engine.records import Records
from dedup_engine.schema import Kind
from dedup_engine.text_fields import NameField, TextField

IDENTIFYING = (Kind.address, Kind.phone, Kind.code, Kind.position, Kind.photos)
LEAST_LETTERS_IN_COMMON = 0.75
RARE = 0.6
MOST_METRES = 30
LEAST_COPIES = 10


def copy_probabilities(records: Records, pairs: Measures, cheap: Floats) -> Floats:
    """The least probability that each pair should get: high for a copy, else 0."""
    compatible, support = _compare(records, pairs)
    sure = compatible & (support >= 1)
    # A few near copies may be look-alikes, and the usual evidence can judge them. Many, of one record, are one entity.
    popular = np.bincount(np.r_[pairs.left[sure], pairs.right[sure]], minlength=records.count) >= LEAST_COPIES
    near = compatible & (popular[pairs.left] | popular[pairs.right])
    probabilities = near * np.where(sure, 0.85, 0.65) + near * 0.1 * cheap
    return np.maximum(probabilities, 0.97 * _full_copies(records, pairs)).astype(np.float32)


def _full_copies(records: Records, pairs: Measures) -> Bools:
    """Equal in every column, with too much in them to be so by chance."""
    equal, filled = np.ones(len(pairs), dtype=bool), np.zeros(records.count, dtype=int)
    for field in records.fields:
        equal &= field.codes[pairs.left] == field.codes[pairs.right]
        filled += field.present
    return equal & ((filled >= 4) & (records.whole.words.sizes >= 4))[pairs.left]


def _compare(records: Records, pairs: Measures) -> tuple[Bools, Floats]:
    """Whether a pair is alike in name and at odds in nothing, and how much else that identifies it agrees on."""
    named, possible, support = np.zeros(len(pairs), dtype=bool), np.ones(len(pairs), dtype=bool), np.zeros(len(pairs))
    for field in records.fields:
        known = field.present[pairs.left] & field.present[pairs.right]
        possible &= ~known | _agree(field, pairs) | (field.kind == Kind.url)
        if field.kind == Kind.name:
            named |= known
        elif field.kind != Kind.category:
            support += known * (1 if field.kind in IDENTIFYING else 0.5)
    return possible & named, support


def _agree(field: Field, pairs: Measures) -> Bools:
    def measured(measure: str) -> Floats:
        return pairs[f"{field.column}: {measure}"]

    match field:
        case NameField():
            # Variants add common words. A rare word on each side is two doctors at one clinic.
            alike = (measured("letters in common") >= 0.55) & (measured("own words") < RARE)
            return alike & ~(measured("numbers within") < 0.999)
        case TextField():
            return (measured("letters in common") >= LEAST_LETTERS_IN_COMMON) & ~(measured("numbers within") < 0.999)
        case PositionField():
            return measured("distance") <= np.log10(MOST_METRES)
        case SetField():
            return measured("overlap") > 0.5
        case NumberField(kind=Kind.money):
            return measured("difference") < 0.05
    return field.codes[pairs.left] == field.codes[pairs.right]
