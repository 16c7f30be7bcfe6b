"""Records that say too little to be told apart."""

import numpy as np

from dedup_engine.arrays import Ints
from dedup_engine.hashing import mix
from dedup_engine.records import Records
from dedup_engine.schema import Kind

MOST_WORDS = 3
LEAST_HOLDERS = 10


def vague_records(records: Records) -> Ints:
    """Those with a few words that many records of their source repeat exactly, and nothing else that identifies."""
    whole = records.whole
    copies = (records.census / "copies").holders(mix(whole.codes, records.sources))
    vague = (copies >= LEAST_HOLDERS) & (whole.words.sizes <= MOST_WORDS)
    for field in records.of_kind(Kind.position, Kind.phone, Kind.url, Kind.photos, Kind.code, Kind.address):
        vague &= ~field.present | (field.holders > records.census.count / 2)
    # Three independent figures, such as price, area and floor, can identify; one or two coincide too often.
    figures = sum(field.present & (field.rarity > 0.1) for field in records.of_kind(Kind.number, Kind.money, Kind.date))
    return np.flatnonzero(vague & (figures < 3))
