import numpy as np
import pytest

from dedup_engine.pipeline import gather_evidence
from dedup_engine.presets.places import domain
from dedup_engine.presets.places.distance import decay
from tests.dedup_engine.presets.places.support import grouped, place, prepared


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Coral Verona Resort & Spa", "Hotel Verona Coral"),
        ("Şen-Köy", "SENKOY HOTEL"),
        ("Marlow's Retreat", "Marlows Retreat"),
        ("Belladonna Court", "Beladonna Court"),
        ("Гостиница Жемчужина", "Жемчужина отель"),
        ("Tidewater (ex. Old Lantern)", "Old Lantern Hotel"),
    ],
)
def test_one_name_written_two_ways_is_one_place(first, second):
    assert grouped(
        [place("a1", first, 0), place("b1", second, 30), place("b2", "Heron Lodge", 10)]
    ) == {"a1 b1"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Zarela Sunset Cove", "Zarela Pine Forest"),
        ("Lido 1", "Lido 2"),
        ("Hotel", "Resort"),
        ("", ""),
    ],
)
def test_neighbours_with_other_names_stay_apart(first, second):
    assert (
        grouped(
            [
                place("a1", first, 0),
                place("b1", second, 30),
                place("b2", "Heron Lodge", 9000),
            ]
        )
        == set()
    )


@pytest.mark.parametrize(
    ("accuracy", "expected"), [("15", set()), ("4000", {"a1 b1"}), ("4 km", {"a1 b1"})]
)
def test_a_coarse_position_excuses_a_distance_that_an_exact_one_does_not(
    accuracy, expected
):
    rows = [
        place("a1", "Zarela Cove", 0, geo_accuracy="15"),
        place("b1", "Zarela Cove", 3000, geo_accuracy=accuracy),
    ]
    assert grouped(rows) == expected


def test_a_coarse_position_has_a_lower_peak_and_falls_more_slowly():
    metres = np.array([0.0, 2000.0])
    exact, coarse = (decay(metres, np.full(2, spread), 100) for spread in (100, 3000))
    assert exact[0] > coarse[0] > coarse[1] > exact[1]


def test_accuracy_is_learnt_from_namesakes_where_none_is_stated(tmp_path):
    endings = ("ford", "by", "ick", "um", "ley")
    towns = [
        start + end
        for start in ("Bram", "Kelv", "Ost", "Wyn", "Dur")
        for end in endings
    ]
    rows = [
        place(f"{source}{number}", town, number * 90_000 + offset)
        for number, town in enumerate(towns)
        for source, offset in (("a", 0), ("b", 3000))
    ]
    assert gather_evidence(*prepared(rows), workspace=tmp_path).notes[
        "assumed_accuracy"
    ] == pytest.approx(3000, abs=5)
    assert grouped(rows) == {f"a{number} b{number}" for number in range(len(towns))}


def test_with_no_positions_the_address_and_town_decide():
    rows = [
        place(
            "a1", "Zarela Cove", address="12 Quay Street", city="Saltbury", country="FR"
        ),
        place(
            "b1",
            "Zarela Cove Hotel",
            address="Quay St 12",
            city="Saltbury Beach",
            country="France",
        ),
        place(
            "c1", "Zarela Cove", address="7 Mill Road", city="Fernhurst", country="FR"
        ),
    ]
    assert grouped(rows) == {"a1 b1"}


def test_stop_words_can_be_edited():
    rows = [
        place("a1", "Kemping Pensjonat Orla", 0),
        place("b1", "Osrodek Wczasowy Orla", 20),
    ]
    assert grouped(rows) == set()
    assert grouped(
        rows, options={"stop_words": ["Kemping", "pensjonat", "Ośrodek wczasowy"]}
    ) == {"a1 b1"}


def test_offers_go_to_their_best_master_record_or_start_a_new_place():
    rows = [
        *(
            place("m1", "Zarela Cove", 0),
            place("m2", "Zarela Cove Villas", 40),
            place("m3", "Zarela Cove", 9000),
        ),
        *(
            place("a1", "Hotel Zarela Cove", 30),
            place("a2", "Villas Zarela Cove", 10),
            place("b1", "Cove Zarela", 5),
        ),
        *(
            place("a3", "Heron Lodge", 20),
            place("b2", "The Heron Lodge", 25),
            place("b3", "Otter Camp", 0),
        ),
    ]
    assert grouped(rows, reference="m") == {"a1 b1 m1", "a2 m2", "a3 b2"}


def test_equal_master_records_stay_apart():
    assert (
        grouped(
            [place("m1", "Zarela Cove", 0), place("m2", "Zarela Cove", 0)],
            reference="m",
        )
        == set()
    )


def test_an_agency_may_list_a_place_twice():
    rows = [
        place("a1", "Zarela Cove", 0),
        place("b1", "Zarela Cove", 10),
        place("b2", "Hotel Zarela Cove", 90),
    ]
    assert grouped(rows) == {"a1 b1 b2"}


def test_the_parts_add_up_to_the_score(tmp_path):
    rows = [
        place("a1", "Zarela Cove", 0),
        place("b1", "Zarela Bay", 200),
        place("b2", "Heron Lodge"),
    ]
    evidence = gather_evidence(*prepared(rows), workspace=tmp_path)
    total = (
        sum(evidence.column(part.name) for part in (*domain.PARTS, domain.RIVAL))
        - domain.MINIMUM
    )
    assert total == pytest.approx(evidence.column(domain.SCORE.name), abs=0.02)


@pytest.mark.parametrize(
    "rows",
    [
        [],
        [place("a1", "Zarela", 0)],
        [{"id": "1", "stars": "3"}, {"id": "2", "stars": "5"}],
    ],
)
def test_a_table_with_nothing_to_match_is_a_successful_run(rows):
    assert grouped(rows) == set()
