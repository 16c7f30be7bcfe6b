import pytest

from dedup_engine.values.codes import (
    digit_groups,
    is_in_store,
    normalise_gtin,
    normalise_sku,
)
from dedup_engine.values.sizes import sizes_in_cell, split_sizes
from dedup_engine.values.urls import canonical_url


@pytest.mark.parametrize(
    "url",
    [
        "http://WWW.Shop.example/tea/café/?b=2&a=1#reviews",
        "https://shop.example:443/tea/caf%c3%a9?a=1&utm_medium=mail&b=2&srsltid=x",
        " shop.example/t%65a/caf%C3%A9;jsessionid=77?a=1&b=2&PHPSESSID=9 ",
    ],
)
def test_spellings_of_one_address_are_equal(url):
    assert canonical_url(url) == "shop.example/tea/caf%C3%A9?a=1&b=2"


def test_different_pages_stay_different():
    tails = [
        "p",
        "P",
        "p?17",
        "p?18",
        "p?q=%E0",
        "p?q=%E1",
        "#/p/1",
        "#/p/2",
        "a/b",
        "a%2Fb",
        "p?id=1",
        "p?id=2",
    ]
    assert len(
        {canonical_url(f"https://shop.example/{tail}") for tail in tails}
    ) == len(tails)


@pytest.mark.parametrize("text", ["", "N/A", "see the shop", "http://[broken"])
def test_what_is_no_address_has_no_canonical_form(text):
    assert canonical_url(text) == ""


@pytest.mark.parametrize("normalise", [normalise_gtin, normalise_sku])
def test_a_upc_equals_its_ean(normalise):
    assert (
        normalise("036000291452")
        == normalise("0036000291452")
        == normalise("0 36000-29145 2")
        != ""
    )


@pytest.mark.parametrize(
    "cell", ["", "n/a", "Does not apply", "0000000000000", "4.60123E+12", "-"]
)
def test_a_placeholder_is_no_code(cell):
    assert normalise_sku(cell) == normalise_gtin(cell) == ""


def test_a_sku_loses_only_case_and_separators():
    assert normalise_sku("tk-15/b") == normalise_sku("TK 15 B")
    assert (
        len({normalise_sku(code) for code in ("TK-15", "TK-1.5", "TK-15+", "TK-015")})
        == 4
    )


@pytest.mark.parametrize(
    ("title", "rest", "sizes"),
    [
        ("Rice, 0,5 kg", "rice", ["500g"]),
        ("Сок 1,5л", "сок", ["1500ml"]),
        ("Cola 6x33cl", "cola 6x", ["330ml"]),
        ("Oats 16 oz", "oats", ["453.6g"]),
        ("Flour 1 000 g", "flour", ["1000g"]),
        ("Router AB-12G with 2 ports", "router ab 12g with 2 ports", []),
    ],
)
def test_sizes_are_taken_out_of_titles_and_converted(title, rest, sizes):
    found = split_sizes(title)
    assert (found[0], list(map(str, found[1]))) == (rest, sizes)


def test_a_bare_number_takes_the_unit_of_its_header():
    assert sizes_in_cell("0.25", "weight_kg") == sizes_in_cell("250 g", "weight")


def test_an_isbn_10_equals_its_isbn_13():
    assert (
        normalise_gtin("ISBN 0-306-40615-2")
        == normalise_gtin("978-0-306-40615-7")
        != ""
    )


def test_only_a_shops_own_barcodes_are_local():
    codes = ("2004567000008", "212345678906", "4006381333931", "036000291452")
    assert [is_in_store(normalise_gtin(code)) for code in codes] == [
        True,
        True,
        False,
        False,
    ]


def test_a_code_keeps_where_its_digits_are_cut():
    assert digit_groups("KV-4-56") == digit_groups("kv 4/56") != digit_groups("KV-45-6")
    assert digit_groups("KV456") == digit_groups("123-45-6789") == ""
