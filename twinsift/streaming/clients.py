"""Kafka's clients, set up from the environment."""

import configparser
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings

from catalog.errors import Refusal

if TYPE_CHECKING:
    from confluent_kafka import Consumer, KafkaError, Producer
    from confluent_kafka.admin import AdminClient

PATIENCE_SECONDS = 10

logger = logging.getLogger("kafka")


def consumer(group: str, **needed: Any) -> "Consumer":
    usual = {"auto.offset.reset": "earliest", "fetch.wait.max.ms": 100}
    # A member is handed all its partitions at once, which the cooperative protocols do
    # not do.
    assigning = {"group.protocol": "classic", "partition.assignment.strategy": "range"}
    return _client(
        "Consumer",
        usual,
        {"group.id": group, "enable.auto.commit": False, **assigning, **needed},
    )


def reader(group: str) -> "Consumer":
    """For partitions that it is assigned. It tells where each of them ends."""
    return consumer(group, **{"enable.partition.eof": True})


def producer() -> "Producer":
    # The partitioner is that of Java's clients, so that topics with the same keys can
    # be joined.
    usual = {
        "partitioner": "murmur2_random",
        "compression.type": "lz4",
        "delivery.timeout.ms": 30_000,
    }
    return _client("Producer", usual, {"enable.idempotence": True, "acks": "all"})


def admin() -> "AdminClient":
    return _client("AdminClient", {}, {})


def partitions(client: "Consumer | Producer", topic: str) -> list[int]:
    found = client.list_topics(topic, timeout=PATIENCE_SECONDS)
    return list(found.topics[topic].partitions)


def is_fatal(error: "KafkaError") -> bool:
    """Whether the client is of no more use.

    `consume` and `produce` say so by the code, and leave the flag unset.
    """
    return error.fatal() or error.code() == error._FATAL


def _client(kind: str, usual: dict[str, Any], needed: dict[str, Any]) -> Any:
    if not settings.KAFKA_BROKERS:
        raise Refusal(
            "Set KAFKA_BROKERS to the brokers' addresses, as HOST:PORT separated by "
            "commas."
        )
    try:
        import confluent_kafka
        import confluent_kafka.admin
    except ImportError as error:
        raise Refusal(
            "Streaming needs the `kafka` extra: uv sync --extra kafka, or pip install "
            '".[kafka]"'
        ) from error
    config = {"client.id": "twinsift", **usual, **_from_file(kind), **needed}
    try:
        module = confluent_kafka.admin if kind == "AdminClient" else confluent_kafka
        return getattr(module, kind)(
            config | {"bootstrap.servers": settings.KAFKA_BROKERS, "logger": logger}
        )
    except confluent_kafka.KafkaException as error:
        raise Refusal(
            f"The settings in KAFKA_CONFIG cannot be used: {error.args[0].str()}"
        ) from error


def _from_file(kind: str) -> dict[str, str]:
    """librdkafka's properties: those before any section, and those of [consumer] or
    [producer].
    """
    if not settings.KAFKA_CONFIG:
        return {}
    parser = configparser.ConfigParser(
        interpolation=None, delimiters=["="], strict=False
    )
    try:
        parser.read_string(
            "[consumer]\n[producer]\n[DEFAULT]\n"
            f"{Path(settings.KAFKA_CONFIG).read_text('utf-8')}"
        )
    except OSError as error:
        raise Refusal(
            f"The file in KAFKA_CONFIG cannot be read: {error.strerror}."
        ) from error
    except (configparser.Error, UnicodeDecodeError):
        # The line is not repeated, as it may hold a password.
        raise Refusal(
            "The file in KAFKA_CONFIG must hold lines such as "
            "security.protocol=SASL_SSL."
        ) from None
    # An administrator signs in as the producer does.
    return dict(parser["consumer" if kind == "Consumer" else "producer"])
