"""Which pictures each listing shows. `pictures` draws them."""

from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from twinsift.demo import Generated
from twinsift.demo.listings.homes import Home
from twinsift.demo.listings.names import BUILDERS_PORTAL

STOCK_PHOTOS = 6
Subject = Literal["room", "kitchen", "facade", "house", "plan"]


@dataclass(frozen=True, slots=True)
class Scene:
    subject: Subject
    seed: str


@dataclass(frozen=True, slots=True)
class Shot:
    """One file: a scene, and what was done to it."""

    scene: Scene
    # The shares cut from the left, top, right and bottom.
    crop: tuple[float, ...] = (0, 0, 0, 0)
    watermark: str = ""
    quality: int = 85


@dataclass(frozen=True)
class Illustrated(Generated):
    shots: dict[str, Shot]
    """By the file name that the `photos` column gives."""


class Photographer:
    def __init__(self, seed: int) -> None:
        self._rng = Random(f"photos {seed}")
        self.shots: dict[str, Shot] = {}
        self._names: dict[Shot, str] = {}

    def illustrate(
        self, home: Home, adverts: list[dict[str, str]]
    ) -> list[dict[str, str]]:
        """The adverts of one home, with their photos."""
        first = self._first_shots(home)
        albums = [
            first,
            *(self._later_shots(home, advert, first) for advert in adverts[1:]),
        ]
        return [
            row | {"photos": "; ".join(map(self._name, album))}
            for row, album in zip(adverts, albums, strict=True)
        ]

    def _first_shots(self, home: Home) -> list[Shot]:
        rng = self._rng
        if home.development:
            name = home.development.name
            return [
                Shot(Scene("facade", name)),
                Shot(Scene("plan", f"{name} {home.plan.area}")),
            ]
        if rng.random() < 0.15:
            return []
        subjects: list[Subject] = ["house" if home.category == "house" else "room"]
        if rng.random() < 0.25:
            subjects.append("kitchen")
        shots = [Shot(Scene(subject, str(rng.random()))) for subject in subjects]
        if home.category != "house" and rng.random() < 0.2:
            site = home.building.site
            # The neighbours show it too.
            shots.append(Shot(Scene("facade", f"{site.street} {site.number}")))
        if rng.random() < 0.1:
            shots.append(Shot(Scene("kitchen", f"stock {rng.randrange(STOCK_PHOTOS)}")))
        return shots

    def _later_shots(
        self, home: Home, advert: dict[str, str], first: list[Shot]
    ) -> list[Shot]:
        """An agent takes new photos, or lifts the first advert's and disguises them."""
        rng = self._rng
        if advert["source"] == BUILDERS_PORTAL:
            return first
        if rng.random() < 0.5:
            return self._first_shots(home)
        watermark = advert["source"] if rng.random() < 0.5 else ""
        crop = (
            tuple(rng.uniform(0, 0.1) for _ in range(4))
            if rng.random() < 0.5
            else (0, 0, 0, 0)
        )
        return [
            replace(shot, crop=crop, watermark=watermark, quality=rng.randint(45, 80))
            for shot in first
        ]

    def _name(self, shot: Shot) -> str:
        if shot not in self._names:
            self._names[shot] = f"{self._rng.getrandbits(48):012x}.jpg"
            self.shots[self._names[shot]] = shot
        return self._names[shot]
