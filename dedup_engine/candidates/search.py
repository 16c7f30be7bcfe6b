"""Which of each record's neighbours are compared with it."""

from dataclasses import dataclass

import numpy as np

from dedup_engine.arrays import Bools, Ints, distinct, pair_keys, run_starts
from dedup_engine.candidates.index import Found, Index, Search
from dedup_engine.candidates.vectors import Queries
from dedup_engine.settings import Scope
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import row_sums

# A table may spend this many pairs on its records' nearest, and this many on those that
# are alike; a large one still gives each record the least.
NEAREST_IN_ALL, LEAST_NEAREST = 60_000, 8
ALIKE_IN_ALL, LEAST_ALIKE = 800_000, 14
# A neighbour is alike when it scores this share of what a copy of the record would, and
# of what the best one does.
OF_A_COPY, OF_THE_BEST = 0.2, 0.3
LEAST_BY_KEYS, MOST_BY_DISTANCE = 12, 12
# Each record's best few keep their features, whatever the first model makes of them.
LEADING = 2


@dataclass(frozen=True)
class Reach:
    """How far to look for each record's neighbours."""

    neighbours: int
    scope: Scope
    statistics: Statistics

    def search(self, index: Index, vectors: Queries, ids: Ints) -> tuple[Ints, Ints]:
        """The keys of these records' candidate pairs, and of the leading ones among
        them.
        """
        nearest = self._share(NEAREST_IN_ALL, LEAST_NEAREST)
        alike = self._share(ALIKE_IN_ALL, LEAST_ALIKE)
        # A record that lacks the dense vector which others have is found by its text
        # alone, so it looks further.
        further = np.where(np.isnan(vectors.dense).any(axis=1), 3, 1)
        whole = row_sums(vectors.queries, vectors.queries.data**2)
        parts = []
        for times in set(further.tolist()):
            rows, limit = (
                np.flatnonzero(further == times),
                min(self.neighbours, alike * times),
            )
            some = vectors if len(rows) == len(ids) else vectors.take(rows)
            part = index.neighbours("text", self._searches(limit), some, ids[rows])
            parts.append(part._replace(rows=rows[part.rows]))
        near = Found.joined(parts)
        firsts = run_starts(2 * near.rows + near.searches)
        firsts = np.repeat(firsts, np.diff(firsts, append=len(near.rows)))
        # The search across sources gets half as many places.
        places = (np.arange(len(firsts)) - firsts) * (1 + near.searches)
        is_alike = near.scores >= np.maximum(
            OF_A_COPY * whole[near.rows], OF_THE_BEST * near.scores[firsts]
        )
        found = [
            near.take(places < np.where(is_alike, alike, nearest) * further[near.rows])
        ]
        if vectors.dense.shape[1]:
            found.append(index.neighbours("dense", self.by_distance, vectors, ids))
        found.append(
            index.neighbours(
                "keys",
                self._searches(max(self.neighbours, LEAST_BY_KEYS)),
                vectors,
                ids,
            )
        )
        return _keys(Found.joined(found), ids), _keys(near.take(places < LEADING), ids)

    @property
    def by_distance(self) -> list[Search]:
        return self._searches(min(self.neighbours // 5, MOST_BY_DISTANCE))

    def allows(self, first: Ints, second: Ints) -> Bools:
        """Whether pairs with these sources are in scope."""
        return ((first == second) == (self.scope == Scope.within_source)) | (
            self.scope == Scope.all
        )

    def _share(self, in_all: int, least: int) -> int:
        return min(max(in_all // max(self.statistics.count, 1), least), self.neighbours)

    def _searches(self, limit: int) -> list[Search]:
        searches = [Search(max(int(limit), 1), self.scope)]
        if self.scope == Scope.all and len(self.statistics.sources) > 1:
            # One prolific source must not fill the list.
            searches.append(Search(max(int(limit) // 2, 1), Scope.across_sources))
        return searches


def _keys(found: Found, ids: Ints) -> Ints:
    return distinct(pair_keys(ids[found.rows], found.ids))
