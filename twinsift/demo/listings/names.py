"""Invented names for places, portals, firms and people, and fictional phone numbers."""

from collections.abc import Iterator, Sequence
from itertools import count, product
from random import Random

OWNERS_PORTAL = "ownerpost"
BUILDERS_PORTAL = "freshkeys"
AGENT_PORTALS = ("flatfinch", "roofscout", "casalark")

_ROOTS = """Alder Amber Ash Bell Birch Bram Briar Cedar Clay Copper Corn Crane
    Dove Elder Elm Fair Fallow Fern Flint Fox Glen Gold Hare Hawk Hazel Heron
    Holly Iron Ivy Kiln Lark Linden Maple Marl Mill Moss Oak Otter Pear Pine
    Quill Raven Reed Rook Rose Rowan Rush Rye Sage Salt Silver Sorrel Stone Swan
    Tansy Thorn Vine Willow Wren Yarrow"""
ROOTS = _ROOTS.split()
_ENDINGS = (
    "bank brook bury combe croft dale field ford gate haven holm hurst lea mead mere "
    "mont side stead wick wood"
)
ENDINGS = _ENDINGS.split()
_FIRST_NAMES = """Ada Amir Anna Ben Bianca Carl Chloe Clara Daniel Dora Elena
    Emil Eva Farah Felix Grace Hana Henry Hugo Ida Ines Ivan Jade Jonas Julia
    Karim Lena Leo Lucy Marco Maria Maya Milo Nadia Nina Noah Olga Omar Oscar
    Paula Peter Priya Rosa Ruth Sam Sofia Theo Tomas Vera Victor Yara Zoe"""
FIRST_NAMES = _FIRST_NAMES.split()

STREET_TYPES = {
    "Street": "St",
    "Road": "Rd",
    "Avenue": "Ave",
    "Lane": "Ln",
    "Drive": "Dr",
    "Crescent": "Cres",
    "Terrace": "Ter",
    "Boulevard": "Blvd",
}
STATION_TYPES = ("Cross", "Market", "Bridge", "Square", "Park", "Junction")
AGENCY_TYPES = ("Realty", "Estates", "& Partners", "Homes", "Property", "Residential")
DEVELOPMENT_TYPES = ("Quarter", "Wharf", "Gardens", "Towers", "Yards", "Heights")
BUILDER_TYPES = ("Developments", "Construction", "Building Group")


def place_names(rng: Random, types: Sequence[str] = ("",)) -> Iterator[str]:
    """Endless distinct names such as "Larkmead Road"; a city that uses them all gets
    "Larkmead 2 Road".
    """
    parts = list(product(ROOTS, ENDINGS, types))
    rng.shuffle(parts)
    for lap in count(1):
        number = f" {lap}" if lap > 1 else ""
        for root, ending, kind in parts:
            yield f"{root}{ending}{number} {kind}".strip()


def phone_numbers(rng: Random) -> Iterator[str]:
    """Endless distinct numbers within 555-0100 to 555-0199, which North America
    reserves for fiction.
    """
    numbers = [
        f"{area}-555-01{line:02}"
        for area in range(200, 1000)
        if area % 100 != 11
        for line in range(100)
    ]
    rng.shuffle(numbers)
    yield from numbers
    for extension in count(1):
        yield from (f"{number} x{extension}" for number in numbers)


def person_name(rng: Random) -> str:
    return f"{rng.choice(FIRST_NAMES)} {rng.choice('ABCDEFGHJKLMNOPRSTVW')}."
