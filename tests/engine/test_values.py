import math
from datetime import date

import pytest

from dedup_engine import values
from dedup_engine.normalise import fold, is_missing, plain, words


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("54,2", 54.2),
        ("54.2 м²", 54.2),
        ("12 500 000 руб.", 12_500_000),
        ("12\u00a0500\u202f000", 12_500_000),
        ("12,5 млн", 12_500_000),
        ("$1,299.50", 1299.5),
        ("1.299,50 €", 1299.5),
        ("1,299", 1299),
        ("1.234.567", 1_234_567),
        ("0,750", 0.75),
        (".5", 0.5),
        ("−3", -3),
        ("1E5", 100_000),
        ("250 g", 0.25),
        ("3:05", 185),
        ("2m 57sec", 177),
        ("7/12", 7),
    ],
)
def test_numbers_read_like_clean_ones(text, number):
    assert values.parse_number(text) == pytest.approx(number)


@pytest.mark.parametrize("text", ["", "N/A", "on request", "1e999", "inf"])
def test_no_number_is_unknown(text):
    assert math.isnan(values.parse_number(text))


@pytest.mark.parametrize(
    "text",
    ["2024-03-15", "2024-03-15T10:00:00Z", "15.03.2024", "15. 3. 2024", "3/15/2024", "20240315", "15 марта 2024"],
)
def test_dates(text):
    assert values.parse_date(text) == date(2024, 3, 15).toordinal()


@pytest.mark.parametrize(
    "text", ["55.75, -37.5", "55,75; -37,5", "55,75 -37,5", "POINT(-37.5 55.75)", "55°45'N 37°30'W", "[55.75,-37.5]"]
)
def test_positions(text):
    assert values.parse_position(text) == pytest.approx((55.75, -37.5))


def test_a_coordinate_keeps_three_decimals_after_a_comma_and_stays_in_range():
    assert values.parse_degrees("55,751") == 55.751
    assert math.isnan(values.parse_degrees("91", limit=90))


def test_phones_agree_with_and_without_a_prefix():
    assert values.parse_phones("+7 (495) 123-45-67; 0000000") == values.parse_phones("123 45 67") == ["1234567"]


def test_addresses_of_one_page_agree():
    noisy = "http://WWW.Shop.example/p/1/?size=2&utm_source=mail&color=red#top"
    assert values.parse_url(noisy) == values.parse_url("https://shop.example/p/1?color=red&size=2")
    assert values.parse_url("shop.example/p?id=1") != values.parse_url("shop.example/p?id=2")


@pytest.mark.parametrize("text", ["", " ", "N/A", "[]", "null", "NULL", "---", "???"])
def test_placeholders_are_missing(text):
    assert is_missing(text)
    assert plain(text) == ""


@pytest.mark.parametrize(
    ("first", "second"),
    [("Caf\u00e9", "CAFE\u0301"), ("Ёлка", "елка"), ("Łódź", "lodz"), ("Straße", "STRASSE"), ("ＡＢ１", "ab1")],
)
def test_folding_ignores_case_and_accents(first, second):
    assert fold(first) == fold(second)


@pytest.mark.parametrize(("first", "second"), [("バス", "パス"), ("काम", "कम"), ("서울", "부산")])
def test_marks_that_spell_are_kept(first, second):
    assert plain(first) != plain(second)


def test_unspaced_scripts_are_cut_into_pairs_of_characters():
    assert words(plain("東京駅 Hotel")) == ["東京", "京駅", "hotel"]
