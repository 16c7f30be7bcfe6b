"""Emptying the outbox into Kafka.

A row is deleted only when the brokers have all its messages, or what stands in for
one that they refuse.
"""

import logging
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from django.db import transaction
from django.db.models import F, QuerySet

from catalog.models import Dataset
from catalog.streams import outbox
from catalog.streams.models import Outgoing, Stream
from twinsift.streaming import clients, outputs, streams
from twinsift.streaming.outputs import Output

if TYPE_CHECKING:
    from confluent_kafka import KafkaError, Producer

Kind = Outgoing.Kind
Errors = list["KafkaError | None"]
ITEMS_PER_ROUND = 5000
# Live traffic that comes during a replay waits for this many of its items at most.
REPLAYED_ITEMS_PER_ROUND = outbox.ITEMS_PER_ROW
RETRY_SECONDS = 5

# Each is sent in order, and waits for no other's topic. A replay comes last.
LANES = (
    [Kind.GROUPS],
    [Kind.SCORES, Kind.DECISIONS],
    [Kind.DEAD_LETTERS],
    [Kind.REPLAYED_GROUPS, Kind.REPLAYED_SCORES],
)
# Errors that a message would meet on each try. Others pass, or are its topic's.
REFUSALS = (
    "MSG_SIZE_TOO_LARGE",
    "RECORD_LIST_TOO_LARGE",
    "INVALID_RECORD",
    "INVALID_MSG",
)

logger = logging.getLogger(__name__)


@dataclass
class Lane:
    kinds: list[Outgoing.Kind]
    resting_until: float = 0.0
    # What the brokers have of the rows that wait, so that another try leaves it out.
    taken: dict[object, bytes | None] = field(default_factory=dict)


class Relay:
    def __init__(self, dataset: Dataset, producer: "Producer") -> None:
        self._dataset, self._producer = dataset, producer
        *self._live, self._replay = map(Lane, LANES)

    def send_some(self) -> bool:
        """Send the oldest live rows or, with none, some of a replay.

        Says whether anything was sent.
        """
        self._dataset.refresh_from_db()
        stream, ready = streams.find(self._dataset), outbox.ready(self._dataset)
        sent = [self._send(stream, one, ready, ITEMS_PER_ROUND) for one in self._live]
        return any(sent) or self._send(
            stream, self._replay, ready, REPLAYED_ITEMS_PER_ROUND
        )

    def _send(
        self, stream: Stream, lane: Lane, ready: QuerySet[Outgoing], most: int
    ) -> bool:
        if time.monotonic() < lane.resting_until:
            return False
        if not (rows := _oldest(ready.filter(kind__in=lane.kinds), most)):
            return False
        messages = list(outputs.render(stream, rows))
        wanted = [one for one in messages if lane.taken.get(_name(one), 0) != one.value]
        errors = self._publish(stream, wanted)
        if error := next(filter(None, errors), None):
            logger.warning(
                "Publishing failed, and will be tried again: %s", error.str()
            )
            lane.resting_until = time.monotonic() + RETRY_SECONDS
            for one, failure in zip(wanted, errors, strict=True):
                lane.taken[_name(one)] = b"unknown" if failure else one.value
            return False
        lane.taken.clear()
        self._forget(rows, len(messages))
        return True

    def _publish(self, stream: Stream, messages: list[Output]) -> Errors:
        """For each, None once it needs no further try.

        A broker refuses a whole batch for one message, which halving then finds.
        """
        errors = self._produce(messages)
        refused = [
            at for at, one in enumerate(errors) if one and one.name() in REFUSALS
        ]
        if len(messages) > 1:
            for half in filter(None, (refused[::2], refused[1::2])):
                again = self._publish(stream, [messages[at] for at in half])
                for at, error in zip(half, again, strict=True):
                    errors[at] = error
        elif refused and (error := errors[0]):
            if other := outputs.in_place_of(stream, messages[0], error.str()):
                return self._publish(stream, [other])
            logger.error("Kafka refuses this dead letter: %s", messages[0].headers)
            return [None]
        return errors

    def _produce(self, messages: list[Output]) -> Errors:
        from confluent_kafka import KafkaError, KafkaException

        def send(at: int, one: Output) -> None:
            self._producer.produce(
                one.topic,
                one.value,
                one.key,
                headers=one.headers,
                on_delivery=lambda error, _: outcomes.update({at: error}),
            )

        outcomes: dict[int, KafkaError | None] = {}
        try:
            for at, one in enumerate(messages):
                try:
                    try:
                        send(at, one)
                    except BufferError:  # the producer's queue is full
                        self._producer.flush()
                        if any(outcomes.values()):
                            break
                        send(at, one)
                except KafkaException as failure:
                    if clients.is_fatal(failure.args[0]):
                        raise
                    outcomes[at] = failure.args[0]
        finally:
            self._producer.flush()  # ends by delivery.timeout.ms
        unsent = KafkaError(KafkaError._QUEUE_FULL)
        return [outcomes.get(at, unsent) for at in range(len(messages))]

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


def _name(message: Output) -> object:
    return message.topic, message.key, *message.headers.items()


def _oldest(rows: QuerySet[Outgoing], most_items: int) -> list[Outgoing]:
    chosen, items = [], 0
    for row, size in rows.values_list("pk", "size")[:most_items]:
        if items < most_items:
            chosen.append(row)
            items += size
    return list(rows.filter(pk__in=chosen)) if chosen else []
