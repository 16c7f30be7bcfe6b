"""A real producer on librdkafka's mock cluster."""

import json
import shutil
import socket
from collections import defaultdict
from unittest.mock import Mock

import pytest
from confluent_kafka import KafkaError
from django.db import transaction

from annotation.answers import undoing
from catalog import jobs
from catalog.errors import Refusal
from catalog.models import Job
from catalog.streams import outbox
from catalog.streams.models import Outgoing
from tests.support import SHOP, cluster_ids, load, pks, run, say, work
from twinsift.streaming import clients, outputs, streams
from twinsift.streaming.relay import Relay
from twinsift.streaming.topics import Topics

GROUPS, SCORES, DEAD = (
    f"twinsift.shop.{ending}" for ending in ("groups", "scores", "dead-letters")
)
DRILL = {
    "id": "e2",
    "source": "north",
    "title": "Brontek D18 cordless drill",
    "price": "88",
}


@pytest.fixture
def publish(shop, topic, kafka):
    """Empties the outbox, checks that the compacted topic equals the live clusters, and
    gives the groups sent.
    """
    sender = Relay(shop, clients.producer())

    def publish(complete=True):
        before = len(kafka.messages(GROUPS))
        while sender.send_some():
            pass
        if complete:
            assert told(kafka) == live(shop)
        sent = [message.value() for message in kafka.messages(GROUPS)[before:]]
        return sorted(keys(json.loads(value)) if value else "gone" for value in sent)

    publish()
    return publish


def keys(group):
    return " ".join(sorted(record["id"] for record in group["records"]))


def told(kafka):
    return {
        int(number): (keys(group), group["confirmed"])
        for number, group in kafka.table(GROUPS).items()
    }


def live(dataset):
    members = defaultdict(list)
    for key, number in sorted(cluster_ids(dataset).items()):
        members[number].append(key)
    confirmed = dict(dataset.live_clusters.values_list("number", "confirmed"))
    return {
        number: (" ".join(names), confirmed.get(number, False))
        for number, names in members.items()
    }


def pairs(kafka, topic=SCORES):
    return {
        f"{min(ids)} {max(ids)}": one
        for one in kafka.table(topic).values()
        for ids in [(one["left"]["id"], one["right"]["id"])]
    }


def undo(dataset, judgement, user):
    undoing.undo(dataset, judgement, user)


def test_a_new_stream_starts_with_every_group(shop, publish, kafka):
    number = str(cluster_ids(shop)["b1"])
    assert kafka.table(GROUPS)[number] == {
        "dataset": "shop",
        "cluster_id": number,
        "size": 2,
        "records": [{"id": "b1", "source": "north"}, {"id": "b2", "source": "south"}],
        "confirmed": False,
        "replay": None,
    }
    streams.turn_on(shop)
    assert publish() == []
    streams.turn_on(shop, resend=True)
    assert len(publish()) == 5


def test_a_new_record_is_published_once_matched_and_a_run_sends_only_what_changed(
    shop, topic, publish, kafka
):
    topic.send(DRILL)
    topic.send({"id": "f1", "source": "west", "title": "Brass desk lamp"})
    assert publish(complete=False) == []
    run(shop)
    assert publish() == ["e1 e2", "f1", "gone"]
    assert list(pairs(kafka)) == ["e1 e2"]
    assert pairs(kafka)["e1 e2"]["score"] > 0.5
    run(shop)
    assert (publish(), len(kafka.messages(SCORES))) == ([], 1)


def test_withdrawals_are_published(shop, topic, publish):
    topic.send(None, "a1")
    topic.send(None, "c1")
    assert publish() == ["a2 a3", "gone"]


def test_corrections_and_their_undoing_reach_both_topics(shop, alice, publish, kafka):
    steps = [
        ("c1 d1", "same", ["c1 d1", "gone"]),
        ("b1 b2", "different", ["b1", "b2"]),
        ("a1 a2", "same", []),
    ]
    for named, verdict, groups in steps:
        judgement = say(shop, named, verdict, alice)
        assert (publish(), pairs(kafka)[named]["verdict"]) == (groups, verdict)
        undo(shop, judgement, alice)
        publish()
        assert pairs(kafka)[named]["verdict"] is None
    say(shop, "b1 b2", "same", alice)
    assert publish() == ["b1 b2"]
    assert ("b1 b2", True) in told(kafka).values()
    assert pairs(kafka)["b1 b2"]["score"] > 0.5


def test_a_later_score_never_hides_a_correction_and_unlikely_pairs_are_left_out(
    shop, alice, publish, kafka
):
    say(shop, "b1 b2", "different", alice)
    publish()
    with transaction.atomic():
        scored = [(*pks(shop, "b2 b1"), 0.75), (*pks(shop, "c1 d1"), 0.01)]
        outbox.add_scores(shop.lock(), scored)
    publish()
    assert {
        name: (one["score"], one["verdict"]) for name, one in pairs(kafka).items()
    } == {"b1 b2": (0.75, "different")}


