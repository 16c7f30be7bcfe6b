"""The feed: what befell clusters and records, and where an absorbed id leads."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass

from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from catalog.bulk import insert_rows
from catalog.models import ClusterEvent, Dataset, Decision


@dataclass(frozen=True)
class FeedPage:
    events: list[ClusterEvent]
    cursor: int
    more: bool


def log(
    dataset: Dataset,
    moves: Mapping[tuple[int, int], int],
    surviving: Container[int],
    decision: Decision | None = None,
) -> dict[str, int]:
    """Log how many records went from one id to another, and return the number of events
    of each kind.

    An id that did not survive was merged into the cluster that took most of its
    records.
    """
    absorbed: set[int] = set()
    events = []
    for origin, target in sorted(
        moves, key=lambda move: (move[0], -moves[move], move[1])
    ):
        merged = origin not in surviving and origin not in absorbed
        if merged:
            absorbed.add(origin)
        events.append(
            (
                (ClusterEvent.Kind.MERGE if merged else ClusterEvent.Kind.SPLIT).value,
                origin,
                target,
            )
        )
    cause = decision and decision.pk
    _insert(dataset, ["decision_id"], ((*event, cause) for event in events))
    return {"merges": len(absorbed), "splits": len(events) - len(absorbed)}


def log_records(
    dataset: Dataset,
    kind: ClusterEvent.Kind,
    clusters: Mapping[int, int],
    masters: Mapping[int, int] | None = None,
) -> None:
    """`clusters` has each record's cluster, and `masters` a cluster's master record."""
    master = (masters or {}).get
    _insert(
        dataset,
        ["record_id", "master_id"],
        (
            (kind.value, cluster, cluster, record, master(cluster))
            for record, cluster in sorted(clusters.items())
        ),
    )


def _insert(dataset: Dataset, columns: list[str], events: Iterable[Sequence]) -> None:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    shared = ["dataset_id", "generation", "created_at", "kind", "origin", "target"]
    insert_rows(
        ClusterEvent,
        shared + columns,
        ((dataset.pk, dataset.generation, now, *event) for event in events),
    )


def feed(dataset: Dataset, cursor: int | None, most: int) -> FeedPage:
    """The events after a cursor. With None, no events and the cursor of this moment.

    Events are logged under the dataset's lock, so none can appear later behind a cursor
    that was given out.
    """
    events = dataset.events.select_related("record", "master").order_by("pk")
    if cursor is None:
        return FeedPage([], events.values_list("pk", flat=True).last() or 0, more=False)
    found = list(events.filter(pk__gt=cursor)[: most + 1])
    return FeedPage(
        found[:most], found[:most][-1].pk if found else cursor, more=len(found) > most
    )


def moves_of(dataset: Dataset, number: int) -> QuerySet[ClusterEvent]:
    """A cluster's merges and splits, newest first."""
    # Each side names all that its partial index needs.
    moves = Q(dataset=dataset, record=None)
    return ClusterEvent.objects.filter(
        Q(moves, origin=number) | Q(moves, target=number)
    ).order_by("-pk")


def resolve(dataset: Dataset, number: int) -> int | None:
    """The live cluster that an id stands for, or None."""
    live = dataset.live_memberships
    while 0 < number <= dataset.last_cluster:
        if live.filter(cluster=number).exists():
            return number
        # An id that took records after it was absorbed had been brought back by an
        # undo, and then died out.
        last = (
            moves_of(dataset, number)
            .exclude(origin=number, kind=ClusterEvent.Kind.SPLIT)
            .first()
        )
        number = last.target if last and last.origin == number else 0
    return None
