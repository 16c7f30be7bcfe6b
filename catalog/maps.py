"""A small map of some records' positions, laid out in Web Mercator so that any tile server's pictures fit under it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

from catalog.comparison import Field, distance_text, gap_text
from catalog.models import Dataset, RecordVersion
from dedup_engine.presets.places.columns import PlaceColumns
from dedup_engine.schema import Kind
from dedup_engine.table import Table
from dedup_engine.values.numbers import parse_number

WIDTH, HEIGHT, MARGIN, TILE = 320, 220, 34, 256
EQUATOR = 40_075_017
CLOSEST_ZOOM = 17
FURTHEST_NORTH = 85
MOST_NUMBERED, HEAD = 12, 20


class Position(NamedTuple):
    place: tuple[float, float]
    accuracy: float  # metres; 0 when it is not known
    is_geocoded: bool = False


@dataclass(frozen=True)
class Pin:
    number: int  # its record's place, from 1
    x: float
    y: float
    head: tuple[int, int]  # where its number goes, from the pin
    radius: float
    accuracy: str
    is_geocoded: bool
    link: str

    @property
    def at(self) -> str:
        return f"{self.x} {self.y}"


@dataclass(frozen=True)
class Map:
    pins: list[Pin]
    gap: str
    zoom: int
    corner: tuple[int, int]  # the top left one, in the world's pixels
    metres_in_pixel: float
    tile_server: str
    credit: str

    @property
    def _scale_metres(self) -> float:
        return _round_down(self.metres_in_pixel * WIDTH / 4)

    @property
    def scale(self) -> str:
        return distance_text(self._scale_metres)

    @property
    def scale_width(self) -> int:
        return round(self._scale_metres / self.metres_in_pixel)

    @property
    def tiles(self) -> list[tuple[int, int, str]]:
        (left, top), count = self.corner, 2**self.zoom
        across = range(left // TILE, (left + WIDTH) // TILE + 1)
        down = range(top // TILE, (top + HEIGHT) // TILE + 1)
        return [
            (x * TILE - left, y * TILE - top, self.tile_server.format(z=self.zoom, x=x % count, y=y))
            for x, y in product(across, down)
            if self.tile_server and 0 <= y < count
        ]


def draw(dataset: Dataset, versions: Sequence[RecordVersion], fields: Sequence[Field]) -> Map | None:
    known = dict(sorted((_stated(dataset, versions, fields) | _geocoded(dataset, versions)).items()))
    if not known:
        return None
    places = [position.place for position in known.values()]
    start = places[0]
    ground = EQUATOR * math.cos(math.radians(min(abs(start[0]), FURTHEST_NORTH)))  # metres round the world here
    spots = [(*_project(position.place, start[1]), position.accuracy / ground) for position in known.values()]
    lows = [min(spot[axis] - spot[2] for spot in spots) for axis in (0, 1)]
    highs = [max(spot[axis] + spot[2] for spot in spots) for axis in (0, 1)]
    crowding = max(
        (high - low) / (side - 2 * MARGIN) for low, high, side in zip(lows, highs, (WIDTH, HEIGHT), strict=True)
    )
    zoom = max(0, min(CLOSEST_ZOOM, math.floor(-math.log2(max(crowding, 1e-12) * TILE))))
    world = TILE << zoom
    left, top = (
        round((lows[0] + highs[0]) * world / 2 - WIDTH / 2),
        round((lows[1] + highs[1]) * world / 2 - HEIGHT / 2),
    )
    points = [(round(x * world - left, 4), round(y * world - top, 4)) for x, y, _radius in spots]
    pins = [
        Pin(
            row + 1,
            *point,
            head,
            round(accuracy / ground * world, 4),
            distance_text(accuracy) if accuracy else "",
            is_geocoded,
            f"https://www.openstreetmap.org/?mlat={place[0]:.6f}&mlon={place[1]:.6f}&zoom={CLOSEST_ZOOM}",
        )
        for (row, (place, accuracy, is_geocoded)), point, head in zip(
            known.items(), points, _heads(points), strict=True
        )
    ]
    gap = gap_text(Kind.position, places) if len(set(places)) > 1 else _("At the same spot") if len(places) > 1 else ""
    return Map(pins, gap, zoom, (left, top), ground / world, settings.MAP_TILES, settings.MAP_CREDIT)


def _stated(dataset: Dataset, versions: Sequence[RecordVersion], fields: Sequence[Field]) -> dict[int, Position]:
    places = next((field.places for field in fields if any(field.places)), ())
    column = _accuracy_column(dataset) if places else ""
    return {
        row: Position(place, _metres(versions[row].values.get(column, ""))) for row, place in enumerate(places) if place
    }


def _geocoded(dataset: Dataset, versions: Sequence[RecordVersion]) -> dict[int, Position]:
    """What runs have found for the records that state no position. No server is asked."""
    if not (dataset.geocode and settings.GEOCODER_URL):
        return {}
    from dedup_engine.presets.places.geocoding import cached_positions  # loads geopy

    columns = {name: [version.values.get(name, "") for version in versions] for name in dataset.kinds}
    table = Table(ids=[str(row) for row in range(len(versions))], sources=[""] * len(versions), columns=columns)
    found = cached_positions(table, dataset.kinds, settings.GEOCODER_URL, dataset.cache_folder)
    return {row: Position((north, east), accuracy, True) for row, (north, east, accuracy) in found.items()}


def _heads(points: list[tuple[float, float]]) -> list[tuple[int, int]]:
    """The way from each point to a free place near it, so that pins on one spot can all be read."""
    turns = ((reach * HEAD, turn * math.pi / 6) for reach in (1, 2, 3) for turn in sorted(range(-5, 7), key=abs))
    ways = [(round(reach * math.sin(angle)), round(-reach * math.cos(angle))) for reach, angle in turns]
    heads: list[tuple[int, int]] = []
    taken: list[tuple[float, float]] = []
    for x, y in points[:MOST_NUMBERED]:
        free = (way for way in ways if all(math.dist((x + way[0], y + way[1]), at) >= HEAD - 1 for at in taken))
        heads.append(way := next(free, ways[0]))
        taken.append((x + way[0], y + way[1]))
    return heads + [(0, 0)] * (len(points) - len(heads))


def _accuracy_column(dataset: Dataset) -> str:
    return PlaceColumns.of(Table(ids=[], sources=[], columns={name: [] for name in dataset.kinds}), {}).accuracy


def _metres(text: str) -> float:
    number = parse_number(text)
    return number if 0 < number < EQUATOR else 0


def _project(place: tuple[float, float], near: float) -> tuple[float, float]:
    """As shares of the world's width. The longitude is taken the short way round from `near`."""
    north = math.radians(max(-FURTHEST_NORTH, min(FURTHEST_NORTH, place[0])))
    east = near + (place[1] - near + 180) % 360 - 180
    return east / 360 + 0.5, 0.5 - math.asinh(math.tan(north)) / (2 * math.pi)


def _round_down(metres: float) -> float:
    power = 10 ** math.floor(math.log10(metres))
    return max(step * power for step in (1, 2, 5) if step * power <= metres)
