"""Filling the outbox.

Only for a dataset that `streams`. All of it runs under the dataset's lock, so it notes
ids and leaves the reading to the relay.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from catalog.bulk import batches
from catalog.models import Dataset
from catalog.streams.models import Outgoing, Stream

ITEMS_PER_ROW = 1000

Score = tuple[int, int, float]


def add(
    dataset: Dataset, kind: Outgoing.Kind, items: Iterable[Any], **details: Any
) -> None:
    for part in batches(items, ITEMS_PER_ROW):
        Outgoing.objects.create(
            stream_id=dataset.pk, kind=kind, items=part, size=len(part), **details
        )


def add_groups(dataset: Dataset, numbers: Iterable[int], awaiting: int = 0) -> None:
    """`awaiting` is the change that must be matched before these clusters mean
    anything.
    """
    add(dataset, Outgoing.Kind.GROUPS, sorted(map(int, numbers)), awaiting=awaiting)


def add_decisions(dataset: Dataset, decisions: Iterable[int]) -> None:
    add(dataset, Outgoing.Kind.DECISIONS, decisions)


def add_scores(dataset: Dataset, pairs: Iterable[Score]) -> None:
    least = least_score(dataset)
    add(dataset, Outgoing.Kind.SCORES, (pair for pair in pairs if pair[2] >= least))


def least_score(dataset: Dataset) -> float:
    return Stream.objects.select_related("dataset").get(dataset=dataset).least_score


def ready(dataset: Dataset) -> QuerySet[Outgoing]:
    """A new record's group is held back until it is matched, or it would be announced
    as having no duplicate.
    """
    run = dataset.live_run
    matched = max(dataset.matched_change, run.change if run else 0)
    return Outgoing.objects.filter(stream=dataset.pk, awaiting__lte=matched).order_by(
        "pk"
    )
