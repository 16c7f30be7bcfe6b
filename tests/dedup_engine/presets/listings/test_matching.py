from itertools import product
from typing import Any

import pytest

from dedup_engine import dedupe
from tests.dedup_engine.samples import precision_and_recall
from twinsift.demo.listings import generate_listings

FLAT = {
    "source": "owners",
    "title": "Flat by the park",
    "description": (
        "Bright corner flat with windows onto the lime trees and a new oak kitchen"
    ),
    "address": "14 Mill Street",
    "latitude": "50.0801",
    "longitude": "14.4302",
    "price": "250000",
    "area": "54.2",
    "rooms": "2",
    "floor": "7",
    "category": "resale",
    "deal": "sale",
}
LOT = FLAT | {"source": "builder", "category": "newbuild"}


def groups(*rows: dict[str, str], **options: Any) -> list[list[int]]:
    return dedupe(rows, preset="listings", **options).groups


@pytest.mark.parametrize(
    "change",
    [
        {"price": "232000"},
        {"area": "58", "rooms": "3"},
        {"latitude": "50.0815", "address": "Mill St, 16"},
        {"latitude": "", "longitude": "", "address": "near Millbank metro"},
        {"description": "", "title": ""},
    ],
)
def test_an_agents_copy_is_the_same_flat(change: dict[str, str]) -> None:
    assert groups(FLAT, FLAT | {"source": "agency"} | change) == [[0, 1]]


@pytest.mark.parametrize(
    "change",
    [
        {"floor": "8"},
        {"deal": "rent"},
        {"area": "81", "rooms": "3"},
        {"latitude": "50.4", "address": "3 Quay Road"},
    ],
)
def test_one_text_does_not_make_two_homes_one(change: dict[str, str]) -> None:
    assert groups(FLAT, FLAT | change) == []


@pytest.mark.parametrize(
    "title",
    [
        "2-room flat, floor {}",
        "2-комн., {}/16 эт.",
        "Byt 2+kk, {}. patro",
        "T2 au {}e étage",
    ],
)
def test_a_floor_stated_only_in_the_title_separates(title: str) -> None:
    rows = [FLAT | {"floor": "", "title": title.format(floor)} for floor in (4, 11, 4)]
    assert groups(*rows) == [[0, 2]]


def test_a_listing_with_no_position_meets_its_street_among_likelier_texts() -> None:
    unplaced = FLAT | {
        "source": "agency",
        "latitude": "",
        "longitude": "",
        "address": "Mill St",
    }
    owners = FLAT | {
        "title": "Our home",
        "description": "We are moving abroad, and sell it as it stands",
    }
    far_off = [
        row
        | {
            "source": source,
            "latitude": f"{51 + n / 10}",
            "longitude": "14",
            "address": f"{row['address']} North",
        }
        for n, (row, source) in enumerate(
            20 * list(product((owners, unplaced), ("agency", "owners")))
        )
    ]
    assert [0, 1] in groups(
        owners, unplaced, *(row | {"floor": "2"} for row in far_off), neighbours=5
    )


def test_a_builders_identical_lots_stay_apart_unless_numbered_alike() -> None:
    assert groups(LOT, LOT) == []
    assert groups(*(LOT | {"lot": lot} for lot in ("71", "72", "71"))) == [[0, 2]]


def test_a_listing_without_a_floor_joins_none_of_several_look_alikes() -> None:
    silent = LOT | {"source": "agency", "floor": ""}
    assert groups(LOT, silent) == [[0, 1]]
    assert groups(LOT, LOT | {"floor": "8"}, LOT | {"floor": "9"}, silent) == []


def test_listings_without_a_deal_do_not_bridge_a_sale_and_a_rental() -> None:
    sale, rental, silent = (
        FLAT | {"price": "", "deal": deal} for deal in ("sale", "rent", "")
    )
    assert groups(sale, rental, silent, silent, silent) == [[2, 3, 4]]


def test_full_copies_beyond_the_neighbour_limit_are_one() -> None:
    assert groups(*[FLAT] * 40, neighbours=10) == [list(range(40))]


def test_a_full_copy_sides_with_its_original_when_a_near_copy_is_ruled_out() -> None:
    near = FLAT | {"source": "agency", "price": "245000"}
    assert groups(FLAT, near, FLAT, labels=[(0, 1, False)]) == [[0, 2]]


def test_an_agencys_boilerplate_proves_nothing() -> None:
    def advert(area: int, text: str) -> dict[str, str]:
        return {"description": text, "area": str(area), "deal": "sale"}

    pitch = (
        "Call our friendly team today to arrange a viewing of this fine home, seven "
        "days a week, with no obligation"
    )
    assert groups(advert(50, pitch), advert(50, f"{pitch} at all")) == [[0, 1]]
    others = [advert(area, pitch) for area in (25, 33, 70, 95, 130)]
    assert groups(advert(50, pitch), advert(50, f"{pitch} at all"), *others) == []


@pytest.mark.parametrize(
    "rows",
    [
        [],
        [FLAT],
        [{"colour": "red"}, {"colour": "blue"}],
        [{"area": "0"}, {"area": "?"}],
    ],
)
def test_tables_with_little_in_them_run(rows: list[dict[str, str]]) -> None:
    assert groups(*rows) == []


def test_a_generated_market_is_matched_with_precision_first() -> None:
    market = generate_listings(750, seed=7)
    clusters = dedupe(market.rows, preset="listings").clusters
    precision, recall = precision_and_recall(clusters, market.truth.values())
    assert precision > 0.96
    assert recall > 0.85
