"""Which words tell records apart.

Duplicates keep "64gb" and "upgrade", but drop "new" and "free" at will.
"""

import numpy as np
import scipy

from dedup_engine.arrays import Floats, Ints, locate, numbered
from dedup_engine.features.feature import Feature, Measured
from dedup_engine.links import Links
from dedup_engine.phrases import _
from dedup_engine.statistics.tokens import (
    TokenSets,
    dots,
    places_of,
    row_maxima,
    row_sums,
    unit_rows,
    with_data,
)

# A word's own record counts for as much as the words like it once it has been seen in
# this many duplicates.
SMOOTHING = 4
SORTS = 14
_NONE, _SOME = _("no telling word is in just one"), _("a telling word is in just one")
SHARED = Feature(
    "telling words: shared",
    "",
    _("the telling words are the same"),
    _("the telling words differ"),
    1,
)
EACH = Feature(
    "telling words: in each",
    "",
    _("no telling words conflict"),
    _("each has its own telling words"),
    -1,
    0.7,
)
EITHER = Feature("telling words: in either", "", _NONE, _SOME, -1, 1)
WORST = Feature("telling words: worst", "", _NONE, _SOME, -1, 1)


class TellingWords:
    """For each word, how often a duplicate of a record that holds it holds it too."""

    def __init__(
        self, words: TokenSets, ids: Ints, kept: Floats, seen: Floats, usual: Floats
    ) -> None:
        """The arguments after `words` are what `learn` gave."""
        holders = words.holders
        at = locate(ids, holders.indices)
        # The last entry is for words that were in no duplicate.
        self._seen = (np.r_[seen, 0] + SMOOTHING)[at].astype(np.float32)
        expected = SMOOTHING * usual[_sort_of(holders.indices, holders.data)]
        self._rates = ((np.r_[kept, 0][at] + expected) / self._seen).astype(np.float32)
        self.vectors = unit_rows(with_data(holders, words.matrix.data * self._rates))
        self._low, self._high = places_of(holders)

    def compare(self, left: Ints, right: Ints, duplicates: Floats) -> Measured:
        """`duplicates` is the weight with which each pair taught the rates."""
        either = self._low[left] + self._high[right]
        ours, theirs = either.data & 0xFFFFFFFF, either.data >> 32
        entries = np.maximum(ours, theirs) - 1
        rates, seen = self._rates[entries], self._seen[entries]
        # A pair must not excuse its own differences, so its part in each rate is taken
        # out.
        rates *= seen / (seen - np.repeat(duplicates, np.diff(either.indptr)))
        costs = -np.log1p(-np.minimum(rates, 0.995)) * (np.minimum(ours, theirs) == 0)
        first, second = (
            row_sums(either, costs * (ours > 0)),
            row_sums(either, costs * (theirs > 0)),
        )
        return {
            SHARED: dots(self.vectors, left, right),
            EACH: np.log1p(np.minimum(first, second)),
            EITHER: np.log1p(np.maximum(first, second)),
            WORST: row_maxima(either, costs),
        }


def _sort_of(ids: Ints, holders: Floats) -> Ints:
    """Words are alike when about as many records hold them, and both or neither are all
    letters.
    """
    return 2 * np.log2(np.clip(holders, 2, 64)).astype(int) + ids % 2


def learn(
    words: TokenSets, pairs: Links, duplicates: Floats
) -> tuple[Ints, Floats, Floats, Floats]:
    """The words of likely duplicates; how often each was kept, and seen; and the usual
    rate of each sort of word.
    """
    holders, likely = words.holders, np.flatnonzero(duplicates > 0.01)
    firsts, columns = numbered(holders.indices)
    ids = holders.indices[firsts]
    held = scipy.sparse.csr_array(
        (np.ones_like(holders.data), columns, holders.indptr),
        (holders.shape[0], len(ids)),
    )
    first, second = held[pairs.left[likely]], held[pairs.right[likely]]
    kept, seen = (
        2 * duplicates[likely] @ first.multiply(second),
        duplicates[likely] @ (first + second),
    )
    sorts, repeated = _sort_of(ids, holders.data[firsts]), holders.data[firsts] > 1
    usual = (np.bincount(sorts, kept * repeated, SORTS) + 1) / (
        np.bincount(sorts, seen * repeated, SORTS) + 2
    )
    return ids[seen > 0], kept[seen > 0], seen[seen > 0], usual