def test_a_change_that_is_rolled_back_is_never_published(shop, alice, publish):
    with transaction.atomic():
        say(shop, "c1 d1", "same", alice)
        assert Outgoing.objects.exists()
        transaction.set_rollback(True)
    assert publish() == []


def test_a_dead_letter_is_the_message_as_it_came_with_the_reason(topic, publish, kafka):
    topic.send(b"\xff\x00", key=b"\x01k", version="7", partition=2)
    publish()
    (letter,) = kafka.messages(DEAD)
    assert (letter.key(), letter.value()) == (b"\x01k", b"\xff\x00")
    assert dict(letter.headers()) == {
        "version": b"7",
        "twinsift-reason": b"Its value is not UTF-8 text.",
        "twinsift-topic": b"twinsift.shop.records",
        "twinsift-partition": b"2",
        "twinsift-offset": b"0",
    }


def test_what_is_too_large_for_kafka_is_cut_and_blocks_nothing(
    shop, topic, kafka, settings, tmp_path
):
    settings.KAFKA_CONFIG = tmp_path / "kafka.properties"
    settings.KAFKA_CONFIG.write_text("[producer]\nmessage.max.bytes=1000\n")
    load([{**SHOP[0], "id": "x" * 400 + str(number)} for number in range(3)])
    run(shop)
    topic.send(b"x" * 6000)
    assert Relay(shop, clients.producer()).send_some()
    assert not Outgoing.objects.exists()
    assert [
        group["size"]
        for group in kafka.table(GROUPS).values()
        if group["records"] is None
    ] == [6]
    assert dict(kafka.messages(DEAD)[0].headers())["twinsift-truncated"] == b"true"


class StrictBrokers:
    """A producer whose brokers refuse a whole batch for one message, as real ones do.

    The mock cluster refuses nothing.
    """

    def __init__(self, error_for):
        self.error_for, self._batches = error_for, defaultdict(list)
        self._producer = clients.producer()

    def produce(self, topic, value, key, **more):
        self._batches[topic].append((value, key, more))

    def flush(self):
        for topic, batch in self._batches.items():
            codes = (self.error_for(topic, key, value) for value, key, _more in batch)
            code = next(filter(None, codes), None)
            for value, key, more in batch:
                if code:
                    more["on_delivery"](KafkaError(code), None)
                else:
                    self._producer.produce(topic, value, key, **more)
        self._batches.clear()
        self._producer.flush()


def test_a_message_that_the_brokers_refuse_holds_up_and_repeats_no_other(
    shop, topic, kafka
):
    def error_for(topic, key, value):
        if key is None or (topic, key) == (GROUPS, hopeless):
            return KafkaError.INVALID_RECORD
        return (
            KafkaError.MSG_SIZE_TOO_LARGE
            if b'"a3"' in value or len(value) > 900
            else None
        )

    hopeless = str(cluster_ids(shop)["c1"]).encode()
    topic.send(b"x" * 2000)
    assert Relay(shop, StrictBrokers(error_for)).send_some()
    assert not Outgoing.objects.exists()
    sent = [json.loads(message.value()) for message in kafka.messages(GROUPS)]
    assert sorted((one["size"], bool(one["records"])) for one in sent) == [
        (1, True),
        (1, True),
        (2, True),
        (3, False),
    ]
    letters = {one.key(): one.value() for one in kafka.messages(DEAD)}
    assert (letters.pop(b""), list(letters)) == (b"x" * 500, [hopeless])


def test_a_topic_that_is_closed_holds_up_no_other_and_gets_its_messages_later(
    shop, topic, alice, kafka, monkeypatch
):
    monkeypatch.setattr("twinsift.streaming.relay.RETRY_SECONDS", 0)
    closed = KafkaError.TOPIC_AUTHORIZATION_FAILED
    brokers = StrictBrokers(lambda topic, *_message: closed * (topic == SCORES))
    sender = Relay(shop, brokers)
    say(shop, "c1 d1", "same", alice)
    assert [sender.send_some() for _round in range(3)] == [True, False, False]
    assert (told(kafka), len(kafka.messages(GROUPS))) == (live(shop), 5)
    brokers.error_for = lambda *_message: None
    assert sender.send_some()
    assert (list(pairs(kafka)), len(kafka.messages(GROUPS))) == (["c1 d1"], 5)


def test_another_try_sends_only_what_failed(shop, topic, kafka, monkeypatch):
    def produce(topic, value, key, **more):
        if failures and key == str(cluster_ids(shop)["c1"]).encode():
            more["on_delivery"](KafkaError(failures.pop()), None)
        else:
            real.produce(topic, value, key, **more)

    monkeypatch.setattr("twinsift.streaming.relay.RETRY_SECONDS", 0)
    real, failures = clients.producer(), [KafkaError._MSG_TIMED_OUT] * 2
    sender = Relay(shop, Mock(produce=produce, flush=real.flush))
    assert [sender.send_some() for _round in range(3)] == [False, False, True]
    assert (told(kafka), len(kafka.messages(GROUPS))) == (live(shop), 5)


