import math
from datetime import date

import pytest

from dedup_engine.values.dates import parse_date, parse_time
from dedup_engine.values.numbers import parse_money, parse_number
from dedup_engine.values.phones import parse_phones
from dedup_engine.values.positions import parse_degrees, parse_position
from dedup_engine.values.text import fold, is_missing, plain, words
from dedup_engine.values.urls import canonical_url
from dedup_engine.values.words import comparable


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
    assert parse_number(text) == pytest.approx(number)


@pytest.mark.parametrize("text", ["", "N/A", "on request", "1e999", "inf"])
def test_no_number_is_unknown(text):
    assert math.isnan(parse_number(text))


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-15",
        "2024-03-15T10:00:00Z",
        "15.03.2024",
        "15. 3. 2024",
        "3/15/2024",
        "20240315",
        "15 марта 2024",
    ],
)
def test_dates(text):
    assert parse_date(text) // 1 == date(2024, 3, 15).toordinal()


@pytest.mark.parametrize(
    "text",
    [
        "55.75, -37.5",
        "55,75; -37,5",
        "55,75 -37,5",
        "POINT(-37.5 55.75)",
        "55°45'N 37°30'W",
        "[55.75,-37.5]",
    ],
)
def test_positions(text):
    assert parse_position(text) == pytest.approx((55.75, -37.5))


def test_a_coordinate_keeps_three_decimals_after_a_comma_and_stays_in_range():
    assert parse_degrees("55,751") == 55.751
    assert math.isnan(parse_degrees("91", limit=90))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("+7 (495) 123-45-67; 0000000", "8 495 123 45 67"),
        ("+1 212 555 0147", "1-212-555-0147 ext. 12"),
        ("0044 20 7946 0001", "020 7946 0001"),
        ("+420 222 333 444", "222333444.0"),
    ],
)
def test_phones_agree_with_and_without_a_country(first, second):
    assert parse_phones(first) == parse_phones(second) != []


def test_phones_are_whole_numbers():
    assert (
        parse_phones("+1 212 555 0147")
        == ["2125550147"]
        != parse_phones("+1 415 555 0147")
    )


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("$1.5m", 1.5e6),
        ("£850k", 850e3),
        ("2,4 млн руб.", 2.4e6),
        ("only $5.50!", 5.5),
        ("-€3", -3),
        ("9 per month", 9),
    ],
)
def test_money(text, amount):
    assert parse_money(text) == pytest.approx(amount)


def test_a_time_of_day_survives():
    assert (
        parse_time("7 pm")
        == parse_time("19:00")
        == parse_time("19h00")
        == parse_time("7:00 PM")
        == 19 * 60
    )
    assert parse_date("2027-05-08T18:00") - parse_date("8 May 2027, 6 am") == 0.5


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Flat 12A", "flat 12 a"),
        ("C# and C++ for S9+", "c sharp and c plus plus for s 9 plus"),
        ("O'Neil & Sons, Jr.", "oneil and sons jr"),
        ("Сок 0,5 л", "sok 500 ml"),
        ("U.S.A. 2nd ed., 1,000 pages, v2.50", "usa 2 ed 1000 pages v 2.5"),
        ("🍕🍺", "🍕 🍺"),
    ],
)
def test_short_marks_survive_normalising(text, words):
    assert comparable(text) == words


def test_addresses_of_one_page_agree():
    noisy = "http://WWW.Shop.example/p/1/?size=2&utm_source=mail&color=red#top"
    assert canonical_url(noisy) == canonical_url(
        "https://shop.example/p/1?color=red&size=2"
    )
    assert canonical_url("shop.example/p?id=1") != canonical_url("shop.example/p?id=2")


@pytest.mark.parametrize("text", ["", " ", "N/A", "[]", "null", "NULL", "---", "???"])
def test_placeholders_are_missing(text):
    assert is_missing(text)
    assert plain(text) == ""


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Caf\u00e9", "CAFE\u0301"),
        ("Ёлка", "елка"),
        ("Łódź", "lodz"),
        ("Straße", "STRASSE"),
        ("ＡＢ１", "ab1"),
    ],
)
def test_folding_ignores_case_and_accents(first, second):
    assert fold(first) == fold(second)


@pytest.mark.parametrize(
    ("first", "second"), [("バス", "パス"), ("काम", "कम"), ("서울", "부산")]
)
def test_marks_that_spell_are_kept(first, second):
    assert plain(first) != plain(second)


def test_unspaced_scripts_are_cut_into_pairs_of_characters():
    assert words(plain("東京駅 Hotel")) == ["東京", "京駅", "hotel"]
