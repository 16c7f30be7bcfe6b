"""The pins of a small map of some records. static/js/map.js draws them with Leaflet."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

from catalog.display.comparison import Field, distance_text, gap_text
from catalog.models import Dataset, RecordVersion
from dedup_engine.presets.places.columns import PlaceColumns
from dedup_engine.presets.places.geocoding import cached_positions
from dedup_engine.schema import Kind
from dedup_engine.table import Table
from dedup_engine.values.numbers import parse_number

EQUATOR = 40_075_017


class Position(NamedTuple):
    place: tuple[float, float]
    accuracy: float  # metres; 0 when it is not known
    is_geocoded: bool = False

    @property
    def accuracy_text(self) -> str:
        return distance_text(self.accuracy) if self.accuracy else ""

    @property
    def link(self) -> str:
        return "https://www.openstreetmap.org/?mlat={:.6f}&mlon={:.6f}&zoom=17".format(
            *self.place
        )


@dataclass(frozen=True)
class Map:
    pins: dict[int, Position]  # by their record's place, from 1
    gap: str
    tile_server: str
    credit: str

    @property
    def pins_json(self) -> str:
        return json.dumps(
            [[number, *pin.place, pin.accuracy] for number, pin in self.pins.items()]
        )


def draw(
    dataset: Dataset, versions: Sequence[RecordVersion], fields: Sequence[Field]
) -> Map | None:
    known = _stated(dataset, versions, fields) | _geocoded(dataset, versions)
    if not known:
        return None
    pins = {row + 1: known[row] for row in sorted(known)}
    places = [pin.place for pin in pins.values()]
    gap = (
        gap_text(Kind.position, places)
        if len(set(places)) > 1
        else _("At the same spot")
        if len(places) > 1
        else ""
    )
    return Map(pins, gap, settings.MAP_TILES, settings.MAP_CREDIT)


def _stated(
    dataset: Dataset, versions: Sequence[RecordVersion], fields: Sequence[Field]
) -> dict[int, Position]:
    places = next((field.places for field in fields if any(field.places)), ())
    column = _accuracy_column(dataset) if places else ""
    return {
        row: Position(place, _metres(versions[row].values.get(column, "")))
        for row, place in enumerate(places)
        if place
    }


def _geocoded(
    dataset: Dataset, versions: Sequence[RecordVersion]
) -> dict[int, Position]:
    """What runs have found for the records that state no position.

    No server is asked.
    """
    if not (dataset.geocode and settings.GEOCODER_URL):
        return {}
    columns = {
        name: [version.values.get(name, "") for version in versions]
        for name in dataset.kinds
    }
    table = Table(
        ids=[str(row) for row in range(len(versions))],
        sources=[""] * len(versions),
        columns=columns,
    )
    found = cached_positions(
        table, dataset.kinds, settings.GEOCODER_URL, dataset.cache_folder
    )
    return {
        row: Position((north, east), accuracy, True)
        for row, (north, east, accuracy) in found.items()
    }


def _accuracy_column(dataset: Dataset) -> str:
    return PlaceColumns.of(
        Table(ids=[], sources=[], columns={name: [] for name in dataset.kinds}), {}
    ).accuracy


def _metres(text: str) -> float:
    number = parse_number(text)
    return number if 0 < number < EQUATOR else 0
