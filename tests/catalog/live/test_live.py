"""Matching between runs, with the index's owner in a thread or taking turns."""

import shutil
import threading
from collections import Counter
from contextlib import contextmanager

import numpy as np
import pytest
from django.db import connection, transaction
from filelock import Timeout

from catalog import jobs
from catalog.clusters import withdrawals
from catalog.clusters.generation import Generation
from catalog.display import cluster_links
from catalog.display.explanations import Outcome, explain_pair
from catalog.live import matcher, owner
from catalog.live.owner import Owner
from catalog.models import Dataset, Job, LivePair, MatchRequest
from catalog.runs import index, overview
from dedup_engine.candidates import qdrant
from dedup_engine.candidates.qdrant import QdrantIndex
from dedup_engine.candidates.server import ServerIndex
from dedup_engine.errors import IndexUnavailable
from dedup_engine.evidence import FITTED
from dedup_engine.matching import Matcher
from tests.racing import race
from tests.support import SHOP, cluster_ids, exported, groups, load, pks, run, say, work

pytestmark = pytest.mark.django_db
MATCH = "/api/v1/datasets/shop/match/"
BICYCLE = {
    "id": "b3",
    "source": "west",
    "title": "Halden road bicycle RB-77",
    "price": "520",
}
LAMP = {"title": "Lumora LX-310 brass floor lamp", "price": "129"}


@pytest.fixture(autouse=True, params=["embedded", "server"])
def back_end(request, settings):
    """With no server, the server's adapter runs on qdrant-client's local mode."""
    if request.param == "embedded":
        settings.QDRANT_URL = ""
    elif not settings.QDRANT_URL:
        from qdrant_client import QdrantClient

        settings.QDRANT_URL, client = "local", QdrantClient(":memory:")
        request.getfixturevalue("monkeypatch").setattr(
            index, "_client", lambda *_address: client
        )


def want(dataset):
    with transaction.atomic():
        dataset.lock().want_matching()


def catch_up(dataset):
    want(dataset)
    with Owner(dataset) as here:
        while here.turn():
            pass


@contextmanager
def matching(dataset):
    stop = threading.Event()

    def own():
        with Owner(Dataset.objects.get(pk=dataset.pk)) as here:
            while not stop.wait(0.01):
                here.turn()
        connection.close()

    thread = threading.Thread(target=own)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_new_edited_and_withdrawn_records_change_only_their_clusters(shop):
    before = cluster_ids(shop)
    catch_up(load([BICYCLE]))
    assert groups(shop) == {"a1 a2 a3", "b1 b2 b3"}
    assert cluster_ids(shop).items() >= before.items()

    catch_up(
        load(
            [
                {
                    "id": "a3",
                    "source": "west",
                    "title": "Dining table Marnix oak",
                    "price": "310",
                }
            ]
        )
    )
    assert groups(shop) == {"a1 a2", "a3 c1", "b1 b2 b3"}
    with transaction.atomic():
        withdrawals.withdraw(shop.lock(), pks(shop, "b1 b2"), shop.next_change())
    catch_up(load([BICYCLE | {"id": "b4", "source": "north"}]))
    assert groups(shop) == {"a1 a2", "a3 c1", "b3 b4"}
    assert (shop.generation, overview.needs_run(shop, shop.live_run)) == (1, False)
    assert not LivePair.objects.filter(left__withdrawn=True).exists()


def test_pages_and_explanations_show_what_was_scored_since_the_run(shop, pages):
    catch_up(load([BICYCLE]))
    shop.refresh_from_db()
    b1, b3 = (shop.records.get(key=key) for key in ("b1", "b3"))
    found = explain_pair(shop, b3, b1)
    assert (found.outcome, found.score > 0.5, bool(found.reasons_for)) == (
        Outcome.MERGED,
        True,
        True,
    )
    assert (
        "b3"
        in pages.get(f"/datasets/shop/clusters/{cluster_ids(shop)['b1']}/graph/").text
    )
    say(shop, "b1 b3", "different")
    ids = cluster_ids(shop)
    assert ids["b3"] != ids["b1"]
    assert b1.pk in [
        way.outsider
        for way in cluster_links.exits(Generation.live(shop), ids["b3"], [b3.pk])
    ]


def test_people_outrank_live_matching(shop):
    load([BICYCLE])
    say(shop, "b1 b2", "same")
    say(shop, "b1 b3", "different")
    catch_up(shop)
    assert groups(shop) == {"a1 a2 a3", "b1 b2"}


