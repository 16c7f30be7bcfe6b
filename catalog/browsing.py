"""Listing and searching clusters, and what lies in and near one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.db.models import Count, F, Q, QuerySet

from catalog import records
from catalog.models import Cluster, Dataset, Membership, Record, RecordVersion
from catalog.regrouping import Generation
from catalog.search import search

ORDERS = {
    "doubt": ("confirmed", F("confidence").asc(nulls_last=True), "number"),
    "size": ("-size", "number"),
    "id": ("number",),
}
LEAST_NEAR_SCORE = 0.02


@dataclass(frozen=True)
class ClusterView:
    """A cluster with its members' content. A lone record is a cluster too."""

    number: int
    members: list[RecordVersion]
    titles: list[str]
    confidence: float | None = None
    confirmed: bool = False

    @property
    def title(self) -> str:
        return self.titles[0]

    @property
    def other_title(self) -> str:
        return next((title for title in self.titles if title != self.title), "")

    @property
    def size(self) -> int:
        return len(self.members)

    @property
    def sources(self) -> list[str]:
        return sorted({member.record.source for member in self.members} - {""})

    @property
    def record_ids(self) -> list[int]:
        return [member.record_id for member in self.members]


@dataclass(frozen=True)
class Link:
    left: Record
    right: Record
    score: float
    is_bridge: bool = False


def cluster_numbers(
    dataset: Dataset, *, query: str = "", source: str = "", confirmed: bool | None = None, order: str = "doubt"
) -> QuerySet[Cluster, int]:
    """The ids of the clusters with duplicates that pass the filters."""
    clusters = dataset.clusters.filter(generation=dataset.generation)
    if query.strip():
        clusters = clusters.filter(number__in=_holding(dataset, query).values("cluster"))
    if source:
        members = dataset.memberships.filter(generation=dataset.generation, record__source=source)
        clusters = clusters.filter(number__in=members.values("cluster"))
    if confirmed is not None:
        clusters = clusters.filter(confirmed=confirmed)
    return clusters.order_by(*ORDERS.get(order, ORDERS["doubt"])).values_list("number", flat=True)


def search_all(dataset: Dataset, query: str, most: int, *, alone: bool = False) -> list[int]:
    """The ids of clusters of any size, or only of lone records, that hold the words of `query`."""
    found = _holding(dataset, query)
    if alone:
        found = found.exclude(cluster__in=dataset.clusters.filter(generation=dataset.generation).values("number"))
    return list(found.order_by("cluster").values_list("cluster", flat=True).distinct()[:most])


def _holding(dataset: Dataset, query: str) -> QuerySet[Membership]:
    found = search(dataset, query).values("record")
    return Membership.objects.filter(generation=dataset.generation, record__in=found)


def views(dataset: Dataset, numbers: Iterable[int]) -> list[ClusterView]:
    """The live clusters with these ids, in the same order."""
    numbers = list(numbers)
    live = Generation.live(dataset)
    cluster_of = live.members(numbers)
    members = defaultdict(list)
    versions = records.current_versions(cluster_of).values()
    for version in sorted(versions, key=lambda version: (version.record.source, version.record.key)):
        members[cluster_of[version.record_id]].append(version)
    summaries = {row[0]: row[1:] for row in live.summaries.filter(number__in=numbers).values_list(*_SUMMARY)}
    column = records.title_column(dataset)
    return [
        ClusterView(
            number, members[number], [records.title(one, column) for one in members[number]], *summaries.get(number, ())
        )
        for number in numbers
        if number in members
    ]


_SUMMARY = ("number", "confidence", "confirmed")


def nearby(dataset: Dataset, cluster: ClusterView, most: int = 5) -> list[tuple[ClusterView, Link]]:
    """The other clusters that came closest to joining this one, each with its best pair."""
    live = Generation.live(dataset)
    pairs = live.pairs
    likely = np.flatnonzero(pairs.scores >= LEAST_NEAR_SCORE)
    members = pairs.positions.of(cluster.record_ids)
    crossing = likely[np.isin(pairs.left[likely], members) != np.isin(pairs.right[likely], members)]
    crossing = crossing[np.argsort(-pairs.scores[crossing], kind="stable")]
    ends = pairs.records_of(crossing)
    cluster_of = live.ids_of({record for pair in ends for record in pair})
    best: dict[int, tuple[tuple[int, int], float]] = {}
    for pair, score in zip(ends, pairs.scores[crossing].tolist(), strict=True):
        for number in {cluster_of.get(record, cluster.number) for record in pair} - {cluster.number}:
            best.setdefault(number, (pair, score))
    near = views(dataset, list(best)[:most])
    record = {member.record_id: member.record for view in (cluster, *near) for member in view.members}
    return [
        (view, Link(record[left], record[right], score))
        for view in near
        for (left, right), score in [best[view.number]]
    ]


def weakest_links(dataset: Dataset, cluster: ClusterView, most: int = 6) -> list[Link]:
    """The scored pairs inside a cluster: those that alone hold two parts together, then the lowest scores."""
    from dedup_engine.bridges import weak_links  # loads networkx, which no command needs

    live = Generation.live(dataset)
    pairs = live.pairs.among(cluster.record_ids)
    threshold = (live.run or dataset).threshold
    bridges = weak_links(pairs.left, pairs.right, pairs.scores, threshold).tolist() if cluster.size > 2 else []
    rows = list(dict.fromkeys([*bridges, *np.argsort(pairs.scores, kind="stable")[:most].tolist()]))[:most]
    record = {member.record_id: member.record for member in cluster.members}
    return [
        Link(record[left], record[right], float(pairs.scores[row]), is_bridge=row in bridges)
        for row, (left, right) in zip(rows, pairs.records_of(rows), strict=True)
    ]


def next_unchecked(dataset: Dataset, cluster: ClusterView) -> int | None:
    """The unconfirmed cluster that follows this one, from the least sure up."""
    unchecked = cluster_numbers(dataset, confirmed=False).exclude(number=cluster.number)
    confidence = cluster.confidence or 0
    later = unchecked.filter(Q(confidence__gt=confidence) | Q(confidence=confidence, number__gt=cluster.number))
    return (None if cluster.confirmed else later.first()) or unchecked.first()


def new_places(dataset: Dataset, query: str = "") -> QuerySet[Membership, int]:
    """The ids of the clusters, of any size, that hold no record of the master list; the largest first."""
    live = dataset.memberships.filter(generation=dataset.generation)
    found = live.exclude(cluster__in=live.filter(record__source=dataset.reference).values("cluster"))
    if query.strip():
        found = found.filter(cluster__in=_holding(dataset, query).values("cluster"))
    return (
        found.values("cluster")
        .annotate(size=Count("pk"))
        .order_by("-size", "cluster")
        .values_list("cluster", flat=True)
    )
