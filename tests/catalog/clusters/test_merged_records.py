from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.answers import undoing
from catalog.clusters import events, merged_records
from catalog.clusters.merge_rules import Rules
from catalog.errors import Refusal
from catalog.models import Dataset
from tests.racing import race
from tests.support import SHOP, cluster_ids, load, pks, rows, run, say

pytestmark = pytest.mark.django_db

ROOT = "/api/v1/datasets/shop/"
KINDS = {
    "price": "money",
    "posted": "date",
    "lat": "latitude",
    "lon": "longitude",
    "floor": "number",
}
OFFERS = rows("""\
id,source,title,price,posted,floor,lat,lon,note
a,agency,Flat on Elm St,"1,200",03.02.2024,2,50.1,,N/A
b,board,Sunny flat on Elm Street,950 €,2023-12-31,3,50.2,14.2,lift
c,city,FLAT,0,1 March 2024,3.0,,14.3,
z,city,Cottage,70,,,,,
""")


@pytest.fixture
def offers():
    dataset = load(OFFERS, kinds=KINDS)
    say(dataset, "a b", "same")
    say(dataset, "b c", "same")
    return dataset


def merged(dataset, key="a"):
    [one] = merged_records.merged(dataset, [cluster_ids(dataset)[key]])
    return one


def pick(dataset, user, column, key):
    merged_records.pick(
        dataset, user, cluster_ids(dataset)[key], column, pks(dataset, key)[0]
    )


def test_each_rule_chooses_its_representative(offers):
    def chosen(*rules, **more):
        merged_records.set_rules(offers, Rules(*rules, **more))
        return merged(offers).representative.key

    assert chosen() == chosen("complete", ["city"]) == "b"
    assert chosen("source", ["city", "agency"]) == "c"
    assert chosen("newest") == "c"
    assert chosen("cheapest", ["city"]) == "b"  # a price of 0 is no price


def test_the_master_list_is_preferred_and_with_no_date_the_last_change_is_newest():
    dataset = load(SHOP, reference="west")
    say(dataset, "a1 a3", "same")
    assert merged(dataset, "a1").representative.key == "a3"
    load([SHOP[0] | {"price": "35"}])
    dataset.refresh_from_db()
    merged_records.set_rules(dataset, Rules("newest"))
    assert merged(dataset, "a1").values["price"] == "35"


def test_gaps_are_filled_from_other_records_and_a_position_is_never_pieced_together(
    offers,
):
    merged_records.set_rules(offers, Rules(sources=["agency", "city"]))
    assert merged(offers).values == OFFERS[0] | {
        "lat": "50.2",
        "lon": "14.2",
        "note": "lift",
    }


@pytest.mark.parametrize(
    ("column", "rule", "value"),
    [
        ("price", "lowest", "950 €"),
        ("price", "highest", "1,200"),
        ("posted", "lowest", "2023-12-31"),
        ("title", "longest", "Sunny flat on Elm Street"),
        ("title", "newest", "FLAT"),
        ("floor", "commonest", "3"),
        ("title", "lowest", "Flat on Elm St"),
    ],
)
def test_a_column_follows_its_own_rule(offers, column, rule, value):
    merged_records.set_rules(offers, Rules(sources=["agency"], columns={column: rule}))
    assert merged(offers).values[column] == value


def test_a_pick_outranks_the_rules_and_follows_its_record(offers, alice):
    pick(offers, alice, "", "a")
    pick(offers, alice, "title", "c")
    run(offers)
    assert (merged(offers).values["id"], merged(offers).values["title"]) == (
        "a",
        "FLAT",
    )

    undoing.undo(offers, offers.judgements.latest("pk"), alice)
    say(offers, "b c", "different")
    assert (merged(offers).values["title"], list(merged(offers).picks)) == (
        "Flat on Elm St",
        [""],
    )
    pick(offers, alice, "title", "z")
    say(offers, "c z", "same")
    assert merged(offers, "c").values["title"] == "Cottage"
    merged_records.pick(offers, alice, cluster_ids(offers)["c"], "title", None)
    assert merged(offers, "c").picks == {}


