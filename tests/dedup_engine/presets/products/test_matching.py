from collections import defaultdict

import pytest

from dedup_engine import dedupe
from dedup_engine.library import make_table
from dedup_engine.pipeline import gather_evidence
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import Preset, Settings

BLURB = "Leaves picked in spring and dried slowly"


def offer(key, title, path=None, source="east", **more):
    return {
        "id": key,
        "source": source,
        "title": title,
        "url": f"https://{source}.example/{path or key}",
        **more,
    }


def grouped(rows, **settings):
    members = defaultdict(list)
    for row, cluster in zip(
        rows, dedupe(rows, preset="products", **settings).clusters, strict=True
    ):
        members[cluster].append(row["id"])
    return {" ".join(sorted(keys)) for keys in members.values() if len(keys) > 1}


def flagged(rows):
    return {
        rows[at]["id"]
        for at in dedupe(rows, preset="products").flags.get("refetch", [])
    }


def test_each_duplicate_is_counted_once_for_the_cheapest_key(tmp_path):
    rows = [
        offer("a1", "Cast iron pan", "pan", sku="P-1"),
        offer("a2", "Cast iron pan", "pan/?utm_source=x", sku="P-1"),
        offer("a3", "Skillet", sku="p1"),
        *(
            offer("b1", "Oat drink", gtin="036000291452"),
            offer("b2", "Barista milk", gtin="0036000291452"),
        ),
        *(
            offer("c1", "Basmati rice 0.5 kg"),
            offer("c2", "BASMATI RICE", weight="500 g"),
        ),
        *(
            offer("d1", "Green tea", description=BLURB),
            offer("d2", "Green  tea!", description=BLURB.upper()),
        ),
    ]
    assert grouped(rows) == {"a1 a2 a3", "b1 b2", "c1 c2", "d1 d2"}
    table, _ = make_table(rows)
    evidence = gather_evidence(
        table, Settings(infer_kinds(table.columns), Preset.products), workspace=tmp_path
    )
    assert evidence.notes["keys"] == {
        "url": 1,
        "sku": 2,
        "title_weight": 1,
        "fingerprint": 1,
    }


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"sku": "T-1"}, {"sku": "T-2"}),
        (
            {"sku": "T-1", "ean": "4000000000013"},
            {"sku": "T-1", "ean": "4000000000020"},
        ),
        ({"weight": "100 g"}, {"weight": "250 g"}),
        ({"colour": "red"}, {"colour": "blue"}),
        ({"brand": "Kelholt"}, {"brand": "Marvane"}),
        ({"title": "Green tea No. 7"}, {"title": "Green tea No. 8"}),
        ({"url": "", "price": "10"}, {"url": "", "price": "90"}),
    ],
)
def test_variants_stay_apart(first, second):
    tea = {
        "title": "Green tea",
        "weight": "" if "price" in first else "100 g",
        "description": BLURB,
    }
    assert grouped([offer("a", **tea) | first, offer("b", **tea) | second]) == set()


def test_an_offer_with_no_sku_does_not_bridge_two_skus():
    rows = [
        offer(key, "Green tea 100 g", sku=sku)
        for key, sku in (("a", "T-1"), ("b", ""), ("c", "T-2"))
    ]
    assert grouped(rows) == set()


def test_a_page_with_two_titles_does_not_bridge_two_skus():
    rows = [
        offer("a", "Green tea 100 g", sku="T-1"),
        offer("d", "Mint tea 100 g", sku="T-2"),
    ]
    rows += [offer("b", "Green tea 100 g", "tea"), offer("c", "Mint tea 100 g", "tea")]
    assert grouped(rows) == {"b c"}


def test_keys_hold_within_a_supplier_and_are_evidence_across_them():
    rows = [
        offer("a", "Kelholt oat drink", gtin="036000291452", sku="1"),
        offer(
            "b", "Oat drink by Kelholt", source="west", gtin="0036000291452", sku="W-77"
        ),
        offer("c", "Walnut chopping board", source="west", sku="W-78"),
    ]
    assert grouped(rows) == set()
    assert (
        grouped(rows, scope="all") == grouped(rows, scope="across-sources") == {"a b"}
    )


def test_a_product_met_more_often_than_the_neighbour_limit_is_one():
    rows = [offer(f"{n:02}", f"Pan, offer {n % 3}", sku="P-1") for n in range(60)]
    assert grouped(rows, neighbours=5) == {" ".join(row["id"] for row in rows)}


@pytest.mark.parametrize(
    "shared", [{"sku": "MISC-1"}, {"url": "https://east.example/sale"}]
)
def test_a_value_that_many_different_titles_share_is_no_key(shared):
    titles = [
        "anvil",
        "broom",
        "chisel",
        "drill",
        "easel",
        "funnel",
        "grater",
        "hammer",
        "ladle",
        "mallet",
    ]
    rows = [offer(title, title, description=title[::-1]) | shared for title in titles]
    assert grouped(rows) == set()


def test_vague_titles_stay_apart_unless_a_key_joins_them():
    rows = [
        offer(f"v{n}", "Desk lamp", price=str(20 + n), description="Free delivery")
        for n in range(15)
    ]
    assert grouped([*rows, rows[0] | {"id": "w"}]) == {"v0 w"}
    assert flagged(rows) == set()


def test_copies_of_one_page_are_one_product_however_short_its_title():
    rows = [offer(f"{n:02}", "Pan", f"pan?utm_content={n}") for n in range(15)]
    assert grouped(rows) == {" ".join(row["id"] for row in rows)}


def test_one_short_page_at_many_addresses_is_flagged_and_never_merged():
    stubs = [
        offer(f"x{n}", "Bitte warten", description=f"Anfrage 7f{n}") for n in range(12)
    ]
    rows = [
        *stubs,
        stubs[0] | {"id": "y"},
        offer("z", "Cast iron pan", "x1", price="30"),
    ]
    assert flagged(rows) == {row["id"] for row in rows} - {"z"}
    assert grouped(rows) == set()


def test_an_error_page_is_flagged_alone_but_a_product_of_that_name_is_not():
    assert flagged(
        [
            offer("a", "429 Too Many Requests"),
            offer("b", "Access Denied", price="12", sku="B-1"),
        ]
    ) == {"a"}


def test_people_outrank_a_key():
    rows = [offer("a", "Cast iron pan", sku="P-1"), offer("b", "Skillet", sku="P-1")]
    assert grouped(rows, labels=[(0, 1, False)]) == set()


@pytest.mark.parametrize(
    "rows",
    [[], [offer("a", "Pan")], [{"id": "1", "price": "3"}, {"id": "2", "price": "500"}]],
)
def test_a_table_with_nothing_to_match_is_a_successful_run(rows):
    assert grouped(rows) == set()
