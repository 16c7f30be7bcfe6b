"""The scored pairs in and around one cluster."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from catalog.clusters import settled
from catalog.clusters.generation import Generation
from catalog.clusters.pairs import LEAST_NEAR_SCORE
from catalog.display import browsing
from catalog.display.browsing import ClusterView
from catalog.models import Dataset, Record
from dedup_engine.clustering.bridges import weak_links
from dedup_engine.settings import Method

MOST_LEAVING = 2000
HALVINGS = 8


@dataclass(frozen=True)
class Link:
    left: Record
    right: Record
    score: float
    is_bridge: bool = False


@dataclass(frozen=True)
class Exit:
    """A pair that leads out of a cluster."""

    member: int
    outsider: int
    cluster: int
    score: float


def exits(live: Generation, cluster: int, records: Sequence[int]) -> list[Exit]:
    """From some records of a cluster to other clusters, best first."""
    inside = set(records)
    near = live.near(inside)
    near = near.take(np.argsort(-near.score, kind="stable"))
    leaving = [
        (*((left, right) if left in inside else (right, left)), score)
        for left, right, score in zip(
            near.left.tolist(), near.right.tolist(), near.score.tolist(), strict=True
        )
        if score >= LEAST_NEAR_SCORE and (left in inside) != (right in inside)
    ][:MOST_LEAVING]
    ids = live.ids_of(outsider for _member, outsider, _score in leaving)
    return [
        Exit(member, outsider, ids[outsider], score)
        for member, outsider, score in leaving
        if ids.get(outsider, cluster) != cluster
    ]


def nearby(
    dataset: Dataset, cluster: ClusterView, records: Sequence[int] = (), most: int = 5
) -> list[tuple[ClusterView, Link]]:
    """The other clusters that came closest to this one, or to some of its records, each
    with its best pair.
    """
    best: dict[int, Exit] = {}
    for found in exits(
        Generation.live(dataset), cluster.number, records or cluster.record_ids
    ):
        best.setdefault(found.cluster, found)
    near = browsing.views(dataset, list(best)[:most])
    record = {
        member.record_id: member.record
        for view in (cluster, *near)
        for member in view.members
    }
    found_again = ((view, best[view.number]) for view in near)
    return [
        (view, Link(record[way.member], record[way.outsider], way.score))
        for view, way in found_again
        if way.outsider in record  # it may have moved since
    ]


def weakest_links(dataset: Dataset, cluster: ClusterView, most: int = 6) -> list[Link]:
    """The scored pairs inside a cluster: those that alone hold two parts together, then
    the lowest scores.
    """
    live = Generation.live(dataset)
    pairs = live.among(cluster.record_ids)
    threshold = (live.run or dataset).threshold
    bridges = (
        weak_links(pairs.left, pairs.right, pairs.scores, threshold).tolist()
        if cluster.size > 2
        else []
    )
    rows = list(
        dict.fromkeys(
            [*bridges, *np.argsort(pairs.scores, kind="stable")[:most].tolist()]
        )
    )[:most]
    record = {member.record_id: member.record for member in cluster.members}
    return [
        Link(
            record[left],
            record[right],
            float(pairs.scores[row]),
            is_bridge=row in bridges,
        )
        for row, (left, right) in zip(rows, pairs.records_of(rows), strict=True)
    ]


def suggested_split(live: Generation, records: Sequence[int]) -> list[list[int]]:
    """The parts that the records first fall into as the threshold rises, largest first;
    one part if they never do.
    """
    pairs = live.among(records)
    constraints = pairs.positions.constraints(settled.around(records).values())
    holds, breaks = 0.0, 1.0
    labels = pairs.clusters(Method.average, breaks, constraints)
    for _step in range(HALVINGS):
        middle = (holds + breaks) / 2
        tried = pairs.clusters(Method.average, middle, constraints)
        holds, breaks, labels = (
            (holds, middle, tried) if tried.any() else (middle, breaks, labels)
        )
    if breaks == 1:
        return [list(records)]
    parts = [
        pairs.positions.records[labels == label].tolist() for label in np.unique(labels)
    ]
    return sorted(parts, key=len, reverse=True)
