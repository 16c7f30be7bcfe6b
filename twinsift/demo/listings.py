"""Property listings for an invented city, with the truth about which are duplicates."""

import math
from collections.abc import Iterator
from random import Random

from twinsift.demo.generated import Generated
from twinsift.demo.listing_adverts import advertise
from twinsift.demo.listing_city import City
from twinsift.demo.listing_homes import homes

LISTINGS_PER_DISTRICT = 250


def generate_listings(count: int = 3000, seed: int = 1) -> Generated:
    """Exactly `count` listings, the same ones for the same seed. Neither ids nor order hint at the truth."""
    rng = Random(seed)
    listings = [(f"home-{number}", row) for number, rows in enumerate(_market(rng, count), start=1) for row in rows]
    rng.shuffle(listings)
    rows, truth = [], {}
    for number, (entity, row) in enumerate(listings, start=100_001):
        rows.append({"id": str(number), **row})
        truth[str(number)] = entity
    return Generated(rows, truth)


def _market(rng: Random, count: int) -> Iterator[list[dict[str, str]]]:
    """The listings of each home, district by district."""
    districts = math.ceil(count / LISTINGS_PER_DISTRICT)
    city = City(rng, districts)
    for index in range(districts):
        district = city.district(index)
        supply = homes(rng, district)
        wanted = min(LISTINGS_PER_DISTRICT, count - index * LISTINGS_PER_DISTRICT)
        while wanted:
            rows = advertise(city, next(supply), district.agents)[:wanted]
            wanted -= len(rows)
            yield rows
