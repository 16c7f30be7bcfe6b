import json

import pytest

from catalog import datasets, records
from catalog.clusters.generation import Generation
from catalog.display.explanations import explain_pair, in_words, reasons_for
from dedup_engine.explain import phrase
from tests.support import SHOP, load, pks, run, say
from twinsift.demo.listings import generate_listings

pytestmark = pytest.mark.django_db


def why(dataset, keys):
    dataset.refresh_from_db()
    return explain_pair(dataset, *records.find_pair(dataset, *keys.split()))


def test_a_merged_pair_has_its_score_and_reasons_for(shop):
    found = why(shop, "b2 b1")
    assert (found.outcome, found.score >= found.threshold) == ("merged", True)
    assert any("title" in reason for reason in found.reasons_for)


def test_a_pair_that_scored_low_has_reasons_against(shop):
    found = why(shop, "a1 d1")
    assert (
        found.outcome,
        found.score < found.threshold,
        bool(found.reasons_against),
    ) == ("scored-low", True, True)


def test_a_batch_of_reasons_fits_json_and_leaves_out_unseen_pairs(shop):
    load([{**SHOP[0], "id": "a0"}])
    same, different, unseen = (
        tuple(pks(shop, keys)) for keys in ("b2 b1", "a1 d1", "a0 a1")
    )
    found = reasons_for(shop, [same, unseen, different])
    assert {pair: reasons[0]["supports"] for pair, reasons in found.items()} == {
        same: True,
        different: False,
    }
    stored = json.loads(json.dumps(found[same]))
    assert [in_words(reason) for reason in stored] == [
        reason["text"] for reason in stored
    ]
    assert stored[0]["text"] == why(shop, "b2 b1").reasons_for[0]


def test_a_reason_is_translated_but_not_the_name_of_its_column():
    czech = {
        "%(name)s differs": "%(name)s se liší",
        "the position": "poloha",
    }.__getitem__
    assert phrase("%(name)s differs", "100% wool", "", czech) == "100% wool se liší"
    assert (
        phrase("%(name)s differs", "lat, lon", "the position", czech)
        == "poloha se liší"
    )


def test_a_decision_is_named_also_through_a_third_record(shop):
    say(shop, "c1 d1", "same")
    say(shop, "d1 e1", "different")
    assert [why(shop, keys).outcome for keys in ("c1 d1", "c1 e1")] == [
        "settled-same",
        "settled-different",
    ]


def test_an_edge_that_clustering_cut_is_named(shop):
    say(shop, "a1 a2", "different")
    assert sorted(why(shop, keys).outcome for keys in ("a1 a3", "a2 a3")) == [
        "edge-cut",
        "merged",
    ]


def test_records_that_no_run_compared_say_why(shop):
    load(
        [{**SHOP[0], "id": "a0"}, *SHOP[:-1], {**SHOP[-1], "id": "e2"}],
        replace_source=True,
    )
    assert [why(shop, keys).outcome for keys in ("a0 a1", "a1 e1")] == [
        "not-matched",
        "withdrawn",
    ]
    datasets.configure(shop, scope="across-sources")
    run(shop)
    assert [why(shop, keys).outcome for keys in ("a1 b1", "a0 a1")] == [
        "out-of-scope",
        "linked",
    ]


def test_pairs_out_of_scope_are_scored_by_how_alike_they_are(shop):
    datasets.configure(shop, scope="within-source")
    run(shop)
    alike, unlike = why(shop, "b1 b2"), why(shop, "a1 b2")
    assert (alike.outcome, unlike.outcome) == ("out-of-scope", "out-of-scope")
    assert unlike.score < 0.1 < alike.score


def test_a_pair_that_was_never_a_candidate_has_a_rough_score_and_its_differences():
    rows = generate_listings(60, seed=1).rows
    dataset = load(rows)
    datasets.configure(dataset, neighbours=2)
    run(dataset)
    pairs = Generation.live(dataset).pairs
    keys = next(
        k
        for row in rows[1:]
        if pairs.index(*pks(dataset, k := f"{rows[0]['id']} {row['id']}")) is None
    )
    found = why(dataset, keys)
    assert (found.outcome, found.score_is_rough, found.score < 0.1) == (
        "no-candidate",
        True,
        True,
    )
    assert "price" in found.reasons_against[0]


def test_the_page_and_the_api_give_the_same_explanation(shop, pages, api):
    asked = {"left_id": "b1", "right_id": "b2"}
    reply = api.get("/api/v1/datasets/shop/explanation/", asked).json()
    page = pages.get("/datasets/shop/clusters/why/", asked).context["explanation"]
    assert reply == vars(page)
    assert (
        "no record has the id"
        in pages.get("/datasets/shop/clusters/why/", asked | {"left_id": "x"}).context[
            "refusal"
        ]
    )
