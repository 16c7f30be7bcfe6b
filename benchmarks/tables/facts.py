"""Made-up people, firms, products and other entities, each as a dict of facts."""

import string
from datetime import date, timedelta
from functools import cache
from random import Random
from typing import Any

from faker import Faker
from stdnum import ean

Facts = dict[str, Any]
LOCALES = (
    "en_US",
    "en_US",
    "en_GB",
    "en_GB",
    "de_DE",
    "fr_FR",
    "cs_CZ",
    "ru_RU",
    "es_ES",
)
COLOURS = ("Black", "White", "Red", "Blue", "Green", "Silver", "Grey", "Navy")


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale)


class World:
    """One table's stock of names and words. A small stock makes namesakes."""

    def __init__(self, rng: Random, size: int) -> None:
        self.rng, fake, english = rng, _faker(rng.choice(LOCALES)), _faker("en_US")
        fake.seed_instance(rng.random())
        english.seed_instance(rng.random())
        variety = rng.choice([25, 100, 400]) if size > 60 else 100
        self.given, self.family = (
            [make() for _ in range(variety)]
            for make in (fake.first_name, fake.last_name)
        )
        self.towns, self.streets = (
            [fake.city() for _ in range(variety // 10 + 2)],
            rng.sample(self.family, 20),
        )
        self.words = [
            word.title() for word in english.words(variety * 3) if len(word) > 3
        ]
        self.brands = [self.coined() for _ in range(variety // 8 + 2)]
        self.goods = [self.phrase(rng.randint(1, 2)) for _ in range(variety // 4)]

    def coined(self) -> str:
        return "".join(
            self.rng.choice(part)
            for part in ("BCDFGKLMNPRSTV", *("aeiou", "bdglmnrstvx") * 2, "aeo")
        )

    def phrase(self, length: int) -> str:
        return " ".join(self.rng.sample(self.words, length))

    def digits(self, count: int) -> str:
        return str(self.rng.randrange(10 ** (count - 1), 10**count))

    def letters(self, count: int) -> str:
        return "".join(self.rng.choices(string.ascii_uppercase, k=count))

    def day(self, first_year: int, years: float) -> str:
        return str(
            date(first_year, 1, 1) + timedelta(self.rng.randrange(int(365 * years)))
        )

    def gtin(self, prefix: str) -> str:
        return (
            digits := prefix + self.digits(12 - len(prefix))
        ) + ean.calc_check_digit(digits)

    def home(self) -> Facts:
        rng = self.rng
        return {
            "house": rng.randint(1, 240),
            "letter": rng.choice(["", "", "", "", "a", "b"]),
            "compass": rng.choice(["", "", "", "North ", "South ", "East ", "West "]),
            "street": (
                f"{rng.choice(self.streets)} "
                f"{rng.choice(['Street', 'Avenue', 'Road', 'Drive', 'Lane'])}"
            ),
            "flat": rng.choice(["", "", f", Apartment {rng.randint(1, 30)}"]),
            "town": rng.choice(self.towns),
            "postcode": self.digits(5),
            "phone": "07" + self.digits(9),
        }


def person(world: World) -> Facts:
    rng, given, family = (
        world.rng,
        world.rng.choice(world.given),
        world.rng.choice(world.family),
    )
    return world.home() | {
        "given": given,
        "family": family,
        "suffix": rng.choices(["", " Jr.", " Sr.", " III"], [20, 1, 1, 1])[0],
        "born": world.day(1940, 65),
        "email": (
            f"{given[0]}{family}{world.digits(rng.randint(1, 4))}@example.org"
        ).lower(),
        "number": world.digits(9),
        "sex": rng.choice("FM"),
        "job": rng.choice(world.goods),
        "joined": world.day(2015, 8),
    }


def firm(world: World) -> Facts:
    rng = world.rng
    trades = [
        "International",
        "Services",
        "Management",
        "Brothers",
        "Technologies",
        "Engineering",
        "Associates",
        "Group",
        "Holdings",
    ]
    return world.home() | {
        "head": rng.choice([world.coined(), rng.choice(world.family), world.phrase(2)]),
        "trade": " ".join(rng.sample([*trades, *world.goods], rng.randint(1, 2))),
        "unit": rng.choice(
            [
                "",
                "",
                "",
                "",
                f" {rng.choice(world.words)}",
                f" {rng.choice(world.goods)}",
            ]
        ),
        "form": rng.choice(
            ["Limited", "Incorporated", "Company", "Corporation", "GmbH"]
        ),
        "number": world.digits(8),
        "site": world.coined().lower(),
        "sector": rng.choice(world.goods[:6]),
        "north": f"{50 + rng.gauss(0, 0.05):.5f}",
        "east": f"{14 + rng.gauss(0, 0.05):.5f}",
    }


def flat(world: World) -> Facts:
    rng = world.rng
    unit = rng.choice(
        [
            f"{rng.randint(1, 4)}{rng.choice('ABCD')}",
            rng.choice("ABCD"),
            rng.randint(1, 900),
        ]
    )
    return world.home() | {"unit": rng.choice(["", f"Flat {unit}, "]), "door": unit}


def product(world: World) -> Facts:
    rng = world.rng
    amount, unit = (
        rng.choice([2, 4, 8, 16, 32, 64, 125, 250, 330, 500, 750]),
        rng.choice(["GB", "ml", "g", "mm", "W", "mg"]),
    )
    return {
        "brand": rng.choice(world.brands),
        "line": rng.choice([world.coined(), rng.choice(world.words)]),
        "series": rng.choice([world.letters(1), world.letters(2) + "-", ""]),
        "model": world.digits(rng.randint(2, 4)),
        "grade": rng.choices(
            ["", "+", " Pro", " Max", " Mini", " XL", "S", "E", "#"],
            [12, 3, 1, 1, 1, 1, 1, 1, 1],
        )[0],
        "good": rng.choice(world.goods),
        "size": f"{amount} {unit}",
        "fit": rng.choice(["S", "M", "L", "XL", "38", "40", "42"]),
        "pack": rng.choice(["", "", "", " 6 Pack", " 12 Pack", " x 24"]),
        "colour": rng.choice(COLOURS),
        "sku": f"{world.letters(2)}-{world.digits(5)}",
        "gtin": world.gtin("50"),
        "price": f"{rng.lognormvariate(3.5, 1.2):.2f}",
        "page": world.digits(7),
        "blurb": ". ".join(world.phrase(7).capitalize() for _ in range(4)),
    }


def work(world: World) -> Facts:
    rng, page = world.rng, world.rng.randint(1, 400)
    return {
        "title": world.phrase(rng.randint(2, 6)),
        "part": rng.choices(
            ["", " 2", " III", ", Volume 1", ", Volume 2", " Part 3", " (Live)"],
            [12, 1, 1, 1, 1, 1, 1],
        )[0],
        "subtitle": rng.choice(["", "", f": {world.phrase(3)}"]),
        "author": f"{rng.choice(world.given)} {rng.choice(world.family)}",
        "within": (
            f"{rng.choice(['Journal of', 'Proceedings of', 'A Book of'])} "
            f"{rng.choice(world.goods)}"
        ),
        "editor": f"{rng.choice(world.given)} {rng.choice(world.family)}",
        "publisher": rng.choice(world.brands),
        "pages": f"{page}-{page + rng.randint(5, 30)}",
        "year": rng.randint(1980, 2024),
        "isbn": world.gtin("978"),
        "episode": rng.randint(1, 24),
    }


def event(world: World) -> Facts:
    rng = world.rng
    return {
        "act": rng.choice(
            [world.phrase(2), f"{rng.choice(world.given)} {rng.choice(world.family)}"]
        ),
        "venue": f"{rng.choice(world.brands)} Hall",
        "town": rng.choice(world.towns),
        "day": world.day(2025, 0.3),
        "time": f"{rng.randint(10, 22)}:{rng.choice(['00', '30'])}",
        "price": f"{rng.randint(10, 80)}.00",
    }


def payment(world: World) -> Facts:
    return firm(world) | {
        "invoice": f"INV-{world.digits(5)}",
        "day": world.day(2024, 1),
        "amount": f"{world.rng.lognormvariate(5, 1.5):.2f}",
        "memo": world.rng.choice(world.goods),
    }


def car(world: World) -> Facts:
    rng = world.rng
    return {
        "make": (make := rng.choice(world.brands[:5])),
        "model": f"{make[::-1].title()} {rng.choice(['1.4', '1.6', '2.0'])}",
        "year": rng.randint(2010, 2024),
        "colour": rng.choice(COLOURS),
        "vin": world.letters(6) + world.digits(11),
        "mileage": rng.randrange(200_000),
        "price": f"{rng.randint(30, 400) * 100}",
        "dealer": rng.choice(world.family[:8]) + " Motors",
    }


def figures(world: World) -> Facts:
    return {
        name: world.digits(length)
        for name, length in zip("abcde", (5, 5, 4, 3, 2), strict=True)
    }
