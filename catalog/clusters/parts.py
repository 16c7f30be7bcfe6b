"""A cluster in parts whose records are alike, so that a person judges a few parts and
not every record. Shared words divide clusters less purely than the scores do.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from catalog.clusters import settled
from catalog.clusters.generation import Generation
from catalog.clusters.pairs import ScoredPairs
from dedup_engine.arrays import Ints

LEAST_RECORDS = 5
MOST_PARTS = 9  # a digit key for each
# Records that are surely the same stay together, however few parts that leaves.
SURE = 0.99
# Of a larger cluster, those that fit best go to the main part without being compared.
MOST_COMPARED = 1500


@dataclass(frozen=True)
class Part:
    records: list[int]
    score: float | None = None  # the mean of its scored pairs with the main part
    link: tuple[int, int] | None = None  # the best of its pairs with another part


def divide(live: Generation, *clusters: Sequence[int]) -> list[Part]:
    """The most doubtful first, and the main part last. In each, misfits come first.

    A part keeps within one of the clusters.
    """
    pairs = live.among([record for records in clusters for record in records])
    cluster = _numbered(pairs, [pairs.positions.of(records) for records in clusters])
    ends, count = np.r_[pairs.left, pairs.right], len(pairs.positions)
    scored = np.bincount(ends, minlength=count)
    fit = np.bincount(ends, np.tile(pairs.scores, 2), count) / scored.clip(1)
    order = np.argsort(fit, kind="stable")
    labels = cluster.copy()
    if count > 2 and len(pairs.scores):
        compared = order if count <= MOST_COMPARED else _misfits_and_best(order)
        found = _linked(pairs, compared, cluster[compared]) + len(clusters)
        best = dict(zip(cluster[compared].tolist(), found.tolist(), strict=True))
        labels = np.array([best.get(number, number) for number in cluster.tolist()])
        labels[compared] = found
    groups = [order[labels[order] == label] for label in np.unique(labels)]
    main = max(groups, key=lambda group: (len(group), fit[group].mean()))
    *others, last = _describe(
        pairs, [*(one for one in groups if one is not main), main]
    )
    return [*sorted(others, key=lambda part: part.score or 0), last]


def describe(live: Generation, groups: Sequence[Sequence[int]]) -> list[Part]:
    """Parts that were made earlier, by the scores of now. The last is the main one."""
    pairs = live.among([record for group in groups for record in group])
    return _describe(pairs, [pairs.positions.of(group) for group in groups])


def _misfits_and_best(order: Ints) -> Ints:
    return np.r_[order[: MOST_COMPARED * 2 // 3], order[-MOST_COMPARED // 3 :]]


def _linked(pairs: ScoredPairs, compared: Ints, cluster: Ints) -> NDArray[np.int64]:
    """Average linkage, cut at about the square root of the number of records."""
    count = len(pairs.positions)
    scores = scipy.sparse.coo_array(
        (pairs.scores + 1, (pairs.left, pairs.right)), shape=(count, count)
    ).tocsr()
    alike = (scores + scores.T)[compared][:, compared].toarray() - 1
    # A pair that was no candidate is less alike than most that were.
    alike[alike < 0] = np.median(pairs.scores) / 2
    decided = settled.around(pairs.positions.records.tolist()).values()
    for bond in pairs.positions.constraints(decided).bonds:
        same = np.flatnonzero(np.isin(compared, bond.members))
        alike[np.ix_(same, same)] = 1
    alike[cluster[:, None] != cluster] = -1
    hierarchy = scipy.cluster.hierarchy
    tree = hierarchy.linkage(1 - alike[np.triu_indices(len(compared), 1)], "average")
    most = min(MOST_PARTS, math.ceil(math.sqrt(count)) + int(cluster.max()), len(tree))
    return hierarchy.fcluster(tree, np.clip(tree[-most, 2], 1 - SURE, 1), "distance")


def _numbered(pairs: ScoredPairs, groups: Sequence[Ints]) -> Ints:
    """For each position, the number of its group."""
    numbers = np.zeros(len(pairs.positions), np.int64)
    for number, group in enumerate(groups):
        numbers[group] = number
    return numbers


def _describe(pairs: ScoredPairs, groups: Sequence[Ints]) -> list[Part]:
    part_of = _numbered(pairs, groups)
    first, second, main = part_of[pairs.left], part_of[pairs.right], len(groups) - 1
    parts = []
    for number, group in enumerate(groups):
        records = pairs.positions.records[group].tolist()
        leaving = (first == number) != (second == number)
        to_main = leaving & ((first == main) | (second == main))
        rows = np.flatnonzero(to_main if to_main.any() else leaving)
        if number == main or not len(rows):
            parts.append(Part(records))
            continue
        (link,) = pairs.records_of([rows[pairs.scores[rows].argmax()]])
        score = float(pairs.scores[rows].mean()) if to_main.any() else None
        parts.append(Part(records, score, link))
    return parts
