"""librdkafka's mock cluster: brokers inside this process that real clients reach over
loopback.
"""

import json
from collections import defaultdict
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

PARTITIONS = 4  # of each topic that it makes
PATIENCE_SECONDS = 60


class MockKafka:
    def __init__(self) -> None:
        self._cluster = Producer({"test.mock.num.brokers": 1, "log_level": 3})
        brokers = self._cluster.list_topics(timeout=PATIENCE_SECONDS).brokers.values()
        self.brokers = ",".join(f"{broker.host}:{broker.port}" for broker in brokers)
        self._producer = Producer(
            {"bootstrap.servers": self.brokers, "compression.type": "lz4"}
        )
        self._reader = Consumer(
            {
                "bootstrap.servers": self.brokers,
                "group.id": "reader",
                "fetch.wait.max.ms": 10,
            }
        )
        self._read: dict[str, list[Any]] = defaultdict(list)
        self._next: dict[tuple[str, int], int] = {}

    def close(self) -> None:
        self._reader.close()
        del self._producer, self._cluster

    def send(self, topic: str, key: object, value: object, **details: Any) -> None:
        self._producer.produce(topic, _encoded(value), _encoded(key), **details)

    def flush(self) -> None:
        if self._producer.flush(PATIENCE_SECONDS):
            raise TimeoutError("The mock cluster did not take every message.")

    def messages(self, topic: str) -> list[Any]:
        """All that the topic has been given so far, in order within each partition."""
        places = [
            TopicPartition(topic, number, OFFSET_BEGINNING)
            for number in range(PARTITIONS)
        ]
        if (topic, 0) not in self._next:
            self._producer.list_topics(topic, timeout=PATIENCE_SECONDS)
            self._reader.incremental_assign(places)
            self._next |= {(topic, place.partition): 0 for place in places}
        for place in places:
            end = self._reader.get_watermark_offsets(place, timeout=PATIENCE_SECONDS)[1]
            while self._next[topic, place.partition] < end:
                self._fetch()
        return self._read[topic]

    def _fetch(self) -> None:
        message: Any = self._reader.poll(PATIENCE_SECONDS)
        if message is None or message.error():
            raise TimeoutError(
                f"The mock cluster cannot be read: {message and message.error()}"
            )
        self._read[message.topic()].append(message)
        self._next[message.topic(), message.partition()] = message.offset() + 1

    def table(self, topic: str) -> dict[str, Any]:
        """The topic as compaction would leave it."""
        latest = {
            message.key().decode(): message.value() for message in self.messages(topic)
        }
        return {
            key: json.loads(value) for key, value in latest.items() if value is not None
        }

    def committed(self, group: str, topic: str) -> int:
        """The sum of a consumer group's offsets."""
        onlooker = Consumer({"bootstrap.servers": self.brokers, "group.id": group})
        try:
            places = [TopicPartition(topic, number) for number in range(PARTITIONS)]
            return sum(
                max(place.offset, 0)
                for place in onlooker.committed(places, timeout=PATIENCE_SECONDS)
            )
        finally:
            onlooker.close()


def _encoded(part: object) -> bytes | None:
    if part is None or isinstance(part, bytes):
        return part
    return (part if isinstance(part, str) else json.dumps(part)).encode()
