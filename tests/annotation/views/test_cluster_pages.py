"""Correcting a cluster from its page, and finding the one to correct."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation import corrections, queue
from annotation.answers import judgements, undoing
from annotation.models import Purpose
from annotation.queue import leases
from catalog.datasets import access
from catalog.models import Dataset, Role
from tests.annotation.scored import among, scored
from tests.support import (
    SHOP,
    author,
    cluster_ids,
    groups,
    load,
    pks,
    run,
    say,
    stamp,
    turn,
)

pytestmark = pytest.mark.django_db


def page_of(dataset, key):
    return f"/datasets/shop/clusters/{cluster_ids(dataset)[key]}/"


def correct(pages, dataset, key, action, **data):
    page = page_of(dataset, key)
    return pages.post(
        page + action, {"stamp": pages.get(page).context["stamp"], **data}, follow=True
    )


def test_a_cluster_is_split_merged_and_confirmed(pages, shop, carol):
    correct(pages, shop, "a1", "split/", **{f"group-{pks(shop, 'a2')[0]}": "7"})
    absorbed = cluster_ids(shop)["c1"]
    correct(pages, shop, "b1", f"merge/{absorbed}/", other_stamp=stamp(shop, "c1"))
    assert groups(shop) == {"a1 a3", "b1 b2 c1"}
    assert pages.get(f"/datasets/shop/clusters/{absorbed}/").url == page_of(shop, "b1")

    access.grant(shop, carol, Role.LEAD)
    pages.force_login(carol)
    case = correct(pages, shop, "a1", "split/", all="").context["case"]
    assert [one.verdict for one in case.chain] == ["split"], (
        "a colleague's split settled that these two are the same"
    )


def test_taking_a_record_out_says_nothing_about_the_rest(pages, shop):
    page = correct(pages, shop, "a1", f"take-out/{pks(shop, 'a1')[0]}/").context
    assert (groups(shop), page["cluster"].size, page["cluster"].confirmed) == (
        {"a2 a3", "b1 b2"},
        2,
        False,
    )
    assert page["entries"][0].judgement == page["undoable"]
    assert not say(shop, "a2 a3", "different").is_held
    assert say(shop, "a1 a3", "same").is_held


def test_a_move_is_one_action_that_one_undo_takes_back(pages, shop):
    before = cluster_ids(shop)
    move = f"move/{pks(shop, 'a3')[0]}/"
    found = pages.get(page_of(shop, "a3") + move, {"q": "bicycle"}).context["others"]
    assert [cluster.number for cluster, _link in found] == [before["b1"]]
    assert (
        len(pages.get(f"{page_of(shop, 'a3')}{move}{before['b1']}/").context["members"])
        == 3
    )
    page = correct(
        pages, shop, "a3", f"{move}{before['b1']}/", other_stamp=stamp(shop, "b1 b2")
    ).context
    assert groups(shop) == {"a1 a2", "a3 b1 b2"}
    undoing.undo(shop, page["undoable"], None)
    assert cluster_ids(shop) == before


def test_the_api_takes_out_and_moves(api, shop):
    ids, base = cluster_ids(shop), "/api/v1/datasets/shop/clusters"
    seen = api.get(f"{base}/{ids['a1']}/").json()["stamp"]
    assert (
        api.post(
            f"{base}/{ids['a1']}/take-out/", {"record": {"id": "a3"}, "stamp": seen}
        ).status_code
        == 201
    )
    move = {"record": {"id": "a2"}, "other": str(ids["c1"])}
    assert (
        "Left: a3 (west)."
        in api.post(f"{base}/{ids['a1']}/move/", {**move, "stamp": seen}).json()[
            "detail"
        ]
    )
    assert (
        "not in cluster" in api.post(f"{base}/{ids['b1']}/move/", move).json()["detail"]
    )
    api.post(f"{base}/{ids['a1']}/move/", move)
    assert groups(shop) == {"a2 c1", "b1 b2"}


def test_a_correction_on_a_stale_page_is_refused_with_what_changed(pages, shop):
    page, lone, seen = page_of(shop, "a1"), page_of(shop, "c1"), stamp(shop, "a1 a2 a3")
    corrections.take_out(shop, author(), cluster_ids(shop)["a1"], *pks(shop, "a3"))
    corrections.merge(shop, author(), cluster_ids(shop)["a1"], cluster_ids(shop)["c1"])
    load([{**SHOP[1], "price": "5"}])
    for action in ("confirm/", "split/"):
        refused = pages.post(page + action, {"stamp": seen}, follow=True).text
        assert "Joined: c1 (north). Left: a3 (west). Edited: a2 (south)." in refused
    assert (
        "has been merged into cluster"
        in pages.post(f"{lone}confirm/", {"stamp": ""}, follow=True).text
    )
    assert shop.judgements.count() == 2


def test_the_graph_has_bridges_cut_edges_and_a_suggested_split(pages):
    inside = (
        among("a b c", 0.99)
        | among("d e", 0.95)
        | {f"{x} {y}": 0.49 for x in "abc" for y in "de"}
    )
    dataset = scored(inside | {"c d": 0.9} | among("x y z", 0.99) | {"a x": 0.6})
    graph = pages.get(page_of(dataset, "a") + "graph/").json()
    name = [node["id"] for node in graph["nodes"]]
    kinds = {
        " ".join(sorted(name[end] for end in edge["ends"])): edge["kind"]
        for edge in graph["edges"]
    }
    assert (kinds["a b"], kinds["c d"], kinds["a d"], kinds["a x"]) == (
        "edge",
        "bridge",
        "low",
        "cut",
    )
    shown = [
        one.record.key for one in pages.get(page_of(dataset, "a")).context["members"]
    ]
    assert [{shown[row] for row in part} for part in graph["suggested"]] == [
        set("abc"),
        set("de"),
    ]
    corrections.confirm(dataset, author(), cluster_ids(dataset)["a"])
    assert len(pages.get(page_of(dataset, "a") + "graph/").json()["suggested"]) == 1


def test_clusters_are_sorted_and_filtered_by_risk_and_size_and_next_follows_that_order(
    pages,
):
    dataset = scored(
        {"a b": 0.6, "c d": 0.99} | among("e f g h", 0.8) | among("i j k", 0.95)
    )

    def listed(**filters):
        return "".join(
            found.members[0].record.key
            for found in pages.get("/datasets/shop/clusters/", filters).context[
                "clusters"
            ]
        )

    assert (
        listed(),
        listed(order="doubt"),
        listed(state="risky"),
        listed(size="3"),
    ) == ("eaic", "aeic", "ea", "ei")
    following = [pages.get(page_of(dataset, key)).context["next"] for key in "eaic"]
    assert following == [cluster_ids(dataset)[key] for key in "aice"]


def test_a_cluster_of_500_opens_with_its_graph_in_as_many_queries_as_a_small_one(pages):
    def queries(size):
        dataset = load(
            [{"id": f"{n:03}", "title": f"Kettle {n % 7}"} for n in range(size)],
            f"of{size}",
        )
        say(dataset, " ".join(f"{n:03}" for n in range(size)), "same")
        page = f"/datasets/of{size}/clusters/{cluster_ids(dataset)['000']}/"
        with CaptureQueriesContext(connection) as captured:
            assert pages.get(page).text.count("data-group") == size
            assert len(pages.get(f"{page}graph/").json()["nodes"]) == size
        return len(captured)

    assert queries(500) <= queries(5)


def test_the_queries_for_the_next_tasks_do_not_grow_with_the_queue_or_the_answers(
    pages, alice
):
    dataset = load([{"id": str(n), "title": f"Thing {n}"} for n in range(200)])

    def queries(first, last):
        pairs = [tuple(pks(dataset, f"{n} {n + 1}")) for n in range(first, last, 2)]
        tasks = queue.add(dataset, Purpose.TRAIN, pairs)
        judgements.answer_all(
            dataset,
            author(alice),
            [judgements.Answer(task, "same") for task in tasks[::2]],
        )
        leases.release(dataset, alice)
        with CaptureQueriesContext(connection) as captured:
            assert turn(pages, Dataset.objects.get()).json()["cards"]
            assert pages.get("/datasets/shop/label/").status_code == 200
        return len(captured)

    few = queries(0, 4)
    assert queries(4, 200) <= few


def test_sources_are_offered_as_filters_and_rated_on_the_overview(pages):
    sources = {"a1": "web", "a2": "app", "b1": "web", "c1": "web"}
    dataset = load([row | {"source": sources.get(row["id"], "mail")} for row in SHOP])
    run(dataset)
    assert pages.get("/datasets/shop/clusters/").context["sources"] == [
        "app",
        "mail",
        "web",
    ]
    assert 'hx-get="/datasets/shop/source-rates/"' in pages.get("/datasets/shop/").text
    rates = {
        row.source: row.rate
        for row in pages.get("/datasets/shop/source-rates/").context["sources"]
    }
    assert (rates["app"], rates["web"]) == (1, pytest.approx(2 / 3))


def test_the_merge_search_has_pages_and_puts_ids_first(pages):
    rows = [{"id": f"k{n}", "source": "web", "title": "Kettle 17"} for n in range(20)]
    dataset = load([*rows, {"id": "17", "source": "app", "title": "Lamp"}])

    def found(query, **more):
        page = pages.get(page_of(dataset, "k0"), {"q": query, **more})
        return [view.members[0].record.key for view, _link in page.context["others"]]

    assert [len(found("kettle", page=page)) for page in (1, 2, 3)] == [8, 8, 3]
    assert len({key for page in (1, 2, 3) for key in found("kettle", page=page)}) == 19
    by_cluster = next(key for key, id in cluster_ids(dataset).items() if id == 17)
    assert set(found("17")[:2]) == {"17", by_cluster}
    assert found("k19 (web)") == ["k19"]


def test_a_large_cluster_is_shown_in_parts_with_what_sets_each_apart(pages):
    rows = [
        {"id": f"{size}-{n}", "title": f"Vortex Cruzer stick {size}GB {colour}"}
        for size, count in ((32, 7), (16, 2))
        for n, colour in zip(range(count), ["red", "blue"] * 4, strict=False)
    ]
    large, small = (
        " ".join(row["id"] for row in some) for some in (rows[:7], rows[7:])
    )
    scores = among(f"{large} {small}", 0.7) | among(large, 0.999) | among(small, 0.999)
    dataset = scored(scores, rows=rows)
    doubtful, main = pages.get(page_of(dataset, "32-0")).context["blocks"]
    assert {member.record.key for _n, member, _cells in doubtful.rows} == {
        "16-0",
        "16-1",
    }
    assert [trait.words for trait in (*doubtful.has, *doubtful.lacks, *main.has)] == [
        ["16GB"],
        ["32GB"],
        ["32GB"],
    ]
    assert doubtful.opinion["score"] == pytest.approx(0.7)
    assert doubtful.opinion["reasons"]
