"""Listing and searching clusters, and what lies in and near one."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from django.db.models import F, Q, QuerySet

from catalog import records
from catalog.models import Cluster, Dataset, Membership, RecordVersion
from catalog.regrouping import Generation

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
    return clusters.order_by(*ORDERS.get(order, ORDERS["doubt"])).values_list("number", flat=True)  # type: ignore[arg-type]


def search_all(dataset: Dataset, query: str, most: int, *, alone: bool = False) -> list[int]:
    """The ids of clusters of any size, or only of lone records, that hold the words of `query`."""
    found = _holding(dataset, query)
    if alone:
        found = found.exclude(cluster__in=dataset.clusters.filter(generation=dataset.generation).values("number"))
    return list(found.order_by("cluster").values_list("cluster", flat=True).distinct()[:most])


def _holding(dataset: Dataset, query: str) -> QuerySet[Membership]:
    found = records.search(dataset, query).values("record")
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


def nearby(dataset: Dataset, cluster: ClusterView, most: int = 5) -> list[tuple[ClusterView, float]]:
    """The other clusters that came closest to joining this one, each with its best score."""
    live = Generation.live(dataset)
    pairs = live.pairs
    likely = np.flatnonzero(pairs.scores >= LEAST_NEAR_SCORE)
    members = pairs.positions.of(cluster.record_ids)
    left, right = pairs.left[likely], pairs.right[likely]
    left_in, right_in = np.isin(left, members), np.isin(right, members)
    crossing = left_in != right_in
    outsiders = pairs.positions.records[np.where(left_in, right, left)[crossing]].tolist()
    cluster_of = live.ids_of(set(outsiders))
    best: dict[int, float] = {}
    for score, record in sorted(zip(pairs.scores[likely[crossing]].tolist(), outsiders, strict=True), reverse=True):
        if record in cluster_of:
            best.setdefault(cluster_of[record], score)
    return [(view, best[view.number]) for view in views(dataset, list(best)[:most])]


def next_unchecked(dataset: Dataset, cluster: ClusterView) -> int | None:
    """The unconfirmed cluster that follows this one, from the least sure up."""
    unchecked = cluster_numbers(dataset, confirmed=False).exclude(number=cluster.number)
    confidence = cluster.confidence or 0
    later = unchecked.filter(Q(confidence__gt=confidence) | Q(confidence=confidence, number__gt=cluster.number))
    return (None if cluster.confirmed else later.first()) or unchecked.first()