@pytest.mark.parametrize("batch", [1, 200])
def test_duplicates_that_arrive_together_meet(shop, batch, monkeypatch):
    monkeypatch.setattr(matcher, "BATCH", batch)
    catch_up(
        load(
            [
                LAMP | {"id": "l1", "source": "north"},
                LAMP | {"id": "l2", "source": "a new source"},
            ]
        )
    )
    assert "l1 l2" in groups(shop)


def test_a_lost_index_is_rebuilt_with_what_was_matched_since_the_run(shop):
    catch_up(load([LAMP | {"id": "l1", "source": "north"}]))
    index.prune(shop, keep_live=False)
    shutil.rmtree(index.folder_of(shop))
    catch_up(load([LAMP | {"id": "l2", "source": "south"}, BICYCLE]))
    assert groups(shop) == {"a1 a2 a3", "b1 b2 b3", "l1 l2"}


def test_a_run_takes_over_and_what_came_during_it_is_matched_again(shop):
    catch_up(load([BICYCLE]))

    def meanwhile(job):
        if job.stage == "clustering":
            catch_up(
                load(
                    [
                        LAMP | {"id": "l1", "source": "north"},
                        LAMP | {"id": "l2", "source": "south"},
                    ]
                )
            )

    run(shop, meanwhile)
    assert index.is_complete(index.marker_of(shop.live_run))
    assert groups(shop) == {"a1 a2 a3", "b1 b2 b3", "l1 l2"}
    assert shop.live_clusters.count() == 3
    catch_up(load([LAMP | {"id": "l3", "source": "west"}]))
    assert groups(shop) == {"a1 a2 a3", "b1 b2 b3", "l1 l2 l3"}
    run(shop)
    assert not LivePair.objects.filter(run__number=1).exists()
    assert (
        len(
            [
                path
                for path in index.folder_of(shop).iterdir()
                if path.suffix in (".local", ".server")
            ]
        )
        == 2
    )


def test_many_changes_or_no_run_yet_are_left_to_a_run(monkeypatch):
    monkeypatch.setattr(owner, "LEAST_FOR_RUN", 2)
    for rows in (SHOP[:2], SHOP[2:]):
        catch_up(shop := load(rows))
        catch_up(shop)
        assert shop.jobs.filter(kind=Job.Kind.RUN, state=Job.State.QUEUED).count() == 1
        work()
    assert groups(shop) == {"a1 a2 a3", "b1 b2"}
    assert not LivePair.objects.exists()


def test_fewer_are_matched_at_once_while_a_run_is_asked_for(monkeypatch):
    monkeypatch.setattr(owner, "LEAST_FOR_RUN", 2)
    run(load(SHOP[:4]))
    catch_up(shop := load(SHOP[4:]))
    assert shop.jobs.filter(kind=Job.Kind.RUN, state=Job.State.QUEUED).count() == 1
    assert (shop.generation, shop.matched_change) == (1, shop.records_changed)


def test_words_too_common_to_be_asked_for_stay_out_of_the_index(db, monkeypatch):
    monkeypatch.setattr("dedup_engine.candidates.vectors.MOST_HOLDERS", 4)
    stored, upsert = [], QdrantIndex.upsert
    monkeypatch.setattr(
        QdrantIndex,
        "upsert",
        lambda *given: (stored.append(given[1].text), upsert(*given)),
    )
    run(
        shop := load(
            [row | {"title": f"Special offer: {row['title']}"} for row in SHOP]
        )
    )
    load([BICYCLE])
    catch_up(shop)
    monkeypatch.setattr("dedup_engine.candidates.vectors.MOST_HOLDERS", 100)
    whole = (
        Matcher.load(shop.live_run.evidence_folder / FITTED)
        .store.vectors(np.arange(len(SHOP)))
        .text.indices
    )
    rare = Counter(
        {token: count for token, count in Counter(whole.tolist()).items() if count <= 4}
    )
    assert (Counter(stored[0].indices.tolist()), rare.total() < len(whole)) == (
        rare,
        True,
    )
    assert "b1 b2 b3" in groups(shop)


def test_an_index_built_in_segments_finds_records_in_all_of_them(shop, monkeypatch):
    monkeypatch.setattr(qdrant, "BLOCK", 1)
    monkeypatch.setattr(qdrant, "BLOCKS_PER_SEGMENT", 2)
    load([BICYCLE, SHOP[0] | {"id": "a4"}])
    catch_up(shop)
    assert groups(shop) == {"a1 a2 a3 a4", "b1 b2 b3"}


