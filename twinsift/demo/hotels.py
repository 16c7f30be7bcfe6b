"""A master list of hotels on an invented coast, and the offers that travel agencies
make for them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random

from dedup_engine.values.text import fold
from twinsift.demo import Generated
from twinsift.demo.listings.names import STREET_TYPES, place_names

MASTER = "master"
HOTELS_PER_TOWN = 35
METRES_PER_DEGREE = 111_000
# Each agency's share of the hotels, and the share of its offers that have an exact
# position.
AGENCIES = {
    "sunfinch": (0.7, 0.9),
    "tripwren": (0.55, 0.75),
    "voyalark": (0.45, 0.6),
    "palmhopper": (0.35, 0.3),
}

_STARTS = (
    "Al",
    "Bé",
    "Cal",
    "Dor",
    "El",
    "Fá",
    "Gü",
    "Is",
    "Kor",
    "Lú",
    "Mir",
    "Nö",
    "Or",
    "Pel",
    "Sa",
    "Tur",
    "Vel",
)
_MIDDLES = ("a", "e", "i", "o", "ra", "li", "ve", "mo")
_ENDS = ("dara", "lune", "mira", "nessa", "quél", "rion", "şan", "tara", "vista", "zur")
_COMMON = (
    "Beach",
    "Palace",
    "Garden",
    "Bay",
    "Park",
    "Marina",
    "Sun",
    "Royal",
    "Golden",
    "Blue",
    "Lagoon",
    "Plaza",
)
_SISTERS = ("Annex", "Suites", "Family Club", "Villas", "Aqua Park", "Deluxe")
_STYLES = (
    "{} Hotel",
    "Hotel {}",
    "{} Resort & Spa",
    "{} Resort",
    "The {}",
    "{}",
    "{} Boutique Hotel",
)


@dataclass(frozen=True)
class _Town:
    name: str
    latitude: float
    longitude: float


@dataclass(frozen=True)
class _Hotel:
    words: tuple[str, ...]
    former_words: tuple[str, ...]
    town: _Town
    number: int
    street: str
    stars: int
    east: float  # metres from the town's centre
    north: float


def generate_hotels(count: int = 900, seed: int = 1) -> Generated:
    """Exactly `count` records, the same ones for the same seed.

    Neither ids nor order hint at the truth.
    """
    rng = Random(seed)
    records: list[tuple[str, dict[str, str]]] = []
    for number, hotel in enumerate(_hotels(rng), start=1):
        if len(records) >= count:
            break
        records += [(f"hotel-{number}", row) for row in _records(rng, hotel)]
    del records[count:]
    rng.shuffle(records)
    numbered = {
        str(number): record for number, record in enumerate(records, start=200_001)
    }
    rows = [{"id": key, **row} for key, (_, row) in numbered.items()]
    return Generated(rows, {key: entity for key, (entity, _) in numbered.items()})


def _hotels(rng: Random) -> Iterator[_Hotel]:
    chains = [_coined(rng) for _ in range(5)]
    streets = place_names(rng, tuple(STREET_TYPES))
    for index, name in enumerate(place_names(rng)):
        town = _Town(
            name,
            35.2 - 0.2 * (index // 20) + rng.uniform(-0.04, 0.04),
            17.5 + 0.22 * (index % 20),
        )
        roads = [next(streets) for _ in range(8)]
        for _ in range(HOTELS_PER_TOWN):
            hotel = _hotel(
                rng,
                town,
                rng.choice(roads),
                rng.choice(chains) if rng.random() < 0.2 else _coined(rng),
            )
            yield hotel
            if rng.random() < 0.12:
                yield _sister(rng, hotel)


def _hotel(rng: Random, town: _Town, street: str, brand: str) -> _Hotel:
    words = (brand, *rng.sample(_COMMON, rng.choice((1, 1, 2))))
    former = (_coined(rng), rng.choice(_COMMON)) if rng.random() < 0.06 else ()
    stars = rng.choice((2, 3, 3, 4, 4, 5))
    return _Hotel(
        words,
        former,
        town,
        rng.randint(1, 140),
        street,
        stars,
        rng.gauss(0, 1500),
        rng.gauss(0, 500),
    )


def _sister(rng: Random, hotel: _Hotel) -> _Hotel:
    """Another hotel of the same owner, next door."""
    words = (*hotel.words, *rng.choice(_SISTERS).split())
    return replace(
        hotel,
        words=words,
        former_words=(),
        number=hotel.number + 2,
        east=hotel.east + rng.uniform(40, 120),
    )


def _coined(rng: Random) -> str:
    return rng.choice(_STARTS) + rng.choice(_MIDDLES) + rng.choice(_ENDS)


def _records(rng: Random, hotel: _Hotel) -> Iterator[dict[str, str]]:
    address = f"{hotel.number} {hotel.street}"
    if rng.random() < 0.88:  # the rest are new to the master list
        name = rng.choice(_STYLES).format(" ".join(hotel.words))
        yield _row(MASTER, name, address, hotel.town.name, hotel.stars) | _position(
            rng, hotel, 10
        )
    for agency, (share, exact_share) in AGENCIES.items():
        if rng.random() < share:
            accuracy = rng.choice(
                (20, 50, 100)
                if rng.random() < exact_share
                else (None, None, 1000, 5000)
            )
            stars = min(hotel.stars + (rng.random() < 0.1), 5)
            row = _row(
                agency,
                _offered_name(rng, hotel),
                _offered_address(rng, hotel),
                hotel.town.name,
                stars,
            )
            yield row | _position(rng, hotel, accuracy)


def _row(source: str, name: str, address: str, town: str, stars: int) -> dict[str, str]:
    return {
        "source": source,
        "name": name,
        "address": address,
        "city": town,
        "stars": str(stars),
    }


def _offered_name(rng: Random, hotel: _Hotel) -> str:
    out_of_date = bool(hotel.former_words) and rng.random() < 0.4
    words = list(hotel.former_words if out_of_date else hotel.words)
    if rng.random() < 0.2:
        words = [*words[1:], words[0]]
    if len(words) > 2 and rng.random() < 0.08:
        words.pop()
    if rng.random() < 0.06:
        at = rng.randrange(1, len(words[0]))
        words[0] = words[0][:at] + words[0][at + 1 :]
    name = rng.choice(_STYLES).format(("-" if rng.random() < 0.06 else " ").join(words))
    if rng.random() < 0.12:
        name += f" {hotel.town.name}"
    if hotel.former_words and not out_of_date and rng.random() < 0.5:
        name += f" (ex. {' '.join(hotel.former_words)})"
    if rng.random() < 0.4:
        name = fold(name).title()
    return name.upper() if rng.random() < 0.1 else name


def _offered_address(rng: Random, hotel: _Hotel) -> str:
    name, kind = hotel.street.rsplit(" ", 1)
    short = f"{name} {STREET_TYPES[kind]}"
    return rng.choice(
        (
            f"{hotel.number} {hotel.street}",
            f"{hotel.number} {short}",
            f"{short}, {hotel.number}",
            short,
            "",
        )
    )


def _position(rng: Random, hotel: _Hotel, accuracy: int | None) -> dict[str, str]:
    if accuracy is None:
        return {"latitude": "", "longitude": "", "geo_accuracy": ""}
    east, north = (
        rng.gauss(hotel.east, accuracy * 0.6),
        rng.gauss(hotel.north, accuracy * 0.6),
    )
    if accuracy >= 5000:  # only the town was found
        east = north = 0
    latitude = hotel.town.latitude + north / METRES_PER_DEGREE
    longitude = hotel.town.longitude + east / (
        METRES_PER_DEGREE * math.cos(math.radians(latitude))
    )
    return {
        "latitude": f"{latitude:.5f}",
        "longitude": f"{longitude:.5f}",
        "geo_accuracy": str(accuracy),
    }
