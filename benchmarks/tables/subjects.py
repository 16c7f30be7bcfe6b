"""Kinds of thing that tables list: their columns, and in what a look-alike differs."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.tables import slips
from benchmarks.tables.facts import (
    Facts,
    World,
    car,
    event,
    figures,
    firm,
    flat,
    payment,
    person,
    product,
    work,
)


class Column(NamedTuple):
    headers: str  # the alternatives, with "|" between
    template: str  # filled in from an entity's facts
    rewrite: slips.Rewrite = slips.as_is
    present: float = 0.7  # the share of tables that have it
    changes: float = 0  # how often a duplicate has another value, as after a move


class Subject(NamedTuple):
    facts: Callable[[World], Facts]
    columns: list[Column]
    # For each kind of look-alike: the facts in which it differs. The first must show in
    # the table.
    look_alikes: list[str]


_STREET = "{house}{letter} {compass}{street}{flat}"
_ELSEWHERE = "house street town postcode phone flat compass"
_TOWN, _POSTCODE = (
    Column("city|town", "{town}"),
    Column("postcode|zip", "{postcode}", present=0.5),
)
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
    *(
        "given born number sex job",
        "given born number sex email",
        "given number email",
        "given number",
    ),
    *(
        "suffix born number email job",
        "born number email",
        "given family born number email job",
    ),
    *(
        f"born number email job {_ELSEWHERE}",
        f"{_ELSEWHERE} born number email",
        f"number email {_ELSEWHERE}",
    ),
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
        person,
        [
            Column(
                "name|full name|customer",
                "{given} {family}{suffix}",
                slips.full_name,
                1,
            ),
            *_PERSONAL,
        ],
        _RELATIVES,
    ),
    Subject(
        person,
        [
            Column(
                "first_name|given name|forename|name1", "{given}", slips.given_name, 1
            ),
            Column("last_name|surname", "{family}{suffix}", present=1, changes=0.01),
            *_PERSONAL,
        ],
        _RELATIVES,
    ),
    Subject(
        firm,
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
        firm,
        [
            *_FIRMS,
            Column("latitude|lat", "{north}", slips.pin, 1),
            Column("longitude|lon", "{east}", slips.pin, 1),
        ],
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
        flat,
        [
            Column(
                "address|street|location",
                "{unit}{house}{letter} {compass}{street}",
                slips.address,
                1,
            ),
            _TOWN,
            _POSTCODE,
        ],
        ["unit", "unit", "letter", "house", "compass", "town postcode", "street"],
    ),
    Subject(
        flat,
        [
            Column("address", "{house} {compass}{street}", slips.address, 1),
            Column("unit|apt|flat", "{door}", present=1),
            _TOWN,
        ],
        ["door", "door", "house", "compass"],
    ),
    Subject(
        product,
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
            for fact in (
                "size price",
                "model price",
                "grade price",
                "pack price",
                "colour",
                "good price blurb",
            )
        ],
    ),
    Subject(
        product,
        [
            Column(
                "title|name|product|model",
                "{brand} {series}{model}{grade} {good}",
                slips.title,
                1,
            ),
            Column("brand|manufacturer", "{brand}", present=0.6),
            *_GOODS,
        ],
        [
            f"{fact} {_OWN}"
            for fact in (
                "grade price",
                "grade price",
                "model price",
                "series price",
                "page price",
                "page",
            )
        ],
    ),
    Subject(
        work,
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
        [
            "title subtitle author pages",
            "title subtitle pages",
            "author year publisher isbn within pages editor",
        ],
    ),
    Subject(
        product,
        [
            Column("title|name|item", "{line} {good}", slips.title, 1),
            Column("brand|manufacturer|make", "{brand}", present=0.8),
            Column("size|pack size|volume|weight|strength", "{size}", slips.title),
            Column("size|fit", "{fit}", present=0.25),
            Column("colour|color|finish", "{colour}", present=0.4),
            *_GOODS,
        ],
        [
            f"{fact} {_OWN}"
            for fact in (
                "brand price blurb",
                "size price",
                "fit",
                "colour",
                "line",
                "sku price",
            )
        ],
    ),
    Subject(
        work,
        [
            Column("title", "{title}{part}{subtitle}", slips.work, 1),
            Column("author|authors|artist|director", "{author}", slips.full_name, 0.9),
            Column(
                "journal|venue|album|book title|series", "{within}", slips.shortened
            ),
            Column("editor|producer", "{editor}", present=0.3),
            Column("publisher|label", "{publisher}", present=0.5),
            Column("pages", "{pages}", present=0.4),
            Column("year", "{year}"),
            Column("isbn", "{isbn}", present=0.4),
            Column("episode|track|issue|edition", "{episode}", present=0.3),
        ],
        [
            *(
                "title subtitle author pages episode",
                "title subtitle pages episode",
                "part isbn year pages",
            ),
            *("author year publisher isbn within pages", "episode year isbn"),
        ],
    ),
    Subject(
        event,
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
        event,
        [
            Column("title|name", "{act}", slips.work, 1),
            Column("venue", "{venue}"),
            Column("start|date", "{day}T{time}", present=1),
        ],
        ["time", "day", "act"],
    ),
    Subject(
        payment,
        [
            Column(
                "vendor|payee|supplier name",
                "{head} {trade}{unit} {form}",
                slips.firm,
                1,
            ),
            Column("invoice number|reference|document", "{invoice}"),
            Column("date", "{day}", slips.day, 1),
            Column("amount|total", "{amount}", present=1),
            Column("memo|notes", "{memo}", present=0.4),
        ],
        ["day invoice", "amount invoice", "amount day invoice memo", "invoice day"],
    ),
    Subject(
        car,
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
        figures,
        [
            Column(name, f"{{{name}}}", present=1 if name < "d" else 0.5)
            for name in "abcde"
        ],
        ["a b", "a c d"],
    ),
    Subject(
        firm,
        [
            Column(
                "name|company|organisation",
                "{head} {trade}{unit} {form}",
                slips.firm,
                1,
            )
        ],
        ["head", "trade"],
    ),
]