def test_the_outbox_keeps_what_the_brokers_did_not_take(
    shop, alice, publish, kafka, settings, tmp_path
):
    say(shop, "c1 d1", "same", alice)
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        settings.KAFKA_BROKERS = f"127.0.0.1:{closed.getsockname()[1]}"
        settings.KAFKA_CONFIG = tmp_path / "kafka.properties"
        settings.KAFKA_CONFIG.write_text("delivery.timeout.ms = 100\n")
        assert not Relay(shop, clients.producer()).send_some()
    assert publish() == ["c1 d1", "gone"]


def test_more_messages_than_the_producer_can_queue_are_all_sent(
    shop, topic, kafka, settings, tmp_path
):
    settings.KAFKA_CONFIG = tmp_path / "kafka.properties"
    settings.KAFKA_CONFIG.write_text("[producer]\nqueue.buffering.max.messages=2\n")
    assert Relay(shop, clients.producer()).send_some()
    assert told(kafka) == live(shop)


def test_why_the_brokers_cannot_be_reached_is_logged(settings, monkeypatch, caplog):
    monkeypatch.setattr(clients, "PATIENCE_SECONDS", 1)
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        settings.KAFKA_BROKERS, settings.KAFKA_CONFIG = (
            f"127.0.0.1:{closed.getsockname()[1]}",
            "",
        )
        with pytest.raises(Refusal, match="cannot be reached"):
            Topics().missing([GROUPS])
    assert "Connection refused" in caplog.text


def test_a_relay_that_stalled_cannot_leave_an_old_group_as_the_last_word(
    shop, alice, publish, monkeypatch
):
    judgement, render = say(shop, "c1 d1", "same", alice), outputs.render

    def stall(*arguments):
        read = list(render(*arguments))
        monkeypatch.undo()
        undo(shop, judgement, alice)
        publish()
        return read

    monkeypatch.setattr(outputs, "render", stall)
    Relay(shop, clients.producer()).send_some()
    assert publish() == ["c1", "d1"]


def test_a_replay_has_its_own_queue_and_topics_and_waits_for_live_traffic(
    shop, alice, api, topic, publish, kafka
):
    for named, verdict in (
        ("a1 a2", "same"),
        ("c1 d1", "different"),
        ("b1 b2", "different"),
    ):
        say(shop, named, verdict, alice)
    jobs.perform_here(shop, Job.Kind.TRAIN)
    topic.send(DRILL)
    publish(complete=False)
    before = live(shop)
    assert api.post("/api/v1/datasets/shop/replays/", {"model": 2}).status_code == 400
    job = Job.objects.get(
        pk=api.post("/api/v1/datasets/shop/replays/", {"model": 1}).json()["id"]
    )
    work()
    job.refresh_from_db()
    assert (job.queue, job.state, live(shop)) == ("replay", "done", before), job.message

    topic.send(None, "c1")
    assert Relay(shop, clients.producer()).send_some()
    assert kafka.messages(GROUPS)[-1].value() is None
    assert kafka.messages(f"{GROUPS}.replay") == []
    assert publish(complete=False) == []
    groups, scored = (
        kafka.table(f"{GROUPS}.replay").values(),
        pairs(kafka, f"{SCORES}.replay"),
    )
    replayed = sorted(map(keys, groups))
    assert {"a1 a2 a3", "b1", "b2", "c1", "d1"} < set(replayed)
    assert "e2" in " ".join(replayed)
    mark = {
        "id": f"{job.pk}.1",
        "model": 1,
        "groups": len(replayed),
        "pairs": len(scored),
    }
    assert all(one["replay"] == mark for one in (*groups, *scored.values()))

    jobs.perform_here(shop, Job.Kind.REPLAY, model=0)
    publish(complete=False)
    assert (
        pairs(kafka, f"{SCORES}.replay")["a1 a2"]["score"] != scored["a1 a2"]["score"]
    )


def test_a_replay_of_the_live_model_equals_the_live_result_despite_pruning(
    shop, publish, kafka
):
    def prune(job):
        if job.stage == "scoring":
            shutil.rmtree(shop.folder / "evidence", ignore_errors=True)

    jobs.perform_here(shop, Job.Kind.REPLAY, prune, model=0)
    publish()
    assert sorted(map(keys, kafka.table(f"{GROUPS}.replay").values())) == sorted(
        one for one, _ in live(shop).values()
    )
    assert not (shop.folder / "evidence").exists()


def test_bad_client_settings_are_refused_without_showing_a_password(
    kafka, settings, tmp_path
):
    settings.KAFKA_CONFIG = tmp_path / "kafka.properties"
    for text, cause in (
        (None, "cannot be read"),
        ("hunter2", "lines such as"),
        ("sasl.pasword=hunter2", "pasword"),
    ):
        if text:
            settings.KAFKA_CONFIG.write_text(text)
        with pytest.raises(Refusal, match=cause) as refusal:
            clients.producer()
        assert "hunter2" not in str(refusal.value)
    settings.KAFKA_BROKERS = ""
    with pytest.raises(Refusal, match="Set KAFKA_BROKERS"):
        clients.producer()
