"""The process behind `twinsift stream`: read, store, commit, publish.

The matcher process does the matching.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any, TypeVar

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils import timezone

from catalog.errors import Refusal
from catalog.streams.models import Stream
from twinsift.streaming import clients, intake, streams
from twinsift.streaming.messages import Message
from twinsift.streaming.relay import Relay

BATCH = 500
IDLE_SECONDS = 0.2
LAG_SECONDS = 10
RETRY_SECONDS = 2

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


class Stopped(Exception):
    """Asked to stop while the database was away.

    What was read and not stored will be read again.
    """


class Member:
    """One member of the consumer group.

    The one that has partition 0 also publishes, so that order is kept.
    """

    def __init__(
        self, stream: Stream, producer: Producer, stop: threading.Event
    ) -> None:
        self._dataset, self._topic, self._stop = (
            stream.dataset,
            stream.records_topic,
            stop,
        )
        self._consumer = clients.consumer(stream.consumer_group)
        self._relay = Relay(stream.dataset, producer)
        self._next: dict[int, int] = {}
        self._publishes = False
        self._lag_due = 0.0

    def run(self) -> None:
        self._consumer.subscribe(
            [self._topic], on_assign=self._assigned, on_revoke=self._revoked
        )
        busy = False
        try:
            while not self._stop.is_set():
                busy = self._take(0 if busy else IDLE_SECONDS)
                if self._publishes:
                    busy |= self._patiently(self._relay.send_some)
                    self._patiently(self._measure_lag)
        except Stopped:
            pass
        except KafkaException as error:
            raise Refusal(
                f"Kafka's client cannot go on: {error.args[0].str()}. Nothing is lost."
            ) from error
        finally:
            self._consumer.close()

    def _take(self, seconds: float) -> bool:
        """Says whether more may be waiting."""
        batch: list[Message] = []
        for found in self._consumer.consume(BATCH, seconds):
            if (error := found.error()) is None:
                message = _plain(found)
                if message.offset < self._next.get(message.partition, 0):
                    self._store(batch)
                    batch = []
                    if self._start_over_if_new():
                        for place in self._consumer.assignment():
                            place.offset = OFFSET_BEGINNING
                            self._consumer.seek(place)
                        return True
                self._next[message.partition] = message.offset + 1
                batch.append(message)
            elif clients.is_fatal(error):
                raise KafkaException(error)
            else:
                logger.warning("Reading %s: %s", self._topic, error.str())
        self._store(batch)
        return len(batch) == BATCH

    def _store(self, batch: list[Message]) -> None:
        if batch:
            self._patiently(partial(intake.store, self._dataset, batch))
            # Only now: a crash before this repeats the batch, which changes nothing.
            self._commit({message.partition: message.offset + 1 for message in batch})
            logger.info(
                "Stored %s messages", len(batch), extra={"dataset": self._dataset.name}
            )

    def _start_over_if_new(self) -> bool:
        """If the topic is not the one that was read, though it has its name."""
        stream = self._patiently(partial(streams.find, self._dataset))
        with closing(clients.reader(stream.consumer_group)) as probe:
            partitions = clients.partitions(probe, self._topic)
            is_new = bool(partitions) and any(
                int(number) not in partitions
                or _differs(
                    probe, TopicPartition(self._topic, int(number), offset - 1), digest
                )
                for number, (offset, digest) in stream.places.items()
                if offset
            )
        if is_new:
            logger.warning("%s was made anew, and is read from its start", self._topic)
            self._next.clear()
            self._patiently(partial(self._start_over, partitions))
        return is_new

    def _start_over(self, partitions: list[int]) -> None:
        with transaction.atomic():
            streams.start_over(stream := streams.find(self._dataset.lock()), partitions)
            stream.save(update_fields=["places"])

    def _commit(self, offsets: dict[int, int]) -> None:
        places = [
            TopicPartition(self._topic, partition, offset)
            for partition, offset in offsets.items()
        ]
        try:
            self._consumer.commit(offsets=places, asynchronous=False)
        except KafkaException as error:  # as in a rebalance
            logger.warning(
                "Offsets were not committed, so messages may come twice: %s",
                error.args[0].str(),
            )

    def _assigned(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        """Start at the group's offset, or the database's if that is behind, as it is
        after a restore.
        """
        committed = (
            consumer.committed(partitions, timeout=6 * clients.PATIENCE_SECONDS)
            if partitions
            else []
        )
        self._next.clear()
        self._start_over_if_new()
        stored = self._patiently(partial(self._note_starts, committed))
        for partition, group in zip(partitions, committed, strict=True):
            offset = stored[str(partition.partition)][0]
            if group.offset > offset:
                partition.offset = offset or OFFSET_BEGINNING
        consumer.assign(partitions)
        self._publishes = any(partition.partition == 0 for partition in partitions)
        logger.info(
            "Reading partitions %s of %s",
            [one.partition for one in partitions],
            self._topic,
        )

    def _note_starts(self, committed: list[TopicPartition]) -> dict[str, list[int]]:
        with transaction.atomic():
            stream = streams.find(self._dataset.lock())
            stream.places = {
                str(one.partition): [max(one.offset, 0), ""] for one in committed
            } | stream.places
            stream.save(update_fields=["places"])
        return stream.places

    def _revoked(self, _consumer: Consumer, _partitions: list[TopicPartition]) -> None:
        self._publishes = False

    def _measure_lag(self) -> None:
        """Of the whole group."""
        if time.monotonic() < self._lag_due:
            return
        self._lag_due = time.monotonic() + LAG_SECONDS
        try:
            lag = lag_of(self._consumer, self._topic)
        except KafkaException as error:
            logger.warning("The lag cannot be measured: %s", error.args[0].str())
        else:
            Stream.objects.filter(pk=self._dataset.pk).update(
                lag=lag, lag_measured_at=timezone.now()
            )

    def _patiently(self, work: Callable[[], Result]) -> Result:
        """Wait for a database that is restarting, busy or full."""
        while True:
            try:
                return work()
            except (OperationalError, InterfaceError) as error:
                logger.warning(
                    "The database cannot be used, and will be tried again: %s", error
                )
                connection.close()
                if self._stop.wait(RETRY_SECONDS):
                    raise Stopped from error


def _differs(probe: Consumer, place: TopicPartition, digest: str) -> bool:
    """Whether the last message that was stored from a partition is not in its place.

    One that has expired or was compacted away tells nothing.
    """
    low, high = probe.get_watermark_offsets(place, timeout=clients.PATIENCE_SECONDS)
    if not (digest and low <= place.offset < high):
        return high <= place.offset
    probe.assign([place])
    if (found := probe.poll(6 * clients.PATIENCE_SECONDS)) is None:
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
    is_there = not found.error() and found.offset() == place.offset
    return is_there and _plain(found).digest != digest


def lag_of(consumer: Consumer, topic: str) -> int:
    partitions = [
        TopicPartition(topic, one) for one in clients.partitions(consumer, topic)
    ]
    lag = 0
    for place in (
        consumer.committed(partitions, timeout=clients.PATIENCE_SECONDS)
        if partitions
        else []
    ):
        low, high = consumer.get_watermark_offsets(
            place, timeout=clients.PATIENCE_SECONDS
        )
        lag += max(high - max(place.offset, low), 0)
    return lag


def _plain(found: Any) -> Message:
    try:
        headers = dict(found.headers() or ())
    except (UnicodeDecodeError, SystemError):  # a header's name is not UTF-8
        headers = {}
    return Message(
        found.partition(),
        found.offset(),
        found.timestamp()[1],
        found.key(),
        found.value(),
        headers,
    )