@pytest.mark.parametrize(
    "damage",
    [
        shutil.rmtree,
        lambda part: (part / "segment.json").write_text(""),
        lambda part: [shutil.rmtree(vectors) for vectors in part.glob("vector_*")],
    ],
    ids=["gone", "cut", "no vectors"],
)
def test_an_index_with_damaged_segments_is_rebuilt(shop, damage, settings):
    settings.QDRANT_URL = ""
    load([BICYCLE])
    catch_up(shop)
    for part in index.folder_of(shop).glob("*/segments/*"):
        damage(part)
    load([SHOP[0] | {"id": "a4"}])
    catch_up(shop)
    assert groups(shop) == {"a1 a2 a3 a4", "b1 b2 b3"}


def test_a_run_is_published_though_its_live_index_cannot_be_built(shop, monkeypatch):
    def refuse(*_given):
        raise IndexUnavailable("It is away.")

    load([BICYCLE])
    catch_up(shop)
    with monkeypatch.context() as away:
        away.setattr(index, "opened", refuse)
        jobs.perform_here(shop, Job.Kind.RUN, full=True)
    load([BICYCLE | {"id": "b4"}])
    catch_up(shop)
    assert (shop.generation, "b1 b2 b3 b4" in groups(shop)) == (2, True)


def test_after_an_upgrade_that_changes_the_features_a_run_comes_first(
    shop, monkeypatch
):
    for module in ("settings", "evidence", "model"):
        monkeypatch.setattr(f"dedup_engine.{module}.FEATURE_VERSION", 1000)
    for module in ("evidence", "store.fitted"):
        monkeypatch.setattr(f"dedup_engine.{module}.FIT_VERSION", "1000.1")
    load([BICYCLE])
    asked = shop.match_requests.create(
        question={"record": pks(shop, "b1")[0], "most": 1}
    )
    catch_up(shop)
    asked.refresh_from_db()
    assert ("upgraded" in asked.answer["error"], LivePair.objects.exists()) == (
        True,
        False,
    )
    work()
    load([BICYCLE | {"id": "b4"}])
    catch_up(shop)
    assert (shop.generation, "b1 b2 b3 b4" in groups(shop)) == (2, True)


def test_a_full_run_searches_the_server_if_there_is_one_and_leaves_nothing_there(
    db, settings, monkeypatch
):
    searched, search = [], ServerIndex._search
    monkeypatch.setattr(
        ServerIndex,
        "_search",
        lambda *given: (searched.append(given[0]), search(*given))[1],
    )
    run(shop := load(SHOP))
    assert groups(shop) == {"a1 a2 a3", "b1 b2"}
    assert bool(searched) == bool(settings.QDRANT_URL)
    assert not any(collection.exists() for collection in searched)


@pytest.mark.parametrize("batch", [1, 200])
def test_error_pages_that_arrive_one_by_one_are_not_merged(db, batch, monkeypatch):
    monkeypatch.setattr(matcher, "BATCH", batch)

    def page(number, title, description="Please wait while we check your connection."):
        return {
            "id": f"p{number}",
            "url": f"https://shop.example/{number}",
            "title": title,
            "description": description,
        }

    run(
        shop := load(
            [page(0, "Oak desk", "Two drawers"), page(1, "Brass lamp", "Tall")],
            preset="products",
        )
    )
    catch_up(load([page(number, "One moment") for number in range(2, 9)]))
    assert groups(shop) == set()


def test_the_index_has_one_owner(shop):
    with Owner(shop), pytest.raises(Timeout), Owner(shop):
        pass


@pytest.mark.django_db(transaction=True)
def test_the_call_gives_matches_with_reasons_and_stores_only_when_asked(shop, api):
    say(shop, "a1 a3", "different")
    with matching(shop):
        tried = api.post(MATCH, {"record": BICYCLE, "limit": 2}, format="json").json()
        assert (tried["record"], shop.records.count()) == (None, len(SHOP))
        assert {one["id"] for one in tried["matches"]} == {"b1", "b2"}
        assert all(
            one["score"] > tried["threshold"] and one["reasons_for"]
            for one in tried["matches"]
        )

        stored = api.post(
            MATCH, {"record": BICYCLE, "store": True, "limit": 2}, format="json"
        ).json()
        assert stored["matches"] == tried["matches"]
        assert stored["record"]["cluster_id"] == str(cluster_ids(shop)["b1"])

        known = api.post(MATCH, {"record": SHOP[0]}, format="json").json()["matches"]
        assert {one["id"]: one["verdict"] for one in known[:2]} == {
            "a2": None,
            "a3": "different",
        }
        assert (
            api.post(MATCH, {"record": {"TITLE": "Ωμέγα"}}, format="json").status_code
            == 200
        )

        def store(source):
            body = {"record": LAMP | {"id": source, "source": source}, "store": True}
            return lambda: api.post(MATCH, body, format="json").status_code

        assert race(store("north"), store("south")) == [200, 200]
    assert "north south" in groups(shop)
    assert not MatchRequest.objects.exists()


