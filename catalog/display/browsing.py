"""Listing and searching clusters."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Case, Count, F, FloatField, Min, Q, QuerySet, When
from django.db.models.functions import Coalesce

from catalog import records
from catalog.clusters import events
from catalog.clusters.generation import Generation
from catalog.models import Cluster, Dataset, Membership, RecordVersion
from catalog.records.search import search

ORDERS = {
    "risk": ("-risk", "number"),
    "doubt": ("confirmed", F("confidence").asc(nulls_last=True), "number"),
    "size": ("-size", "number"),
    "id": ("number",),
}
# About how many of a cluster's records do not belong in it, if the scores are to be
# believed.
RISK = Case(
    When(confirmed=True, then=0.0),
    default=(F("size") - 1) * (1 - Coalesce("confidence", 0.0)),
    output_field=FloatField(),
)
HIGH_RISK = 0.25


@dataclass(frozen=True)
class ClusterView:
    """A cluster with its members' content. A lone record is a cluster too."""

    number: int
    members: list[RecordVersion]
    titles: list[str]
    confidence: float | None = None
    confirmed: bool = False
    risk: float = 0

    @property
    def title(self) -> str:
        return self.titles[0]

    @property
    def other_title(self) -> str:
        return next((title for title in self.titles if title != self.title), "")

    @property
    def is_risky(self) -> bool:
        return self.risk >= HIGH_RISK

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
    dataset: Dataset,
    *,
    query: str = "",
    source: str = "",
    confirmed: bool | None = None,
    least_size: int = 0,
    least_risk: float = 0,
    order: str = "risk",
) -> QuerySet[Cluster, int]:
    """The ids of the clusters with duplicates that pass the filters."""
    clusters = dataset.live_clusters.filter(size__gte=least_size).alias(risk=RISK)
    if least_risk:
        clusters = clusters.filter(risk__gte=least_risk)
    if query.strip():
        clusters = clusters.filter(
            number__in=_holding(dataset, query).values("cluster")
        )
    if source:
        members = dataset.live_memberships.filter(record__source=source)
        clusters = clusters.filter(number__in=members.values("cluster"))
    if confirmed is not None:
        clusters = clusters.filter(confirmed=confirmed)
    return clusters.order_by(*ORDERS.get(order, ORDERS["risk"])).values_list(
        "number", flat=True
    )


def search_all(dataset: Dataset, query: str) -> QuerySet[Membership, int]:
    """The ids of clusters of any size that `query` finds; first, where it is an id."""
    found = _holding(dataset, query).values("cluster")
    is_named = Case(When(record__in=_named(dataset, query), then=0), default=1)
    ranked = found.annotate(place=Min(is_named)).order_by("place", "cluster")
    return ranked.values_list("cluster", flat=True)


def lone_records(
    dataset: Dataset, query: str, source: str
) -> QuerySet[Membership, int]:
    """The cluster ids of the records with no duplicate that `query` finds."""
    clusters = dataset.live_clusters.values("number")
    found = _holding(dataset, query).exclude(cluster__in=clusters)
    found = found.filter(record__source=source) if source else found
    return found.order_by("cluster").values_list("cluster", flat=True)


def _holding(dataset: Dataset, query: str) -> QuerySet[Membership]:
    """By words, by a record's id, or by a cluster's."""
    named = _named(dataset, query)
    found = Q(record__in=search(dataset, query).values("record"))
    live = Membership.objects.filter(generation=dataset.rows_generation)
    return live.filter(found | Q(record__in=named) if named else found)


def _named(dataset: Dataset, query: str) -> list[int]:
    """The records with this id, as pages write it, and one of the cluster with it."""
    text = query.replace("\0", " ").strip()
    has_id = Q(key=text)
    if sourced := re.fullmatch(r"(.+) \((.+)\)", text):
        has_id |= Q(key=sourced[1], source=sourced[2])
    named = list(dataset.records.filter(has_id).values_list("pk", flat=True))
    if number := re.fullmatch(r"#?([0-9]{1,18})", text):
        cluster = events.resolve(dataset, int(number[1])) or 0
        members = Generation.live(dataset).memberships.filter(cluster=cluster)
        named += members.values_list("record", flat=True)[:1]
    return named


def views(dataset: Dataset, numbers: Iterable[int]) -> list[ClusterView]:
    """The live clusters with these ids, in the same order."""
    numbers = list(numbers)
    live = Generation.live(dataset)
    cluster_of = live.members(numbers)
    members = defaultdict(list)
    versions = records.current_versions(cluster_of).values()
    for version in sorted(
        versions, key=lambda version: (version.record.source, version.record.key)
    ):
        members[cluster_of[version.record_id]].append(version)
    listed = live.summaries.filter(number__in=numbers).annotate(risk=RISK)
    summaries = {
        row[0]: row[1:]
        for row in listed.values_list("number", "confidence", "confirmed", "risk")
    }
    column = records.title_column(dataset)
    return [
        ClusterView(
            number,
            members[number],
            [records.title(one, column) for one in members[number]],
            *summaries.get(number, ()),
        )
        for number in numbers
        if number in members
    ]


def next_unchecked(dataset: Dataset, cluster: ClusterView) -> int | None:
    """The unconfirmed cluster that follows this one, from the riskiest down."""
    unchecked = cluster_numbers(dataset, confirmed=False, order="risk").exclude(
        number=cluster.number
    )
    later = unchecked.filter(
        Q(risk__lt=cluster.risk) | Q(risk=cluster.risk, number__gt=cluster.number)
    )
    return (later.first() if cluster.risk else None) or unchecked.first()


def new_places(
    dataset: Dataset, query: str = "", source: str = "", least_size: int = 0
) -> QuerySet[Membership, int]:
    """The ids of the clusters, of any size, that hold no record of the master list; the
    largest first.
    """
    live = dataset.live_memberships
    found = live.exclude(
        cluster__in=live.filter(record__source=dataset.reference).values("cluster")
    )
    if query.strip():
        found = found.filter(cluster__in=_holding(dataset, query).values("cluster"))
    if source:
        found = found.filter(
            cluster__in=live.filter(record__source=source).values("cluster")
        )
    return (
        found.values("cluster")
        .annotate(size=Count("pk"))
        .filter(size__gte=least_size)
        .order_by("-size", "cluster")
        .values_list("cluster", flat=True)
    )
