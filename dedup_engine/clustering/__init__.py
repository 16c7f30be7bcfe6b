"""Scored pairs to clusters, under people's decisions."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from dedup_engine.arrays import Bools, Ints, within_groups
from dedup_engine.clustering.binomial import supported_edges
from dedup_engine.clustering.linkage import ENOUGH, Linkage, Rules, first_members
from dedup_engine.constraints import Constraints
from dedup_engine.settings import DEFAULT_NEIGHBOURS, DEFAULT_THRESHOLD, Method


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

    Two records marked in `apart` share a cluster only by a decision. Give `sources`
    only when pairs within a source are out of scope, and `neighbours` if records had
    few candidates: fewer pairs then suffice for a merge.
    """
    if not count:
        return np.zeros(0, dtype=np.int64)
    first, second = _integers(left), _integers(right)
    weights = np.asarray(scores, dtype=np.float32)
    rules = Rules.of(count, constraints or Constraints(), apart)
    edges: Ints = np.flatnonzero(weights >= np.float32(threshold))
    if Method(method) == Method.binomial:
        edges = edges[supported_edges(count, first[edges], second[edges])]
    reach = components(
        count, np.r_[first[edges], np.arange(count)], np.r_[second[edges], rules.bonded]
    )
    if Method(method) == Method.binomial:
        # Only a component that breaks a rule is built up edge by edge, the strongest
        # links first.
        broken = rules.broken(reach)[reach]
        start, used, threshold = (
            np.where(broken, rules.bonded, reach),
            edges[broken[first[edges]]],
            0,
        )
    else:
        start, used = rules.bonded, within_groups(reach, first, second)
    first, second = first[used].astype(np.int64), second[used].astype(np.int64)
    linkage = Linkage(
        first, second, weights[used], rules, threshold, min(neighbours, ENOUGH), sources
    )
    labels = linkage.merge(start)
    if Method(method) == Method.average and not np.array_equal(
        moved := linkage.move_strays(labels), labels
    ):
        labels = linkage.merge(moved)
    return np.unique(labels, return_inverse=True)[1]


def _integers(values: ArrayLike) -> Ints:
    """Not widened, since the copy of a large run's pairs would be larger than all else
    here.
    """
    return (
        values
        if isinstance(values, np.ndarray) and values.dtype.kind == "i"
        else np.asarray(values, np.int64)
    )


def components(count: int, left: Ints, right: Ints) -> Ints:
    """For each record, the first record of its connected component."""
    graph = scipy.sparse.coo_array(
        (np.ones(len(left), dtype=bool), (left, right)), shape=(count, count)
    )
    return first_members(
        scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    )
