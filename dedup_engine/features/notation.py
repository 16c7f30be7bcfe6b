"""Cells that can be read in two ways, such as 990.000 or 03/04/2020, are read as the
rest of their source's column.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta

from dedup_engine.schema import Kind
from dedup_engine.statistics.table import Statistics
from dedup_engine.table import Table
from dedup_engine.values.dates import parse_date
from dedup_engine.values.numbers import parse_money, parse_number

READERS = {Kind.number: parse_number, Kind.money: parse_money, Kind.date: parse_date}
_TWO_WAY_NUMBER = re.compile(
    r"(?<![\d.,])(?<!\d[\s'’])([1-9]\d{0,2})([.,])(\d{3})(?![\d]|[.,]\d|\s*(?:m\b|bn|"
    r"mln|mil|млн))"
)
_SHORT_DATE = re.compile(r"^\s*(\d\d?)([-./] ?)(\d\d?)(?=[-./] ?\d\d)")
# As a spreadsheet counts days, from 1927 to 2091.
_SERIAL_DATE = re.compile(r"\s*([1-6]\d{4})(?:[.,]\d+)?\s*")
_SERIAL_ZERO = date(1899, 12, 30)


def _decimal_mark(mark: str, other: str) -> re.Pattern[str]:
    """Numbers that show which mark is the decimal one: 54,2 and 0,750; or 1.250,000 and
    1.250.000.
    """
    mark, other = re.escape(mark), re.escape(other)
    return re.compile(
        rf"\d{mark}(?:\d\d?|\d{{4,}})(?![\d.,]*\d)|(?<![\d.,])0{mark}\d|"
        rf"\d{other}\d{{3}}(?:{mark}\d|{other}\d{{3}})"
    )


_DECIMAL_MARKS = {",": _decimal_mark(",", "."), ".": _decimal_mark(".", ",")}


def settled(table: Table, kinds: Mapping[str, Kind], statistics: Statistics) -> Table:
    """The table with each such cell spelt so that it reads in one way."""
    changed = {}
    for column, cells in table.columns.items():
        if (kind := kinds.get(column)) in READERS:
            shown = (statistics / column).chosen(
                lambda: notations(table.sources, cells, kind)  # noqa: B023
            )
            places = list(zip(table.sources, cells, strict=True))
            spelt = {
                place: respell(place[1], kind, shown.get(place[0], ""))
                for place in set(places)
            }
            changed[column] = [spelt[place] for place in places]
    return replace(table, columns=table.columns | changed)


def notations(
    sources: Sequence[str], cells: Sequence[str], kind: Kind
) -> dict[str, str]:
    """For each source whose cells agree on it: its decimal mark, or whether "day" or
    "month" comes first.
    """
    shown: dict[str, set[str]] = defaultdict(set)
    for source, cell in set(zip(sources, cells, strict=True)):
        shown[source].update(_shown_by(cell, kind))
    return {source: ways.pop() for source, ways in shown.items() if len(ways) == 1}


def _shown_by(cell: str, kind: Kind) -> Iterable[str]:
    if kind != Kind.date:
        return [
            mark for mark, pattern in _DECIMAL_MARKS.items() if pattern.search(cell)
        ]
    found = _SHORT_DATE.match(cell)
    return [
        way
        for way, group in (("day", 1), ("month", 3))
        if found and int(found[group]) > 12
    ]


def respell(cell: str, kind: Kind, notation: str = "") -> str:
    """With no notation, the day comes first, and the mark groups thousands unless it is
    a plain number's point.
    """
    if kind == Kind.date:
        if serial := _SERIAL_DATE.fullmatch(cell):
            return (_SERIAL_ZERO + timedelta(int(serial[1]))).isoformat()
        return _SHORT_DATE.sub(r"\3\2\1", cell) if notation == "month" else cell
    decimal = notation or ("" if kind == Kind.money else ".")
    return _TWO_WAY_NUMBER.sub(
        lambda n: f"{n[1]}.{n[3]}" if n[2] == decimal else n[1] + n[3], cell
    )


def read_alone(cell: str, kind: Kind, notation: str = "") -> float:
    """A number, an amount or a date, where its column is not at hand."""
    return READERS[kind](respell(cell, kind, notation))


def shown_notations(
    table: Table, kinds: Mapping[str, Kind]
) -> dict[str, dict[str, str]]:
    """By column and source."""
    return {
        column: shown
        for column, cells in table.columns.items()
        if (kind := kinds.get(column)) in READERS
        and (shown := notations(table.sources, cells, kind))
    }


def _is_in_doubt(
    sources: Sequence[str], cells: Sequence[str], kind: Kind, shown: Container[str]
) -> bool:
    """Whether some source has cells that read two ways, and no one notation."""
    for cell in {
        cell for source, cell in zip(sources, cells, strict=True) if source not in shown
    }:
        if kind == Kind.date:
            found = _SHORT_DATE.match(cell)
            if (
                found
                and int(found[1]) != int(found[3])
                and max(int(found[1]), int(found[3])) <= 12
            ):
                return True
        elif _TWO_WAY_NUMBER.search(cell):
            return True
    return False


def doubtful_columns(
    table: Table, kinds: Mapping[str, Kind], shown: Mapping[str, Container[str]]
) -> list[str]:
    return [
        column
        for column, cells in table.columns.items()
        if (kind := kinds.get(column)) in READERS
        and _is_in_doubt(table.sources, cells, kind, shown.get(column, ()))
    ]
