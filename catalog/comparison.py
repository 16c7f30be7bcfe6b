"""Records laid side by side, with what differs marked."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from catalog.models import Dataset, RecordVersion
from dedup_engine import values
from dedup_engine.normalise import fold, is_missing
from dedup_engine.schema import Kind

# Scripts written without spaces are compared by character.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"([{_UNSPACED}]|(?:[^\\W{_UNSPACED}]|[\u0300-\u036f])+)")
_WEB_ADDRESS = re.compile(r"https?://\S+", re.IGNORECASE)
_PARSERS: dict[Kind, Callable[[str], float]] = {
    Kind.number: values.parse_number,
    Kind.money: values.parse_number,
    Kind.date: values.parse_date,
    Kind.latitude: values.parse_degrees,
    Kind.longitude: values.parse_degrees,
}
EARTH_DIAMETER = 12_742_000


@dataclass(frozen=True)
class Cell:
    pieces: list[tuple[str, bool]]  # the text as typed, in runs that do or do not differ
    link: str = ""


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    cells: list[Cell]
    state: str  # "same", "differs", or "partial" when those that have a value agree
    note: str = ""


def compare(dataset: Dataset, versions: Sequence[RecordVersion]) -> list[Field]:
    """A field for each compared column that any of the records fills."""
    kinds = {name: kind for name, kind in dataset.kinds.items() if kind != Kind.ignore}
    fields = []
    for name, kind in kinds.items():
        texts = [version.values.get(name, "") for version in versions]
        if all(map(is_missing, texts)):
            continue
        numbers = [_PARSERS[kind](text) for text in texts if not is_missing(text)] if kind in _PARSERS else [math.nan]
        numeric = not any(map(math.isnan, numbers))
        pieces = _mark_whole(texts, len(set(numbers)) > 1) if numeric else _mark_words(texts)
        differs = any(marked for cell in pieces for _text, marked in cell)
        state = "differs" if differs else "partial" if any(map(is_missing, texts)) else "same"
        links = [text.strip() if _WEB_ADDRESS.fullmatch(text.strip()) else "" for text in texts]
        note = _distance(kinds, name, versions) or (_gap(kind, numbers) if numeric and differs else "")
        fields.append(Field(name, kind, list(map(Cell, pieces, links)), state, note))
    return fields


def _mark_whole(texts: list[str], differ: bool) -> list[list[tuple[str, bool]]]:
    return [[(text, differ and not is_missing(text))] if text else [] for text in texts]


def _mark_words(texts: list[str]) -> list[list[tuple[str, bool]]]:
    """Mark each word that some other record with a value lacks."""
    split = [_WORD.split(text) for text in texts]
    shared = set.intersection(*(set(map(fold, parts[1::2])) for parts in split if not is_missing("".join(parts))))
    return [
        _runs(parts, shared) if not is_missing(text) else [(text, False)] * bool(text)
        for text, parts in zip(texts, split, strict=True)
    ]


def _runs(parts: list[str], shared: set[str]) -> list[tuple[str, bool]]:
    """`parts` alternates gaps and words. A gap between two marked words is marked too."""
    marked = [at % 2 == 1 and fold(part) not in shared for at, part in enumerate(parts)]
    for gap in range(2, len(parts) - 1, 2):
        marked[gap] = marked[gap - 1] and marked[gap + 1]
    runs = groupby(zip(parts, marked, strict=True), key=itemgetter(1))
    return [(text, mark) for mark, run in runs if (text := "".join(part for part, _mark in run))]


def _gap(kind: Kind, numbers: list[float]) -> str:
    low, high = min(numbers), max(numbers)
    if kind == Kind.date:
        days = round(high - low)
        return ngettext("%(days)s day apart", "%(days)s days apart", days) % {"days": f"{days:,}"}
    if kind in (Kind.latitude, Kind.longitude):
        return ""
    gap = f"{high - low:,.4f}".rstrip("0").rstrip(".")
    return _("%(gap)s apart") % {"gap": gap} + (f" ({(high - low) / high:.1%})" if low > 0 else "")


def _distance(kinds: dict[str, Kind], column: str, versions: Sequence[RecordVersion]) -> str:
    """On a position or latitude column: how far the furthest record is from the first."""
    if kinds[column] == Kind.position:
        places = [values.parse_position(version.values.get(column, "")) for version in versions]
    elif kinds[column] == Kind.latitude:
        partners = zip(*([c for c in kinds if kinds[c] == k] for k in (Kind.latitude, Kind.longitude)), strict=False)
        east = dict(partners).get(column)
        places = [
            (values.parse_degrees(version.values.get(column, "")), values.parse_degrees(version.values.get(east, "")))
            for version in versions
        ]
    else:
        return ""
    known = [place for place in places if not math.isnan(sum(place))]
    if len(known) < 2:
        return ""
    metres = max(_metres(known[0], place) for place in known[1:])
    return _("%(gap)s apart") % {"gap": f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:,.1f} km"}


def _metres(first: tuple[float, float], second: tuple[float, float]) -> float:
    north, east, other_north, other_east = map(math.radians, (*first, *second))
    across = math.cos(north) * math.cos(other_north) * math.sin((other_east - east) / 2) ** 2
    return EARTH_DIAMETER * math.asin(min(1, math.sqrt(abs(math.sin((other_north - north) / 2) ** 2 + across))))
