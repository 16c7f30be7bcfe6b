"""An invented city.

It grows by whole districts, so its density is the same at any size.
"""

import math
from dataclasses import dataclass
from random import Random

from twinsift.demo.listings import names as names
from twinsift.demo.listings.phrases import AGENCY_BOILERPLATE, DEVELOPMENT_PITCHES

CENTRE = (47.31, 8.92)
METRES_PER_DEGREE = 111_320
DISTRICT_WIDTH = 1800
STREET_LENGTH = 900
HOUSES_PER_STREET = 90
BUILDING_MATERIALS = ("brick", "brick", "concrete", "stone-fronted", "red-brick")
FLAT_AREAS = {1: (24, 42), 2: (42, 64), 3: (62, 92), 4: (88, 128)}


@dataclass(frozen=True, slots=True)
class Point:
    """Metres east and north of the city's centre."""

    east: float
    north: float

    def scattered(self, rng: Random, metres: float) -> "Point":
        return Point(rng.gauss(self.east, metres), rng.gauss(self.north, metres))

    def distance(self, other: "Point") -> float:
        return math.hypot(self.east - other.east, self.north - other.north)

    def degrees(self) -> tuple[float, float]:
        latitude, longitude = CENTRE
        metres_per_degree_east = METRES_PER_DEGREE * math.cos(math.radians(latitude))
        return (
            latitude + self.north / METRES_PER_DEGREE,
            longitude + self.east / metres_per_degree_east,
        )


@dataclass(frozen=True, slots=True)
class Seller:
    name: str
    phone: str
    boilerplate: str = ""


@dataclass(frozen=True, slots=True)
class Station:
    name: str
    position: Point


@dataclass(frozen=True, slots=True)
class Plan:
    rooms: int
    area: float


@dataclass(frozen=True, slots=True)
class Site:
    """One house number."""

    district: str
    street: str
    number: int
    position: Point
    station: Station
    price_per_metre: float

    @property
    def minutes_to_station(self) -> int:
        return max(2, round(self.position.distance(self.station.position) / 70))


@dataclass(frozen=True, slots=True)
class Building:
    site: Site
    storeys: int
    year: int
    material: str
    plans: tuple[Plan, ...]


@dataclass(frozen=True, slots=True)
class Development:
    name: str
    builder: Seller
    pitch: str
    building: Building


@dataclass(frozen=True, slots=True)
class District:
    buildings: list[Building]
    plots: list[Site]
    development: Development
    agents: list[Seller]


class City:
    def __init__(self, rng: Random, districts: int) -> None:
        self.rng = rng
        self.phones = names.phone_numbers(rng)
        self._side = math.ceil(math.sqrt(districts))
        self._districts = names.place_names(rng)
        self._streets = names.place_names(rng, tuple(names.STREET_TYPES))
        self._stations = names.place_names(rng, names.STATION_TYPES)
        self._agencies = names.place_names(rng, names.AGENCY_TYPES)
        self._developments = names.place_names(rng, names.DEVELOPMENT_TYPES)
        self._builders = names.place_names(rng, names.BUILDER_TYPES)

    def district(self, index: int) -> District:
        row, column = divmod(index, self._side)
        middle = (self._side - 1) / 2
        centre = Point(
            (column - middle) * DISTRICT_WIDTH, (row - middle) * DISTRICT_WIDTH
        )
        sites = self._sites(centre)
        return District(
            buildings=[self._building(site) for site in sites[:70]],
            plots=sites[70:-1],
            development=self._development(sites[-1]),
            agents=[agent for _ in range(4) for agent in self._agency()],
        )

    def _sites(self, centre: Point) -> list[Site]:
        rng, district = self.rng, next(self._districts)
        stations = [
            Station(next(self._stations), centre.scattered(rng, 400)) for _ in range(2)
        ]
        price_per_metre = rng.uniform(3200, 5600)
        sites = []
        for _ in range(9):
            street, middle, angle = (
                next(self._streets),
                centre.scattered(rng, 430),
                rng.uniform(0, math.pi),
            )
            for number in rng.sample(range(1, HOUSES_PER_STREET + 1), 16):
                along = (number / HOUSES_PER_STREET - 0.5) * STREET_LENGTH
                position = Point(
                    middle.east + along * math.cos(angle),
                    middle.north + along * math.sin(angle),
                )
                station = min(
                    stations, key=lambda station: station.position.distance(position)
                )
                sites.append(
                    Site(district, street, number, position, station, price_per_metre)
                )
        rng.shuffle(sites)
        return sites

    def _building(self, site: Site) -> Building:
        rng = self.rng
        storeys = rng.choice((4, 5, 5, 6, 7, 9, 9, 12, 16))
        year = rng.randint(1905, 1975) if storeys < 7 else rng.randint(1965, 2018)
        plans = tuple(
            self._plan(rooms) for rooms in rng.sample((1, 1, 2, 2, 2, 3, 3, 4), 3)
        )
        return Building(site, storeys, year, rng.choice(BUILDING_MATERIALS), plans)

    def _development(self, site: Site) -> Development:
        rng = self.rng
        plans = tuple(self._plan(rooms) for rooms in (1, 1, 2, 2, 3))
        building = Building(
            site, rng.randint(14, 24), rng.choice((2026, 2027)), "concrete", plans
        )
        builder = Seller(next(self._builders), next(self.phones))
        return Development(
            next(self._developments),
            builder,
            " ".join(rng.sample(DEVELOPMENT_PITCHES, 2)),
            building,
        )

    def _plan(self, rooms: int) -> Plan:
        return Plan(rooms, round(self.rng.uniform(*FLAT_AREAS[rooms]), 1))

    def _agency(self) -> list[Seller]:
        """Its agents share a name and boilerplate, and each has a phone."""
        name = next(self._agencies)
        boilerplate = self.rng.choice(AGENCY_BOILERPLATE).format(agency=name)
        return [
            Seller(name, next(self.phones), boilerplate)
            for _ in range(self.rng.randint(1, 3))
        ]
