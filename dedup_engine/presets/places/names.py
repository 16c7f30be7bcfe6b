"""How two names agree, word by word."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from dedup_engine.arrays import Bools, Floats, Ints, ranges, ratio
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import TokenSets, owners, rarity, with_data

# Agencies add the town, the street or a qualifier to a name at will, so such a word
# says little either way.
LOCAL_WORD_WEIGHT = 0.25
PARTIAL_CREDIT = 0.9
SHORTEST_PART = 3
LEAST_LIKENESS = 80


@dataclass
class Agreement:
    """For many pairs. The shares are NaN where either name is missing."""

    # The same but for case, accents, hyphens, spaces, word order and stop words.
    exact: Bools
    # The share of a name's weight that is found in the other, for the better covered of
    # the two.
    most: Floats
    least: Floats  # and for the other one
    rare_words: Floats  # the sum of 1/N over shared words, for N places with the word
    other_numbers: Bools  # each has a number that the other lacks


@dataclass
class _Coverage:
    share: Floats
    rare_words: Floats
    own_number: Bools


class PlaceNames:
    def __init__(
        self,
        names: Sequence[Sequence[str]],
        surroundings: Sequence[Sequence[str]],
        sources: Ints,
        statistics: Statistics,
    ) -> None:
        """Takes the words of each record's name, and those of its town, address and
        qualifier.
        """
        held = TokenSets.of(names, statistics / "words").holders
        # A source lists a place about once, so the source that uses a word most says
        # how many places have it.
        places = (statistics / "places").peak(held.indices, sources[owners(held)])
        self._places, self._most_places = (
            with_data(held, places.astype(np.float32)),
            int(statistics.source_sizes.max(initial=0)),
        )
        self._local = TokenSets.of(surroundings, statistics / "surroundings").holders
        self._entries = TokenSets(held, 0).spelt(list, map(tuple, names))
        self._joined = np.array(["".join(name) for name in names], dtype=object)
        self._joined_lengths = np.array([len(name) for name in self._joined])
        self._sorted = np.array(
            ["".join(sorted(set(name))) for name in names], dtype=object
        )
        self.present: Bools = self._joined_lengths > 0

    def agreement(self, left: Ints, right: Ints) -> Agreement:
        known = self.present[left] & self.present[right]
        exact = known & (
            (self._joined[left] == self._joined[right])
            | (self._sorted[left] == self._sorted[right])
        )
        forward, backward = self._coverage(left, right), self._coverage(right, left)
        shares = np.where(
            exact, 1, np.where(known, [forward.share, backward.share], np.nan)
        )
        rare_words = np.where(
            exact, np.maximum(forward.rare_words, backward.rare_words), 0
        )
        rare_words = np.maximum(
            rare_words, np.minimum(forward.rare_words, backward.rare_words)
        )
        other_numbers = forward.own_number & backward.own_number & ~exact
        return Agreement(
            exact, shares.max(axis=0), shares.min(axis=0), rare_words, other_numbers
        )

    @cached_property
    def _words(self) -> tuple[NDArray[np.object_], Ints, Bools]:
        """For each entry of `_places`: the word, its length, and whether it is a
        number.
        """
        words = " ".join(self._entries).split()
        return (
            np.array(words, dtype=object),
            np.array(list(map(len, words)), int),
            np.array(list(map(str.isdigit, words)), bool),
        )

    def _coverage(self, owners: Ints, others: Ints) -> _Coverage:
        """How much of each owner's name is in the other's.

        The arrays have an entry per word of each owner.
        """
        pairs, entries = ranges(
            self._places.indptr[owners], self._places.indptr[owners + 1]
        )
        words, lengths, is_number = (
            self._words[0][entries],
            self._words[1][entries],
            self._words[2][entries],
        )
        ids, places = self._places.indices[entries], self._places.data[entries]
        found = _holds(self._places, others[pairs], ids).astype(np.float32)
        unsure = np.flatnonzero((found == 0) & (lengths >= SHORTEST_PART) & ~is_number)
        found[unsure] = self._partly_found(
            words[unsure], lengths[unsure], others[pairs[unsure]]
        )
        local = _holds(self._local, owners[pairs], ids) | _holds(
            self._local, others[pairs], ids
        )
        discount = np.where(local, LOCAL_WORD_WEIGHT, 1)
        weights = rarity(places, self._most_places) * discount

        def total(values: Floats | Bools) -> Floats:
            return np.bincount(pairs, values, minlength=len(owners)).astype(np.float32)

        return _Coverage(
            share=ratio(total(weights * found), total(weights)),
            rare_words=total(found * discount / places),
            own_number=total(is_number & (found == 0)) > 0,
        )

    def _partly_found(
        self, words: NDArray[np.object_], lengths: Ints, records: Ints
    ) -> Floats:
        """Credit for a word that is misspelt in a record's name, split in two, or part
        of a longer word.
        """
        likeness = cpdist(
            words,
            self._joined[records],
            scorer=fuzz.partial_ratio,
            score_cutoff=LEAST_LIKENESS,
        )
        # One wrong letter in a short word makes another word.
        likeness[(lengths < 5) & (likeness < 100)] = 0
        return (
            PARTIAL_CREDIT
            * likeness
            / 100
            * np.minimum(self._joined_lengths[records] / lengths, 1)
        )


def _holds(matrix: scipy.sparse.csr_array, records: Ints, words: Ints) -> Bools:
    return matrix[records, words] > 0 if len(records) else np.zeros(0, dtype=bool)
