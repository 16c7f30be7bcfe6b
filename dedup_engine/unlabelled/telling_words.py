"""Which words tell records apart. Duplicates keep "64gb" and "upgrade", but drop "new" and "free" at will."""

import numpy as np

from dedup_engine.arrays import Floats, Ints
from dedup_engine.evidence import Feature
from dedup_engine.measures import Measured, Measures
from dedup_engine.phrases import _
from dedup_engine.tokens import TokenSets, dots, row_maxima, row_sums, unit_rows, with_data

# A word's own record counts for as much as the words like it once it has been seen in this many duplicates.
SMOOTHING = 4
_NONE, _SOME = _("no telling word is in just one"), _("a telling word is in just one")
SHARED = Feature("telling words: shared", "", _("the telling words are the same"), _("the telling words differ"), 1)
EACH = Feature(
    "telling words: in each", "", _("no telling words conflict"), _("each has its own telling words"), -1, 0.7
)
EITHER = Feature("telling words: in either", "", _NONE, _SOME, -1, 1)
WORST = Feature("telling words: worst", "", _NONE, _SOME, -1, 1)


class TellingWords:
    """For each word, how often a duplicate of a record that holds it holds it too."""

    def __init__(self, words: TokenSets, pairs: Measures, duplicates: Floats) -> None:
        self.held = with_data(words.matrix, np.ones_like(words.matrix.data))
        likely = np.flatnonzero(duplicates > 0.01)
        first, second = self.held[pairs.left[likely]], self.held[pairs.right[likely]]
        kept, seen = 2 * duplicates[likely] @ first.multiply(second), duplicates[likely] @ (first + second)
        has_digit = [not word.isalpha() for word in words.vocabulary] or [False]
        alike = 2 * np.log2(np.clip(words.holders, 2, 64)).astype(int) + has_digit
        repeated = words.holders > 1
        usual = (np.bincount(alike, kept * repeated) + 1) / (np.bincount(alike, seen * repeated) + 2)
        self.rates = ((kept + SMOOTHING * usual[alike]) / (seen + SMOOTHING)).astype(np.float32)
        self.seen = (seen + SMOOTHING).astype(np.float32)
        self.vectors = unit_rows(with_data(words.matrix, words.matrix.data * self.rates[words.matrix.indices]))

    def compare(self, left: Ints, right: Ints, duplicates: Floats) -> Measured:
        either = self.held[left] - self.held[right]
        seen = self.seen[either.indices]
        # A pair must not excuse its own differences, so its part in each rate is taken out.
        rates = self.rates[either.indices] * seen / (seen - np.repeat(duplicates, np.diff(either.indptr)))
        costs = -np.log1p(-np.minimum(rates, 0.995))
        first, second = row_sums(either, costs * (either.data > 0)), row_sums(either, costs * (either.data < 0))
        return {
            SHARED: dots(self.vectors, left, right),
            EACH: np.log1p(np.minimum(first, second)),
            EITHER: np.log1p(np.maximum(first, second)),
            WORST: row_maxima(either, costs),
        }
