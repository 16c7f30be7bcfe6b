"""Posting the feed's `pending` and `decided` events: in order, and until accepted."""

from datetime import timedelta

from django.utils import timezone

from catalog.api.feed import EventSerializer
from catalog.clusters import events
from catalog.models import ClusterEvent, Dataset
from evaluation.alerts.delivery import post
from evaluation.models import DecisionHook, Watch

KINDS = (ClusterEvent.Kind.PENDING, ClusterEvent.Kind.DECIDED)
MOST_EVENTS = 500
# Longer than a request may take, so that no other worker posts meanwhile.
CLAIM = timedelta(minutes=1)
LONGEST_PAUSE_SECONDS = 600


def follow_address(watch: Watch) -> None:
    """A webhook hears what happens after it is set. A mended one hears what waits."""
    hook = DecisionHook.objects.filter(dataset=watch.dataset)
    if not watch.decision_webhook:
        hook.delete()
    elif not hook.exclude(failures=0).update(due_at=timezone.now()):
        hook.get_or_create(
            dataset=watch.dataset, defaults={"cursor": _now(watch.dataset)}
        )


def post_all() -> None:
    due = DecisionHook.objects.filter(due_at__lte=timezone.now())
    for hook in due.select_related("dataset"):
        upto = _now(hook.dataset)
        unclaimed = DecisionHook.objects.filter(
            pk=hook.pk, cursor=hook.cursor, due_at=hook.due_at
        )
        if upto > hook.cursor and unclaimed.update(due_at=timezone.now() + CLAIM):
            _post(hook, upto)


def _now(dataset: Dataset) -> int:
    return events.feed(dataset, None, 0).cursor


def _post(hook: DecisionHook, upto: int) -> None:
    dataset, row = hook.dataset, DecisionHook.objects.filter(pk=hook.pk)
    waiting = dataset.events.filter(pk__gt=hook.cursor, pk__lte=upto, kind__in=KINDS)
    found = list(
        waiting.select_related("record", "master").order_by("pk")[:MOST_EVENTS]
    )
    body = {"dataset": dataset.name, "events": EventSerializer(found, many=True).data}
    try:
        if found:
            post(Watch.of(dataset).decision_webhook, body)
    except OSError as error:
        pause = timedelta(
            seconds=min(2 ** min(hook.failures, 20), LONGEST_PAUSE_SECONDS)
        )
        row.update(
            due_at=timezone.now() + pause, failures=hook.failures + 1, error=str(error)
        )
    else:
        cursor = found[-1].pk if len(found) == MOST_EVENTS else upto
        row.update(cursor=cursor, due_at=timezone.now(), failures=0, error="")
