"""Average linkage on arrays, under bounds on which records must and must not meet."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from dedup_engine.arrays import (
    Bools,
    Floats,
    Ints,
    order_by,
    pair_keys,
    run_starts,
    split_keys,
)
from dedup_engine.constraints import Constraints
from dedup_engine.statistics.hashing import mix

# Scores are summed as integers, so that a sum does not depend on the order of its
# terms.
SCALE = 1 << 24
# Scored pairs are the likeliest ones, so a few may mislead. Two clusters are joined on
# this many, or on all they have.
ENOUGH = 12
CROWD = 30
MOST_ROUNDS_OF_MOVES = 8
# A record moves only for more support than this many certain edges give, so that moves
# stay rare.
EDGES_TO_MOVE = 2


class Ends(NamedTuple):
    """One end of many links: the cluster at each, under some grouping."""

    labels: Ints
    clusters: Ints

    def tally(
        self, records: Ints, columns: Ints, dtype: type = bool
    ) -> scipy.sparse.csr_array:
        """A row for each link, marking (or counting) the columns that its cluster's
        records have.
        """
        shape = len(self.labels), columns.max(initial=0) + 1
        return scipy.sparse.csr_array(
            (np.ones(len(columns), dtype), (self.labels[records], columns)), shape
        )[self.clusters]


@dataclass
class Bounds:
    """Constraints as arrays. A cluster is named by its first record."""

    bonded: Ints  # for each record, the first one that it must share a cluster with
    # One entry for each side that a record takes in a decision that separates records.
    records: Ints
    decisions: Ints
    sides: Ints

    @classmethod
    def of(cls, count: int, constraints: Constraints) -> Bounds:
        bonded = np.arange(count)
        entries = []
        for bond in constraints.bonds:
            if members := [member for member in bond.members if member < count]:
                bonded[members] = members[0]
                entries += [(members[0], *side) for side in bond.sides.items()]
        nothing = bonded[:0]
        return cls(bonded, nothing, nothing, nothing).parting(
            *np.array(entries, dtype=np.int64).reshape(-1, 3).T
        )

    def parting(self, records: Ints, decisions: Ints, sides: Ints) -> Bounds:
        """With more decisions. Bonded records take the side of their first."""
        decisions = np.unique(decisions, return_inverse=True)[1]
        firsts = np.unique(decisions << 32 | self.bonded[records], return_index=True)[1]
        sides = np.unique(sides, return_inverse=True)[1]
        sides = np.unique(decisions << 32 | sides, return_inverse=True)[1]
        return Bounds(
            self.bonded,
            np.r_[self.records, records[firsts]],
            np.r_[
                self.decisions, decisions[firsts] + self.decisions.max(initial=-1) + 1
            ],
            np.r_[self.sides, sides[firsts] + self.sides.max(initial=-1) + 1],
        )

    def forbid(self, first: Ends, second: Ends) -> Bools:
        """Whether two clusters meet in more decisions than they side together in."""
        if not len(self.records):
            return np.zeros(len(first.clusters), dtype=bool)
        return _shared(first, second, self.records, self.decisions) > _shared(
            first, second, self.records, self.sides
        )

    def broken(self, labels: Ints) -> Bools:
        """Whether each cluster holds two sides of one decision."""
        every = Ends(labels, np.arange(len(labels)))
        sides, decisions = (
            every.tally(self.records, columns)
            for columns in (self.sides, self.decisions)
        )
        return np.diff(sides.indptr) > np.diff(decisions.indptr)


class Linkage:
    """Two clusters are as alike as their scored pairs are on average, once they have
    enough of those.
    """

    def __init__(
        self,
        left: Ints,
        right: Ints,
        scores: Floats,
        bounds: Bounds,
        threshold: float,
        enough: int,
        sources: Ints | None,
    ) -> None:
        self.left, self.right, self.bounds, self.enough, self.sources = (
            left,
            right,
            bounds,
            enough,
            sources,
        )
        # For each pair, its score and a count of one.
        self.sums = np.c_[np.rint(scores * SCALE), np.ones(len(scores))].astype(
            np.int64
        )
        self.least = int(np.rint(np.float32(threshold) * SCALE))

    def merge(self, labels: Ints) -> Ints:
        """Each round merges all clusters that are each other's best link, which gives
        the same result as merging the best link of all, one at a time.
        """
        keys, sums = _pool_links(labels[self.left], labels[self.right], self.sums)
        while len(keys):
            first, second = split_keys(keys)
            averages = sums[:, 0] / np.maximum(
                sums[:, 1], self._needed(Ends(labels, first), Ends(labels, second))
            )
            strong = np.flatnonzero(averages >= self.least)
            strong = strong[
                ~self.bounds.forbid(
                    Ends(labels, first[strong]), Ends(labels, second[strong])
                )
            ]
            mutual = strong[
                _best_for_both(
                    first[strong], second[strong], averages[strong], len(labels)
                )
            ]
            renamed = np.arange(len(labels))
            renamed[second[mutual]] = first[mutual]
            labels = renamed[labels]
            if not len(mutual):
                break
            # Merging others never raises the mean of scored pairs, so a cluster with no
            # such mean is finished.
            open_links = sums[:, 0] >= self.least * sums[:, 1]
            linked = (
                np.bincount(
                    np.r_[first[open_links], second[open_links]], minlength=len(labels)
                )
                > 0
            )
            alive = linked[first] & linked[second]
            keys, sums = _pool_links(
                renamed[first[alive]], renamed[second[alive]], sums[alive]
            )
        return labels

    def move_strays(self, labels: Ints) -> Ints:
        """Move each record that has far more support in another cluster than in its
        own.

        Merging takes the strongest edge first, so one strong false edge can pair off
        two records of two groups.
        """
        alone = np.arange(len(labels))
        free = np.bincount(self.bounds.bonded)[self.bounds.bonded] == 1
        ends, others = np.r_[self.left, self.right], np.r_[self.right, self.left]
        margins = np.tile(self.sums[:, 0] - self.least, 2)
        for _ in range(MOST_ROUNDS_OF_MOVES):
            outside = labels[ends] != labels[others]
            torn = free & (
                np.bincount(ends[outside & (margins >= 0)], minlength=len(labels)) > 0
            )
            keys, support = _pool(
                (ends << 32 | labels[others])[torn[ends]], margins[torn[ends]]
            )
            records, targets = split_keys(keys)
            home, at_home = (
                labels[records] == targets,
                np.zeros(len(labels), dtype=np.int64),
            )
            at_home[records[home]] = np.maximum(support[home], 0)
            gains = support - at_home[records]
            moves = np.flatnonzero(gains > EDGES_TO_MOVE * (SCALE - self.least))
            moves = moves[
                ~self.bounds.forbid(
                    Ends(alone, records[moves]), Ends(labels, targets[moves])
                )
            ]
            if not len(moves):
                break
            # A cluster takes part in one move a round, so that each gain stays true.
            moves = moves[
                _best_for_both(
                    labels[records[moves]], targets[moves], gains[moves], len(labels)
                )
            ]
            labels = labels.copy()
            labels[records[moves]] = targets[moves]
            labels = first_members(labels)
        return labels

    def _needed(self, first: Ends, second: Ends) -> Ints:
        """How many scored pairs two clusters can be joined on."""
        sizes = np.bincount(first.labels)
        possible = sizes[first.clusters] * sizes[second.clusters]
        if self.sources is not None:
            possible -= _shared(
                first, second, np.arange(len(self.sources)), self.sources, np.int64
            )
        return np.minimum(possible, self.enough)


def first_members(labels: Ints) -> Ints:
    """The same grouping, with each cluster named by its first record."""
    firsts = np.full(labels.max(initial=0) + 1, len(labels))
    np.minimum.at(firsts, labels, np.arange(len(labels)))
    return firsts[labels]


def _shared(
    first: Ends, second: Ends, records: Ints, columns: Ints, dtype: type = bool
) -> Ints:
    return (
        first.tally(records, columns, dtype)
        .multiply(second.tally(records, columns, dtype))
        .sum(axis=1)
    )


def _best_for_both(
    first: Ints, second: Ints, merits: Floats | Ints, count: int
) -> Bools:
    """Which links are the best that either of their ends has.

    Of equals, the earliest. But in a crowd they go by a hash, or all would choose one
    record, and merge one a round.
    """
    crowded = np.bincount(np.r_[first, second], minlength=count) > CROWD
    places = np.empty(len(merits), dtype=np.int64)
    places[
        np.lexsort(
            (
                mix(pair_keys(first, second)) * (crowded[first] | crowded[second]),
                -merits,
            )
        )
    ] = np.arange(len(merits))
    best = np.full(count, len(merits))
    np.minimum.at(best, first, places)
    np.minimum.at(best, second, places)
    return (best[first] == places) & (best[second] == places)


def _pool_links(first: Ints, second: Ints, totals: Ints) -> tuple[Ints, Ints]:
    between = first != second
    return _pool(pair_keys(first[between], second[between]), totals[between])


def _pool(keys: Ints, totals: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and the sum for each."""
    order = order_by(*split_keys(keys))
    starts = run_starts(keys[order])
    return keys[order][starts], np.add.reduceat(totals[order], starts)
