"""Properties of the value parsers and of URL normalising, on made-up and on arbitrary
text.
"""

import math
from datetime import date
from urllib.parse import quote, urlencode

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as some

from dedup_engine.photos.references import split_references
from dedup_engine.presets.listings import wording
from dedup_engine.values import codes, sizes
from dedup_engine.values.dates import parse_date, parse_time
from dedup_engine.values.numbers import looks_numeric, parse_money, parse_number
from dedup_engine.values.phones import parse_phones
from dedup_engine.values.positions import parse_degrees, parse_position
from dedup_engine.values.text import parse_list, plain
from dedup_engine.values.urls import canonical_url
from dedup_engine.values.words import comparable

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
PIECES = [
    *"0123456789 .,:;/-−+°'\"²٣[]{}%#?&=@\\\n",
    "e",
    "E9",
    "mln",
    "kg",
    "м²",
    "этаж",
    "floor",
    "S",
    "http://",
    "//",
]
CELLS = some.text() | some.lists(some.sampled_from(PIECES), max_size=14).map("".join)
NUMBERS = [
    parse_number,
    parse_degrees,
    parse_date,
    wording.floor,
    wording.area,
    wording.rooms,
]
OTHERS = [
    *(looks_numeric, parse_position, parse_phones, parse_list),
    *(
        canonical_url,
        codes.normalise_sku,
        codes.normalise_gtin,
        sizes.split_sizes,
        split_references,
        wording.lot,
    ),
    *(
        wording.bedrooms,
        wording.deal,
        wording.category,
        plain,
        comparable,
        parse_money,
        parse_time,
    ),
]


@seeded
@given(CELLS)
@example("9" * 5000)
@example("9" * 400 + ":00")
@example("floor " + "9" * 400)
@example("9" * 400 + " m2")
@example("1e999 kg")
@example("http://[")
def test_no_cell_breaks_a_parser_or_reads_as_infinite(cell):
    assert not [parse for parse in NUMBERS if math.isinf(parse(cell))]
    for parse in OTHERS:
        parse(cell)
    north, east = parse_position(cell)
    assert not (abs(north) > 90 or abs(east) > 180)


@seeded
@given(
    some.integers(-(10**11), 10**11),
    some.sampled_from(
        [
            ("", "."),
            ("", ","),
            (" ", ","),
            ("\xa0", ","),
            ("\u202f", ","),
            (",", "."),
            (".", ","),
            ("'", "."),
        ]
    ),
    some.sampled_from(["{}", "{} Kč", "€ {}", "${}", "{} руб.", "{} м²", " {} "]),
)
def test_every_spelling_of_an_amount_reads_as_that_amount(cents, marks, frame):
    spelled = f"{cents / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})
    assert (
        parse_number(frame.format(spelled))
        == parse_money(frame.format(spelled))
        == cents / 100
    )


@seeded
@given(
    some.dates(date(1900, 1, 1), date(2099, 12, 31)),
    some.sampled_from(
        [
            "%Y-%m-%d",
            "%Y-%m-%dT10:30:00",
            "%Y%m%d",
            "%d.%m.%Y",
            "%d/%m/%Y",
            "%d %b %Y",
            "%B %d, %Y",
        ]
    ),
)
def test_every_spelling_of_a_date_reads_as_that_date(day, spelling):
    assert parse_date(day.strftime(spelling)) // 1 == day.toordinal()


@seeded
@given(
    some.integers(-90_00000, 90_00000),
    some.integers(-180_00000, 180_00000),
    some.sampled_from(["{0}, {1}", "{0} {1}", "[{0},{1}]", "POINT({1} {0})"]),
    some.sampled_from("-−"),
)
def test_every_spelling_of_a_position_reads_as_that_position(north, east, frame, minus):
    cell = frame.format(f"{north / 1e5:.5f}", f"{east / 1e5:.5f}").replace("-", minus)
    assert parse_position(cell) == pytest.approx((north / 1e5, east / 1e5))


WORDS = some.text(some.characters(codec="utf-8"), min_size=1, max_size=6)
PAGES = some.tuples(
    some.from_regex(r"shop[a-z]{0,5}\.example", fullmatch=True),
    some.lists(WORDS, max_size=3),
    some.dictionaries(WORDS.map("p{}".format), WORDS, max_size=3),
)


def address(host, path, query):
    parts = "".join("/" + quote(part, safe="") for part in path)
    return f"{host}{parts}?{urlencode(query)}"


@seeded
@given(
    PAGES,
    some.sampled_from(["", "//", "http://", "HTTPS://www."]),
    some.sampled_from(["", ":443"]),
)
def test_what_leaves_a_page_the_same_leaves_its_address_the_same(page, scheme, port):
    host, path, query = page
    other = address(
        host.upper() + port,
        [*path, ""],
        {"utm_source": "x", **dict(reversed(query.items()))},
    )
    canonical = canonical_url(address(*page))
    assert (
        canonical_url(f" {scheme}{other}#reviews ")
        == canonical
        == canonical_url(canonical)
        != ""
    )


@seeded
@given(PAGES, PAGES)
def test_different_pages_keep_different_addresses(one, other):
    assert (canonical_url(address(*one)) == canonical_url(address(*other))) == (
        one == other
    )
