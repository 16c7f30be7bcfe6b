"""Two texts lined up word by word: what they share, what one only spells differently,
and what is left over.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import scipy
from nicknames import NickNamer
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from dedup_engine.arrays import (
    Bools,
    Floats,
    Ints,
    locate,
    numbered,
    pair_keys,
    ranges,
    ratio,
    sums,
)
from dedup_engine.statistics.hashing import token_ids
from dedup_engine.statistics.tokens import TokenSets, owners, places_of

NUMBER, MARK, QUALIFIER, WORD = SORTS = range(4)
# Words that make another model, size or generation of the thing that the rest names.
QUALIFIERS = (
    "plus",
    "sharp",
    "pro",
    "max",
    "mini",
    "lite",
    "ultra",
    "xs",
    "xl",
    "xxl",
    "jr",
    "sr",
)
# Spellings are matched up in texts that share this much, or have this few pairs of
# words to try; never in more.
LEAST_SHARED, FEW_TRIES, MOST_TRIES = 0.25, 9, 400
LONGEST_INITIALS = 6


@dataclass
class Aligned:
    """For many pairs.

    Where there are two rows, the smaller value of the two texts comes first.
    """

    cosine: Floats
    within: Floats  # the share of the lighter text that is in the other, word for word
    rarest: Floats  # the weight of the rarest shared word
    # Minus the log of the chance that another record has all the shared words.
    surprise: Floats
    shared_numbers: Floats
    slips: Floats  # how many words are spelt in two ways
    covered: Floats  # two rows: the share of a text that the other has in some spelling
    rarest_left_over: Floats  # two rows
    # Two rows for each of SORTS: how many the other text lacks in any spelling.
    left_over: Floats


class Words(TokenSets):
    def __init__(
        self,
        tokens: TokenSets,
        spellings: NDArray[np.object_],
        texts: NDArray[np.object_],
    ) -> None:
        super().__init__(tokens.holders, tokens.population)
        self._spellings, self._texts = spellings, texts

    def align(self, left: Ints, right: Ints, nicknames: bool = False) -> Aligned:
        low, high = self._places
        both = low[left] + high[right]
        pair, first, second = (
            owners(both),
            (both.data & 0xFFFFFFFF) - 1,
            (both.data >> 32) - 1,
        )
        count, weights, sorts = len(left), self.matrix.data, self._entries.sorts
        shared = np.flatnonzero((first >= 0) & (second >= 0))
        shared_in, words = pair[shared], first[shared]
        common, masses = (
            sums(shared_in, weights[words] ** 2, count),
            [self.mass[left], self.mass[right]],
        )
        within = ratio(common, np.minimum(*masses))
        own = [
            (pair[only], side[only])
            for side, only in ((first, second < 0), (second, first < 0))
        ]
        explained, slips = self._explain(
            own, np.nan_to_num(within) >= LEAST_SHARED, nicknames
        )
        for side, others in ((0, right), (1, left)):
            self._explain_initials(
                own[side], own[1 - side], explained[side], explained[1 - side], others
            )
        covered, rarest, left_over = [], [], []
        for (pairs, entries), done, records in zip(
            own, explained, (left, right), strict=True
        ):
            pairs, entries = pairs[~done], entries[~done]
            covered.append(
                1
                - ratio(
                    np.bincount(pairs, weights[entries], count), self._totals[records]
                )
            )
            rarest.append(
                _maxima(pairs, weights[entries] * (sorts[entries] == WORD), count)
            )
            left_over.append(
                np.bincount(
                    pairs + count * sorts[entries], minlength=4 * count
                ).reshape(4, count)
            )
        return Aligned(
            cosine=ratio(common, np.sqrt(np.multiply(*masses))),
            within=within,
            rarest=_maxima(shared_in, weights[words], count),
            surprise=sums(shared_in, self._surprises[words], count),
            shared_numbers=sums(shared_in, sorts[words] == NUMBER, count),
            slips=slips,
            covered=_ordered(*covered),
            rarest_left_over=_ordered(*rarest),
            left_over=_ordered(*left_over).swapaxes(0, 1),
        )

    def _explain(
        self, own: list[tuple[Ints, Ints]], alike: Bools, nicknames: bool
    ) -> tuple[list[Bools], Floats]:
        """Which of each side's own words the other has misspelt, shortened or run
        together; and the slips by pair.
        """
        about, count = self._entries, len(alike)
        lettered = [
            np.flatnonzero(about.sorts[entries] != NUMBER) for _, entries in own
        ]
        sizes = [
            np.bincount(pairs[some], minlength=count)
            for (pairs, _), some in zip(own, lettered, strict=True)
        ]
        tried = sizes[0] * sizes[1] <= np.where(alike, MOST_TRIES, FEW_TRIES)
        starts, pair = np.cumsum(sizes[1]) - sizes[1], own[0][0][lettered[0]]
        one, other = ranges(starts[pair], starts[pair] + (sizes[1] * tried)[pair])
        one, other = lettered[0][one], lettered[1][other]
        first, second = own[0][1][one], own[1][1][other]
        # Only words that have nearly all of each other's letters are looked at.
        a, b = about.letters[first], about.letters[second]
        close = (
            np.bitwise_count(a & ~b).clip(max=3) * np.bitwise_count(b & ~a).clip(max=3)
            <= 1
        )
        known = (
            self._are_nicknames(first, second)
            if nicknames
            else np.zeros(len(close), dtype=bool)
        )
        close |= known
        one, other, first, second = (
            one[close],
            other[close],
            first[close],
            second[close],
        )
        slip, short = about.compare(first, second)
        found = [np.zeros(len(pairs), dtype=bool) for pairs, _ in own]
        matched = slip | short | known[close]
        found[0][one[matched]] = found[1][other[matched]] = True
        return found, sums(own[0][0][one], slip, count)

    def _are_nicknames(self, first: Ints, second: Ints) -> Bools:
        return (
            locate(
                _nicknames(),
                pair_keys(self.holders.indices[first], self.holders.indices[second]),
            )
            >= 0
        )

    def _explain_initials(
        self,
        own: tuple[Ints, Ints],
        theirs: tuple[Ints, Ints],
        done: Bools,
        their_done: Bools,
        others: Ints,
    ) -> None:
        """Mark a word that is the initials of several of the other text's own, and
        those.
        """
        about, (pairs, entries), (their_pairs, their_entries) = (
            self._entries,
            own,
            theirs,
        )
        offered = np.zeros(len(others), dtype=np.uint64)
        np.bitwise_or.at(offered, their_pairs, about.initials[their_entries])
        fits = (about.letters[entries] & ~offered[pairs] == 0) & (
            about.sorts[entries] != NUMBER
        )
        fits = np.flatnonzero(
            fits
            & (about.lengths[entries] > 1)
            & (about.lengths[entries] <= LONGEST_INITIALS)
        )
        texts = self._texts[others[pairs[fits]]].tolist()
        known = {text: _initials(text.split()) for text in set(texts)}
        tried = zip(
            about.words(entries[fits]), map(known.__getitem__, texts), strict=True
        )
        fits = fits[
            np.fromiter((word in initials for word, initials in tried), bool, len(fits))
        ]
        done[fits], used = True, np.zeros(len(others), dtype=np.uint64)
        np.bitwise_or.at(used, pairs[fits], about.letters[entries[fits]])
        their_done |= (about.initials[their_entries] & used[their_pairs] > 0) & (
            about.sorts[their_entries] == WORD
        )

    @cached_property
    def _places(self) -> tuple[scipy.sparse.csr_array, scipy.sparse.csr_array]:
        return places_of(self.holders)

    @cached_property
    def _totals(self) -> Floats:
        return sums(owners(self.holders), self.matrix.data, self.holders.shape[0])

    @cached_property
    def _surprises(self) -> Floats:
        return np.log(max(self.population, 50) / self.holders.data)

    @cached_property
    def _entries(self) -> _Entries:
        return _Entries(
            " ".join([*filter(None, self._spellings), ""]), self.holders.indices
        )


class _Entries:
    """Each word of each record, described so that most pairs of words can be told apart
    without being read.
    """

    def __init__(self, spelt: str, ids: Ints) -> None:
        """`spelt` has the words, each with a space after it."""
        self._text, self._ids = spelt, ids
        points = np.frombuffer(spelt.encode("utf-32-le", "replace"), dtype=np.uint32)
        ends = np.flatnonzero(points == ord(" "))
        self._starts = starts = np.r_[0, ends + 1][:-1]
        self.lengths = (ends - starts).astype(np.int32)
        bits = np.uint64(1) << (points & 63).astype(np.uint8)
        bits[ends] = 0
        self.letters, self.initials = np.bitwise_or.reduceat(bits, starts), bits[starts]
        self._first, self._last = points[starts], points[starts + self.lengths - 1]
        # Two characters of a script without spaces are a word, not a mark.
        self._spelt = self._first < 0x0E00
        tests = [
            (self._first >= ord("0")) & (self._first <= ord("9")),
            np.isin(ids, token_ids(QUALIFIERS), kind="sort"),
        ]
        self.sorts = np.select(
            [*tests, (self.lengths <= 2) & self._spelt], [NUMBER, QUALIFIER, MARK], WORD
        )

    def words(self, entries: Ints) -> list[str]:
        starts = self._starts[entries]
        spans = map(slice, starts.tolist(), (starts + self.lengths[entries]).tolist())
        return list(map(self._text.__getitem__, spans))

    def compare(self, first: Ints, second: Ints) -> tuple[Bools, Bools]:
        """Whether two words are a slip apart; and whether one is the other shortened,
        or its beginning or end.
        """
        some, which = numbered(*_ordered(*self._ids[np.array([first, second])]))
        first, second = first[some], second[some]
        shorter, longer = _ordered(self.lengths[first], self.lengths[second])
        edits = cpdist(self.words(first), self.words(second), scorer=OSA.distance)
        anchored = (self._first[first] == self._first[second]) | (
            self._last[first] == self._last[second]
        ) & (shorter > 2)
        slip = (edits <= np.minimum(longer // 4, 2)) & self._spelt[first]
        return slip[which], ((edits == longer - shorter) & anchored & ~slip)[which]


def _initials(words: list[str]) -> str:
    """Of all a text's words, and of its longer ones: "Bank of America" is BOA or BA."""
    longer = [word[0] for word in words if len(word) > 3]
    return "".join([word[0] for word in words] + [" "] + longer)


@cache
def _nicknames() -> Ints:
    """The keys of English given names with their short forms."""
    pairs = [
        (name, short)
        for name, shorts in NickNamer().nickname_lookup.items()
        for short in shorts
    ]
    return np.unique(
        pair_keys(*(token_ids(names) for names in zip(*pairs, strict=True)))
    )


def _ordered(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.array([np.minimum(first, second), np.maximum(first, second)])


def _maxima(groups: Ints, values: Floats, count: int) -> Floats:
    found = np.zeros(count, dtype=values.dtype)
    np.maximum.at(found, groups, values)
    return found
