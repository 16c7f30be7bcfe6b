"""A dataset's live result in numbers."""

from dataclasses import dataclass

from django.db.models import Count, Q, Sum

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


def totals(dataset: Dataset, generation: int | None = None) -> dict[str, int]:
    """`clusters` counts the entities with two or more records, and `duplicates` the
    records beyond one each.
    """
    generation = generation or dataset.generation
    records = dataset.memberships.filter(generation=generation).count()
    found = dataset.clusters.filter(generation=generation).aggregate(
        clusters=Count("pk"),
        members=Sum("size", default=0),
        confirmed=Count("pk", filter=Q(confirmed=True)),
    )
    duplicates = found.pop("members") - found["clusters"]
    return {
        "records": records,
        "entities": records - duplicates,
        "duplicates": duplicates,
        **found,
    }


def rates_by_source(dataset: Dataset) -> list[SourceRate]:
    """For each source, largest first: how many of its records have a duplicate
    anywhere.
    """
    clusters = dataset.clusters.filter(generation=dataset.generation).values("number")
    sources = (
        dataset.memberships.filter(generation=dataset.generation)
        .values_list("record__source")
        .annotate(
            records=Count("pk"), duplicated=Count("pk", filter=Q(cluster__in=clusters))
        )
        .order_by("-records", "record__source")
    )
    return [SourceRate(*row) for row in sources]


def cluster_sizes(dataset: Dataset) -> list[tuple[str, int]]:
    """How many clusters fall in each band of sizes, up to the last that has any."""
    counts = dict(
        dataset.clusters.filter(generation=dataset.generation)
        .values_list("size")
        .annotate(Count("pk"))
    )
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
    live = dataset.memberships.filter(generation=dataset.generation)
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