def test_a_pick_lapses_when_its_value_is_gone(offers, alice):
    pick(offers, alice, "title", "c")
    load([OFFERS[2] | {"title": ""}])
    assert (merged(offers).values["title"], merged(offers).picks) == (
        "Sunny flat on Elm Street",
        {},
    )


def test_wrong_rules_and_picks_are_refused(offers, alice):
    cluster, (a, z) = cluster_ids(offers)["a"], pks(offers, "a z")
    for rules in (
        Rules("longest"),
        Rules(sources=["nowhere"]),
        Rules(date_column="title"),
        Rules(columns={"id": "longest"}),
        Rules(columns={"title": "best"}),
    ):
        with pytest.raises(Refusal):
            merged_records.set_rules(offers, rules)
    for wrong in (
        (cluster, "title", z),
        (cluster, "note", a),
        (cluster, "colour", a),
        (10**30, "", a),
    ):
        with pytest.raises(Refusal):
            merged_records.pick(offers, alice, *wrong)
    assert (Dataset.objects.get().merge_rules, offers.picks.count()) == ({}, 0)


def test_export_and_the_api_give_one_row_per_cluster(offers, api, pages):
    assert (
        api.put(
            f"{ROOT}merge-rules/",
            {"sources": ["agency"], "columns": {"price": "lowest"}},
        ).status_code
        == 200
    )
    ids = cluster_ids(offers)
    picked = api.patch(
        f"{ROOT}merged-records/{ids['a']}/", {"column": "title", "record": {"id": "c"}}
    ).json()
    assert (picked["picked"], picked["origins"]["title"]) == (
        ["title"],
        {"id": "c", "source": "city"},
    )

    listed = api.get(f"{ROOT}merged-records/").json()["results"]
    assert [(one["representative"]["id"], len(one["records"])) for one in listed] == [
        ("a", 3),
        ("z", 1),
    ]
    for reply in (
        api.get(f"{ROOT}export/?per_cluster=1"),
        pages.get("/datasets/shop/export/?per_cluster=on"),
    ):
        flat, cottage = rows(reply.getvalue().decode())
        assert flat == picked["values"] | {
            "cluster_id": str(ids["a"]),
            "cluster_size": "3",
        }
        assert (flat["title"], flat["price"]) == ("FLAT", "950 €")
        assert cottage == OFFERS[3] | {"cluster_id": str(ids["z"]), "cluster_size": "1"}


def test_an_exported_size_column_does_not_hide_the_datasets_own(api):
    load([{"id": "1", "Cluster_Size": "big"}])
    assert api.get(f"{ROOT}export/?per_cluster=1").getvalue().split()[1] == b"1,big,1,1"
    assert b"cluster_size_" in api.get(f"{ROOT}export/?per_cluster=1").getvalue()


def test_the_pages_set_rules_and_pick_and_a_stale_pick_is_refused(offers, pages):
    form = {"representative": "source", "sources": "agency\r\n", "rule:price": "lowest"}
    assert (
        "nowhere"
        in pages.post(
            "/datasets/shop/settings/merged-records/", form | {"sources": "nowhere"}
        ).text
    )
    assert (
        pages.post("/datasets/shop/settings/merged-records/", form).status_code == 302
    )
    address, (c, z) = (
        f"/datasets/shop/clusters/{cluster_ids(offers)['a']}/merged/",
        pks(offers, "c z"),
    )
    assert "from b (board)" in pages.get(address).text
    assert (
        "Picked by alice" in pages.post(address, {"column": "title", "record": c}).text
    )
    assert (
        "is not in cluster"
        in pages.post(address, {"column": "title", "record": z}).text
    )
    assert (merged(offers).values["title"], merged(offers).values["price"]) == (
        "FLAT",
        "950 €",
    )


