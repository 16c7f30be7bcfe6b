"""Merges and splits, and where an absorbed id leads."""

from collections.abc import Container, Mapping
from dataclasses import dataclass

from django.db import connection
from django.db.models import Q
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
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    insert_rows(
        ClusterEvent,
        [
            "dataset_id",
            "generation",
            "decision_id",
            "created_at",
            "kind",
            "origin",
            "target",
        ],
        (
            (dataset.pk, dataset.generation, decision and decision.pk, now, *event)
            for event in events
        ),
    )
    return {"merges": len(absorbed), "splits": len(events) - len(absorbed)}


def feed(dataset: Dataset, cursor: int | None, most: int) -> FeedPage:
    """The events after a cursor. With None, no events and the cursor of this moment.

    Events are logged under the dataset's lock, so none can appear later behind a cursor
    that was given out.
    """
    events = dataset.events.order_by("pk")
    if cursor is None:
        return FeedPage([], events.values_list("pk", flat=True).last() or 0, more=False)
    found = list(events.filter(pk__gt=cursor)[: most + 1])
    return FeedPage(
        found[:most], found[:most][-1].pk if found else cursor, more=len(found) > most
    )


def resolve(dataset: Dataset, number: int) -> int | None:
    """The live cluster that an id stands for, or None."""
    live = dataset.memberships.filter(generation=dataset.generation)
    while 0 < number <= dataset.last_cluster:
        if live.filter(cluster=number).exists():
            return number
        # An id that took records after it was absorbed had been brought back by an
        # undo, and then died out.
        absorbed = Q(dataset=dataset, origin=number, kind=ClusterEvent.Kind.MERGE)
        last = (
            ClusterEvent.objects.filter(absorbed | Q(dataset=dataset, target=number))
            .order_by("pk")
            .last()
        )
        number = last.target if last and last.origin == number else 0
    return None
