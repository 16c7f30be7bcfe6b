"""Records that say too little to be told apart."""

import numpy as np

from dedup_engine.arrays import Bools, Ints, group_sizes
from dedup_engine.features.records import Records
from dedup_engine.schema import Kind
from dedup_engine.statistics.hashing import mix
from dedup_engine.statistics.tokens import rarity

MOST_WORDS = 3
# The table's usual record fills this many times the columns.
SPARSER = 2.5
# So many copies are a kind of thing, even in a table that says little about anything.
CROWD = 100


class Vagueness:
    """A record is vague when it has a few words, nothing else that identifies, and a
    copy in its own source.

    Where all of a table's records are so brief, as in a list of names, equal ones are
    duplicates, however many.
    """

    def __init__(self, records: Records) -> None:
        whole, count = records.whole, records.statistics.count
        brief = whole.present & (whole.words.sizes <= MOST_WORDS)
        for field in records.of_kind(
            Kind.position, Kind.phone, Kind.url, Kind.photos, Kind.code, Kind.address
        ):
            brief &= ~field.present | (field.holders > max(count / 2, CROWD))
        # Three independent figures, such as price, area and floor, can identify; one or
        # two coincide too often.
        figures = records.of_kind(Kind.number, Kind.money, Kind.date)
        brief &= (
            sum(
                field.present & (rarity(field.holders, count) > 0.1)
                for field in figures
            )
            < 3
        )
        filled = np.zeros(records.count) + sum(
            field.present for field in records.fields
        )
        self._sparse = SPARSER * filled <= sum(field.filled for field in records.fields)
        self.copies: Ints = np.where(brief, mix(whole.codes, records.sources), -1)
        self._count = count

    def among_these(self) -> Bools:
        """Copies are counted among the records at hand, so that those which arrived
        after a run count too.
        """
        copies = group_sizes(self.copies)
        is_all_there_is = copies >= max(0.9 * self._count, 3)
        return (
            (self.copies >= 0)
            & (copies > 1)
            & (self._sparse | (copies > CROWD) | is_all_there_is)
        )
