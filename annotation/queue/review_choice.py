"""Where the live clusters are most likely wrong, and it matters most."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from annotation import queue
from annotation.models import Task
from annotation.queue import task_states
from catalog.clusters import settled
from catalog.clusters.generation import Generation
from catalog.clusters.ids import NO_ID
from catalog.models import Dataset

MOST_PAIRS, MOST_LARGE = 200, 20
# A cluster is suspicious from this size, if it is also twice as large as 95% of all
# clusters.
LEAST_LARGE = 8
SHOWN_OF_LARGE = 6


@dataclass(frozen=True)
class Question:
    records: tuple[int, ...]
    cause: Task.Cause
    priority: float


def worth_asking(dataset: Dataset, asked: Set[frozenset[int]]) -> list[Question]:
    """Most pressing first, without those in `asked` or settled by people."""
    doubts = _Doubts(dataset)
    pairs = doubts.pairs_to_ask(asked)
    by_pair = {question.records: question for question in pairs}
    questions = list(doubts.large_clusters())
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


class _Doubts:
    def __init__(self, dataset: Dataset) -> None:
        live = Generation.live(dataset)
        self.pairs, self.threshold, self.floor = (
            live.pairs,
            dataset.threshold,
            dataset.review_threshold,
        )
        self.records = self.pairs.positions.records
        ids = self.pairs.positions.align(
            live.memberships.values_list("record_id", "cluster"), NO_ID
        )
        _ids, self.cluster = np.unique(ids, return_inverse=True)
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
        # The chance that the present state is wrong, weighted by how many pairs hang on
        # it.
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
        # Two records with many neighbours each nearly always share one, and checking
        # them is what costs.
        tried = np.flatnonzero(edges & (weak | (fewer > 1)) & (fewer < LEAST_LARGE))
        found = np.zeros(len(left), np.bool_)
        found[tried] = graph[left[tried]].multiply(graph[right[tried]]).sum(axis=1) == 0
        return found

    def large_clusters(self) -> Iterator[Question]:
        """Of each: its most typical record, and those that fit it least."""
        if not self.present.any():
            return
        least = max(LEAST_LARGE, 2 * np.quantile(self.sizes, 0.95))
        large = np.flatnonzero(self.sizes >= least)
        count = 0
        for cluster in large[np.argsort(-self.sizes[large], kind="stable")]:
            pairs = self.pairs.among(self.records[self.cluster == cluster])
            ends, size = np.r_[pairs.left, pairs.right], len(pairs.positions)
            fit = np.bincount(ends, np.tile(pairs.scores, 2), size) / np.bincount(
                ends, minlength=size
            ).clip(1)
            order = np.argsort(fit, kind="stable")
            records = pairs.positions.records[[order[-1], *order[: SHOWN_OF_LARGE - 1]]]
            if not task_states.is_settled(
                self.pairs.positions.of(records).tolist(), self.constraints
            ):
                misfit = 1 - fit[order[0]]
                yield Question(
                    tuple(records.tolist()),
                    Task.Cause.LARGE,
                    float(misfit * (1 + np.log2(size))),
                )
                if (count := count + 1) == MOST_LARGE:
                    return
