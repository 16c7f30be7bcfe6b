"""More candidates, between and within the groups that the pairs so far suggest.

A record's nearest neighbours are its own variants, so a large entity first shows as
several groups that never met. And two groups must not be joined on their few nearest
pairs alone.
"""

from collections.abc import Callable

import numpy as np
import scipy

from dedup_engine.arrays import (
    Ints,
    Pairs,
    distinct,
    locate,
    pair_keys,
    ranges,
    ranks,
    split_keys,
)
from dedup_engine.candidates.index import Index, Search
from dedup_engine.candidates.vectors import Queries
from dedup_engine.clustering import cluster
from dedup_engine.clustering.linkage import ENOUGH
from dedup_engine.links import Links
from dedup_engine.settings import Scope
from dedup_engine.statistics.tokens import WIDTH, narrowed, owners, token_rows

# Two groups whose scored pairs are this probable on average get enough to be joined on.
# Merely near ones get a few.
LINKED, FEW = 0.3, 4
MATES_PER_RECORD = 3
# A group of this size asks for the records nearest to its centre, by this many of its
# tokens.
LEAST_TO_SEARCH, CENTRE_TOKENS = 4, 40
BLOCK = 2000


class Growth:
    """Rounds of growth around some records.

    A group that stays as it was adds nothing the next time.
    """

    def __init__(
        self,
        askers: Ints,
        index: Index,
        vectors_of: Callable[[Ints], Queries],
        scope: Scope,
    ) -> None:
        self._askers, self._index, self._vectors_of = askers, index, vectors_of
        self._scope = Scope.within_source if scope == Scope.within_source else Scope.all
        self._searched = np.zeros(0, dtype=np.int64)

    def more(self, links: Links) -> Ints:
        """The keys of further pairs, each with an asker in it."""
        records = links.records
        local = links.among(records)
        groups = cluster(len(records), local.left, local.right, local.alone)
        searching, found = self._near_centres(records, groups)
        # A record that no pair has reached yet is a group of its own.
        strangers = np.setdiff1d(found, records)
        everyone = np.r_[records, strangers]
        groups = np.r_[groups, groups.max(initial=-1) + 1 + np.arange(len(strangers))]
        order, sizes = np.argsort(everyone), np.bincount(groups)
        near = pair_keys(
            searching, groups[order[np.searchsorted(everyone, found, sorter=order)]]
        )
        linked = local.take(local.alone >= LINKED)
        wanted = distinct(
            np.r_[near, pair_keys(groups[linked.left], groups[linked.right])]
        )
        # Two lone records are complete with the pair that they have.
        is_pair = np.all([sizes[end] == 1 for end in split_keys(wanted)], axis=0)
        wanted = wanted[~is_pair]
        is_wanted = (np.bincount(np.r_[split_keys(wanted)], minlength=len(sizes)) > 0)[
            groups
        ]
        local = local.take(is_wanted[local.left] & is_wanted[local.right])
        between = pair_keys(groups[local.left], groups[local.right])
        (first, second), at = split_keys(wanted), locate(wanted, between)
        scored, total = (
            np.bincount(at[at >= 0], weights, len(wanted))
            for weights in (None, local.alone[at >= 0])
        )
        counts = np.where(
            first == second,
            MATES_PER_RECORD * sizes[first],
            np.where(total > LINKED * scored, ENOUGH, FEW),
        )
        possible = np.where(
            first == second,
            sizes[first] * (sizes[first] - 1) // 2,
            sizes[first] * sizes[second],
        )
        lacking = scored < np.minimum(counts, possible)
        left, right = _spread_over(
            groups, first[lacking], second[lacking], counts[lacking]
        )
        left, right = everyone[left], everyone[right]
        asked = (locate(self._askers, left) >= 0) | (locate(self._askers, right) >= 0)
        keys = distinct(pair_keys(left, right)[asked & (left != right)])
        return keys[locate(links.keys, keys) < 0]

    def _near_centres(self, records: Ints, groups: Ints) -> Pairs:
        """(group, record) for the nearest outsiders of each group that is large enough,
        and new.
        """
        sizes, asking = np.bincount(groups), locate(self._askers, records) >= 0
        names = (
            records[np.unique(groups, return_index=True)[1]].astype(np.int64) << 32
            | sizes
        )
        due = (
            (sizes >= LEAST_TO_SEARCH)
            & ~np.isin(names, self._searched)
            & (np.bincount(groups, asking) > 0)
        )
        self._searched = np.r_[self._searched, names[due]]
        steps, found = (
            np.ceil(np.log2(np.maximum(sizes, 1))).astype(int),
            [np.zeros((2, 0), dtype=np.int64)],
        )
        for step in distinct(steps[due]).tolist():
            alike = np.flatnonzero(due & (steps == step))
            for some in np.split(alike, range(BLOCK, len(alike), BLOCK)):
                members = np.flatnonzero(asking & (locate(some, groups) >= 0))
                centres = _centres(
                    self._vectors_of(records[members]),
                    np.searchsorted(some, groups[members]),
                )
                outsiders = 3 * step
                search = Search(2**step + outsiders, self._scope)
                near = self._index.neighbours(
                    "text", [search], centres, np.full(len(some), -1)
                )
                near = near.take(
                    np.r_[groups, -1][locate(records, near.ids)] != some[near.rows]
                )
                near = near.take(
                    ranks(
                        near.rows, near.scores / near.scores.max(initial=1), strict=True
                    )
                    < outsiders
                )
                found.append(np.array([some[near.rows], near.ids]))
        searching, others = np.concatenate(found, axis=1)
        return searching, others


def _centres(vectors: Queries, groups: Ints) -> Queries:
    """For each group, the heaviest tokens of its members' mean query."""
    sizes, (tokens, narrow) = np.bincount(groups), narrowed(vectors.queries)
    means = (
        scipy.sparse.csr_array((1 / sizes[groups], (groups, np.arange(len(groups)))))
        @ narrow
    )
    means.sort_indices()
    heaviest = ranks(owners(means), means.data.clip(max=1), strict=True) < CENTRE_TOKENS
    kept = np.bincount(owners(means)[heaviest], minlength=len(sizes))
    queries = token_rows(kept, tokens[means.indices[heaviest]], means.data[heaviest])
    sources = vectors.sources[np.unique(groups, return_index=True)[1]]
    return Queries(
        queries,
        scipy.sparse.csr_array((len(sizes), WIDTH)),
        np.zeros((len(sizes), 0)),
        sources,
    )


def _spread_over(groups: Ints, first: Ints, second: Ints, counts: Ints) -> Pairs:
    """For each two groups, so many of their pairs at even steps, or all."""
    members, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts, possible = np.cumsum(sizes) - sizes, sizes[first] * sizes[second]
    counts = np.minimum(counts * np.where(first == second, 2, 1), possible)
    which, turn = ranges(np.zeros_like(counts), counts)
    first, second = first[which], second[which]
    row, column = np.divmod(turn * possible[which] // counts[which], sizes[second])
    # Each row starts at another column, or all would meet the same few.
    return members[starts[first] + row], members[
        starts[second] + (column + row * (row + 1) // 2) % sizes[second]
    ]
