"""Scored pairs to clusters, under people's decisions and then the rules."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import scipy
from numpy.typing import ArrayLike

from dedup_engine.arrays import (
    LEAST_FOR_THREADS,
    THREADS,
    Bools,
    Floats,
    Ints,
    distinct,
    group_sizes,
    numbered,
    pair_keys,
    side_by_side,
    split_keys,
    within_groups,
)
from dedup_engine.clustering.binomial import supported_edges
from dedup_engine.clustering.linkage import ENOUGH, Bounds, Linkage, first_members
from dedup_engine.constraints import Constraints
from dedup_engine.rules import Effect, Rule, columns_of
from dedup_engine.settings import DEFAULT_NEIGHBOURS, DEFAULT_THRESHOLD, Method
from dedup_engine.statistics.hashing import mix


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
    one_to_one: bool = False,
    rules: Sequence[Rule] = (),
    marks: Ints | None = None,
) -> Ints:
    """A label for each record, from 0 in order of first appearance.

    Two records marked in `apart` share a cluster only by a decision. Give `sources`
    only when pairs within a source are out of scope, and `neighbours` if records had
    few candidates: fewer pairs then suffice for a merge. `one_to_one` allows a
    cluster one record of each of the `sources`. `marks` go with `rules`.
    """
    if not count:
        return np.zeros(0, dtype=np.int64)
    first, second = _integers(left), _integers(right)
    weights = np.asarray(scores, dtype=np.float32)
    bounds, everyone = Bounds.of(count, constraints or Constraints()), np.arange(count)
    if apart is not None:
        masters = everyone[apart]
        bounds = bounds.parting(masters, 0 * masters, masters)
    if one_to_one and sources is not None:
        bounds = bounds.parting(everyone, sources, everyone)
    if marks is not None:
        bounds = _ruled(bounds, rules, marks, sources, first, second)
    edges: Ints = np.flatnonzero(weights >= np.float32(threshold))
    if Method(method) == Method.binomial:
        edges = edges[supported_edges(count, first[edges], second[edges])]
        labels = _connected(
            bounds, first[edges], second[edges], weights[edges], neighbours, sources
        )
        return np.unique(labels, return_inverse=True)[1]
    reach = _reach(bounds, first[edges], second[edges])
    used = within_groups(reach, first, second)

    def linked(rows: Ints) -> Ints:
        ends = first[rows].astype(np.int64), second[rows].astype(np.int64)
        enough = min(neighbours, ENOUGH)
        linkage = Linkage(*ends, weights[rows], bounds, threshold, enough, sources)
        labels = linkage.merge(bounds.bonded)
        is_settled = np.array_equal(moved := linkage.move_strays(labels), labels)
        return labels if is_settled else linkage.merge(moved)

    # Components do not bear on each other, so each core takes some.
    shares = reach % (cores := THREADS if len(used) >= LEAST_FOR_THREADS else 1)
    steps = [partial(linked, used[shares[first[used]] == n]) for n in range(cores)]
    labels = np.array(side_by_side(*steps, size=len(used)))[shares, everyone]
    return numbered(labels)[1]


def _ruled(
    bounds: Bounds,
    rules: Sequence[Rule],
    marks: Ints,
    sources: Ints | None,
    left: Ints,
    right: Ints,
) -> Bounds:
    """With the records that rules keep apart, and then those that rules merge."""
    parting = marks.T[columns_of(rules, Effect.never, Effect.within)]
    decisions, records = np.nonzero(parting >= 0)
    bounds = bounds.parting(records, decisions, parting[decisions, records])
    edges = []
    for values in marks.T[columns_of(rules, Effect.always)]:
        if sources is not None:
            is_shared = group_sizes(values) > group_sizes(mix(values, sources))
            values = np.where(is_shared, values, -1)
        # A chain links a group of any size. Scored pairs bridge its forbidden links.
        order = np.lexsort((*parting, values))
        first, second = np.r_[order[:-1], left], np.r_[order[1:], right]
        equal = (values[first] == values[second]) & (values[first] >= 0)
        edges.append(pair_keys(first[equal], second[equal]))
    if not edges:
        return bounds
    first, second = split_keys(keys := distinct(np.concatenate(edges)))
    # In any order, but not along the chain, which would take a round for each link.
    merits = (mix(keys) % 1024 / 1024).astype(np.float32)
    return replace(bounds, bonded=_connected(bounds, first, second, merits, 1, None))


def _connected(
    bounds: Bounds,
    left: Ints,
    right: Ints,
    weights: Floats,
    neighbours: int,
    sources: Ints | None,
) -> Ints:
    """Components. Only one that breaks a bound is built up edge by edge, the strongest
    first.
    """
    reach = _reach(bounds, left, right)
    broken = bounds.broken(reach)[reach]
    used = broken[left]
    left, right = left[used].astype(np.int64), right[used].astype(np.int64)
    linkage = Linkage(
        left, right, weights[used], bounds, 0, min(neighbours, ENOUGH), sources
    )
    return linkage.merge(np.where(broken, bounds.bonded, reach))


def _reach(bounds: Bounds, left: Ints, right: Ints) -> Ints:
    count = len(bounds.bonded)
    return components(count, np.r_[left, np.arange(count)], np.r_[right, bounds.bonded])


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
