"""Slips of the pen, so that a misspelt word does not pass for a rare one."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from dedup_engine.census import Census

SHORTEST, LONGEST = 5, 20
# A word that a sample lacks may still be in many records, so only a word this common in the sample replaces it.
LEAST_IN_SAMPLE = 8


def respell(word_lists: Sequence[Sequence[str]], census: Census) -> list[list[str]]:
    """The lists, with each word replaced by a commoner one that is about one letter away. Codes are left alone."""
    seen = Counter(chain.from_iterable(word_lists))
    records, counts = census.chosen(lambda: (len(word_lists), {w: n for w, n in seen.items() if _is_spelt(w)}))
    speller = census.derived(lambda: _Speller(counts))
    least = 1 if records == census.count else LEAST_IN_SAMPLE
    proper = {word: near for word in seen if (near := speller.proper(word, least))}
    return [list(map(proper.get, found, found)) for found in word_lists]


def _is_spelt(word: str) -> bool:
    return SHORTEST <= len(word) <= LONGEST and word.isalpha()


def _forms(word: str) -> list[str]:
    """Two words are near when dropping at most one letter from each makes them equal."""
    return [word, *[word[:at] + word[at + 1 :] for at in range(len(word))]]


class _Speller:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts
        self._owners: dict[str, str] = {}
        self._proper: dict[str, str] = {}
        owners = self._owners
        for word in sorted(sorted(counts), key=counts.__getitem__, reverse=True):
            forms = _forms(word)
            near = self._near(forms)
            # Two words that are both common are two words.
            if near and counts[word] <= max(2, counts[near] / 4):
                self._proper[word] = near
            else:
                owners.update(
                    dict.fromkeys(forms, word) | {form: owners[form] for form in forms if near and form in owners}
                )

    def proper(self, word: str, least: int) -> str | None:
        is_new = word not in self._counts and _is_spelt(word)
        near = self._near(_forms(word)) if is_new else self._proper.get(word)
        return near if near and self._counts[near] >= least else None

    def _near(self, forms: list[str]) -> str | None:
        return next(filter(None, map(self._owners.get, forms)), None)
