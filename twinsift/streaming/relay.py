"""Emptying the outbox into Kafka.

A row is deleted only when the brokers have all its messages.
"""

import logging
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import F, QuerySet

from catalog.models import Dataset
from catalog.streams import outbox
from catalog.streams.models import Outgoing, Stream
from twinsift.streaming import clients, outputs, streams

if TYPE_CHECKING:
    from confluent_kafka import KafkaError, Producer

ITEMS_PER_ROUND = 5000
# Live traffic that comes during a replay waits for this many of its items at most.
REPLAYED_ITEMS_PER_ROUND = outbox.ITEMS_PER_ROW
RETRY_SECONDS = 5

logger = logging.getLogger(__name__)


class Relay:
    def __init__(self, dataset: Dataset, producer: "Producer") -> None:
        self._dataset, self._producer, self._most_bytes = (
            dataset,
            producer,
            clients.most_bytes(),
        )
        self._resting_until = {False: 0.0, True: 0.0}

    def send_some(self) -> bool:
        """Send the oldest live rows or, with none, some of a replay.

        Says whether anything was sent.
        """
        self._dataset.refresh_from_db()
        stream, ready = streams.find(self._dataset), outbox.ready(self._dataset)
        for is_replay, most in (
            (False, ITEMS_PER_ROUND),
            (True, REPLAYED_ITEMS_PER_ROUND),
        ):
            if time.monotonic() < self._resting_until[is_replay]:
                continue
            if rows := _oldest(ready.filter(replay__isnull=not is_replay), most):
                sent = self._publish(outputs.render(stream, rows, self._most_bytes))
                if sent is not None:
                    self._forget(rows, sent)
                    return True
                self._resting_until[is_replay] = time.monotonic() + RETRY_SECONDS
        return False

    def _publish(self, messages: Iterable[outputs.Output]) -> int | None:
        """The number of messages, or None unless every one was acknowledged."""
        from confluent_kafka import KafkaException

        def send(one: outputs.Output) -> None:
            self._producer.produce(
                one.topic,
                one.value,
                one.key,
                headers=one.headers,
                on_delivery=lambda error, _: outcomes.append(error),
            )

        outcomes: list[KafkaError | None] = []
        try:
            for one in messages:
                try:
                    send(one)
                except BufferError:  # the producer's queue is full
                    self._producer.flush()
                    if any(outcomes):
                        break
                    send(one)
        except KafkaException as failure:
            if clients.is_fatal(failure.args[0]):
                raise
            outcomes.append(failure.args[0])
        finally:
            self._producer.flush()  # ends by delivery.timeout.ms
        if error := next(filter(None, outcomes), None):
            logger.warning(
                "Publishing failed, and will be tried again: %s", error.str()
            )
            return None
        return len(outcomes)

    def _forget(self, rows: list[Outgoing], sent: int) -> None:
        with transaction.atomic():
            deleted = Outgoing.objects.filter(pk__in=[row.pk for row in rows]).delete()[
                0
            ]
            is_on = Stream.objects.filter(pk=self._dataset.pk).update(
                published=F("published") + sent
            )
            if is_on and deleted < len(rows):
                # Another relay took over while this one stalled, and our older reading
                # may have arrived last.
                for row in rows:
                    if row.kind in (Outgoing.Kind.GROUPS, Outgoing.Kind.DECISIONS):
                        outbox.add(self._dataset, Outgoing.Kind(row.kind), row.items)


def _oldest(rows: QuerySet[Outgoing], most_items: int) -> list[Outgoing]:
    chosen, items = [], 0
    for row, size in rows.values_list("pk", "size")[:most_items]:
        if items < most_items:
            chosen.append(row)
            items += size
    return list(rows.filter(pk__in=chosen)) if chosen else []
