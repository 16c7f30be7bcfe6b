import re
from collections import Counter, defaultdict
from itertools import combinations, pairwise
from pathlib import Path

import pytest

from dedup_engine.library import make_table
from dedup_engine.photos.adding import add_photos
from dedup_engine.photos.store import PhotoStore
from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from twinsift.demo import Generated
from twinsift.demo.listings import generate_listings
from twinsift.demo.pictures import draw_pictures

Row = dict[str, str]


@pytest.fixture(scope="module")
def demo() -> Generated:
    return generate_listings()


@pytest.fixture(scope="module")
def duplicates(demo: Generated) -> list[tuple[Row, Row]]:
    homes = defaultdict(list)
    for row in demo.rows:
        homes[demo.truth[row["id"]]].append(row)
    return [pair for rows in homes.values() for pair in combinations(rows, 2)]


def different_homes_sharing(demo: Generated, *columns: str) -> list[tuple[Row, Row]]:
    groups = defaultdict(list)
    for row in demo.rows:
        if all(key := tuple(row[column] for column in columns)):
            groups[key].append(row)
    pairs = (pair for rows in groups.values() for pair in combinations(rows, 2))
    return [(a, b) for a, b in pairs if demo.truth[a["id"]] != demo.truth[b["id"]]]


@pytest.mark.parametrize("count", [0, 1, 251])
def test_the_count_is_exact_and_every_id_has_a_truth(count: int) -> None:
    generated = generate_listings(count)
    assert len(generated.rows) == count
    assert [row["id"] for row in generated.rows] == list(generated.truth)


def test_the_seed_decides_everything() -> None:
    assert (
        generate_listings(60, seed=4)
        == generate_listings(60, seed=4)
        != generate_listings(60, seed=5)
    )


def test_every_row_has_the_same_columns(demo: Generated) -> None:
    assert {",".join(row) for row in demo.rows} == {
        "id,source,title,description,address,district,latitude,longitude,"
        "price,area,rooms,floor,category,deal,seller,phone,posted,photos"
    }


def test_most_homes_are_listed_once_and_some_many_times(demo: Generated) -> None:
    sizes = Counter(Counter(demo.truth.values()).values())
    assert 0.65 < sizes[1] / sizes.total() < 0.85
    assert max(sizes) >= 5


def test_order_does_not_give_duplicates_away(demo: Generated) -> None:
    assert sum(a == b for a, b in pairwise(demo.truth.values())) < 6


@pytest.mark.parametrize(
    "column",
    [
        "source",
        "title",
        "description",
        "address",
        "latitude",
        "price",
        "area",
        "seller",
    ],
)
def test_duplicates_sometimes_agree_and_sometimes_differ(
    duplicates: list[tuple[Row, Row]], column: str
) -> None:
    assert (
        0.01
        < sum(a[column] == b[column] for a, b in duplicates) / len(duplicates)
        < 0.6
    )


@pytest.mark.parametrize("column", ["deal", "category", "floor", "district"])
def test_duplicates_never_contradict_on_hard_facts(
    duplicates: list[tuple[Row, Row]], column: str
) -> None:
    assert all(a[column] == b[column] for a, b in duplicates if a[column] and b[column])


def test_new_buildings_are_full_of_look_alikes_on_other_floors(demo: Generated) -> None:
    pairs = different_homes_sharing(demo, "title", "address", "price", "seller")
    assert len(pairs) > 50
    assert all(
        a["category"] == "newbuild" and a["floor"] != b["floor"] for a, b in pairs
    )


def test_a_flat_for_sale_and_for_rent_is_two_entities(demo: Generated) -> None:
    pairs = different_homes_sharing(demo, "address", "area", "floor")
    assert sum(a["deal"] != b["deal"] for a, b in pairs) > 5


def test_text_has_no_unfilled_slots_and_phones_are_fictional(demo: Generated) -> None:
    assert not [
        row
        for row in demo.rows
        if re.search(r"[{}|]|None|  ", f"{row['title']}. {row['description']}")
    ]
    assert all(re.fullmatch(r"(\d{3}-555-01\d\d)?", row["phone"]) for row in demo.rows)


def test_a_larger_city_has_more_districts_of_the_same_size(demo: Generated) -> None:
    assert len({row["district"] for row in generate_listings(500).rows} - {""}) == 2
    assert len({row["district"] for row in demo.rows} - {""}) == 12


def test_every_named_picture_is_drawn_and_most_copies_are_recognised(
    tmp_path: Path,
) -> None:
    generated = generate_listings(150)
    count = draw_pictures(generated, tmp_path)
    table, _ = make_table(generated.rows)
    counts = add_photos(
        table,
        Settings({"photos": Kind.photos}),
        PhotoStore(tmp_path / "cache", [tmp_path]),
    )[1]
    scenes = len({shot.scene for shot in generated.shots.values()})
    assert counts["read"] == counts["photos"] == count
    assert count - scenes > 20
    assert counts["pictures"] == pytest.approx(scenes, abs=4)


def test_different_homes_share_renders(demo: Generated) -> None:
    assert (
        sum(
            a["category"] == "newbuild"
            for a, _ in different_homes_sharing(demo, "photos")
        )
        > 100
    )
