"""A small map of some records' positions, laid out in Web Mercator so that any tile server's pictures fit under it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from django.conf import settings
from django.utils.translation import gettext as _

from catalog.comparison import Field, distance_text
from catalog.models import Dataset, RecordVersion
from dedup_engine.presets.places.columns import PlaceColumns
from dedup_engine.table import Table
from dedup_engine.values import parse_number

WIDTH, HEIGHT, MARGIN, TILE = 320, 220, 34, 256
EQUATOR = 40_075_017
CLOSEST_ZOOM = 17
FURTHEST_NORTH = 85
MOST_NUMBERED, HEAD = 12, 20


@dataclass(frozen=True)
class Pin:
    number: int  # its record's place, from 1
    x: int
    y: int
    head: tuple[int, int]  # where its number goes
    radius: int
    accuracy: str
    link: str


@dataclass(frozen=True)
class Map:
    pins: list[Pin]
    tiles: list[tuple[int, int, str]]
    credit: str
    gap: str
    scale_width: int
    scale: str


def draw(dataset: Dataset, versions: Sequence[RecordVersion], fields: Sequence[Field]) -> Map | None:
    field = next((field for field in fields if any(field.places)), None)
    if field is None:
        return None
    column = _accuracy_column(dataset)
    known = [
        (number, place, _metres(version.values.get(column, "")))
        for number, (place, version) in enumerate(zip(field.places, versions, strict=True), 1)
        if place
    ]
    start = known[0][1]
    ground = EQUATOR * math.cos(math.radians(min(abs(start[0]), FURTHEST_NORTH)))  # metres round the world here
    spots = [(*_project(place, start[1]), accuracy / ground) for _number, place, accuracy in known]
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
    points = [(round(x * world) - left, round(y * world) - top) for x, y, _radius in spots]
    pins = [
        Pin(
            number,
            *point,
            head,
            round(accuracy / ground * world),
            distance_text(accuracy) if accuracy else "",
            f"https://www.openstreetmap.org/?mlat={place[0]:.6f}&mlon={place[1]:.6f}&zoom={CLOSEST_ZOOM}",
        )
        for (number, place, accuracy), point, head in zip(known, points, _heads(points), strict=True)
    ]
    bar = _round_down(ground / world * WIDTH / 4)
    gap = field.note or (_("At the same spot") if len(known) > 1 and field.state != "differs" else "")
    return Map(pins, _tiles(zoom, left, top), settings.MAP_CREDIT, gap, round(bar * world / ground), distance_text(bar))


def _heads(points: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """A free place near each point, so that pins on one spot can all be read."""
    heads: list[tuple[int, int]] = []
    for x, y in points[:MOST_NUMBERED]:
        turns = ((reach * HEAD, turn * math.pi / 6) for reach in (1, 2, 3) for turn in sorted(range(-5, 7), key=abs))
        around = [(round(x + reach * math.sin(angle)), round(y - reach * math.cos(angle))) for reach, angle in turns]
        heads.append(next((at for at in around if all(math.dist(at, head) >= HEAD - 1 for head in heads)), around[0]))
    return heads + points[MOST_NUMBERED:]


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


def _tiles(zoom: int, left: int, top: int) -> list[tuple[int, int, str]]:
    across, down = range(left // TILE, (left + WIDTH) // TILE + 1), range(top // TILE, (top + HEIGHT) // TILE + 1)
    return [
        (x * TILE - left, y * TILE - top, settings.MAP_TILES.format(z=zoom, x=x % 2**zoom, y=y))
        for x, y in product(across, down)
        if settings.MAP_TILES and 0 <= y < 2**zoom
    ]
