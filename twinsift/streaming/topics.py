"""Making a stream's topics, and keeping that of its groups compacted.

A group is published only when it changes, and by default Kafka deletes a message after
seven days.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import (
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewTopic,
    ResourceType,
)

from catalog.errors import Refusal
from catalog.streams.models import Stream
from twinsift.streaming import clients, streams

POLICY, COMPACT = "cleanup.policy", "compact"

logger = logging.getLogger(__name__)


class Topics:
    def __init__(self) -> None:
        self._producer, self._admin = clients.producer(), clients.admin()

    def make(self, stream: Stream) -> bool:
        """Says whether the topic of groups is new, or may have lost some."""
        names, groups = streams.topics(stream), stream.groups_topic
        missing = self.missing(names)
        self._ask(
            self._admin.create_topics,
            [
                NewTopic(one, config={POLICY: COMPACT} if one == groups else {})
                for one in missing
            ],
        )
        self._wait_for(missing)
        if (policy := self.policy(groups)) is None:
            logger.warning("The brokers do not say whether %s is compacted", groups)
        elif policy != COMPACT:
            entry = ConfigEntry(
                POLICY, COMPACT, incremental_operation=AlterConfigOpType.SET
            )
            change = ConfigResource(
                ResourceType.TOPIC, groups, incremental_configs=[entry]
            )
            if not self._ask(self._admin.incremental_alter_configs, [change]):
                raise Refusal(not_compacted(groups, policy))
            return True
        return groups in missing

    def missing(self, names: list[str]) -> list[str]:
        with self._reaching():
            listed = self._producer.list_topics(timeout=clients.PATIENCE_SECONDS).topics
        return [name for name in names if name not in listed or listed[name].error]

    def policy(self, name: str) -> str | None:
        """None if this client may not know."""
        resource = ConfigResource(ResourceType.TOPIC, name)
        found = self._ask(self._admin.describe_configs, [resource])
        return found[0][POLICY].value if found and POLICY in found[0] else None

    def partitions(self, name: str) -> list[int]:
        with self._reaching():
            return clients.partitions(self._producer, name)

    def keys_in(self, name: str, group: str) -> set[bytes]:
        keys, unread = set(), self.partitions(name)
        with closing(clients.reader(group)) as reader:
            reader.assign(
                [TopicPartition(name, one, OFFSET_BEGINNING) for one in unread]
            )
            while unread:
                found: Any = reader.poll(6 * clients.PATIENCE_SECONDS)
                error = (
                    found.error()
                    if found is not None
                    else KafkaError(KafkaError._TIMED_OUT)
                )
                if error is None:
                    keys.add(found.key() or b"")
                elif error.code() == KafkaError._PARTITION_EOF:
                    unread = [one for one in unread if one != found.partition()]
                else:
                    raise Refusal(f"The topic {name} cannot be read: {error.str()}.")
        return keys

    def _wait_for(self, names: list[str]) -> None:
        deadline = time.monotonic() + clients.PATIENCE_SECONDS
        with self._reaching():
            for name in names:  # which has a broker that makes topics by itself do so
                self._producer.list_topics(name, timeout=clients.PATIENCE_SECONDS)
        while missing := self.missing(names):
            if time.monotonic() > deadline:
                raise Refusal(not_found(missing))
            time.sleep(0.5)  # a new topic takes a moment to show

    def _ask(self, call: Callable[..., Any], subjects: list[Any]) -> list[Any]:
        """The answers about those that the brokers did not refuse."""
        with self._reaching():
            cluster = self._admin.list_topics(timeout=clients.PATIENCE_SECONDS)
        if not subjects or cluster.controller_id not in cluster.brokers:
            return []
        answers = []
        for answer in call(subjects, request_timeout=clients.PATIENCE_SECONDS).values():
            try:
                answers.append(answer.result())
            except KafkaException as refusal:
                logger.warning("The brokers refuse: %s", refusal.args[0].str())
        return answers

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except KafkaException as failure:
            # Only this hands over the client's log, which has the cause, such as a
            # wrong password.
            self._producer.poll(0)
            cause = failure.args[0].str()
            raise Refusal(
                f"The brokers in KAFKA_BROKERS cannot be reached: {cause}."
            ) from failure


def not_found(names: list[str]) -> str:
    listed = ", ".join(names)
    return f"These topics do not exist, or this client may not use them: {listed}."


def not_compacted(name: str, policy: str) -> str:
    return (
        f"The topic {name} has {POLICY}={policy}, so groups would vanish from it. Set "
        f"that to {COMPACT}, or let `twinsift stream` alter it."
    )
