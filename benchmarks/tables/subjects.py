"""Kinds of thing that tables list. Each makes entities, and look-alikes of them that are other entities."""

import string
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from random import Random
from typing import Any, NamedTuple

from faker import Faker
from stdnum import ean

from benchmarks.tables import slips

Facts = dict[str, Any]
LOCALES = ("en_US", "en_US", "en_GB", "en_GB", "de_DE", "fr_FR", "cs_CZ", "ru_RU", "es_ES")
COLOURS = ("Black", "White", "Red", "Blue", "Green", "Silver", "Grey", "Navy")


class Column(NamedTuple):
    headers: str  # the alternatives, with "|" between
    template: str  # filled in from an entity's facts
    rewrite: slips.Rewrite = slips.as_is
    present: float = 0.7  # the share of tables that have it
    changes: float = 0  # how often a duplicate has another value, as after a move


class Subject(NamedTuple):
    facts: Callable[["World"], Facts]
    columns: list[Column]
    # For each kind of look-alike: the facts in which it differs. The first must show in the table.
    look_alikes: list[str]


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
        self.given, self.family = ([make() for _ in range(variety)] for make in (fake.first_name, fake.last_name))
        self.towns, self.streets = [fake.city() for _ in range(variety // 10 + 2)], rng.sample(self.family, 20)
        self.words = [word.title() for word in english.words(variety * 3) if len(word) > 3]
        self.brands = [self.coined() for _ in range(variety // 8 + 2)]
        self.goods = [self.phrase(rng.randint(1, 2)) for _ in range(variety // 4)]

    def coined(self) -> str:
        return "".join(self.rng.choice(part) for part in ("BCDFGKLMNPRSTV", *("aeiou", "bdglmnrstvx") * 2, "aeo"))

    def phrase(self, length: int) -> str:
        return " ".join(self.rng.sample(self.words, length))

    def digits(self, count: int) -> str:
        return str(self.rng.randrange(10 ** (count - 1), 10**count))

    def letters(self, count: int) -> str:
        return "".join(self.rng.choices(string.ascii_uppercase, k=count))

    def day(self, first_year: int, years: float) -> str:
        return str(date(first_year, 1, 1) + timedelta(self.rng.randrange(int(365 * years))))

    def gtin(self, prefix: str) -> str:
        return (digits := prefix + self.digits(12 - len(prefix))) + ean.calc_check_digit(digits)

    def home(self) -> Facts:
        rng = self.rng
        return {
            "house": rng.randint(1, 240),
            "letter": rng.choice(["", "", "", "", "a", "b"]),
            "compass": rng.choice(["", "", "", "North ", "South ", "East ", "West "]),
            "street": f"{rng.choice(self.streets)} {rng.choice(['Street', 'Avenue', 'Road', 'Drive', 'Lane'])}",
            "flat": rng.choice(["", "", f", Apartment {rng.randint(1, 30)}"]),
            "town": rng.choice(self.towns),
            "postcode": self.digits(5),
            "phone": "07" + self.digits(9),
        }


def _person(world: World) -> Facts:
    rng, given, family = world.rng, world.rng.choice(world.given), world.rng.choice(world.family)
    return world.home() | {
        "given": given,
        "family": family,
        "suffix": rng.choices(["", " Jr.", " Sr.", " III"], [20, 1, 1, 1])[0],
        "born": world.day(1940, 65),
        "email": f"{given[0]}{family}{world.digits(rng.randint(1, 4))}@example.org".lower(),
        "number": world.digits(9),
        "sex": rng.choice("FM"),
        "job": rng.choice(world.goods),
        "joined": world.day(2015, 8),
    }


def _firm(world: World) -> Facts:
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
        "unit": rng.choice(["", "", "", "", f" {rng.choice(world.words)}", f" {rng.choice(world.goods)}"]),
        "form": rng.choice(["Limited", "Incorporated", "Company", "Corporation", "GmbH"]),
        "number": world.digits(8),
        "site": world.coined().lower(),
        "sector": rng.choice(world.goods[:6]),
        "north": f"{50 + rng.gauss(0, 0.05):.5f}",
        "east": f"{14 + rng.gauss(0, 0.05):.5f}",
    }


def _flat(world: World) -> Facts:
    rng = world.rng
    unit = rng.choice([f"{rng.randint(1, 4)}{rng.choice('ABCD')}", rng.choice("ABCD"), rng.randint(1, 900)])
    return world.home() | {"unit": rng.choice(["", f"Flat {unit}, "]), "door": unit}


def _product(world: World) -> Facts:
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
        "grade": rng.choices(["", "+", " Pro", " Max", " Mini", " XL", "S", "E", "#"], [12, 3, 1, 1, 1, 1, 1, 1, 1])[0],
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


def _work(world: World) -> Facts:
    rng, page = world.rng, world.rng.randint(1, 400)
    return {
        "title": world.phrase(rng.randint(2, 6)),
        "part": rng.choices(
            ["", " 2", " III", ", Volume 1", ", Volume 2", " Part 3", " (Live)"], [12, 1, 1, 1, 1, 1, 1]
        )[0],
        "subtitle": rng.choice(["", "", f": {world.phrase(3)}"]),
        "author": f"{rng.choice(world.given)} {rng.choice(world.family)}",
        "within": f"{rng.choice(['Journal of', 'Proceedings of', 'A Book of'])} {rng.choice(world.goods)}",
        "editor": f"{rng.choice(world.given)} {rng.choice(world.family)}",
        "publisher": rng.choice(world.brands),
        "pages": f"{page}-{page + rng.randint(5, 30)}",
        "year": rng.randint(1980, 2024),
        "isbn": world.gtin("978"),
        "episode": rng.randint(1, 24),
    }


def _event(world: World) -> Facts:
    rng = world.rng
    return {
        "act": rng.choice([world.phrase(2), f"{rng.choice(world.given)} {rng.choice(world.family)}"]),
        "venue": f"{rng.choice(world.brands)} Hall",
        "town": rng.choice(world.towns),
        "day": world.day(2025, 0.3),
        "time": f"{rng.randint(10, 22)}:{rng.choice(['00', '30'])}",
        "price": f"{rng.randint(10, 80)}.00",
    }


def _payment(world: World) -> Facts:
    return _firm(world) | {
        "invoice": f"INV-{world.digits(5)}",
        "day": world.day(2024, 1),
        "amount": f"{world.rng.lognormvariate(5, 1.5):.2f}",
        "memo": world.rng.choice(world.goods),
    }


def _car(world: World) -> Facts:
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


def _figures(world: World) -> Facts:
    return {name: world.digits(length) for name, length in zip("abcde", (5, 5, 4, 3, 2), strict=True)}


_STREET = "{house}{letter} {compass}{street}{flat}"
_ELSEWHERE = "house street town postcode phone flat compass"
_TOWN, _POSTCODE = Column("city|town", "{town}"), Column("postcode|zip", "{postcode}", present=0.5)
_PHONE = Column("phone|tel|mobile", "{phone}", slips.phone, 0.6, 0.05)
_PERSONAL = [
    Column("date_of_birth|dob|born|birth date", "{born}", slips.day, 0.75),
    Column("email|e-mail", "{email}", present=0.5, changes=0.1),
    Column("national_id|ssn|tax id|passport|code", "{number}", present=0.3),
    Column("address|street", _STREET, slips.address, 0.75, 0.06),
    Column("gender|sex", "{sex}", present=0.2),
    Column("occupation|company", "{job}", present=0.2, changes=0.2),
    Column("created|signup date", "{joined}", present=0.15, changes=1),
    *(_TOWN, _POSTCODE, _PHONE),
]
_RELATIVES = [
    *("given born number sex job", "given born number sex email", "given number email", "given number"),
    *("suffix born number email job", "born number email", "given family born number email job"),
    *(f"born number email job {_ELSEWHERE}", f"{_ELSEWHERE} born number email", f"number email {_ELSEWHERE}"),
]
_GOODS = [
    Column("sku|mpn|part number|code", "{sku}", present=0.3),
    Column("gtin|ean|barcode", "{gtin}", present=0.2),
    Column("price|cost", "{price}", slips.price),
    Column("url|link", "https://shop.example/p/{page}", slips.link, 0.2),
    Column("description|details", "{blurb}", slips.prose, 0.25, 0.3),
    Column("category|type", "{good}", present=0.3),
]
_OWN = "sku gtin page"
_FIRMS = [
    Column("company|name|business name", "{head} {trade}{unit} {form}", slips.firm, 1),
    Column("address|street", _STREET, slips.address, 0.8, 0.03),
    Column("category|industry", "{sector}", present=0.3, changes=0.2),
    *(_TOWN, _POSTCODE, _PHONE),
]
SUBJECTS = [
    Subject(
        _person,
        [Column("name|full name|customer", "{given} {family}{suffix}", slips.full_name, 1), *_PERSONAL],
        _RELATIVES,
    ),
    Subject(
        _person,
        [
            Column("first_name|given name|forename|name1", "{given}", slips.given_name, 1),
            Column("last_name|surname", "{family}{suffix}", present=1, changes=0.01),
            *_PERSONAL,
        ],
        _RELATIVES,
    ),
    Subject(
        _firm,
        [
            *_FIRMS,
            Column("vat|tax id|reg code", "{number}", present=0.3),
            Column("website", "{site}.example", present=0.3),
        ],
        [
            f"{_ELSEWHERE} number",
            "head trade number site phone",
            "trade number phone sector",
            "number trade",
            "unit number phone sector",
        ],
    ),
    Subject(
        _firm,
        [*_FIRMS, Column("latitude|lat", "{north}", slips.pin, 1), Column("longitude|lon", "{east}", slips.pin, 1)],
        [
            f"{_ELSEWHERE} north east",
            _ELSEWHERE,
            "head trade phone sector",
            "trade phone sector",
            "trade house phone",
            "unit phone sector",
            "unit house phone",
        ],
    ),
    Subject(
        _flat,
        [
            Column("address|street|location", "{unit}{house}{letter} {compass}{street}", slips.address, 1),
            _TOWN,
            _POSTCODE,
        ],
        ["unit", "unit", "letter", "house", "compass", "town postcode", "street"],
    ),
    Subject(
        _flat,
        [
            Column("address", "{house} {compass}{street}", slips.address, 1),
            Column("unit|apt|flat", "{door}", present=1),
            _TOWN,
        ],
        ["door", "door", "house", "compass"],
    ),
    Subject(
        _product,
        [
            Column(
                "title|name|product",
                "{brand} {line} {series}{model}{grade} {good} {size}{pack} {colour}",
                slips.title,
                1,
            ),
            Column("brand|manufacturer", "{brand}", present=0.4),
            *_GOODS,
        ],
        [
            f"{fact} {_OWN}"
            for fact in ("size price", "model price", "grade price", "pack price", "colour", "good price blurb")
        ],
    ),
    Subject(
        _product,
        [
            Column("title|name|product|model", "{brand} {series}{model}{grade} {good}", slips.title, 1),
            Column("brand|manufacturer", "{brand}", present=0.6),
            *_GOODS,
        ],
        [
            f"{fact} {_OWN}"
            for fact in ("grade price", "grade price", "model price", "series price", "page price", "page")
        ],
    ),
    Subject(
        _work,
        [
            Column("title|chapter", "{title}{subtitle}", slips.work, 1),
            Column("author|authors|by", "{author}", slips.full_name, 0.9),
            Column("publication|booktitle|album", "{within}", slips.shortened, 1),
            Column("editors|producer", "{editor}"),
            Column("publisher|label", "{publisher}"),
            Column("pages", "{pages}"),
            Column("year", "{year}"),
            Column("isbn|ean|issn", "{isbn}"),
        ],
        ["title subtitle author pages", "title subtitle pages", "author year publisher isbn within pages editor"],
    ),
    Subject(
        _product,
        [
            Column("title|name|item", "{line} {good}", slips.title, 1),
            Column("brand|manufacturer|make", "{brand}", present=0.8),
            Column("size|pack size|volume|weight|strength", "{size}", slips.title),
            Column("size|fit", "{fit}", present=0.25),
            Column("colour|color|finish", "{colour}", present=0.4),
            *_GOODS,
        ],
        [f"{fact} {_OWN}" for fact in ("brand price blurb", "size price", "fit", "colour", "line", "sku price")],
    ),
    Subject(
        _work,
        [
            Column("title", "{title}{part}{subtitle}", slips.work, 1),
            Column("author|authors|artist|director", "{author}", slips.full_name, 0.9),
            Column("journal|venue|album|book title|series", "{within}", slips.shortened),
            Column("editor|producer", "{editor}", present=0.3),
            Column("publisher|label", "{publisher}", present=0.5),
            Column("pages", "{pages}", present=0.4),
            Column("year", "{year}"),
            Column("isbn", "{isbn}", present=0.4),
            Column("episode|track|issue|edition", "{episode}", present=0.3),
        ],
        [
            *("title subtitle author pages episode", "title subtitle pages episode", "part isbn year pages"),
            *("author year publisher isbn within pages", "episode year isbn"),
        ],
    ),
    Subject(
        _event,
        [
            Column("event|title|name", "{act}", slips.work, 1),
            Column("venue|place", "{venue}", slips.work, 0.9),
            Column("date", "{day}", slips.day, 1),
            Column("time|start_time|starts", "{time}", slips.clock),
            Column("price", "{price}", present=0.5),
            _TOWN,
        ],
        ["time", "time", "day", "act", "venue town day"],
    ),
    Subject(
        _event,
        [
            Column("title|name", "{act}", slips.work, 1),
            Column("venue", "{venue}"),
            Column("start|date", "{day}T{time}", present=1),
        ],
        ["time", "day", "act"],
    ),
    Subject(
        _payment,
        [
            Column("vendor|payee|supplier name", "{head} {trade}{unit} {form}", slips.firm, 1),
            Column("invoice number|reference|document", "{invoice}"),
            Column("date", "{day}", slips.day, 1),
            Column("amount|total", "{amount}", present=1),
            Column("memo|notes", "{memo}", present=0.4),
        ],
        ["day invoice", "amount invoice", "amount day invoice memo", "invoice day"],
    ),
    Subject(
        _car,
        [
            Column("title|model", "{year} {make} {model}", slips.title, 1),
            Column("vin|serial", "{vin}", present=0.5),
            Column("mileage|km", "{mileage}", present=0.9),
            Column("price", "{price}", slips.price, 1),
            Column("colour", "{colour}"),
            Column("dealer|seller", "{dealer}"),
        ],
        ["vin mileage", "mileage vin price", "colour vin mileage"],
    ),
    Subject(
        _figures, [Column(name, f"{{{name}}}", present=1 if name < "d" else 0.5) for name in "abcde"], ["a b", "a c d"]
    ),
    Subject(
        _firm, [Column("name|company|organisation", "{head} {trade}{unit} {form}", slips.firm, 1)], ["head", "trade"]
    ),
]
