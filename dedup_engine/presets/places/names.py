"""How two names agree, word by word."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist
from scipy import sparse

from dedup_engine.arrays import Bools, Floats, Ints, ratio
from dedup_engine.tokens import TokenSets, rarity

# Agencies add the town, the street or a qualifier to a name at will, so such a word says little either way.
LOCAL_WORD_WEIGHT = 0.25
PARTIAL_CREDIT = 0.9
SHORTEST_PART = 3
LEAST_LIKENESS = 80


@dataclass
class Agreement:
    """For many pairs. The shares are NaN where either name is missing."""

    exact: Bools  # the same but for case, accents, hyphens, spaces, word order and stop words
    most: Floats  # the share of a name's weight that is found in the other, for the better covered of the two
    least: Floats  # and for the other one
    rare_words: Floats  # the sum of 1/N over shared words, for N places with the word
    other_numbers: Bools  # each has a number that the other lacks


@dataclass
class _Coverage:
    share: Floats
    rare_words: Floats
    own_number: Bools


class PlaceNames:
    def __init__(self, names: Sequence[Sequence[str]], surroundings: Sequence[Sequence[str]], sources: Ints) -> None:
        """Takes the words of each record's name, and those of its town, address and qualifier."""
        both = TokenSets.of([*names, *surroundings])
        held = both.matrix.astype(bool)
        self._held, self._local = held[: len(names)], held[len(names) :]
        self._words = np.array(list(both.vocabulary) or [""], dtype=object)
        self._lengths = np.array([len(word) for word in self._words])
        self._is_number = np.array([word.isdigit() for word in self._words])
        self._places = _places_with_word(self._held, sources)
        self._weights = rarity(self._places, int(np.bincount(sources, minlength=1).max()))
        self._joined = np.array(["".join(name) for name in names], dtype=object)
        self._joined_lengths = np.array([len(name) for name in self._joined])
        self._sorted = np.array(["".join(sorted(set(name))) for name in names], dtype=object)
        self.present: Bools = self._joined_lengths > 0

    def agreement(self, left: Ints, right: Ints) -> Agreement:
        known = self.present[left] & self.present[right]
        exact = known & ((self._joined[left] == self._joined[right]) | (self._sorted[left] == self._sorted[right]))
        forward, backward = self._coverage(left, right), self._coverage(right, left)
        shares = np.where(exact, 1, np.where(known, [forward.share, backward.share], np.nan))
        rare_words = np.where(exact, np.maximum(forward.rare_words, backward.rare_words), 0)
        rare_words = np.maximum(rare_words, np.minimum(forward.rare_words, backward.rare_words))
        other_numbers = forward.own_number & backward.own_number & ~exact
        return Agreement(exact, shares.max(axis=0), shares.min(axis=0), rare_words, other_numbers)

    def _coverage(self, owners: Ints, others: Ints) -> _Coverage:
        """How much of each owner's name is in the other's. The arrays have an entry per word of each owner."""
        pairs, words = self._held[owners].nonzero()
        found = _holds(self._held, others[pairs], words).astype(np.float32)
        unsure = np.flatnonzero((found == 0) & (self._lengths[words] >= SHORTEST_PART) & ~self._is_number[words])
        found[unsure] = self._partly_found(words[unsure], others[pairs[unsure]])
        local = _holds(self._local, owners[pairs], words) | _holds(self._local, others[pairs], words)
        discount = np.where(local, LOCAL_WORD_WEIGHT, 1)
        weights = self._weights[words] * discount

        def total(values: Floats | Bools) -> Floats:
            return np.bincount(pairs, values, minlength=len(owners)).astype(np.float32)

        return _Coverage(
            share=ratio(total(weights * found), total(weights)),
            rare_words=total(found * discount / self._places[words]),
            own_number=total(self._is_number[words] & (found == 0)) > 0,
        )

    def _partly_found(self, words: Ints, records: Ints) -> Floats:
        """Credit for a word that is misspelt in a record's name, split in two, or part of a longer word."""
        likeness = cpdist(
            self._words[words], self._joined[records], scorer=fuzz.partial_ratio, score_cutoff=LEAST_LIKENESS
        )
        # One wrong letter in a short word makes another word.
        likeness[(self._lengths[words] < 5) & (likeness < 100)] = 0
        return PARTIAL_CREDIT * likeness / 100 * np.minimum(self._joined_lengths[records] / self._lengths[words], 1)


def _holds(matrix: sparse.csr_array, records: Ints, words: Ints) -> Bools:
    return matrix[records, words] if len(records) else np.zeros(0, dtype=bool)


def _places_with_word(held: sparse.csr_array, sources: Ints) -> Ints:
    """A source lists a place about once, so the source that uses a word most says how many places have it."""
    records, words = held.nonzero()
    shape = sources.max(initial=0) + 1, held.shape[1]
    uses = sparse.csr_array((np.ones(len(words), dtype=np.int64), (sources[records], words)), shape=shape)
    return np.maximum(uses.max(axis=0).toarray().ravel(), 1)
