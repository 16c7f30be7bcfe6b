"""Flat illustrations of rooms, buildings and floor plans, each laid out at random."""

import colorsys
from collections.abc import Callable
from random import Random

from PIL import Image, ImageDraw

from twinsift.demo.listings.photos import Scene, Subject

WIDTH, HEIGHT = 320, 240
HUES = (0.04, 0.09, 0.12, 0.12, 0.3, 0.47, 0.57, 0.6)
Colour = tuple[int, int, int]
WHITE, GLASS, LAMPLIGHT, INK = (
    (250, 249, 245),
    (176, 214, 238),
    (255, 226, 150),
    (58, 62, 72),
)


class Canvas:
    """Coordinates run from 0 to 100 both ways."""

    def __init__(self, rng: Random) -> None:
        self.rng, self.between = rng, rng.uniform
        self.image = Image.new("RGB", (WIDTH, HEIGHT), WHITE)
        self._pen = ImageDraw.Draw(self.image)

    def colour(
        self,
        darkest: float,
        lightest: float,
        hue: float | None = None,
        saturation: float = 0.3,
    ) -> Colour:
        hue = (self.rng.choice(HUES) if hue is None else hue) + self.between(
            -0.03, 0.03
        )
        red, green, blue = colorsys.hls_to_rgb(
            hue, self.between(darkest, lightest), saturation
        )
        return round(255 * red), round(255 * green), round(255 * blue)

    def box(
        self,
        left: float,
        top: float,
        width: float,
        height: float,
        fill: Colour,
        radius: int = 0,
    ) -> None:
        corners = _pixels((left, top), (left + width, top + height))
        if radius:
            self._pen.rounded_rectangle(corners, radius, fill)
        else:
            self._pen.rectangle(corners, fill)

    def disc(self, x: float, y: float, radius: float, fill: Colour) -> None:
        self._pen.circle(_pixels((x, y))[0], radius * HEIGHT / 100, fill)

    def shape(self, fill: Colour, *points: tuple[float, float]) -> None:
        self._pen.polygon(_pixels(*points), fill)


def _pixels(*points: tuple[float, float]) -> list[tuple[float, float]]:
    return [(x * WIDTH / 100, y * HEIGHT / 100) for x, y in points]


def _shade(colour: Colour, factor: float) -> Colour:
    red, green, blue = (min(255, round(part * factor)) for part in colour)
    return red, green, blue


def _window(
    canvas: Canvas, left: float, top: float, width: float, height: float
) -> None:
    canvas.box(left, top, width, height, WHITE)
    panes = max(1, round(width / 10))
    for pane in range(panes):
        canvas.box(
            left + 1 + pane * (width - 1) / panes,
            top + 1.3,
            (width - 1) / panes - 1,
            height - 2.6,
            GLASS,
        )


def _plant(canvas: Canvas, x: float, ground: float, height: float) -> None:
    wood, leaves = (
        canvas.colour(0.25, 0.35, hue=0.07),
        canvas.colour(0.25, 0.42, hue=0.33, saturation=0.4),
    )
    canvas.box(x - 0.7, ground - height * 0.6, 1.4, height * 0.6, wood)
    for side, rise, light in ((-0.11, 0.6, 0.9), (0.11, 0.64, 1), (0, 0.8, 1.12)):
        canvas.disc(
            x + side * height,
            ground - rise * height,
            height * 0.21,
            _shade(leaves, light),
        )


def _interior(canvas: Canvas) -> float:
    """Walls, floor and a lamp. Gives the height at which the floor begins."""
    between, wall = canvas.between, canvas.colour(0.68, 0.9)
    floor, corner, edge = between(58, 78), between(5, 22), canvas.rng.choice((0, 100))
    canvas.box(0, 0, 100, 100, wall)
    canvas.box(0, floor, 100, 100, canvas.colour(0.4, 0.72, hue=0.08, saturation=0.38))
    canvas.shape(
        _shade(wall, 0.86),
        (edge, 0),
        (abs(edge - corner), 0),
        (abs(edge - corner), floor),
        (edge, floor + 16),
    )
    x, drop = between(20, 80), between(3, 12)
    canvas.box(x - 0.2, 0, 0.4, drop, INK)
    canvas.disc(x, drop + 6, 2, LAMPLIGHT)
    canvas.shape(
        canvas.colour(0.2, 0.5),
        (x - 2, drop),
        (x + 2, drop),
        (x + 6, drop + 6),
        (x - 6, drop + 6),
    )
    return floor


