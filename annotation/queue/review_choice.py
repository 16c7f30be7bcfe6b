"""Where the live clusters are most likely wrong, and it matters most."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import scipy
from numpy.typing import NDArray

from annotation import queue
from annotation.models import Task
from catalog.clusters import parts, settled
from catalog.clusters.generation import Generation
from catalog.clusters.ids import NO_ID
from catalog.models import Dataset
from dedup_engine.arrays import numbered, within_groups
from dedup_engine.constraints import clash

MOST_PAIRS, MOST_LARGE = 200, 50
# Other clusters are shown with a large one if this many of their pairs with it, for
# each record of the smaller, are expected to be missed.
LEAST_MISSED, MOST_NEIGHBOURS = 0.5, 3
MOST_SHOWN = 120  # records in one question
# Two records with this many neighbours each nearly always share one.
MANY_NEIGHBOURS = 8


@dataclass(frozen=True)
class Question:
    records: tuple[int, ...]
    cause: Task.Cause
    priority: float  # how many wrong pairs each decision on it is expected to mend
    parts: list[int] = field(default_factory=list)
    part_groups: list[int] = field(default_factory=list)


def worth_asking(dataset: Dataset, asked: Set[frozenset[int]]) -> list[Question]:
    """Most pressing first, without those in `asked` or settled by people."""
    doubts = Doubts(dataset)
    questions = [
        one
        for one in islice(doubts.large_clusters(), MOST_LARGE)
        if frozenset(one.records) not in asked
    ]
    reviewed = {record: one for one in questions for record in one.records}
    pairs = [
        one
        for one in doubts.pairs_to_ask(asked)
        if reviewed.get(one.records[0]) is not reviewed.get(one.records[1], one)
    ]
    by_pair = {question.records: question for question in pairs}
    for records in queue.fold([(left, right) for left, right in by_pair]):
        first = by_pair.get(tuple(records)) or next(
            one for one in pairs if one.records[0] in records
        )
        questions.append(
            first
            if len(records) == 2
            else Question(tuple(records), Task.Cause.CLOSE, first.priority)
        )
    new = {
        frozenset(one.records): one
        for one in questions
        if frozenset(one.records) not in asked
    }
    return sorted(new.values(), key=lambda question: -question.priority)


class Doubts:
    def __init__(self, dataset: Dataset) -> None:
        self.live = live = Generation.live(dataset)
        self.pairs, self.threshold, self.floor = (
            live.pairs,
            dataset.threshold,
            dataset.review_threshold,
        )
        self.records = self.pairs.positions.records
        ids = self.pairs.positions.align(live.everyone(), NO_ID)
        self.cluster = numbered(ids)[1].astype(np.int32)
        self.present = ids != NO_ID
        self.sizes = np.bincount(self.cluster, weights=self.present)
        self.constraints = self.pairs.positions.constraints(
            settled.as_of(dataset, dataset.last_change).values()
        )

    def pairs_to_ask(self, asked: Set[frozenset[int]]) -> list[Question]:
        """One pair for any two clusters that nearly merged, and one for any cluster
        that nearly fell apart.
        """
        rows = np.flatnonzero(
            self.pairs.scores >= np.float32(min(self.floor, self.threshold))
        )
        rows = rows[
            self.present[self.pairs.left[rows]] & self.present[self.pairs.right[rows]]
        ]
        left, right, scores = (
            self.pairs.left[rows],
            self.pairs.right[rows],
            self.pairs.scores[rows],
        )
        first, second = self.cluster[left], self.cluster[right]
        inside, is_edge = first == second, scores >= np.float32(self.threshold)
        weak = scores <= 2 * self.threshold - self.floor
        bridge = self._bridges(left, right, inside & is_edge, weak)
        at_stake = np.where(
            inside, self.sizes[first] - 1, self.sizes[first] * self.sizes[second]
        )
        # One pair's answer seldom mends all the pairs that hang on it.
        priority = np.where(inside, 1 - scores, scores) * (1 + np.log2(at_stake))
        wanted = np.flatnonzero(~inside | bridge)
        chosen: dict[frozenset[int], Question] = {}
        for at in wanted[np.argsort(-priority[wanted], kind="stable")]:
            if len(chosen) == MOST_PAIRS:
                break
            ends = int(left[at]), int(right[at])
            records, clusters = (
                tuple(sorted(self.records[list(ends)].tolist())),
                frozenset((first[at], second[at])),
            )
            if clusters in chosen or self.constraints.verdict(*ends) is not None:
                continue
            if inside[at]:
                cause = Task.Cause.BRIDGE if at_stake[at] > 1 else Task.Cause.CLOSE
            else:
                cause = Task.Cause.CUT if is_edge[at] else Task.Cause.CLOSE
            if frozenset(records) not in asked:
                chosen[clusters] = Question(records, cause, float(priority[at]))
        return list(chosen.values())

    def _bridges(
        self,
        left: NDArray,
        right: NDArray,
        edges: NDArray[np.bool_],
        weak: NDArray[np.bool_],
    ) -> NDArray[np.bool_]:
        """The edges that no third record backs up, if they are weak or have other
        records behind both ends.
        """
        ends = np.r_[left[edges], right[edges]], np.r_[right[edges], left[edges]]
        graph = scipy.sparse.coo_array(
            (np.ones(len(ends[0]), np.int32), ends), shape=(len(self.records),) * 2
        ).tocsr()
        degree = np.diff(graph.indptr)
        fewer = np.minimum(degree[left], degree[right])
        tried = np.flatnonzero(edges & (weak | (fewer > 1)) & (fewer < MANY_NEIGHBOURS))
        found = np.zeros(len(left), np.bool_)
        found[tried] = graph[left[tried]].multiply(graph[right[tried]]).sum(axis=1) == 0
        return found

    def large_clusters(self) -> Iterator[Question]:
        """Those that are expected to hold or miss a pair: each with its nearest
        neighbours, as one question in parts.
        """
        if not len(self.pairs.scores):
            return
        wrong, missed = self._wrong_inside(), self._missed_between()
        sides, taken = self._decided()
        at_stake = wrong + missed.max(axis=1).toarray().ravel()
        doubtful = np.flatnonzero(at_stake >= 1)
        merit = at_stake[doubtful] / np.sqrt(self.sizes[doubtful] + 1)
        for cluster in doubtful[np.argsort(-merit, kind="stable")].tolist():
            if cluster in taken:
                continue
            row = slice(*missed.indptr[cluster : cluster + 2])
            shown, mended = [cluster], wrong[cluster]
            near = zip(missed.data[row], missed.indices[row].tolist(), strict=True)
            for count, other in sorted(near, reverse=True):
                if (
                    len(shown) <= MOST_NEIGHBOURS
                    and count >= LEAST_MISSED * self.sizes[[cluster, other]].min()
                    and other not in taken
                    and not any(clash(sides[one], sides[other]) for one in shown)
                ):
                    shown.append(other)
                    mended += count + wrong[other]
            if self.sizes[shown].sum() >= parts.LEAST_RECORDS:
                taken.update(shown)
                yield self._in_parts(shown, float(mended))

    def _wrong_inside(self) -> NDArray[np.float64]:
        """How many of each cluster's pairs are expected to be false."""
        pairs, count = self.pairs, len(self.sizes)
        inside = within_groups(self.cluster, pairs.left, pairs.right)
        owner = self.cluster[pairs.left[inside]]
        doubt = np.bincount(owner, 1 - pairs.scores[inside], count)
        scored = np.bincount(owner, minlength=count).clip(1)
        return doubt / scored * self.sizes * (self.sizes - 1) / 2

    def _missed_between(self) -> "scipy.sparse.csr_array":
        """How many pairs of any two clusters are expected to be true."""
        near = self.pairs.near
        first, second = self.cluster[near.left], self.cluster[near.right]
        kept = (first != second) & self.present[near.left] & self.present[near.right]
        sums = scipy.sparse.coo_array(
            (near.score[kept], (first[kept], second[kept])), (len(self.sizes),) * 2
        )
        return (sums + sums.T).tocsr()

    def _decided(self) -> tuple[dict[int, dict[int, int]], set[int]]:
        """Each cluster's side in the decisions that part records, and the clusters that
        people have confirmed.
        """
        sides, confirmed = defaultdict[int, dict[int, int]](dict), set()
        for bond in self.constraints.bonds:
            known = [one for one in bond.members if one < len(self.present)]
            if present := [one for one in known if self.present[one]]:
                cluster = int(self.cluster[present[0]])
                sides[cluster] |= bond.sides
                if 1 < len(present) == self.sizes[cluster]:
                    confirmed.add(cluster)
        return sides, confirmed

    def _in_parts(self, clusters: list[int], mended: float) -> Question:
        """Of very many records, each part shows its share."""
        members = [self.records[self.cluster == one].tolist() for one in clusters]
        divided = parts.divide(self.live, *members)
        owners = self.cluster[
            self.pairs.positions.of([one.records[0] for one in divided])
        ]
        # The main part's cluster is the first group, and the nearest is the second.
        numbered = list(dict.fromkeys(owners[::-1].tolist()))
        sizes = np.array([len(part.records) for part in divided])
        most = max(
            size
            for size in range(1, MOST_SHOWN + 1)
            if sizes.clip(max=size).sum() <= MOST_SHOWN
        )
        shown = [part.records[:most] for part in divided]
        return Question(
            tuple(record for part in shown for record in part),
            Task.Cause.LARGE,
            mended / len(divided),
            [len(part) for part in shown],
            [numbered.index(owner) + 1 for owner in owners],
        )
