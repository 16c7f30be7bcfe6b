"""Property listings for an invented city, with the truth about which are duplicates."""

import math
from collections.abc import Iterator
from random import Random

from twinsift.demo.listings.adverts import advertise
from twinsift.demo.listings.city import City
from twinsift.demo.listings.homes import Home, homes
from twinsift.demo.listings.photos import Illustrated, Photographer

LISTINGS_PER_DISTRICT = 250


def generate_listings(count: int = 3000, seed: int = 1) -> Illustrated:
    """Exactly `count` listings, the same ones for the same seed.

    Neither ids nor order hint at the truth.
    """
    rng = Random(seed)
    photographer, listings = Photographer(seed), []
    for number, (home, adverts) in enumerate(_market(rng, count), start=1):
        listings += [
            (f"home-{number}", advert)
            for advert in photographer.illustrate(home, adverts)
        ]
    rng.shuffle(listings)
    rows, truth = [], {}
    for number, (entity, row) in enumerate(listings, start=100_001):
        rows.append({"id": str(number), **row})
        truth[str(number)] = entity
    return Illustrated(rows, truth, photographer.shots)


def _market(rng: Random, count: int) -> Iterator[tuple[Home, list[dict[str, str]]]]:
    """Each home with its listings, district by district."""
    districts = math.ceil(count / LISTINGS_PER_DISTRICT)
    city = City(rng, districts)
    for index in range(districts):
        district = city.district(index)
        supply = homes(rng, district)
        wanted = min(LISTINGS_PER_DISTRICT, count - index * LISTINGS_PER_DISTRICT)
        while wanted:
            home = next(supply)
            rows = advertise(city, home, district.agents)[:wanted]
            wanted -= len(rows)
            yield home, rows
