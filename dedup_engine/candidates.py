"""Which pairs are worth a look, and which of those are worth the costly features."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Bools, Floats, Ints, Pairs, distinct, in_blocks, pair_keys, ranges, split_keys
from dedup_engine.clustering import components
from dedup_engine.context import ranks, surroundings
from dedup_engine.indexes.base import Index, Search
from dedup_engine.points import cheap_scores
from dedup_engine.progress import Progress, silent, within
from dedup_engine.settings import Scope
from dedup_engine.tokens import row_sums
from dedup_engine.vectors import Vectors

KEPT_BEST = 12
# Below this cheap score, a pair is kept only for its rank.
ALIKE = 0.25
# In a large table a record keeps this many rivals, and beyond them only near copies: those that score this much, and
# this share of its best.
MOST_RIVALS, NEAR_COPY, NEAR_COPY_OF_BEST = 20, 0.5, 0.8
# The text and dense vectors of some records.
VectorsOf = Callable[[Ints], tuple[sparse.csr_array, Floats]]


@dataclass
class Candidates:
    """Pairs, with two rough scores from 0 to 1."""

    left: Ints
    right: Ints
    cheap: Floats  # mostly the similarity of the texts
    nearness: Floats  # in the dense vector alone

    @classmethod
    def scored(cls, vectors_of: VectorsOf, left: Ints, right: Ints, progress: Progress = silent) -> Self:
        def score(part: slice) -> tuple[Floats, Floats]:
            (first, first_dense), (second, second_dense) = vectors_of(left[part]), vectors_of(right[part])
            products = first.multiply(second)
            return cheap_scores(row_sums(products, products.data), first_dense, second_dense)

        scores = np.empty((2, len(left)), dtype=np.float32)
        for part, block in in_blocks(score, len(left), 20_000):
            scores[:, part] = block
            progress("candidates", part.stop / max(len(left), 1))
        return cls(left, right, scores[0], scores[1])

    @classmethod
    def asked(cls, vectors: Vectors, rows: Ints, others: Ints, vectors_of: VectorsOf) -> Self:
        """Rows of `vectors`, in order, against other records."""

        def score(part: slice) -> tuple[Floats, Floats]:
            records, which = np.unique(others[part], return_inverse=True)
            text, dense = vectors_of(records)
            products = vectors.text[rows[part]].multiply(text[which])
            return cheap_scores(row_sums(products, products.data), vectors.dense[rows[part]], dense[which])

        scores = np.empty((2, len(rows)), dtype=np.float32)
        for part, block in in_blocks(score, len(rows), 5000):
            scores[:, part] = block
        return cls(rows, others, scores[0], scores[1])

    def take(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(**{name: array[rows] for name, array in vars(self).items()})

    def joined(self, other: Self) -> Self:
        """Both are sorted by (left, right), and stay so."""
        at = np.searchsorted(pair_keys(self.left, self.right), pair_keys(other.left, other.right))
        return type(self)(**{name: np.insert(own, at, vars(other)[name]) for name, own in vars(self).items()})


@dataclass(frozen=True)
class Reach:
    """How far to look for each record's neighbours."""

    neighbours: int
    scope: Scope
    source_count: int

    def nearest(self, index: Index, vectors: Vectors, ids: Ints, progress: Progress = silent) -> Pairs:
        """(row of `vectors`, id) by text and by the dense vector; a pair may repeat."""
        found = [index.neighbours("text", self._searches(self.neighbours), vectors, ids, within(progress, 0, 0.7))]
        if vectors.dense.shape[1]:
            searches = self._searches(self.neighbours // 5)
            found.append(index.neighbours("dense", searches, vectors, ids, within(progress, 0.7, 1)))
        rows, others = np.concatenate(found, axis=1)
        return rows, others

    def keyed(self, index: Index, vectors: Vectors, ids: Ints, progress: Progress = silent) -> Pairs:
        """The same, by keys."""
        return index.neighbours("keys", self._searches(max(self.neighbours, KEPT_BEST)), vectors, ids, progress)

    def compared(
        self, index: Index, vectors: Vectors, ids: Ints, vectors_of: VectorsOf, sources_of: Callable[[Ints], Ints]
    ) -> tuple[Candidates, Floats]:
        """For some records of a table: the pairs worth comparing, each with its asker on the left; and surroundings.

        A run over a small table keeps more. In a large one, a record has rivals by the hundred.
        """
        near, keyed = (
            rows.astype(np.int64) << 32 | others
            for rows, others in (self.nearest(index, vectors, ids), self.keyed(index, vectors, ids))
        )
        keys = distinct(np.r_[near, keyed])
        rows, others = split_keys(keys)
        found = Candidates.asked(vectors, rows, others, vectors_of)
        around = surroundings(len(ids), rows, found.cheap)
        across = vectors.sources[rows] != sources_of(others)
        # A record that lacks the dense vector which others have is found by its text alone, so it looks further.
        most = np.where(np.isnan(vectors.dense).any(axis=1), 3 * MOST_RIVALS, MOST_RIVALS)[rows]
        rival = rivalling(rows, found.cheap) & (ranks(rows, found.cheap, strict=True) < most)
        rival |= (found.nearness > 0) & (ranks(rows, found.nearness, strict=True) < KEPT_BEST)
        copy = found.cheap >= np.maximum(NEAR_COPY, NEAR_COPY_OF_BEST * around[rows, 1])
        keep = self.leading(rows, across, found.cheap, found.nearness) | rival | copy | np.isin(keys, keyed)
        return replace(found, left=ids[rows]).take(keep), around

    def allows(self, sources: Ints, keys: Ints) -> Pairs:
        left, right = split_keys(keys)
        allowed = left != right
        if self.scope != Scope.all:
            allowed &= (sources[left] == sources[right]) == (self.scope == Scope.within_source)
        return left[allowed], right[allowed]

    def _searches(self, limit: int) -> list[Search]:
        searches = [Search(max(limit, 1), self.scope)]
        if self.scope == Scope.all and self.source_count > 1:
            # One prolific source must not fill the list.
            searches.append(Search(max(limit // 4, 1), Scope.across_sources))
        return searches

    def leading(self, owners: Ints, across: Bools, cheap: Floats, nearness: Floats) -> Bools:
        """Each owner's best few from its own source and from others, and its nearest few."""
        few = np.where(across | (self.source_count == 1), KEPT_BEST, KEPT_BEST // 2)
        found = ranks(2 * owners + across, cheap) < few
        return found | (ranks(owners, nearness) < KEPT_BEST // 2) & (nearness > 0) if nearness.any() else found


def rivalling(owners: Ints, cheap: Floats) -> Bools:
    """The pairs that come near their owner's best."""
    best = np.zeros(owners.max(initial=0) + 1, dtype=np.float32)
    np.maximum.at(best, owners, cheap)
    return cheap >= np.maximum(0.4 * best[owners], ALIKE)


def pairs_within(groups: Ints, neighbours: int) -> Ints:
    """Keys of each record with the first `neighbours` of its group: enough for average linkage to keep it whole."""
    order = np.argsort(groups, kind="stable")
    starts = np.searchsorted(groups[order], groups[order])
    members, partners = ranges(starts, np.minimum(np.arange(len(order)), starts + neighbours))
    return pair_keys(order[members], order[partners])


def hub_pairs(count: int, limit: int, left: Ints, right: Ints, cheap: Floats) -> Ints:
    """Keys that tie together each crowd of alike records too large for one list of neighbours.

    Each member is paired with the same few, the crowd's centre and its nearest, or one entity's variants would
    only ever meet their own kind.
    """
    alike = cheap >= ALIKE
    ends, others = np.r_[left[alike], right[alike]], np.r_[right[alike], left[alike]]
    scores = np.tile(cheap[alike], 2)
    full = np.bincount(ends, minlength=count) >= limit
    inside = full[ends] & full[others]
    crowds = components(count, ends[inside], others[inside])
    centrality = np.bincount(ends, scores, count)
    keys: list[Ints] = [np.zeros(0, dtype=np.int64)]
    for crowd in np.flatnonzero(np.bincount(crowds) > limit):
        members = np.flatnonzero(crowds == crowd)
        around = np.flatnonzero(ends == members[centrality[members].argmax()])
        hubs = others[around[np.argsort(-scores[around], kind="stable")[:limit]]]
        keys.append(pair_keys(members[:, None], hubs[None, :]).ravel())
    return distinct(np.concatenate(keys))
