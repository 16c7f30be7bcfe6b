"""Slips of the pen, so that a misspelt word does not pass for a rare one."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

SHORTEST, LONGEST = 5, 20


def respell(word_lists: Sequence[Sequence[str]]) -> list[list[str]]:
    """The lists, with each word replaced by a commoner one that is about one letter away. Codes are left alone."""
    counts = Counter(chain.from_iterable(word_lists))
    spelt = sorted((word for word in counts if SHORTEST <= len(word) <= LONGEST and word.isalpha()), key=str)
    # Two words are near when dropping at most one letter from each makes them equal.
    owners: dict[str, str] = {}
    proper: dict[str, str] = {}
    for word in sorted(spelt, key=counts.__getitem__, reverse=True):
        forms = [word, *[word[:at] + word[at + 1 :] for at in range(len(word))]]
        near = next(filter(None, map(owners.get, forms)), None)
        # Two words that are both common are two words.
        if near and counts[word] <= max(2, counts[near] / 4):
            proper[word] = near
        else:
            owners.update(
                dict.fromkeys(forms, word) | {form: owners[form] for form in forms if near and form in owners}
            )
    return [list(map(proper.get, found, found)) for found in word_lists]
