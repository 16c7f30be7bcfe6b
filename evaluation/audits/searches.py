"""Ways to look for a record's duplicates that owe nothing to the matcher, which cannot
find its own blind spots.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from django.utils.translation import gettext as _

from annotation.models import Task
from catalog import records
from catalog.accounts.models import User
from catalog.display.comparison import EARTH_DIAMETER
from catalog.errors import Refusal
from catalog.models import Dataset, RecordVersion
from catalog.records import photos
from catalog.records.search import search
from dedup_engine.arrays import Floats
from dedup_engine.photos.hashing import Hashes, distance
from dedup_engine.photos.reading import read_hashes
from dedup_engine.photos.references import split_references
from dedup_engine.photos.search import MOST_DISTANCE
from dedup_engine.photos.store import PhotoError
from dedup_engine.presets.listings.roles import find_roles
from dedup_engine.schema import Kind
from dedup_engine.values.phones import parse_phones
from dedup_engine.values.positions import parse_degrees, parse_position
from dedup_engine.values.text import is_missing, plain, words
from evaluation.models import Search

MOST_FOUND, MOST_WORDS, MOST_COLUMNS = 200, 8, 4
RADII = (100, 1000)  # metres
SOUGHT_BY_VALUE = (Kind.phone, Kind.code, Kind.address, Kind.category)


@dataclass(frozen=True)
class Suggestion:
    kind: str
    text: str
    label: str


def suggestions(dataset: Dataset, subject: RecordVersion) -> Iterator[Suggestion]:
    filled = {
        name: kind
        for name, kind in dataset.kinds.items()
        if not is_missing(subject.values.get(name, ""))
    }
    title = plain(subject.values.get(records.title_column(dataset) or "", ""))
    for word in list(dict.fromkeys(word for word in words(title) if len(word) > 1))[
        :MOST_WORDS
    ]:
        yield Suggestion("words", word, word)
    columns = [
        name
        for wanted in SOUGHT_BY_VALUE
        for name, kind in filled.items()
        if kind == wanted
    ]
    seller = find_roles(
        {name: [subject.values[name]] for name in filled}, filled, {}
    ).get("seller")
    for name in list(dict.fromkeys(filter(None, [seller, *columns])))[:MOST_COLUMNS]:
        yield Suggestion("column", name, _("Same %(column)s") % {"column": name})
    if not np.isnan(_position(dataset, subject.values)).any():
        for metres in RADII:
            yield Suggestion(
                "radius", str(metres), _("Within %(metres)s m") % {"metres": metres}
            )
    if Kind.photos in filled.values():
        yield Suggestion("photo", "", _("Same photo"))


def look_for(task: Task, user: User, kind: str, text: str) -> list[int]:
    """The records found besides the task's own.

    The search is logged, as evidence that someone looked.
    """
    found = find(
        task.dataset, records.current_versions([task.left_id])[task.left_id], kind, text
    )
    Search.objects.create(task=task, user=user, kind=kind)
    return [record for record in found if record not in task.record_ids]


def find(dataset: Dataset, subject: RecordVersion, kind: str, text: str) -> list[int]:
    """Record ids: the nearest first on a map, and otherwise those that share most words
    with the subject.
    """
    if kind == "radius" and text in map(str, RADII):
        return _everyone(dataset).near(_position(dataset, subject.values), int(text))
    if kind == "photo":
        return _everyone(dataset).with_photos_of(subject.values)
    if kind == "column" and dataset.kinds.get(text) == Kind.phone:
        return _everyone(dataset).with_phones_of(subject.values)
    if kind == "column" and not is_missing(subject.values.get(text, "")):
        text = subject.values[text]
    elif kind != "words" or not text.strip():
        raise Refusal(_("Type some words to search for."))
    own = set(subject.search_text.split())
    found = (
        search(dataset, text)
        .filter(record__withdrawn=False)
        .values_list("record", "search_text")
    )
    shared = {
        record: len(own.intersection(theirs.split()))
        for record, theirs in found[: 10 * MOST_FOUND]
    }
    return sorted(shared, key=lambda record: -shared[record])[:MOST_FOUND]


def _texts(dataset: Dataset, row: dict[str, str], wanted: Kind) -> list[str]:
    return [row.get(name, "") for name, kind in dataset.kinds.items() if kind == wanted]


def _position(dataset: Dataset, row: dict[str, str]) -> tuple[float, float]:
    for north, east in zip(
        _texts(dataset, row, Kind.latitude),
        _texts(dataset, row, Kind.longitude),
        strict=False,
    ):
        return parse_degrees(north, 90), parse_degrees(east)
    return parse_position(next(iter(_texts(dataset, row, Kind.position)), ""))


class _Everyone:
    """All the records, read once for each kind of search that no index serves."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._store = replace(photos.store(dataset), fetch=False)

    def near(self, place: tuple[float, float], metres: int) -> list[int]:
        ids, (north, east) = self._positions
        own_north, own_east = np.radians(place)
        across = np.cos(north) * np.cos(own_north) * np.sin((east - own_east) / 2) ** 2
        gaps = EARTH_DIAMETER * np.arcsin(
            np.sqrt(np.minimum(np.sin((north - own_north) / 2) ** 2 + across, 1))
        )
        return [
            ids[at]
            for at in np.argsort(gaps, kind="stable")[:MOST_FOUND]
            if gaps[at] <= metres
        ]

    def with_phones_of(self, row: dict[str, str]) -> list[int]:
        return list(
            {
                record: None
                for phone in self._phones(row)
                for record in self._by_phone.get(phone, ())
            }
        )[:MOST_FOUND]

    def with_photos_of(self, row: dict[str, str]) -> list[int]:
        owners, pictures = self._pictures
        close = np.zeros(len(owners), dtype=bool)
        for view in (
            (view for views in self._hashes(row) for view in views) if owners else ()
        ):
            close |= distance(pictures, view) <= MOST_DISTANCE
        return list(dict.fromkeys(owners[at] for at in np.flatnonzero(close)))[
            :MOST_FOUND
        ]

    def _rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        versions = RecordVersion.objects.current().filter(
            record__dataset=self._dataset, record__withdrawn=False
        )
        return versions.values_list("record", "values").iterator()

    def _phones(self, row: dict[str, str]) -> list[str]:
        return [
            phone
            for text in _texts(self._dataset, row, Kind.phone)
            for phone in parse_phones(text)
        ]

    def _hashes(self, row: dict[str, str]) -> Iterator[Hashes]:
        for text in _texts(self._dataset, row, Kind.photos):
            for reference in split_references(text):
                with suppress(PhotoError):
                    if (views := read_hashes(self._store, reference)).any():
                        yield views

    @cached_property
    def _positions(self) -> tuple[list[int], Floats]:
        places = {record: _position(self._dataset, row) for record, row in self._rows()}
        return list(places), np.radians(list(places.values())).reshape(-1, 2).T

    @cached_property
    def _by_phone(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for record, row in self._rows():
            for phone in self._phones(row):
                found[phone].append(record)
        return found

    @cached_property
    def _pictures(self) -> tuple[list[int], Hashes]:
        whole = [
            (record, views[0].copy())
            for record, row in self._rows()
            for views in self._hashes(row)
        ]
        return [record for record, _picture in whole], np.array(
            [picture for _record, picture in whole]
        )


def _everyone(dataset: Dataset) -> _Everyone:
    return _kept(
        dataset,
        dataset.uid,
        dataset.records_changed,
        dataset.generation,
        str(dataset.columns),
    )


@lru_cache(2)
def _kept(dataset: Dataset, *_state: object) -> _Everyone:
    return _Everyone(dataset)
