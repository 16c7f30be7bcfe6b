"""Scored pairs to clusters, under people's decisions."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dedup_engine.arrays import Bools, Floats, Ints, pair_keys, run_starts, split_keys
from dedup_engine.binomial import supported_edges
from dedup_engine.constraints import Constraints
from dedup_engine.settings import DEFAULT_NEIGHBOURS, DEFAULT_THRESHOLD, Method

# Scores are summed as integers, so that a sum does not depend on the order of its terms.
SCALE = 1 << 24


def cluster(
    count: int,
    left: ArrayLike,
    right: ArrayLike,
    scores: ArrayLike,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    method: Method | str = Method.average,
    constraints: Constraints | None = None,
    neighbours: int = DEFAULT_NEIGHBOURS,
    apart: Bools | None = None,
    sources: Ints | None = None,
) -> Ints:
    """A label for each record, from 0 in order of first appearance.

    Two records marked in `apart` share a cluster only by a decision. Give `sources` only when pairs within a
    source are out of scope: they are then left out of the average instead of counting as zero.
    """
    if not count:
        return np.zeros(0, dtype=np.int64)
    first, second = np.asarray(left, dtype=np.int64), np.asarray(right, dtype=np.int64)
    weights = np.asarray(scores, dtype=np.float32)
    rules = _Rules.of(count, constraints or Constraints(), apart)
    edges = np.flatnonzero(weights >= np.float32(threshold))
    if Method(method) == Method.binomial:
        edges = edges[supported_edges(count, first[edges], second[edges])]
    reach = components(count, np.r_[first[edges], np.arange(count)], np.r_[second[edges], rules.bonded])
    if Method(method) == Method.binomial:
        # Only a component that breaks a rule is built up edge by edge, the strongest links first.
        broken = rules.broken(reach)[reach]
        labels, used, threshold = np.where(broken, rules.bonded, reach), edges[broken[first[edges]]], 0
    else:
        labels, used = rules.bonded, np.flatnonzero(reach[first] == reach[second])
    linkage = _Linkage(rules, threshold, neighbours, sources)
    return np.unique(linkage.merge(labels, first[used], second[used], weights[used]), return_inverse=True)[1]


def components(count: int, left: Ints, right: Ints) -> Ints:
    """For each record, the first record of its connected component."""
    graph = sparse.coo_array((np.ones(len(left), dtype=bool), (left, right)), shape=(count, count))
    labels = connected_components(graph, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]


@dataclass
class _Rules:
    """Constraints as arrays. A cluster is named by its first record."""

    bonded: Ints  # for each record, the first one that it must share a cluster with
    # One entry for each side that a record takes in a decision that separates records.
    records: Ints
    decisions: Ints
    sides: Ints

    @classmethod
    def of(cls, count: int, constraints: Constraints, apart: Bools | None) -> "_Rules":
        bonded = np.arange(count)
        entries = []
        for bond in constraints.bonds:
            if members := [member for member in bond.members if member < count]:
                bonded[members] = members[0]
                entries += [(members[0], decision + 1, side) for decision, side in bond.sides.items()]
        # The master list is decision 0, with a side for each of its records.
        masters = np.unique(bonded[np.flatnonzero(apart)]) if apart is not None else bonded[:0]
        table = np.r_[np.array(entries, dtype=np.int64).reshape(-1, 3), np.c_[masters, 0 * masters, masters]]
        sides = np.unique(table[:, 1] << 32 | table[:, 2], return_inverse=True)[1]
        return cls(bonded, table[:, 0], table[:, 1], sides)

    def forbid(self, labels: Ints, first: Ints, second: Ints) -> Bools:
        """Whether two clusters meet in more decisions than they take the same side in."""
        if not len(self.records):
            return np.zeros(len(first), dtype=bool)
        decisions, sides = self._taken(labels, self.decisions), self._taken(labels, self.sides)
        return _shared(decisions, first, second) > _shared(sides, first, second)

    def broken(self, labels: Ints) -> Bools:
        """Whether each cluster holds two sides of one decision."""
        return np.diff(self._taken(labels, self.sides).indptr) > np.diff(self._taken(labels, self.decisions).indptr)

    def _taken(self, labels: Ints, columns: Ints) -> sparse.csr_array:
        shape = len(labels), columns.max(initial=0) + 1
        return sparse.csr_array((np.ones(len(columns), dtype=bool), (labels[self.records], columns)), shape=shape)


@dataclass
class _Linkage:
    """Average linkage. Each round merges all clusters that are each other's best link, which gives the same
    result as merging the best link of all, one at a time."""

    rules: _Rules
    threshold: float
    neighbours: int
    sources: Ints | None

    def merge(self, labels: Ints, first: Ints, second: Ints, scores: Floats) -> Ints:
        totals = np.rint(scores * SCALE).astype(np.int64)
        least = np.rint(np.float32(self.threshold) * SCALE)
        first, second, totals = _pool(labels[first], labels[second], totals)
        while len(first):
            averages = totals / self._divisors(labels, first, second)
            strong = np.flatnonzero(averages >= least)
            strong = strong[~self.rules.forbid(labels, first[strong], second[strong])]
            strong = strong[np.argsort(-averages[strong], kind="stable")]
            best = np.full(len(labels), len(strong))
            places = np.arange(len(strong))
            np.minimum.at(best, first[strong], places)
            np.minimum.at(best, second[strong], places)
            mutual = strong[(best[first[strong]] == places) & (best[second[strong]] == places)]
            renamed = np.arange(len(labels))
            renamed[second[mutual]] = first[mutual]
            labels = renamed[labels]
            # Merging others never raises an average, so a cluster with no strong link is finished.
            alive = (best[first] < len(strong)) & (best[second] < len(strong))
            first, second, totals = _pool(renamed[first[alive]], renamed[second[alive]], totals[alive])
        return labels

    def _divisors(self, labels: Ints, first: Ints, second: Ints) -> Ints:
        """How many pairs could link two clusters. No record has many more pairs than its neighbours."""
        sizes = np.bincount(labels)
        possible = sizes[first] * sizes[second]
        if self.sources is not None:
            by_source = sparse.csr_array((np.ones(len(labels), dtype=np.int64), (labels, self.sources)))
            possible -= _shared(by_source, first, second)
        return np.clip(possible, 1, self.neighbours * np.minimum(sizes[first], sizes[second]))


def _shared(matrix: sparse.csr_array, first: Ints, second: Ints) -> Ints:
    return matrix[first].multiply(matrix[second]).sum(axis=1)


def _pool(first: Ints, second: Ints, totals: Ints) -> tuple[Ints, Ints, Ints]:
    """One link for each two distinct clusters, in sorted order."""
    between = first != second
    keys = pair_keys(first[between], second[between])
    order = np.argsort(keys, kind="stable")
    starts = run_starts(keys[order])
    return *split_keys(keys[order][starts]), np.add.reduceat(totals[between][order], starts)