def _room(canvas: Canvas) -> None:
    between, floor = canvas.between, _interior(canvas)
    window, pictures = canvas.rng.sample((between(10, 24), between(56, 68)), 2)
    top, width, curtain = between(14, 26), between(16, 26), canvas.colour(0.3, 0.6)
    _window(canvas, window, top, width, between(24, 32))
    for x in (window - 4, window + width):
        canvas.box(x, top - 2, between(3, 6), floor - top - 2, curtain)
    for place in range(canvas.rng.randint(1, 3)):
        x, y, height = pictures + 10.5 * place, between(18, 36), between(9, 18)
        canvas.box(x, y, 8.5, height, INK)
        canvas.box(
            x + 0.8, y + 1, 6.9, height - 2, canvas.colour(0.4, 0.8, saturation=0.55)
        )
    canvas.box(
        between(8, 45),
        floor + between(10, 15),
        between(30, 50),
        between(7, 12),
        canvas.colour(0.35, 0.9),
        8,
    )
    x, y, width, cloth = (
        between(8, 58),
        floor + between(-18, -9),
        between(26, 42),
        canvas.colour(0.25, 0.6),
    )
    canvas.box(x, y, width, 16, cloth, 7)
    canvas.box(x - 2, y + 11, width + 4, 11, _shade(cloth, 0.82), 5)
    for _ in range(2):
        canvas.box(
            x + between(2, width - 9),
            y + 3,
            7,
            8,
            canvas.colour(0.7, 0.92, saturation=0.6),
            3,
        )
    x, ground = (x + width + between(8, 40)) % 92 + 4, floor + between(5, 16)
    _plant(canvas, x, ground, between(24, 40))
    canvas.box(
        x - 3, ground - 7, 6, 8, canvas.colour(0.4, 0.9, hue=0.04, saturation=0.45), 2
    )


def _kitchen(canvas: Canvas) -> None:
    between, floor = canvas.between, _interior(canvas)
    x, units, top, bottom = (
        between(4, 22),
        canvas.colour(0.25, 0.55),
        between(14, 22),
        floor + 5,
    )
    while x < 86:
        width, luck = between(10, 17), canvas.rng.random()
        if luck < 0.2:
            canvas.box(x, top + 4, width - 0.6, bottom - top - 4, WHITE, 3)
            canvas.box(x + 1.5, top + 16, 0.7, 10, INK)
        else:
            canvas.box(x, bottom - 22, width - 0.6, 22, INK if luck > 0.85 else units)
            canvas.box(x, bottom - 24, width, 2, WHITE)
            canvas.box(x + width / 2 - 2, bottom - 19, 4, 0.7, WHITE)
            if canvas.rng.random() < 0.55:
                canvas.box(x, top, width - 0.6, 15, _shade(units, 1.15))
            elif canvas.rng.random() < 0.5:
                _window(canvas, x, top, width - 0.6, 19)
        x += width
    x, y, width, wood = (
        between(6, 62),
        floor + between(0, 8),
        between(22, 34),
        canvas.colour(0.2, 0.35, hue=0.07),
    )
    canvas.box(x, y, width, 4, wood, 2)
    for leg in (x + 2, x + width - 4):
        canvas.box(leg, y, 2, 19, wood)
    canvas.disc(
        x + between(5, width - 5),
        y - 3,
        3.5,
        canvas.colour(0.5, 0.65, hue=0.08, saturation=0.8),
    )


def _outdoors(canvas: Canvas) -> float:
    """Sky, clouds and a lawn. Gives the height of the ground."""
    between, ground = canvas.between, canvas.between(74, 90)
    canvas.box(0, 0, 100, 100, canvas.colour(0.72, 0.86, hue=0.57, saturation=0.65))
    for _ in range(3):
        canvas.box(
            between(-5, 90), between(3, 38), between(12, 26), between(5, 9), WHITE, 6
        )
    canvas.box(0, ground, 100, 30, canvas.colour(0.42, 0.58, hue=0.27))
    return ground


