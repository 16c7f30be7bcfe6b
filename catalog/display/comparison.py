"""Records laid side by side, with what differs marked."""

import math
import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from dateutil.relativedelta import relativedelta
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from catalog.models import Dataset, RecordVersion
from catalog.records import photos
from catalog.records.photos import Photo
from dedup_engine.features import notation
from dedup_engine.photos.references import split_references
from dedup_engine.schema import Kind
from dedup_engine.values.positions import parse_degrees, parse_position
from dedup_engine.values.text import fold, is_missing

# Scripts written without spaces are compared by character.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"([{_UNSPACED}]|(?:[^\\W{_UNSPACED}]|[\u0300-\u036f])+)")
_WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_PLACES = {
    Kind("name"): 0,
    Kind.address: 1,
    Kind.position: 1,
    Kind.code: 1,
    Kind.list: 5,
    Kind.url: 5,
}
COORDINATES = " · "
LONG_TEXT = 60
EARTH_DIAMETER = 12_742_000


@dataclass(frozen=True)
class Cell:
    # The text as typed, in runs that do or do not differ.
    pieces: list[tuple[str, bool]]
    link: str = ""
    photos: Sequence[Photo] = ()


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    cells: list[Cell]
    state: str  # "same", "differs", or "partial" when those that have a value agree
    note: str = ""
    # Of a position, where it can be read.
    places: Sequence[tuple[float, float] | None] = ()

    @property
    def is_brief_and_same(self) -> bool:
        """Whether the first record's value says all there is to see.

        A name always keeps its own row.
        """
        first = self.cells[0]
        return (
            self.kind != Kind("name")
            and self.state == "same"
            and all(cell == first for cell in self.cells)
            and len(first.pieces[0][0]) <= LONG_TEXT
        )

    @property
    def is_brief_and_lone(self) -> bool:
        """Whether only one record has a value, so that there is nothing to line up."""
        filled = [cell for cell in self.cells if cell.pieces or cell.photos]
        return (
            self.kind not in (Kind("name"), Kind.photos)
            and len(filled) == 1
            and len(filled[0].pieces[0][0]) <= LONG_TEXT
        )


def compare(dataset: Dataset, versions: Sequence[RecordVersion]) -> list[Field]:
    """A field for each compared column that any of the records fills.

    What identifies a record comes first. Short values come before photos and long
    texts, so that they keep their place on the screen from one pair to the next.
    """
    kinds: dict[str, Kind] = {
        name: kind for name, kind in dataset.kinds.items() if kind != Kind.ignore
    }
    columns = {
        name: [version.values.get(name, "") for version in versions] for name in kinds
    }
    titles = _join_coordinates(kinds, columns)
    filled = [
        name for name, texts in columns.items() if not all(map(is_missing, texts))
    ]
    notations = dataset.notations if notation.READERS.keys() & kinds.values() else {}

    def ways(name: str) -> list[str]:
        shown = notations.get(name)
        return [shown.get(one.record.source, "") if shown else "" for one in versions]

    fields = [
        _photos(dataset, name, columns[name])
        if kinds[name] == Kind.photos
        else _field(titles.get(name, name), kinds[name], columns[name], ways(name))
        for name in filled
    ]
    return sorted(fields, key=_place)


def _place(field: Field) -> int:
    if field.kind == Kind.photos:
        return 3 if any(cell.photos for cell in field.cells) else 5
    if field.kind == Kind.text and any(
        sum(len(text) for text, _differs in c.pieces) > LONG_TEXT for c in field.cells
    ):
        return 4
    return _PLACES.get(field.kind, 2)


def _join_coordinates(
    kinds: dict[str, Kind], columns: dict[str, list[str]]
) -> dict[str, str]:
    """A latitude and its longitude are shown as one position, in the latitude's place.

    Gives the titles of these.
    """
    titles = {}
    partners = (
        [name for name in kinds if kinds[name] == kind]
        for kind in (Kind.latitude, Kind.longitude)
    )
    for north, east in zip(*partners, strict=False):
        both = zip(columns[north], columns.pop(east), strict=True)
        kinds[north], columns[north] = (
            Kind.position,
            [COORDINATES.join(filter(None, texts)) for texts in both],
        )
        titles[north] = f"{north}, {east}"
    return titles


def _photos(dataset: Dataset, name: str, texts: list[str]) -> Field:
    cells, listed = [], [split_references(text) for text in texts]
    albums = photos.albums(dataset, listed)
    for references, shown in zip(listed, albums, strict=True):
        absent = len(references) - len(shown)
        words = ngettext(
            "%(count)s photo not at hand", "%(count)s photos not at hand", absent
        ) % {"count": absent}
        cells.append(Cell([(words, False)] if absent else [], photos=shown))
    shared = len({photo.twin for album in albums for photo in album if photo.twin})
    note = (
        ngettext("%(count)s shared", "%(count)s shared", shared) % {"count": shared}
        if shared
        else ""
    )
    return Field(name, Kind.photos, cells, "partial", note)


