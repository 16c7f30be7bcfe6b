"""A dataset's live result in numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Q, Sum

from catalog.clusters.generation import Summary
from catalog.models import Dataset, Run
from catalog.runs.evidence_store import evidence_folder

SIZE_BANDS = ((2, 2), (3, 3), (4, 4), (5, 5), (6, 10), (11, 50), (51, None))


@dataclass(frozen=True)
class SourceRate:
    source: str
    records: int
    duplicated: int

    @property
    def rate(self) -> float:
        return self.duplicated / self.records


def totals(dataset: Dataset) -> dict[str, int]:
    found = dataset.live_clusters.aggregate(
        clusters=Count("pk"),
        members=Sum("size", default=0),
        confirmed=Count("pk", filter=Q(confirmed=True)),
    )
    return _totals(dataset.live_memberships.count(), **found)


def totals_of(records: int, summaries: Sequence[Summary]) -> dict[str, int]:
    members, confirmed = (sum(one[at] or 0 for one in summaries) for at in (1, 3))
    return _totals(records, len(summaries), int(members), int(confirmed))


def _totals(
    records: int, clusters: int, members: int, confirmed: int
) -> dict[str, int]:
    """`clusters` counts the entities with two or more records, and `duplicates` the
    records beyond one each.
    """
    return {
        "records": records,
        "entities": records - members + clusters,
        "duplicates": members - clusters,
        "clusters": clusters,
        "confirmed": confirmed,
    }


def rates_by_source(dataset: Dataset) -> list[SourceRate]:
    """For each source, largest first: how many of its records have a duplicate
    anywhere.
    """
    clusters = dataset.live_clusters.values("number")
    sources = (
        dataset.live_memberships.values_list("record__source")
        .annotate(
            records=Count("pk"), duplicated=Count("pk", filter=Q(cluster__in=clusters))
        )
        .order_by("-records", "record__source")
    )
    return [SourceRate(*row) for row in sources]


def cluster_sizes(dataset: Dataset) -> list[tuple[str, int]]:
    """How many clusters fall in each band of sizes, up to the last that has any."""
    counts = dict(dataset.live_clusters.values_list("size").annotate(Count("pk")))
    return [
        (
            str(low) if low == high else f"{low}–{high}" if high else f"{low}+",
            sum(
                count for size, count in counts.items() if low <= size <= (high or size)
            ),
        )
        for low, high in SIZE_BANDS
        if low <= max(counts, default=0)
    ]


def master_list(dataset: Dataset) -> dict[str, int]:
    """How many offers have a place of the master list, and how many places the others
    make.
    """
    live = dataset.live_memberships
    offers, masters = (
        live.exclude(record__source=dataset.reference),
        live.filter(record__source=dataset.reference),
    )
    listed = Q(cluster__in=masters.values("cluster"))
    return offers.aggregate(
        assigned=Count("pk", filter=listed),
        new=Count("cluster", filter=~listed, distinct=True),
    )


def change_since(run: Run) -> dict[str, int] | None:
    """What a run changed against the one before it."""
    earlier = run.dataset.runs.filter(number=run.number - 1).first()
    if earlier is None:
        return None
    return {
        name: run.summary[name] - earlier.summary[name]
        for name in ("records", "entities", "clusters")
    }


def needs_run(dataset: Dataset, run: Run | None) -> bool:
    """Whether the settings or model have changed since the live run, or records that
    are not matched yet.
    """
    if run is None:
        return True
    model = dataset.active_model
    is_matched_live = run.change < dataset.records_changed <= dataset.matched_change
    records_changed = run.summary.get("records_changed") if is_matched_live else None
    wanted = (
        evidence_folder(dataset, records_changed).name,
        dataset.threshold,
        dataset.method,
        model.pk if model and not model.outdated else None,
    )
    return (run.evidence, run.threshold, run.method, run.model_id) != wanted
