"""Search by sparse matrix products and k-d trees: for a whole run's queries at once, in
any number of processes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from itertools import pairwise, repeat
from typing import Any, Self

import numpy as np
import scipy

from dedup_engine.arrays import Floats, Ints, distinct, in_blocks, locate, ranges
from dedup_engine.candidates.index import LEAST_FOR_KEYS, Channel, Found, Search
from dedup_engine.candidates.vectors import Vectors
from dedup_engine.settings import Scope
from dedup_engine.statistics.tokens import owners

BLOCK, PART = 256, 20_000
# A large tree may return a neighbour up to this much farther than the true one, which
# spares it most of its work.
MOST_FOR_EXACT, TREE_SLACK = 20_000, 0.5
# A source with at least this share of the records would crowd out all others, so they
# get a tree without it.
LARGE_SOURCE = 0.2
# For each row and search: the records to choose from, and their distances.
Offers = Iterator[tuple[int, Search, Ints, Floats]]


@dataclass
class Postings:
    """For each token that a query may hold, the records that hold it."""

    tokens: Ints
    starts: Ints
    records: Ints
    weights: Floats

    @classmethod
    def of(cls, tokens: Ints, narrow: list[scipy.sparse.csr_array]) -> Self:
        """`narrow` are the consecutive parts of the table's matrix, with a column for
        each token.

        It is emptied.
        """
        starts = np.r_[
            0,
            np.cumsum(
                sum(np.bincount(part.indices, minlength=len(tokens)) for part in narrow)
            ),
        ]
        records, weights = (
            np.empty(starts[-1], np.int32),
            np.empty(starts[-1], np.float32),
        )
        filled, first = starts[:-1], 0
        # Part by part, since turning them all at once would take three times the
        # memory.
        while narrow:
            part = narrow.pop(0).tocsc()
            _, places = ranges(filled, filled := filled + np.diff(part.indptr))
            records[places], weights[places] = part.indices + first, part.data
            first += part.shape[0]
        return cls(
            tokens,
            starts.astype(np.int32 if starts[-1] < 2**31 else np.int64),
            records,
            weights,
        )

    def products(
        self, queries: scipy.sparse.csr_array, count: int
    ) -> scipy.sparse.csr_array:
        matrix = scipy.sparse.csr_array(
            (self.weights, self.records, self.starts), (len(self.tokens), count)
        )
        return _over(self.tokens, queries) @ matrix


def _over(tokens: Ints, matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    """The matrix with a column for each of these tokens, and no others."""
    order = np.argsort(matrix.indices)
    columns = np.empty(len(order), dtype=np.int32)
    columns[order] = locate(tokens, matrix.indices[order])
    sizes = np.bincount(owners(matrix)[columns >= 0], minlength=matrix.shape[0])
    cells = (
        matrix.data[columns >= 0],
        columns[columns >= 0],
        np.r_[0, np.cumsum(sizes)].astype(np.int32),
    )
    return scipy.sparse.csr_array(cells, (matrix.shape[0], len(tokens)))


@dataclass
class MatrixIndex:
    """A point's id is its position.

    It leaves out the tokens that its askers never ask for.
    """

    text: Postings
    keys: Postings
    dense: Floats
    sources: Ints

    @classmethod
    def over(
        cls, count: int, vectors_of: Callable[[Ints], Vectors], askers: Ints
    ) -> Self:
        """Of the records from 0 to `count`."""

        def parts(ids: Ints) -> Iterator[Vectors]:
            return (
                vectors_of(ids[start : start + PART])
                for start in range(0, max(len(ids), 1), PART)
            )

        asked = [
            (distinct(part.queries.indices), distinct(part.keys.indices))
            for part in parts(askers)
        ]
        words, keys = (
            distinct(np.concatenate(tokens)) for tokens in zip(*asked, strict=True)
        )
        kept = [
            (_over(words, p.text), _over(keys, p.keys), p.dense, p.sources)
            for p in parts(np.arange(count))
        ]
        texts, keyed, dense, sources = map(list, zip(*kept, strict=True))
        del kept
        return cls(
            Postings.of(words, texts),
            Postings.of(keys, keyed),
            np.concatenate(dense),
            np.concatenate(sources),
        )

    def arrays(self) -> dict[str, Any]:
        postings = {
            f"{name}.{part}": a
            for name in ("text", "keys")
            for part, a in vars(getattr(self, name)).items()
        }
        return postings | {"dense": self.dense, "sources": self.sources}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        text, keys = (
            [arrays[f"{name}.{part.name}"] for part in fields(Postings)]
            for name in ("text", "keys")
        )
        return cls(Postings(*text), Postings(*keys), arrays["dense"], arrays["sources"])

    def neighbours(
        self, channel: Channel, searches: Sequence[Search], vectors: Vectors, ids: Ints
    ) -> Found:
        def search(part: slice) -> Found:
            offers = (
                self._by_distance
                if channel == "dense"
                else partial(self._by_product, channel)
            )
            rows, found = [], []
            for row, wanted, others, distances in offers(
                vectors, np.arange(part.start, part.stop), searches
            ):
                rows.append((row, searches.index(wanted)))
                found.append(
                    self._nearest(
                        ids[row], vectors.sources[row], others, distances, wanted
                    )
                )
            sizes, sign = (
                [len(others) for others, _ in found],
                1 if channel == "dense" else -1,
            )
            others, distances = map(
                np.concatenate,
                zip((ids[:0], np.zeros(0, np.float32)), *found, strict=True),
            )
            askers, which = np.repeat(
                np.array(rows, np.int32).reshape(-1, 2), sizes, axis=0
            ).T
            return Found(
                askers,
                others.astype(np.int32),
                (sign * distances).astype(np.float32),
                which,
            )

        return Found.joined(
            found for _, found in in_blocks(search, len(vectors), BLOCK)
        )

    def _by_product(
        self, channel: Channel, vectors: Vectors, rows: Ints, searches: Sequence[Search]
    ) -> Offers:
        postings, queries = (
            (self.text, vectors.queries)
            if channel == "text"
            else (self.keys, vectors.keys)
        )
        products = postings.products(queries[rows], len(self.sources))
        if channel == "keys":
            products.data[products.data < LEAST_FOR_KEYS] = 0
            products.eliminate_zeros()
        distances = -products.data
        for row, (start, end) in zip(
            rows.tolist(), pairwise(products.indptr.tolist()), strict=True
        ):
            for search in searches if end > start else ():
                yield row, search, products.indices[start:end], distances[start:end]

    def _by_distance(
        self, vectors: Vectors, rows: Ints, searches: Sequence[Search]
    ) -> Offers:
        rows = rows[np.isfinite(vectors.dense[rows]).all(axis=1)]
        for search in searches:
            for source in distinct(vectors.sources[rows]).tolist():
                asking = rows[vectors.sources[rows] == source]
                members, tree, crowded = self._tree(search.scope, source)
                places = np.arange(
                    1, min((3 if crowded else 1) * search.limit + 1, len(members)) + 1
                )
                if len(places):
                    slack = TREE_SLACK * (len(members) > MOST_FOR_EXACT)
                    distances, nearest = tree.query(
                        vectors.dense[asking], places, eps=slack
                    )
                    yield from zip(
                        asking.tolist(), repeat(search), members[nearest], distances
                    )

    @cached_property
    def _placed(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.dense).all(axis=1))

    @cached_property
    def _trees(self) -> dict[tuple[Scope, int], tuple[Ints, scipy.spatial.cKDTree]]:
        return {}

    def _tree(
        self, scope: Scope, source: int
    ) -> tuple[Ints, scipy.spatial.cKDTree, bool]:
        """A tree with the points in scope, and whether it holds others too."""
        crowded = scope == Scope.across_sources and self._shares[source] < LARGE_SOURCE
        key = (Scope.all, 0) if crowded or scope == Scope.all else (scope, source)
        if key not in self._trees:
            members = self._placed
            if key[0] != Scope.all:
                members = members[
                    (self.sources[members] == source) == (scope == Scope.within_source)
                ]
            self._trees[key] = members, scipy.spatial.cKDTree(self.dense[members])
        return *self._trees[key], crowded

    @cached_property
    def _shares(self) -> Floats:
        return np.bincount(self.sources) / len(self.sources)

    def _nearest(
        self, own: int, source: int, others: Ints, distances: Floats, search: Search
    ) -> tuple[Ints, Floats]:
        """Ties go to the lower id."""
        if search.scope != Scope.all:
            allowed = np.flatnonzero(
                (self.sources.take(others) == source)
                == (search.scope == Scope.within_source)
            )
            others, distances = others.take(allowed), distances.take(allowed)
        if len(others) > search.limit + 1:
            near = np.flatnonzero(
                distances <= np.partition(distances, search.limit)[search.limit]
            )
            others, distances = others[near], distances[near]
        order = np.lexsort((others, distances))
        order = order[others[order] != own][: search.limit]
        return others[order], distances[order]
