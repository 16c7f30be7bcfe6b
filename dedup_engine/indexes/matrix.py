"""Search by sparse matrix products and k-d trees: for a whole run's queries at once, in any number of processes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from dedup_engine.arrays import Floats, Ints, Pairs, distinct, in_blocks, locate, ranges
from dedup_engine.indexes.base import LEAST_FOR_KEYS, Channel, Search
from dedup_engine.points import Points
from dedup_engine.progress import Progress
from dedup_engine.settings import Scope
from dedup_engine.tokens import owners
from dedup_engine.vectors import Vectors

BLOCK = 256
# Up to this many, dense vectors are all compared, which is exact and breaks ties by position.
MOST_TO_SCAN = 20_000
# A tree may return a neighbour up to this much farther than the true one, which spares it most of its work.
TREE_SLACK = 0.5
# A source with at least this share of the records would crowd out all others, so they get a tree without it.
LARGE_SOURCE = 0.2
Found = list[tuple[int, Ints]]


@dataclass
class Postings:
    """For each token that a query may hold, the records that hold it."""

    tokens: Ints
    starts: Ints
    records: Ints
    weights: Floats

    @classmethod
    def of(cls, queried: Ints, parts: Iterable[sparse.csr_array]) -> Self:
        """`parts` are the consecutive parts of the table's matrix."""
        tokens = distinct(queried)
        narrow = [_over(tokens, part) for part in parts]
        starts = np.r_[0, np.cumsum(sum(np.bincount(part.indices, minlength=len(tokens)) for part in narrow))]
        records, weights = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
        filled, first = starts[:-1], 0
        # Part by part, since turning them all at once would take three times the memory.
        while narrow:
            part = narrow.pop(0).tocsc()
            _, places = ranges(filled, filled := filled + np.diff(part.indptr))
            records[places], weights[places] = part.indices + first, part.data
            first += part.shape[0]
        return cls(tokens, starts.astype(np.int32 if starts[-1] < 2**31 else np.int64), records, weights)

    def products(self, queries: sparse.csr_array, count: int) -> sparse.csr_array:
        matrix = sparse.csr_array((self.weights, self.records, self.starts), (len(self.tokens), count))
        return _over(self.tokens, queries) @ matrix


def _over(tokens: Ints, matrix: sparse.csr_array) -> sparse.csr_array:
    """The matrix with a column for each of these tokens, and no others."""
    order = np.argsort(matrix.indices)
    columns = np.empty(len(order), dtype=np.int32)
    columns[order] = locate(tokens, matrix.indices[order])
    sizes = np.bincount(owners(matrix)[columns >= 0], minlength=matrix.shape[0])
    cells = matrix.data[columns >= 0], columns[columns >= 0], np.r_[0, np.cumsum(sizes)].astype(np.int32)
    return sparse.csr_array(cells, (matrix.shape[0], len(tokens)))


@dataclass
class MatrixIndex:
    """A point's id is its position. Only its own points can be searched for, as it leaves out what they never ask."""

    text: Postings
    keys: Postings
    dense: Floats
    sources: Ints

    @classmethod
    def of(cls, vectors: Vectors) -> Self:
        return cls.over(Points.of(vectors), vectors.sources, vectors.queries.indices, vectors.keys.indices)

    @classmethod
    def over(cls, points: Points, sources: Ints, queried: Ints, queried_keys: Ints) -> Self:
        """For queries that hold no other tokens than these."""
        text, keys = Postings.of(queried, points.text.parts()), Postings.of(queried_keys, points.keys.parts())
        return cls(text, keys, points.dense, sources.astype(np.int32))

    def neighbours(
        self, channel: Channel, searches: Sequence[Search], vectors: Vectors, ids: Ints, progress: Progress
    ) -> Pairs:
        def search(part: slice) -> Found:
            if channel == "dense":
                rows = part.start + np.flatnonzero(np.isfinite(vectors.dense[part]).all(axis=1))
                near = self._scan if len(self.sources) <= MOST_TO_SCAN else self._search_trees
                return near(rows, ids[rows], searches)
            postings, queries = (self.text, vectors.queries) if channel == "text" else (self.keys, vectors.keys)
            products = postings.products(queries[part], len(self.sources))
            if channel == "keys":
                products.data[products.data < LEAST_FOR_KEYS] = 0
                products.eliminate_zeros()
            return [
                (row, self._nearest(ids[row], products.indices[start:end], -products.data[start:end], search))
                for row, start, end in zip(
                    range(part.start, part.stop), products.indptr, products.indptr[1:], strict=False
                )
                if end > start
                for search in searches
            ]

        rows: list[int] = []
        found: list[Ints] = [np.zeros(0, dtype=np.int32)]
        for part, nearest in in_blocks(search, len(vectors), BLOCK):
            rows += [row for row, _ in nearest]
            found += [others for _, others in nearest]
            progress("candidates", part.stop / max(len(vectors), 1))
        return np.repeat(np.array(rows, dtype=np.int32), list(map(len, found[1:]))), np.concatenate(found)

    @cached_property
    def _placed(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.dense).all(axis=1))

    @cached_property
    def _trees(self) -> dict[tuple[Scope, int], tuple[Ints, cKDTree]]:
        return {}

    def _scan(self, rows: Ints, ids: Ints, searches: Sequence[Search]) -> Found:
        points = self.dense[self._placed].astype(float)
        distances = (points**2).sum(axis=1) - 2 * self.dense[ids] @ points.T
        return [
            (row, self._nearest(own, self._placed, found, search))
            for row, own, found in zip(rows.tolist(), ids.tolist(), distances, strict=True)
            for search in searches
        ]

    def _search_trees(self, rows: Ints, ids: Ints, searches: Sequence[Search]) -> Found:
        found = []
        for search in searches:
            for source in distinct(self.sources[ids]).tolist():
                asking = np.flatnonzero(self.sources[ids] == source)
                members, tree, crowded = self._tree(search.scope, source)
                places = np.arange(1, min((3 if crowded else 1) * search.limit + 1, len(members)) + 1)
                if len(places):
                    distances, nearest = tree.query(self.dense[ids[asking]], places, eps=TREE_SLACK)
                    answers = zip(asking, members[nearest], distances, strict=True)
                    found += [(int(rows[at]), self._nearest(ids[at], near, far, search)) for at, near, far in answers]
        return found

    def _tree(self, scope: Scope, source: int) -> tuple[Ints, cKDTree, bool]:
        """A tree with the points in scope, and whether it holds others too."""
        crowded = scope == Scope.across_sources and self._shares[source] < LARGE_SOURCE
        key = (Scope.all, 0) if crowded or scope == Scope.all else (scope, source)
        if key not in self._trees:
            members = self._placed
            if key[0] != Scope.all:
                members = members[(self.sources[members] == source) == (scope == Scope.within_source)]
            self._trees[key] = members, cKDTree(self.dense[members])
        return *self._trees[key], crowded

    @cached_property
    def _shares(self) -> Floats:
        return np.bincount(self.sources) / len(self.sources)

    def _nearest(self, record: int, others: Ints, distances: Floats, search: Search) -> Ints:
        if search.scope != Scope.all:
            allowed = (self.sources[others] == self.sources[record]) == (search.scope == Scope.within_source)
            others, distances = others[allowed], distances[allowed]
        if len(others) > search.limit + 1:
            near = distances <= np.partition(distances, search.limit)[search.limit]
            others, distances = others[near], distances[near]
        ranked = others[np.lexsort((others, distances))]
        return ranked[ranked != record][: search.limit]
