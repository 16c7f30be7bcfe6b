import random
from base64 import b64decode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation import record_changes
from catalog.errors import Refusal
from catalog.models import RecordVersion
from catalog.streams import outbox
from catalog.streams.models import Outgoing, Stream
from tests.support import cluster_ids, groups, load, rows
from tests.twinsift.streaming.conftest import Topic
from twinsift.streaming import intake, streams


def lamp(title="Brass desk lamp", **more):
    return {"id": "f1", "source": "north", "title": title, **more}


def values(dataset, key="f1"):
    found = RecordVersion.objects.current().filter(
        record__dataset=dataset, record__key=key, record__withdrawn=False
    )
    return found.values_list("values", flat=True).first()


def state(dataset):
    dataset.refresh_from_db()
    return (
        dataset.last_change,
        RecordVersion.objects.count(),
        cluster_ids(dataset),
        Outgoing.objects.count(),
    )


def reasons():
    letters = [
        letter
        for row in Outgoing.objects.filter(kind="dead letters").order_by("pk")
        for letter in row.items
    ]
    return [
        b64decode(letter["headers"]["twinsift-reason"]).decode() for letter in letters
    ]


def test_a_message_gives_its_values_as_typed(shop, topic):
    topic.send(
        b'{"ID": 7.10, "source": "north", "Title": "Lamp", "price": 12.50, '
        b'"cluster_id": 3}'
    )
    assert values(shop, "7.10") == {
        "id": "7.10",
        "source": "north",
        "title": "Lamp",
        "price": "12.50",
    }
    topic.send(
        {"title": "Brass lamp", "colour": "gold"}, key={"id": "7.10", "source": "north"}
    )
    assert values(shop, "7.10") == {
        "id": "7.10",
        "source": "north",
        "title": "Brass lamp",
        "price": "12.50",
        "colour": "gold",
    }
    assert shop.columns[-1] == ["colour", "ignore"]
    assert shop.wanted_change == shop.records_changed > shop.matched_change
    assert list(shop.imports.order_by("pk").values_list("added", "updated")) == [
        (8, 0),
        (1, 1),
    ]


def test_a_tombstone_withdraws_and_a_later_message_brings_the_record_back(shop, topic):
    topic.send(None, key="a1")
    assert groups(shop) == {"a2 a3", "b1 b2"}
    assert shop.wanted_change == shop.records_changed
    topic.send({"id": "a1", "title": "Kettle"})
    assert values(shop, "a1") == {"id": "a1", "source": "north", "title": "Kettle"}


def test_a_batch_that_is_read_again_changes_nothing(shop, topic):
    batch = [
        topic.message(lamp()),
        topic.message(b"{"),
        topic.message(None, "c1"),
        topic.message(lamp("Lamp")),
    ]
    intake.store(shop, batch)
    before = state(shop)
    for again in (batch, batch[:1], batch[1:3]):
        intake.store(shop, again)
        assert state(shop) == before
    assert Stream.objects.values_list("applied", "rejected", "ignored").get() == (
        3,
        1,
        7,
    )


@pytest.mark.parametrize("size", [1, 9])
def test_a_field_that_is_left_out_is_kept_and_a_null_one_is_emptied(shop, topic, size):
    def after(*sent):
        messages = [topic.message(one, "f1") for one in sent]
        for start in range(0, len(sent), size):
            intake.store(shop, messages[start : start + size])
        return values(shop)

    whole = lamp(price="12", maker={"name": "Lux", "town": "Brno"})
    assert after(whole, {"price": "11"}, {"maker": {"town": "Linz"}}) == lamp(
        **{"price": "11", "maker.name": "Lux", "maker.town": "Linz"}
    )
    assert after({"maker": None}, {"price": None}) == lamp()
    assert after(None, {"price": "9"}) == {"id": "f1", "source": "north", "price": "9"}


def test_one_of_two_fields_that_fill_a_column_leaves_the_other(shop, topic):
    parts = {"id": "f1", "source": "east", "make": "Lux", "model": "L1"}
    load([parts], mapping={"make": ["title"], "model": ["title"]})
    topic.send({"model": "L2"}, key="f1")
    assert values(shop)["title"] == "Lux L2"


def test_an_erased_record_is_ignored_and_is_no_dead_letter(shop, topic):
    record_changes.erase(shop, [shop.records.get(key="c1")])
    topic.send({"title": "Marnix"}, key="c1")
    topic.send(lamp(id="c1", source="North"))
    assert (values(shop, "c1"), reasons()) == (None, [])


def test_without_versions_a_partition_keeps_its_order_and_time_decides_between_them(
    shop, topic
):
    topic.send(lamp("First"), timestamp=5000)
    topic.send(lamp("From a slow clock"), timestamp=4000)
    topic.send(lamp("Older, on another partition"), partition=1, timestamp=3000)
    assert values(shop)["title"] == "From a slow clock"
    topic.send(lamp("Newer"), partition=1, timestamp=6000)
    assert values(shop)["title"] == "Newer"


