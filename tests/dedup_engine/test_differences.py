"""With no labels and no preset: what must stay apart, and what must meet.

Each case stands among unrelated rows.
"""

from random import Random

import pytest

from dedup_engine import dedupe
from tests.dedup_engine.samples import Firms


def among_strangers(header, *lines):
    """The groups among the lines.

    A stranger has the first line's form, with other words and digits.
    """
    words, rng, names = Firms(), Random(0), header.split("|")

    def other(cell, name):
        if name == "date of birth" or name == "date":
            return (
                f"{rng.randint(1950, 2010)}-"
                f"{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            )
        if name == "start time":
            return f"{rng.randint(10, 22)}:00"
        digits = "".join(
            str(rng.randint(1, 9)) if letter.isdigit() else letter for letter in cell
        )
        return " ".join(
            words.word().title() if word.isalpha() else word for word in digits.split()
        )

    rows = [dict(zip(names, line.split("|"), strict=True)) for line in lines]
    return dedupe(
        rows
        + [
            {name: other(cell, name) for name, cell in rows[0].items()}
            for _ in range(12)
        ]
    ).groups


PEOPLE = "first name|last name|date of birth|address|phone"


@pytest.mark.parametrize(
    ("header", "one", "again", "other"),
    [
        pytest.param(
            f"{PEOPLE}|tax id",
            "Noor|Lindqvist|2011-04-02|9 Fenwick Close|020 7946 0311|48213377",
            "NOOR|Lindqvist|2 April 2011|9 Fenwick Cl|+44 20 7946 0311|48213377",
            "Elias|Lindqvist|2011-04-02|9 Fenwick Close|020 7946 0311|48213378",
            id="twins",
        ),
        pytest.param(
            PEOPLE,
            "William|Achterberg|1961-07-19|70 Tanner Row|020 7946 0544",
            "Bill|Achterberg|19.07.1961|70 Tanner Row|02079460544",
            "Ruth|Achterberg|1964-01-08|70 Tanner Row|020 7946 0544",
            id="a couple, and a nickname",
        ),
        pytest.param(
            "name|date of birth|address",
            "Owen Tarrant Jr.|1988-02-11|5 Kiln Lane",
            "Tarrant, Owen Jr|1988-02-11|5 Kiln Ln",
            "Owen Tarrant Sr.|1957-10-23|5 Kiln Lane",
            id="father and son",
        ),
        pytest.param(
            "address|town",
            "Flat 12A, 60 Regatta Wharf|Eastmere",
            "60 Regatta Wharf, flat 12a|Eastmere",
            "Flat 12B, 60 Regatta Wharf|Eastmere",
            id="a flat's letter",
        ),
        pytest.param(
            "address|town",
            "310 West Garfield Avenue|Lowden",
            "310 W Garfield Ave|Lowden",
            "310 E Garfield Ave|Lowden",
            id="east and west",
        ),
        pytest.param(
            "title|price",
            "Veltra K7 cordless drill|120",
            "VELTRA K7 Cordless Drill|120",
            "Veltra K7+ cordless drill|165",
            id="a plus",
        ),
        pytest.param(
            "title|price",
            "Brookvale tonic water 8 x 150 ml|4.50",
            "Brookvale Tonic Water 8x150ml|4.50",
            "Brookvale tonic water 24 x 150 ml|12.00",
            id="pack sizes",
        ),
        pytest.param(
            "title|brand|price",
            "Rolled porridge oats 1 kg|Harlow Mill|1.80",
            "Rolled Porridge Oats 1000g|Harlow Mill|1.85",
            "Rolled porridge oats 1 kg|Greenacre|1.20",
            id="brands",
        ),
        pytest.param(
            "event|venue|date|start time",
            "Copper Foxes|Granary Stage|2027-05-08|18:30",
            "The Copper Foxes|Granary Stage|8 May 2027|6:30 PM",
            "Copper Foxes|Granary Stage|2027-05-08|21:30",
            id="two shows",
        ),
        pytest.param(
            "name|address|phone",
            "Western Marine Salvage Limited|3 Pilot Quay|020 7946 0870",
            "WMS Ltd|3 Pilot Quay|020 7946 0870",
            "Halcyon Dental Limited|3 Pilot Quay|020 7946 0122",
            id="initials, and a neighbour",
        ),
        pytest.param(
            "name|date of birth|phone",
            "Ольга Воронцова|1979-12-05|8 916 555-01-42",
            "Olga Vorontsova|05.12.1979|+7 916 555 01 42",
            "Olga Vorontsova|1993-06-27|+7 903 555 77 10",
            id="two scripts, and a namesake",
        ),
    ],
)
def test_one_known_difference_outweighs_all_that_is_shared(header, one, again, other):
    assert among_strangers(header, one, again, other) == [[0, 1]]


@pytest.mark.parametrize("copies", [2, 9, 10, 11, 40])
def test_identical_rows_are_one_however_many(copies):
    assert among_strangers("name", *["Marlow Timber"] * copies) == [list(range(copies))]


@pytest.mark.parametrize("copies", [2, 9, 10, 11, 40])
def test_rows_that_say_far_less_than_the_rest_stay_apart_however_few(copies):
    firms = Firms()
    rows = [{"name": "Bakery"}] * copies + [
        {**firms.new(), "entity": ""} for _ in range(200)
    ]
    result = dedupe(rows)
    assert (result.groups, result.flags) == ([], {"vague": list(range(copies))})


def test_a_column_of_emoji_is_compared():
    assert dedupe(
        [{"name": name} for name in ("🍕🍺🎸", "🌲🏔⛺", "🍕🍺🎸", "🚗🔧")]
    ).groups == [[0, 2]]


def test_distinct_people_with_common_names_stay_distinct():
    rng, words = Random(1), Firms()
    given, family, towns = ([words.word() for _ in range(size)] for size in (20, 25, 8))
    rows = [
        {
            "name": f"{rng.choice(given)} {rng.choice(family)}",
            "town": rng.choice(towns),
            "phone": f"07{rng.randrange(10**9):09}",
            "born": (
                f"{rng.randint(1940, 2004)}-"
                f"{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            ),
        }
        for _ in range(1500)
    ]
    assert dedupe(rows).groups == []


@pytest.mark.parametrize(
    ("count", "neighbours"),
    [(300, 20), pytest.param(5000, 100, marks=pytest.mark.slow)],
)
def test_near_copies_beyond_any_list_of_neighbours_are_one_cluster(count, neighbours):
    rng, firms = Random(0), Firms()
    original, strangers = (
        firms.new() | {"entity": ""},
        [firms.new() | {"entity": ""} for _ in range(200)],
    )

    def mistyped():
        column = rng.choice(["name", "address", "city", "phone"])
        at = rng.randrange(len(original[column]))
        return original | {column: original[column][:at] + original[column][at + 1 :]}

    rows = [mistyped() for _ in range(count)] + strangers
    assert dedupe(rows, neighbours=neighbours).groups == [list(range(count))]


def test_a_column_that_only_says_where_a_row_came_from_changes_nothing():
    rows = [row | {"entity": "", "source": ""} for row in Firms().table(150)]
    assert (
        dedupe(
            [row | {"Source file": f"list{n % 5}.csv"} for n, row in enumerate(rows)]
        ).groups
        == dedupe(rows).groups
    )


@pytest.mark.parametrize(("one", "other"), [("12A", "12B"), ("B", "D")])
def test_a_door_keeps_its_letter_in_a_column_of_numbers(one, other):
    words = Firms()
    rows = [
        {"address": "60 Regatta Wharf", "flat": flat}
        for flat in (one, one.lower(), other)
    ]
    rows += [
        {"address": f"{n} {words.word()} Road", "flat": 100 + 7 * n} for n in range(30)
    ]
    assert dedupe(rows).groups == [[0, 1]]
