"""Search by sparse matrix products and k-d trees: for a whole run's queries at once, in
any number of processes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy
from threadpoolctl import threadpool_limits

from dedup_engine.array_files import Arrays, Bundle, prefixed
from dedup_engine.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    in_blocks,
    kd_tree,
    order_by,
    run_starts,
)
from dedup_engine.candidates.index import LEAST_FOR_KEYS, Channel, Found, Search
from dedup_engine.candidates.postings import Postings
from dedup_engine.candidates.vectors import QUERY_REACH, Queries, Vectors
from dedup_engine.settings import Scope

BLOCK = 256
FEW_ASKERS, THINNING = 1000, 32
# A large tree may return a neighbour up to this much farther than the true one, which
# spares it most of its work.
MOST_FOR_EXACT, TREE_SLACK = 20_000, 0.5
# A source with at least this share of the records would crowd out all others, so they
# get a tree without it.
LARGE_SOURCE = 0.2


@dataclass
class MatrixIndex:
    """A point's id is its position."""

    text: Postings
    keys: Postings
    dense: Floats
    sources: Ints
    asked: Ints  # the tokens of its own records' queries

    @classmethod
    def of(cls, vectors: Vectors, ids: Ints) -> Self:
        """A part of one, for consecutive ids."""
        text, keys = Postings.of(vectors.text, ids), Postings.of(vectors.keys, ids)
        sources, asked = (
            vectors.sources.astype(np.int32),
            distinct(vectors.queries.indices),
        )
        return cls(text, keys, vectors.dense, sources, asked)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Without the common tokens that no query holds, which are most entries."""
        asked = distinct(np.concatenate([part.asked for part in parts]))
        return cls(
            Postings.joined([part.text for part in parts], asked, QUERY_REACH),
            Postings.joined([part.keys for part in parts]),
            np.concatenate([part.dense for part in parts]),
            np.concatenate([part.sources for part in parts]),
            asked[:0],
        )

    @classmethod
    def for_queries(
        cls,
        parts: Sequence[Self],
        ids: Ints,
        askers: Queries,
        searches: Sequence[Search] = (),
    ) -> Self:
        """`ids` has the position of each of the parts' records, or a negative.

        `searches` are those that will be made by distance.
        """
        text, keys = (
            Postings.joined(
                [
                    getattr(part, name).among(distinct(own.indices), ids)
                    for part in parts
                ]
            )
            for name, own in (("text", askers.queries), ("keys", askers.keys))
        )
        dense, sources = (
            np.concatenate([getattr(part, name) for part in parts])[ids >= 0]
            for name in ("dense", "sources")
        )
        index = cls(text, keys, dense, sources, ids[:0])
        if len(dense) > MOST_FOR_EXACT and searches and 0 < len(askers) <= FEW_ASKERS:
            index._placed = index._within_reach(askers, searches)
        return index

    def _within_reach(self, askers: Queries, searches: Sequence[Search]) -> Ints:
        """The points that can be among these few's nearest.

        Finding them takes a fifth of the time of building the trees of all.
        """
        placed, asking = (
            self._placed,
            np.flatnonzero(np.isfinite(askers.dense).all(axis=1)),
        )
        sample = replace(
            self, dense=self.dense[::THINNING], sources=self.sources[::THINNING]
        )
        near = sample.neighbours("dense", searches, askers, np.full(len(askers), -1))
        reach = np.zeros(len(askers))
        np.maximum.at(reach, near.rows, near.scores)
        is_full = np.bincount(near.rows, minlength=len(askers)) == sum(
            s.limit for s in searches
        )
        if not (self.dense.shape[1] and is_full[asking].all()):
            return placed
        centres = askers.dense[asking].astype(float)
        least = ((centres**2).sum(axis=1) - 1.01 * reach[asking] ** 2 - 1e-6) / 2

        def are_near(part: slice) -> Bools:
            points = self.dense[placed[part]].astype(float)
            halves = (points**2).sum(axis=1, keepdims=True) / 2
            return (np.c_[points, -halves, -np.ones_like(halves)] @ weights >= 0).any(
                axis=1
            )

        weights = np.c_[centres, np.ones(len(centres)), least].T
        with threadpool_limits(1, user_api="blas"):
            found = [some for _, some in in_blocks(are_near, len(placed), 2000)]
        return placed[np.concatenate(found)]

    def arrays(self, compressed: bool = False) -> Arrays:
        arrays = {name: getattr(self, name) for name in ("dense", "sources", "asked")}
        for name, one in (("text", self.text), ("keys", self.keys)):
            arrays |= prefixed(name, one.compressed() if compressed else vars(one))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Bundle) -> Self:
        text, keys = (Postings.from_arrays(arrays.under(n)) for n in ("text", "keys"))
        return cls(text, keys, arrays["dense"], arrays["sources"], arrays["asked"])

    def neighbours(
        self, channel: Channel, searches: Sequence[Search], vectors: Queries, ids: Ints
    ) -> Found:
        """Ties go to the lower id."""
        limits = np.array([search.limit for search in searches])

        def search(part: slice) -> Found:
            rows = np.arange(part.start, part.stop)
            if channel == "dense":
                found = self._by_distance(vectors, rows, searches)
            else:
                found = self._by_product(channel, vectors, rows, searches)
            found = found.take(found.ids != ids[found.rows])
            found = found.take(order_by(found.ids))
            # The bits of floats from 0 up are in the same order as the floats.
            bits = found.scores.view(np.int32)
            lists = 2 * (found.rows - part.start) + found.searches
            order = order_by(lists, bits if channel == "dense" else 2**31 - 1 - bits)
            firsts = run_starts(lists[order])
            places = np.arange(len(order)) - np.repeat(
                firsts, np.diff(firsts, append=len(order))
            )
            return found.take(order[places < limits[found.searches[order]]])

        size = 8 * BLOCK if channel == "dense" else BLOCK
        return Found.joined(found for _, found in in_blocks(search, len(vectors), size))

    def _by_product(
        self, channel: Channel, vectors: Queries, rows: Ints, searches: Sequence[Search]
    ) -> Found:
        """The best of each search, among some more."""
        postings, queries, least = (
            (self.text, vectors.queries, np.finfo(np.float32).tiny)
            if channel == "text"
            else (self.keys, vectors.keys, LEAST_FOR_KEYS)
        )
        products = postings.products(queries[rows], len(self.sources))
        starts, sizes, found = products.indptr, np.diff(products.indptr), []
        for number, search in enumerate(searches):
            scores = products.data
            if search.scope != Scope.all:
                own = np.repeat(vectors.sources[rows].astype(np.int32), sizes)
                is_own = self.sources.take(products.indices) == own
                scores = scores * (is_own == (search.scope == Scope.within_source))
            cuts = _reached_by(search.limit + 1, scores, starts).clip(min=least)
            best = np.flatnonzero(scores >= np.repeat(cuts, sizes))
            askers = rows[np.searchsorted(starts, best, side="right") - 1]
            found.append(_found(askers, products.indices[best], scores[best], number))
        return Found.joined(found)

    def _by_distance(
        self, vectors: Queries, rows: Ints, searches: Sequence[Search]
    ) -> Found:
        rows, found = rows[np.isfinite(vectors.dense[rows]).all(axis=1)], []
        for number, search in enumerate(searches):
            for source in distinct(vectors.sources[rows]).tolist():
                asking = rows[vectors.sources[rows] == source]
                members, tree, crowded = self._tree(search.scope, source)
                count = min((3 if crowded else 1) * search.limit + 1, len(members))
                if count:
                    slack = TREE_SLACK * (len(members) > MOST_FOR_EXACT)
                    distances, nearest = tree.query(
                        vectors.dense[asking], np.arange(1, count + 1), eps=slack
                    )
                    others = members[nearest.ravel()]
                    near = _found(
                        asking.repeat(count), others, distances.ravel(), number
                    )
                    found.append(
                        near.take(self.sources[others] != source) if crowded else near
                    )
        return Found.joined(found)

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
            self._trees[key] = members, kd_tree(self.dense[members])
        return *self._trees[key], crowded

    @cached_property
    def _shares(self) -> Floats:
        return np.bincount(self.sources) / len(self.sources)


def _found(rows: Ints, ids: Ints, scores: Floats, search: int) -> Found:
    which = np.full(len(rows), search, np.int32)
    return Found(
        rows.astype(np.int32), ids.astype(np.int32), scores.astype(np.float32), which
    )


def _reached_by(count: int, scores: Floats, starts: Ints) -> Floats:
    """For each row, a score that so many of its entries reach, and not many more.

    It is that high among the peaks of equal stretches of the row; 0 for a short row.
    """
    sizes, stretches = np.diff(starts).astype(np.int64), 3 * count
    long, cuts = np.flatnonzero(sizes >= stretches), np.zeros(len(sizes), np.float32)
    edges = (
        starts[long, None] + sizes[long, None] * np.arange(stretches + 1) // stretches
    )
    if len(long):
        # The last of each row's edges only ends a stretch.
        peaks = np.maximum.reduceat(scores[: edges[-1, -1]], edges.ravel()[:-1])
        peaks = np.append(peaks, 0).reshape(edges.shape)[:, :-1]
        cuts[long] = np.partition(peaks, -count, axis=1)[:, -count]
    return cuts
