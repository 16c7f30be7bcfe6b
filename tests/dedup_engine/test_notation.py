from datetime import date

import pytest

from dedup_engine.features import notation
from dedup_engine.presets.prepared import Prepared
from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from dedup_engine.statistics.table import Statistics
from dedup_engine.table import Table
from dedup_engine.values.dates import parse_date
from dedup_engine.values.numbers import parse_number

APRIL_3, MARCH_4 = date(2020, 4, 3).toordinal(), date(2020, 3, 4).toordinal()


def table(*cells, sources=None):
    return Table(
        [str(at) for at in range(len(cells))],
        sources or [""] * len(cells),
        {"value": list(cells)},
    )


def read(kind, given, statistics=None):
    cells = notation.settled(
        given, {"value": kind}, statistics or Statistics.of(given.sources)
    ).columns["value"]
    return list(map(parse_date if kind == Kind.date else parse_number, cells))


@pytest.mark.parametrize(
    ("kind", "cell", "beside", "expected", "in_doubt"),
    [
        (Kind.number, "990.000", "1.250.000", 990_000, False),
        (Kind.number, "990.000 km", "54,2", 990_000_000, False),
        (Kind.number, "1,299", "54,2", 1.299, False),
        (Kind.number, "1,299", "1,250,000", 1299, False),
        (Kind.money, "1.659", "1.66", 1.659, False),
        (Kind.money, "1.250 mln", "7", 1_250_000, False),
        (Kind.money, "1 234.567", "7", 1234.567, False),
        (Kind.money, "€ 990.000", "7", 990_000, True),
        (Kind.number, "1.234", "7", 1.234, True),
        (Kind.date, "03/04/2020", "12/25/2020", MARCH_4, False),
        (Kind.date, "03/04/2020", "25/12/2020", APRIL_3, False),
        (Kind.date, "03/04/2020", "2020-12-25", APRIL_3, True),
        (Kind.date, "2020-04-03", "12/25/2020", APRIL_3, False),
        (Kind.date, "43924", "2020-12-25", APRIL_3, False),
    ],
)
def test_a_cell_is_read_like_its_neighbours_or_else_reported(
    kind, cell, beside, expected, in_doubt
):
    assert read(kind, table(cell, beside))[0] == expected
    both, kinds = table(cell, beside), {"value": kind}
    assert (
        notation.doubtful_columns(both, kinds, notation.shown_notations(both, kinds))
        == ["value"] * in_doubt
    )


def test_each_source_has_its_notation_and_a_record_that_comes_later_keeps_it():
    both = table(
        "03/04/2020",
        "12/25/2020",
        "03/04/2020",
        "25/12/2020",
        sources=["us", "us", "uk", "uk"],
    )
    statistics = Statistics.of(both.sources)
    assert read(Kind.date, both, statistics)[::2] == [MARCH_4, APRIL_3]
    assert read(Kind.date, table("03/04/2020", sources=["us"]), statistics) == [MARCH_4]


def test_the_matcher_compares_the_settled_values():
    given = table("990.000", "1.250.000", "990000", sources=["de", "de", "uk"])
    [field] = Prepared(
        given, Settings({"value": Kind.number}), Statistics.of(given.sources)
    ).records.fields
    assert field.numbers.tolist() == [990_000, 1_250_000, 990_000]


@pytest.mark.parametrize(
    "cell", ["#DIV/0!", "#ДЕЛ/0!", "#DĚLENÍ_NULOU!", "#VALUE!", "#NAME?"]
)
def test_a_spreadsheets_error_is_no_number(cell):
    assert str(parse_number(cell)) == "nan"