@pytest.mark.parametrize("seed", range(4))
def test_versioned_messages_give_one_result_in_any_order_and_any_batches(
    shop, topic, seed
):
    chance, sent, wanted = random.Random(seed), [], {}
    for key in map("r{}".format, range(12)):
        for version in range(chance.randint(1, 4)):
            wanted[key] = (
                None
                if chance.random() < 0.3
                else {"id": key, "source": "west", "title": f"Lamp {version}"}
            )
            sent += [(wanted[key], key, version)] * chance.randint(1, 2)
    chance.shuffle(sent)
    while sent:
        size = chance.randint(1, 8)
        intake.store(
            shop,
            [topic.message(*one, partition=chance.randrange(3)) for one in sent[:size]],
        )
        del sent[:size]
    assert {key: values(shop, key) for key in wanted} == wanted
    assert reasons() == []


def test_a_tombstone_may_carry_the_version_that_it_deletes_or_none(shop, topic):
    topic.send(lamp(_version=5))
    assert "_version" not in values(shop)
    topic.send(None, "f1", version=4)
    assert values(shop)
    for version in (5, None):
        topic.send(None, "f1", version=version)
        topic.send(lamp(), version=5)
        assert values(shop) is None


MALFORMED = {
    "broken": (b'{"id": "f1"', None),
    "not UTF-8": (b'{"id": "\xff"}', None),
    "not one JSON object": ([lamp()], None),
    "such as": (b"", "f1"),
    "twice": (b'{"id": "1", "id": "2"}', None),
    "too deeply": (b"[" * 100_000, None),
    "NUL": (lamp("a\0b"), None),
    "surrogate": (lamp("\ud800"), None),
    "key holds a NUL": (None, "a\0"),
    "names no record": ({"title": "Lamp"}, None),
    "in its value or its key": (None, None),
    "names no source": ({"id": "f1", "title": "Lamp"}, None),
    "several sources": (None, "a1"),
    "up to 500": (lamp(id="x" * 501), None),
    "holds no values": ({}, "c1"),
    "whole number": (lamp(_version="1.5"), None),
    "2^63": (lamp(_version=2**63), None),
    "past 2,000 columns": (lamp(**{f"f{n}": "x" for n in range(1997)}), None),
}


def test_a_malformed_message_gets_its_reason_and_holds_up_no_other(shop, topic):
    topic.send(lamp(id="a1", source="south"))
    before = set(cluster_ids(shop))
    intake.store(
        shop,
        [*(topic.message(*bad) for bad in MALFORMED.values()), topic.message(lamp())],
    )
    assert set(cluster_ids(shop)) == before | {"f1"}
    assert len(shop.columns) == 4
    assert len(reasons()) == len(MALFORMED)
    assert [
        words for words in MALFORMED if not any(words in reason for reason in reasons())
    ] == []


def test_a_batch_that_fails_leaves_nothing_and_can_be_stored_later(
    shop, topic, monkeypatch
):
    batch, before = [topic.message(lamp()), topic.message(b"{")], state(shop)
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(Stream, "save", lambda *_, **__: (_ for _ in ()).throw(OSError()))
        intake.store(shop, batch)
    assert state(shop) == before
    intake.store(shop, batch)
    assert values(shop) and len(reasons()) == 1


def test_a_batch_takes_the_same_queries_whatever_its_size(shop, topic):
    def queries(keys):
        intake.store(
            shop,
            [
                topic.message(lamp(id=f"{kind}{key}"))
                for key in keys
                for kind in ("old", "gone")
            ],
        )
        changes = [(lamp(id=f"new{key}"),) for key in keys] + [
            (lamp("Lamp", id=f"old{key}"),) for key in keys
        ]
        with CaptureQueriesContext(connection) as made:
            intake.store(
                shop,
                [
                    topic.message(*one)
                    for one in changes + [(None, f"gone{key}") for key in keys]
                ],
            )
        return len(made)

    assert queries(range(2)) == queries(range(10, 50))


def test_a_stream_remembers_its_settings_and_refuses_bad_ones(shop):
    streams.turn_on(shop, groups_topic="groups", source="west")
    Topic(shop).send({"id": "f1", "title": "Lamp"})
    assert values(shop)["source"] == "west"
    assert streams.turn_on(shop, groups_topic=None).groups_topic == "groups"
    for cause, settings in {
        "two purposes": {"records_topic": "groups"},
        "cannot name": {"scores_topic": "a b"},
    }.items():
        with pytest.raises(Refusal, match=cause):
            streams.turn_on(shop, **settings)
    with pytest.raises(Refusal, match="id column"):
        streams.turn_on(load(rows("title\nLamp\n"), name="nameless"))
    streams.turn_off(shop)
    load([lamp(id="f2")])
    assert not outbox.ready(shop).model.objects.exists()
    assert values(shop)
