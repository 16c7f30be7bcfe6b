"""The matcher with no labels and no preset, on tables of many shapes."""

from random import Random

import pytest

from dedup_engine import dedupe
from dedup_engine.errors import EngineError
from tests.dedup_engine.samples import (
    CYRILLIC,
    DEVANAGARI,
    GREEK,
    HAN,
    Firms,
    count_pairs,
    f1,
    people,
    without_truth,
)
from twinsift.demo.listings import generate_listings

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def accuracy(rows, **options):
    return f1(
        dedupe(without_truth(rows), **options).clusters, [row["entity"] for row in rows]
    )


def titled(*titles, **shared):
    return [{"title": title, **shared} for title in titles]


@pytest.mark.parametrize("sources", [1, 2, 200])
def test_any_number_of_sources(sources):
    assert accuracy(Firms().table(200, sources=sources)) > 0.95


def test_sources_that_hold_duplicates_of_their_own():
    rng = Random(0)
    assert (
        accuracy([row | {"source": rng.choice("abc")} for row in Firms().table(300)])
        > 0.95
    )


@pytest.mark.parametrize(
    "script",
    [CYRILLIC, GREEK, DEVANAGARI, HAN],
    ids=["cyrillic", "greek", "devanagari", "han"],
)
def test_any_script(script):
    assert accuracy(Firms(script=script).table(80)) > 0.9


@pytest.mark.parametrize("sources", [1, 2])
def test_a_table_without_duplicates_gets_none(sources):
    assert (
        dedupe(without_truth(Firms().table(500, repeated=0, sources=sources))).groups
        == []
    )


@pytest.mark.xfail(
    reason="Among few duplicates, sloppy copies score just under the threshold.",
    strict=True,
)
def test_a_few_duplicates_among_many_unique_rows():
    assert accuracy(Firms().table(800, repeated=0.02)) > 0.9


def test_namesakes_among_many_people_stay_apart():
    rows = people(1500)
    rows += [row | {"surname": row["surname"][:-1]} for row in rows[:40]]
    assert accuracy(rows) > 0.9


def test_names_in_each_others_columns_still_agree():
    rows = [row | {"source": "a"} for row in people(600)]
    swapped = [
        row | {"first name": row["surname"], "surname": row["first name"]}
        for row in rows[:40]
    ]
    assert (
        accuracy(rows + [row | {"source": "b"} for row in swapped + rows[40:]]) > 0.99
    )


def test_one_entity_with_hundreds_of_variant_records():
    firms = Firms()
    chain = firms.new()
    assert accuracy([firms.copy(chain) for _ in range(300)] + firms.table(300)) > 0.85


def test_identical_records_beyond_the_neighbour_limit_are_one():
    firms = Firms()
    rows = without_truth(
        [firms.new() | {"source": "a"}] * 150
        + [firms.new() | {"source": "b"} for _ in range(100)]
    )
    assert dedupe(rows).groups == [list(range(150))]


def test_six_duplicates_group_alike_alone_and_among_thousands():
    firms = Firms()
    originals = [firms.new() for _ in range(3)]
    six = without_truth(
        [
            row
            for firm in originals
            for row in (firm, firm | {"name": firm["name"][1:], "city": ""})
        ]
    )
    crowd = without_truth(firms.table(5000, repeated=0))
    assert dedupe(six).groups == dedupe(six + crowd).groups == [[0, 1], [2, 3], [4, 5]]


def test_listings_without_a_preset():
    listings = generate_listings(1000, seed=5)
    assert (
        accuracy([row | {"entity": listings.truth[row["id"]]} for row in listings.rows])
        > 0.7
    )


def test_sizes_of_one_product_stay_apart():
    rows = [
        {"name": f"Steel bolt M{n % 20} x {n // 20 * 5} mm", "price": n % 7 + 1}
        for n in range(400)
    ]
    assert count_pairs(dedupe(rows).clusters) < 10


def test_many_rows_with_one_vague_title_are_flagged_and_not_merged():
    result = dedupe(
        [{"title": "Apartment", "price": 1000 * (n % 300)} for n in range(2000)]
    )
    assert result.groups == []
    assert result.flags == {"vague": list(range(2000))}


@pytest.mark.parametrize("nothing", ["N/A", "[]", "null", " ", None])
def test_missing_values_are_not_agreement(nothing):
    assert (
        dedupe(
            titled(
                "Corner sofa",
                "Steel kettle",
                nothing,
                nothing,
                phone=nothing,
                sku=nothing,
            )
        ).groups
        == []
    )


def test_rows_with_no_words_stay_alone():
    rows = titled(
        "???", "---", "", "Polar 420 fridge FR-0420", "Fridge Polar 420 FR-0420"
    )
    assert dedupe(rows).groups == [[3, 4]]


@pytest.mark.parametrize("count", [0, 1, 2, 50])
@pytest.mark.parametrize("always_index", [False, True])
def test_tables_with_nothing_to_compare(count, always_index):
    rows = [{"id": n, "price": "", "position": ""} for n in range(count)]
    assert sorted(dedupe(rows, always_index=always_index).clusters) == list(
        range(count)
    )
    assert dedupe([{"id": n} for n in range(count)]).groups == []


def test_row_order_changes_nothing():
    rows = [
        row | {"id": n}
        for n, row in enumerate(without_truth(Firms().table(150, sources=2)))
    ]

    def ids(ordered):
        return {
            frozenset(ordered[row]["id"] for row in group)
            for group in dedupe(ordered).groups
        }

    assert ids(rows) == ids(rows[::-1]) != set()


def test_scope_and_master_list_keep_records_apart():
    rows = [{"title": "Polar 420 fridge FR-0420", "source": source} for source in "aab"]
    assert dedupe(rows, scope="within-source").groups == [[0, 1]]
    assert dedupe(rows[:2], scope="across-sources").groups == []
    assert dedupe(rows[:2], reference="a").groups == []
    assert dedupe(rows[:2], reference="a", labels=[(0, 1, True)]).groups == [[0, 1]]


def test_labels_name_rows_in_the_callers_order_and_bind():
    rows = titled("Steel kettle", "Polar 420 fridge", "Corner sofa", "Polar 420 fridge")
    assert dedupe(rows, labels=[(0, 2, True), (3, 1, False)]).groups == [[0, 2]]


@pytest.mark.parametrize(
    ("labels", "naming"),
    [
        ([(0, 7, True)], "row 7"),
        ([(0, 1, True), (1, 2, True), (0, 2, False)], "Rows 0 and 2"),
    ],
)
def test_impossible_labels_are_refused(labels, naming):
    with pytest.raises(EngineError, match=naming):
        dedupe(titled("Lamp", "Desk", "Sofa"), labels=labels)
