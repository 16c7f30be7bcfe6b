"""Real consumers, in threads, in a group on librdkafka's mock cluster."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from unittest.mock import Mock

import pytest
from confluent_kafka import OFFSET_BEGINNING, KafkaError, TopicPartition
from django.db import OperationalError, connection

from benchmarks.mock_kafka import MockKafka
from catalog.errors import Refusal
from catalog.live.owner import Owner
from catalog.models import Dataset
from catalog.records.search import search
from catalog.streams.models import Stream
from tests.support import SHOP, groups, load, run
from tests.system.installation import wait_for
from twinsift.streaming import clients, consuming, intake, streams
from twinsift.streaming.consuming import Member
from twinsift.streaming.topics import Topics

RECORDS, GROUPS, DEAD = (
    f"twinsift.shop.{ending}" for ending in ("records", "groups", "dead-letters")
)


@pytest.fixture
def shop(transactional_db, kafka, settings, tmp_path):
    settings.KAFKA_CONFIG = tmp_path / "kafka.properties"
    settings.KAFKA_CONFIG.write_text(
        "[consumer]\nsession.timeout.ms=3000\nheartbeat.interval.ms=300\n"
    )
    dataset = load(SHOP)
    run(dataset)
    Topics().make(streams.turn_on(dataset))
    return dataset


@contextmanager
def member():
    """Gives a function that waits for a condition, and raises what stopped the member
    if it stops first.
    """

    def consume():
        try:
            Member(streams.find(Dataset.objects.get()), clients.producer(), stop).run()
        finally:
            connection.close()

    def until(condition):
        wait_for(lambda: condition() or running.done())
        assert not running.done(), running.result()

    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(consume)
        try:
            yield until
        finally:
            stop.set()
        running.result()


def send_lamps(kafka, numbers):
    for number in numbers:
        record = {"id": f"f{number}", "source": "north", "title": f"Lamp {number}"}
        kafka.send(RECORDS, record["id"], record, partition=number % 4)
    kafka.flush()


def counts():
    return Stream.objects.values_list("applied", "ignored", "rejected").get()


def test_messages_are_stored_then_committed_then_matched_and_published(
    shop, kafka, monkeypatch
):
    committed_before, store = [], intake.store

    def fail_once(*arguments):
        committed_before.append(kafka.committed("twinsift.shop", RECORDS))
        if len(committed_before) == 1:
            raise OperationalError("the database is restarting")
        store(*arguments)

    monkeypatch.setattr(intake, "store", fail_once)
    monkeypatch.setattr(consuming, "RETRY_SECONDS", 0)
    monkeypatch.setattr(consuming, "LAG_SECONDS", 0)
    drill = {
        "id": "e2",
        "source": "north",
        "title": "Brontek D18 cordless drill",
        "price": "88",
    }
    kafka.send(RECORDS, "e2", drill, headers={"version": "2"})
    kafka.send(
        RECORDS, "e2", drill | {"title": "Out of date"}, headers={"version": "1"}
    )
    kafka.send(RECORDS, "a1", None)
    kafka.send(RECORDS, "x", b"{")
    kafka.flush()
    with member() as until:
        until(lambda: Stream.objects.filter(lag=0).exists() and counts() == (2, 1, 1))
        with Owner(shop) as owner:
            while owner.turn():
                pass
        until(
            lambda: (
                sorted(group["size"] for group in kafka.table(GROUPS).values())
                == [1, 1, 2, 2, 2]
            )
        )
        until(lambda: kafka.messages(DEAD))
    assert (counts(), groups(shop)) == ((2, 1, 1), {"a2 a3", "b1 b2", "e1 e2"})
    assert (committed_before[:2], kafka.committed("twinsift.shop", RECORDS)) == (
        [0, 0],
        4,
    )


@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_topic_that_was_made_anew_is_read_although_its_times_are_older(
    shop, kafka, settings, count
):
    def read(cluster, word, count, **details):
        for number in range(count):
            record = {"id": f"f{number}", "source": "north", "title": word}
            cluster.send(RECORDS, record["id"], record, **details)
        cluster.flush()
        settings.KAFKA_BROKERS = cluster.brokers
        with member() as until:
            until(lambda: search(shop, word).count() == count)

    read(kafka, "first", 3, partition=0, timestamp=9000)
    with closing(MockKafka()) as anew:
        read(anew, "second", count, partition=count % 2 ^ 1, timestamp=1000)
    assert counts() == (3 + count, 0, 0)


def test_offsets_that_go_back_start_a_new_topic_over_but_not_the_same_one(shop, kafka):
    send_lamps(kafka, [0, 4])
    reader = Member(streams.find(shop), clients.producer(), threading.Event())
    reader._consumer.assign([TopicPartition(RECORDS, 0, OFFSET_BEGINNING)])

    def read_until(expected):
        wait_for(lambda: reader._take(0.1) is None or counts() == expected)

    with closing(reader._consumer):
        read_until((2, 0, 0))
        reader._consumer.seek(TopicPartition(RECORDS, 0, 0))
        read_until((2, 2, 0))
        Stream.objects.update(places={"0": [2, "of another message"]})
        reader._consumer.seek(TopicPartition(RECORDS, 0, 0))
        read_until((4, 2, 0))


def test_a_member_that_is_fenced_ends(shop, monkeypatch):
    # As `consume` gives it: once, and with the code but not the flag.
    fenced = Mock(
        error=lambda: KafkaError(
            KafkaError._FATAL, "Static consumer fenced", fatal=False
        )
    )
    monkeypatch.setattr(
        clients, "consumer", lambda _group: Mock(consume=Mock(side_effect=[[fenced]]))
    )
    with pytest.raises(Refusal, match="cannot go on: Static consumer fenced"):
        Member(streams.find(shop), clients.producer(), threading.Event()).run()


@pytest.mark.slow
def test_members_share_the_partitions_and_one_takes_over_from_another(
    shop, kafka, caplog
):
    caplog.set_level("INFO", "twinsift.streaming")
    with member() as until:
        with member():
            until(
                lambda: all(
                    f"partitions {half}" in caplog.text for half in ([0, 1], [2, 3])
                )
            )
            send_lamps(kafka, range(40))
            until(lambda: counts()[0] == 40)
        send_lamps(kafka, range(40, 80))
        kafka.send(RECORDS, "x", b"{")
        until(lambda: counts()[0] == 80 and kafka.messages(DEAD))
    assert shop.records.filter(key__startswith="f", version=1).count() == 80


@pytest.mark.slow
def test_a_database_that_is_behind_the_group_reads_again_from_its_own_place(
    shop, kafka
):
    send_lamps(kafka, range(8))
    with member() as until:
        until(lambda: counts()[0] == 8)
        backed_up = Stream.objects.get().places
        send_lamps(kafka, range(8, 12))
        until(lambda: kafka.committed("twinsift.shop", RECORDS) == 12)
    Stream.objects.update(places=backed_up, applied=0)
    with member() as until:
        until(lambda: counts()[0] >= 4)
    assert counts() == (4, 0, 0)