def _facade(canvas: Canvas) -> None:
    between, ground = canvas.between, _outdoors(canvas)
    x = between(2, 22)
    while x < 76:
        columns, storeys, wall = (
            canvas.rng.randint(2, 5),
            canvas.rng.randint(3, 7),
            canvas.colour(0.35, 0.75, hue=0.07),
        )
        top = ground - 9 * storeys - 4
        canvas.box(x, top, 7 * columns + 3, ground - top, wall)
        canvas.box(x - 0.7, top - 2, 7 * columns + 4.4, 2, _shade(wall, 0.6))
        for place in range(columns * storeys):
            light = canvas.rng.choice((GLASS, GLASS, LAMPLIGHT, INK))
            canvas.box(
                x + 3 + 7 * (place % columns),
                top + 3 + 9 * (place // columns),
                4,
                5.5,
                light,
            )
        x += 7 * columns + between(4, 12)
    for _ in range(3):
        _plant(canvas, between(3, 97), ground + between(2, 10), between(18, 34))


def _house(canvas: Canvas) -> None:
    between, ground = canvas.between, _outdoors(canvas)
    x, width, top = between(8, 44), between(36, 52), ground - between(26, 42)
    _plant(canvas, between(3, 97), ground, between(40, 62))
    canvas.box(
        x,
        top,
        width,
        ground - top + 2,
        canvas.colour(0.5, 0.9, hue=0.1, saturation=0.45),
    )
    ridge = x + width * between(0.35, 0.65), top - between(14, 26)
    canvas.shape(
        canvas.colour(0.22, 0.42, hue=0.03), (x - 4, top), ridge, (x + width + 4, top)
    )
    door, *windows = canvas.rng.sample(
        [x + width * share for share in (0.08, 0.4, 0.72)], 3
    )
    canvas.box(door, ground - 16, 7, 18, canvas.colour(0.2, 0.4))
    for window in windows:
        _window(canvas, window, top + between(5, 10), width * 0.2, 12)
    canvas.shape(
        (222, 212, 190),
        (door, ground + 2),
        (door + 7, ground + 2),
        (door + 14, 100),
        (door - 2, 100),
    )
    for _ in range(2):
        _plant(canvas, between(3, 97), ground + between(4, 10), between(14, 30))


def _plan(canvas: Canvas) -> None:
    between = canvas.between
    rooms = [(between(6, 18), between(6, 16), between(62, 76), between(62, 78))]
    for _ in range(canvas.rng.randint(3, 5)):
        x, y, width, height = rooms.pop(0)
        cut = between(0.35, 0.65)
        if width > height * 0.8:
            rooms += [
                (x, y, width * cut, height),
                (x + width * cut, y, width * (1 - cut), height),
            ]
        else:
            rooms += [
                (x, y, width, height * cut),
                (x, y + height * cut, width, height * (1 - cut)),
            ]
    for x, y, width, height in rooms:
        tint = canvas.colour(0.72, 0.93, saturation=0.4)
        canvas.box(x - 0.7, y - 0.9, width + 1.4, height + 1.8, INK)
        canvas.box(x + 0.7, y + 0.9, width - 1.4, height - 1.8, tint)
        canvas.box(
            x + width * between(0.1, 0.5),
            y + height * between(0.1, 0.5),
            width / 3,
            height / 3,
            _shade(tint, 0.7),
            2,
        )
        canvas.box(x + width * between(0.2, 0.6), y - 0.9, 5, 1.8, WHITE)


_PAINTERS: dict[Subject, Callable[[Canvas], None]] = {
    "room": _room,
    "kitchen": _kitchen,
    "facade": _facade,
    "house": _house,
    "plan": _plan,
}


def paint(scene: Scene) -> Image.Image:
    canvas = Canvas(Random(scene.seed))
    _PAINTERS[scene.subject](canvas)
    return canvas.image