def _parse(text: str, kind: Kind, way: str) -> Any:
    if kind in notation.READERS:
        return notation.read_alone(text, kind, way)
    return _position(text) if kind == Kind.position else math.nan


def _field(name: str, kind: Kind, texts: list[str], ways: list[str]) -> Field:
    """What most of the records with a value do not share is marked: of two, whatever
    only one has. `ways` has the notation of each text.
    """
    present = [at for at, text in enumerate(texts) if not is_missing(text)]
    parsed = {at: _parse(texts[at], kind, ways[at]) for at in present}
    numeric = not np.isnan(list(parsed.values())).any()
    contents = [
        {parsed[at]} if numeric else set(map(fold, _WORD.findall(texts[at])))
        for at in present
    ]
    counts = Counter(part for content in contents for part in content)
    usual = {part for part, count in counts.items() if 2 * count > len(present)}
    cells = []
    for at, text in enumerate(texts):
        if at not in parsed:
            pieces = [(text, False)] if text else []
        else:
            pieces = (
                [(text, parsed[at] not in usual)]
                if numeric
                else _runs(_WORD.split(text), usual)
            )
        cells.append(
            Cell(pieces, text.strip() if _WEB_ADDRESS.fullmatch(text.strip()) else "")
        )
    readable = {at: value for at, value in parsed.items() if not np.isnan(value).any()}
    places = [*map(readable.get, range(len(texts)))] if kind == Kind.position else []
    if any(content != contents[0] for content in contents):
        return Field(
            name,
            kind,
            cells,
            "differs",
            gap_text(kind, list(parsed.values())) if numeric else "",
            places,
        )
    return Field(
        name,
        kind,
        cells,
        "same" if len(present) == len(texts) else "partial",
        places=places,
    )


def _runs(parts: list[str], usual: Container[object]) -> list[tuple[str, bool]]:
    """`parts` alternates gaps and words.

    A gap between two marked words is marked too.
    """
    marked = [at % 2 == 1 and fold(part) not in usual for at, part in enumerate(parts)]
    for gap in range(2, len(parts) - 1, 2):
        marked[gap] = marked[gap - 1] and marked[gap + 1]
    runs = groupby(zip(parts, marked, strict=True), key=itemgetter(1))
    return [
        (text, mark)
        for mark, run in runs
        if (text := "".join(part for part, _mark in run))
    ]


def gap_text(kind: Kind, numbers: list[Any]) -> str:
    if kind == Kind.position:
        metres = max(_metres(numbers[0], place) for place in numbers[1:])
        return _("%(gap)s apart") % {"gap": distance_text(metres)}
    low, high = min(numbers), max(numbers)
    if kind == Kind.date:
        return _time_gap(low, high)
    gap = f"{high - low:,.4f}".rstrip("0").rstrip(".")
    # A share says little about a count of rooms or floors.
    share = (
        f" ({(high - low) / high:.0%})" if low > 20 and high - low >= high / 200 else ""
    )
    return _("%(gap)s apart") % {"gap": gap} + share


def _time_gap(first: float, last: float) -> str:
    """A year alone is read as its first day, and a month likewise."""
    gap = relativedelta(date.fromordinal(int(last)), date.fromordinal(int(first)))
    if gap.years and not gap.days and not gap.months:
        count = gap.years
        text = ngettext("%(count)s year apart", "%(count)s years apart", count)
    elif gap.years or (gap.months and not gap.days):
        count = 12 * gap.years + gap.months
        text = ngettext("%(count)s month apart", "%(count)s months apart", count)
        if gap.years > 1:
            count = gap.years
            text = ngettext(
                "over %(count)s year apart", "over %(count)s years apart", count
            )
    else:
        days = round(last - first)
        return ngettext("%(days)s day apart", "%(days)s days apart", days) % {
            "days": days
        }
    return text % {"count": count}


def distance_text(metres: float) -> str:
    if metres < 1000:
        return _("%(count)s m") % {"count": f"{metres:.0f}"}
    return _("%(count)s km") % {"count": f"{metres / 1000:,.1f}".removesuffix(".0")}


def original_of(dataset: Dataset, version: RecordVersion) -> str:
    """The record's own web page: the first web address in a URL column, or else in an
    ignored one.
    """
    columns = sorted(dataset.kinds.items(), key=lambda column: column[1] != Kind.url)
    texts = (
        version.values.get(name, "").strip()
        for name, kind in columns
        if kind in (Kind.url, Kind.ignore)
    )
    return next((text for text in texts if _WEB_ADDRESS.fullmatch(text)), "")


def _position(text: str) -> tuple[float, float]:
    north, joined, east = text.partition(COORDINATES)
    return (
        (parse_degrees(north, 90), parse_degrees(east))
        if joined
        else parse_position(text)
    )


def _metres(first: tuple[float, float], second: tuple[float, float]) -> float:
    north, east, other_north, other_east = map(math.radians, (*first, *second))
    across = (
        math.cos(north) * math.cos(other_north) * math.sin((other_east - east) / 2) ** 2
    )
    return EARTH_DIAMETER * math.asin(
        min(1, math.sqrt(abs(math.sin((other_north - north) / 2) ** 2 + across)))
    )