def test_queries_do_not_grow_with_the_clusters(offers, api, pages, alice):
    def queries():
        fragment = f"/datasets/shop/clusters/{cluster_ids(offers)['a']}/merged/"
        with CaptureQueriesContext(connection) as seen:
            assert (
                api.get(f"{ROOT}merged-records/").status_code
                == pages.get(fragment).status_code
                == 200
            )
        return len(seen)

    few = queries()
    load([OFFERS[0] | {"id": f"n{number}"} for number in range(20)])
    for number in range(5):
        say(offers, f"a n{number}", "same")
        pick(offers, alice, list(KINDS)[number % 2], f"n{number}")
    assert queries() == few


def test_the_feed_is_read_from_a_cursor_and_an_absorbed_id_redirects(api, shop):
    def read(cursor, **more):
        reply = api.get(f"{ROOT}feed/", {"cursor": cursor, **more}).json()
        return [
            (one["kind"], int(one["origin"]), int(one["target"]))
            for one in reply["events"]
        ], reply

    by_the_run, first = read(read("0", page_size=8)[1]["cursor"], page_size=2)
    rest, last = read(first["cursor"])
    assert (len(by_the_run + rest), first["more"], last["more"]) == (3, True, False)
    assert (
        read("now")[1]
        == read(last["cursor"])[1]
        == {"events": [], "cursor": last["cursor"], "more": False}
    )

    ids = cluster_ids(shop)
    label = api.post(
        f"{ROOT}clusters/{ids['b1']}/merge/", {"other": str(ids["c1"])}
    ).json()
    assert api.get(f"{ROOT}merged-records/{ids['c1']}/", follow=True).json()[
        "cluster_id"
    ] == str(ids["b1"])
    api.post(f"{ROOT}labels/{label['id']}/undo/")
    assert read(last["cursor"])[0] == [
        ("merge", ids["c1"], ids["b1"]),
        ("split", ids["b1"], ids["c1"]),
    ]
    assert api.get(f"{ROOT}merged-records/{ids['c1']}/").json()["cluster_id"] == str(
        ids["c1"]
    )
    for cursor in ("-1", "x", "9" * 30):
        assert api.get(f"{ROOT}feed/", {"cursor": cursor}).status_code == 400


def test_a_reader_of_the_feed_misses_nothing_while_people_merge(transactional_db):
    dataset = load(
        [{"id": f"r{number}", "title": f"thing {number}"} for number in range(24)]
    )
    seen, done, start = [], [], events.feed(dataset, None, 0).cursor

    def merge(first):
        try:
            for number in range(first, first + 6, 2):
                say(Dataset.objects.get(), f"r{number} r{number + 1}", "same")
        finally:
            done.append(first)

    def follow():
        cursor = start
        while True:
            finished, page = len(done) == 4, events.feed(dataset, cursor, 100)
            seen.extend(page.events)
            cursor = page.cursor
            if finished:
                return

    race(follow, *(partial(merge, first) for first in range(0, 24, 6)))
    assert len(seen) == len({event.origin for event in seen}) == 12


def test_the_feed_reports_records_added_edited_withdrawn_and_brought_back(api, shop):
    cursor = api.get(f"{ROOT}feed/?cursor=now").json()["cursor"]
    lamp = {"id": "f1", "source": "west", "title": "Brass lamp"}
    for row in (lamp, lamp, lamp | {"price": "12"}):
        load([row])
    cluster = str(cluster_ids(shop)["f1"])
    batch = api.post(f"{ROOT}records/withdraw/", {"ids": ["f1"]}).json()
    assert (batch["withdrawn"], "f1" in cluster_ids(shop)) == (1, False)
    api.post(f"{ROOT}imports/{batch['id']}/undo/")
    found = api.get(f"{ROOT}feed/?cursor={cursor}").json()["events"]
    assert [one["kind"] for one in found] == ["added", "edited", "withdrawn", "added"]
    for one in found:
        assert one["record"] == {"id": "f1", "source": "west"}
        assert one["origin"] == one["target"] == cluster