def test_a_batch_is_answered_in_order_and_its_records_meet(transactional_db, api):
    run(shop := load(SHOP))
    lamps = [LAMP | {"id": source, "source": source} for source in ("north", "south")]
    sent = [
        lamps[0],
        {"id": "c1", "source": "north", "price": "300"},
        BICYCLE,
        lamps[1],
    ]
    with matching(shop):
        tried = api.post(MATCH, {"records": [BICYCLE, SHOP[0]], "limit": 1}).json()
        stored = api.post(MATCH, {"records": sent, "store": True}).json()["results"]
    assert [one["matches"][0]["id"][0] for one in tried["results"]] == ["b", "a"]
    assert [one["record"]["id"] for one in stored] == ["north", "c1", "b3", "south"]
    assert groups(shop) == {"a1 a2 a3", "b1 b2 b3", "north south"}
    [table] = [row for row in exported(shop) if row["id"] == "c1"]
    assert (table["title"], table["price"]) == ("Oak dining table Marnix", "300")
    assert api.post(MATCH, {"record": LAMP, "records": [LAMP]}).status_code == 400


def test_with_no_matcher_a_record_is_kept_and_the_reply_says_why(shop, api, settings):
    settings.MATCH_WAIT_SECONDS = 0
    assert api.post(MATCH, {"record": BICYCLE}, format="json").status_code == 503
    reply = api.post(MATCH, {"record": BICYCLE, "store": True}, format="json")
    assert (reply.status_code, reply.json()["record"]["id"]) == (202, "b3")
    assert "did not answer in time" in reply.json()["detail"]
    with Owner(shop) as here:
        here.turn()
    assert "b1 b2 b3" in groups(shop)
    for body, cause in (
        ({"record": LAMP | {"notes": ""}}, "no such column: notes"),
        ({"record": {"id": "x", "cluster_id": "1"}}, "none of"),
        ({"record": BICYCLE | {"titel": "Lamp"}}, "no such column: titel"),
        ({"records": [LAMP, {"cost": "1"}], "store": True}, "no such column: cost"),
        ({"record": LAMP, "store": True}, "needs an id"),
    ):
        assert cause in api.post(MATCH, body, format="json").json()["detail"]


def test_rules_hold_in_live_matching_and_explain_it():
    rules = {"never_merge_if_different": ["size"], "always_merge_if_equal": ["lot"]}
    marks = {"a1": {"size": "S"}, "c1": {"lot": "7"}}
    records = [row | marks.get(row["id"], {}) for row in SHOP]
    run(shop := load(records, rules=rules, kinds={"size": "ignore", "lot": "ignore"}))
    late = [SHOP[0] | {"id": "a4", "size": "L"}, BICYCLE | LAMP | {"lot": "7"}]
    catch_up(load(late))
    ids = cluster_ids(shop)
    assert (ids["a1"] != ids["a4"], ids["b3"] == ids["c1"], shop.generation) == (
        True,
        True,
        1,
    )

    def explained(keys):
        return explain_pair(shop, *shop.records.filter(key__in=keys.split()))

    assert explained("a1 a4").outcome == Outcome.RULED_DIFFERENT
    assert "records with different size" in explained("a1 a4").reasons_against[0]
    assert explained("b3 c1").outcome == Outcome.RULED_SAME
    assert "records with equal lot" in explained("b3 c1").reasons_for[0]
    pairs = {
        frozenset((row["left_id"], row["right_id"]))
        for row in exported(shop, shape="pairs")
    }
    assert {"b3", "c1"} in pairs
    say(shop, "a1 a4", "same")
    say(shop, "b3 c1", "different")
    for _ in range(2):
        ids = cluster_ids(shop)
        assert (ids["a1"] == ids["a4"], ids["b3"] != ids["c1"]) == (True, True)
        run(shop)
