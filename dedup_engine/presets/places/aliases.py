"""Other names for a place, and other spellings of a word, learnt from matches that
people confirmed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import scipy

from dedup_engine.arrays import Bools, Ints
from dedup_engine.presets.places.columns import PlaceColumns, cells
from dedup_engine.presets.places.wording import Wording, split_former_name
from dedup_engine.settings import Settings
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import TokenSets, dots, held_by_few
from dedup_engine.table import Table

# One swap of words may be a renaming. The same swap at this many places is a spelling.
LEAST_PLACES_FOR_WORD = 3
# A name that more records answer to is a chain's: the search by position finds those
# worth comparing.
MOST_NAMESAKES = 50


def learn_aliases(
    table: Table, settings: Settings, groups: Sequence[Sequence[int]]
) -> dict[str, Any]:
    """The option "aliases", from groups of records (by position) that people confirmed
    as one place.
    """
    import networkx as nx  # a fifth of a second that a run need not spend

    names = cells(table, PlaceColumns.of(table, settings.kinds).name)
    wording = Wording({**settings.options, "aliases": None})
    places = []
    swaps: Counter[tuple[str, ...]] = Counter()
    for group in groups:
        keys = sorted(
            {wording.key(split_former_name(names[record])[0]) for record in group}
            - {""}
        )
        if len(keys) > 1:
            places.append(
                {
                    "names": keys,
                    "records": sorted(
                        [table.sources[at], table.ids[at]] for at in group
                    ),
                }
            )
            swaps.update(_swapped_words(keys))
    spellings = nx.Graph(
        [pair for pair, count in swaps.items() if count >= LEAST_PLACES_FOR_WORD]
    )
    synonyms = {
        word: max(sorted(alike), key=len)
        for alike in nx.connected_components(spellings)
        for word in alike
    }
    return {
        "places": sorted(places, key=lambda place: place["records"]),
        "words": {
            word: usual for word, usual in sorted(synonyms.items()) if word != usual
        },
    }


def _swapped_words(keys: list[str]) -> set[tuple[str, ...]]:
    """Pairs of words that are the only difference between two of a place's names."""
    names = [set(key.split()) for key in keys]
    swaps = {
        tuple(sorted(a ^ b))
        for a, b in combinations(names, 2)
        if a & b and len(a - b) == len(b - a) == 1
    }
    return {swap for swap in swaps if not any(word.isdigit() for word in swap)}


class Aliases:
    """Which records answer to one name: their own, a former one, or one that people
    confirmed.
    """

    def __init__(
        self,
        table: Table,
        keys: Sequence[Sequence[str]],
        wording: Wording,
        learnt: Any,
        statistics: Statistics,
    ) -> None:
        """`keys` holds the names that each record gives for itself."""
        known_as, taught = statistics.derived(
            lambda: _lessons((learnt or {}).get("places", []), wording)
        )
        answers = (
            [*own, *(place for key in own for place in known_as.get(key, []))]
            for own in keys
        )
        self._own, self._all = (
            TokenSets.of(keys, statistics / "own"),
            TokenSets.of(answers, statistics / "all"),
        )
        self._lessons = np.array(
            [
                taught.get(record, -1)
                for record in zip(table.sources, table.ids, strict=True)
            ]
        )

    def shared(self, left: Ints, right: Ints) -> Bools:
        # The pairs that taught an alias are also training labels: with its help, they
        # would look easier than they are.
        taught = (self._lessons[left] == self._lessons[right]) & (
            self._lessons[left] >= 0
        )
        return (
            np.where(
                taught,
                dots(self._own.matrix, left, right),
                dots(self._all.matrix, left, right),
            )
            > 0
        )

    def keys(self) -> scipy.sparse.csr_array:
        return held_by_few(self._all, MOST_NAMESAKES)


def _lessons(
    places: list[Any], wording: Wording
) -> tuple[dict[str, list[str]], dict[tuple[str, ...], int]]:
    """The confirmed places that go by each name, and the place of each record that
    taught one.
    """
    known_as: dict[str, list[str]] = {}
    for number, place in enumerate(places):
        for name in place["names"]:
            known_as.setdefault(wording.key(name), []).append(f"#{number}")
    return known_as, {
        tuple(record): number
        for number, place in enumerate(places)
        for record in place["records"]
    }
