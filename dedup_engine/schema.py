"""What kind of value each column holds, judged from its header and its values."""

import heapq
import math
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from itertools import filterfalse, islice
from statistics import median

from dedup_engine.values.dates import parse_date
from dedup_engine.values.headers import header_words, is_origin
from dedup_engine.values.numbers import looks_numeric, parse_number
from dedup_engine.values.phones import parse_phones
from dedup_engine.values.positions import parse_degrees, parse_position
from dedup_engine.values.text import is_missing

SAMPLE = 400


class Kind(StrEnum):
    name = "name"
    text = "text"
    code = "code"
    number = "number"
    money = "money"
    category = "category"
    date = "date"
    latitude = "latitude"
    longitude = "longitude"
    position = "position"
    address = "address"
    phone = "phone"
    url = "url"
    photos = "photos"
    list = "list"
    ignore = "ignore"


# Patterns for whole words of a folded header. The first kind that the values bear out
# wins.
_HEADER_WORDS = {
    "latitude": r"(\w*\d|geo)?lat|latitude|широта|zem\w* sirka",
    "longitude": r"(\w*\d|geo)?(lon|lng)|long|longitude|долгота|zem\w* delka",
    "position": (
        r"position|location|coord\w*|gps|geo|latlo?ng?|point|координаты|souradnice|"
        r"poloha"
    ),
    "photos": (
        r"photos?|images?|pictures?|img|фото\w*|изображени\w|картинк\w|fot\w+|obraz\w+"
    ),
    "url": r"url|link|href|web|website|site|homepage|ссылка|саит|odkaz",
    "phone": r"\w*phones?|tel|mobile|fax|телефон\w*|тел|telefon\w*|mobil",
    "date": (
        r"date|dob|born|birthday|birthdate|year|created|updated|published|posted|дата|"
        r"год|datum|rok"
    ),
    "money": (
        r"price|cost|fees?|rent|salary|amount|deposit|цена|стоимость|сумма|cena|"
        r"najem\w*|castka|prix|preis"
    ),
    "code": (
        r"sku|gtin|ean|upc|isbn|issn|mpn|asin|doi|vin|ssn|barcode|\w*code|zip|id|"
        r"e ?mail|model ?(no|number)|ref"
        r"|reference|passport|serial|imei|iban|vat|nino|(gtin|ean|isbn)\d+|(part|tax|"
        r"order|invoice|account) ?(no|number)"
        r"|артикул|код|штрихкод|инн|индекс|почта|kod|ico|dic|psc"
    ),
    "address": (
        r"(address\d?|addr)(?! (locality|city|region|state|country))|street|road|"
        r"location|адрес|улица|adresa|ulice|adresse"
    ),
    "category": (
        r"category|\w*type|kind|class|deal|status|gender|sex|language|country|state|"
        r"currency|colou?r"
        r"|категория|тип|вид|сделка|пол|страна|kategorie|typ|druh|stav|zeme"
    ),
    "list": r"tags|amenities|keywords|features|теги|удобства|stitky|vybaveni",
    "text": (
        r"description|desc|notes?|comments?|text|summary|details|abstract|city|town|"
        r"region\w*|district|brand"
        r"|manufacturer|seller|dealer|agent|locality|описание|текст|комментарии|город|"
        r"раион|popis|poznamka|mesto"
    ),
    "name": r"\w*name|title|headline|forename"
    r"|название|наименование|заголовок|имя|фамилия|фио|nazev|jmeno|prijmeni|titulek|nom"
    r"|prenom|nombre|apellidos?|titre|titel|titulo",
    "number": (
        r"area|surface|rooms|floor|count|weight|height|площадь|комнат\w*|этаж\w*|вес|"
        r"plocha|patro|podlazi|vaha"
    ),
}
_HEADERS = {
    Kind(kind): re.compile(rf"\b(?:{pattern})\b")
    for kind, pattern in _HEADER_WORDS.items()
}
_READS: dict[Kind, Callable[[str], bool]] = {
    Kind.number: lambda cell: not math.isnan(parse_number(cell)),
    Kind.money: lambda cell: not math.isnan(parse_number(cell)),
    Kind.date: lambda cell: not math.isnan(parse_date(cell)),
    Kind.latitude: lambda cell: not math.isnan(parse_degrees(cell, 90)),
    Kind.longitude: lambda cell: not math.isnan(parse_degrees(cell)),
    Kind.position: lambda cell: not math.isnan(sum(parse_position(cell))),
    Kind.phone: lambda cell: bool(parse_phones(cell)),
    Kind.url: lambda cell: bool(re.fullmatch(r"\S*\w[./]\w\S*", cell)),
}
PICTURE_TYPES = ("jpg", "jpeg", "png", "webp", "gif", "bmp", "avif")
_PICTURE = rf"\.({'|'.join(PICTURE_TYPES)})\b"
# A header alone is not believed for these kinds: "long description" is no longitude,
# nor "image size" a photo.
_SHAPES: dict[Kind, Callable[[str], object]] = {
    Kind.latitude: re.compile(r"[-−+NS ]*\d+([.,°][\d.,'′\"″ °]+)?[NS]?").fullmatch,
    Kind.longitude: re.compile(r"[-−+EW ]*\d+([.,°][\d.,'′\"″ °]+)?[EW]?").fullmatch,
    Kind.position: re.compile(r"(?i)(point)?[-\d.,;°'′\"″NSEW ()\[\]]+").fullmatch,
    Kind.photos: re.compile(f"(?i)https?://|{_PICTURE}").search,
    Kind.money: lambda cell: len(cell) < 30,
    Kind.date: lambda cell: len(cell) < 40,
    Kind.number: looks_numeric,
}
# Values that give their kind away under any header.
_TELLTALES: dict[Kind, Callable[[str], object]] = {
    Kind.photos: re.compile(f"(?i){_PICTURE}").search,
    Kind.url: re.compile(r"(https?://|www\.)\S+").fullmatch,
    Kind.position: re.compile(
        r"(?i)(point ?)?[(\[]?-?\d+[.,]\d{3,}[,; ]+-?\d+[.,]\d{3,}[)\]]?"
    ).fullmatch,
    Kind.date: re.compile(
        r"(\d{4}-\d\d-\d\d|\d\d?[./] ?\d\d?[./] ?\d{4})([T ].*)?"
    ).fullmatch,
    Kind.phone: re.compile(
        r"\+\d[\d ()-]{8,}|\d? ?\(\d{3}\)[\d -]{7,}|\d{3}[-/] ?\d{3}-\d{4}"
    ).fullmatch,
    Kind.money: re.compile(
        r"(?i)[$€£¥₽] ?[\d.,\s]+|[\d.,\s]+([$€£¥₽]|руб\.?|kč|usd|eur|czk)"
    ).fullmatch,
    Kind.code: re.compile(r"0\d{3,}|\d{11,}|\S+@\S+\.\w+").fullmatch,
    Kind.number: looks_numeric,
    Kind.list: re.compile(r"\[.*\]|[^|]+(\|[^|]+)+").fullmatch,
}
# A door, a seat or a bay. Read as numbers, 12A and 12B would be equal.
_LETTERED = re.compile(r"(?i)\d*[a-fабв]")


def infer_kinds(
    columns: Mapping[str, Sequence[str]], has_name: bool = False
) -> dict[str, Kind]:
    """A kind for each column. Row order changes nothing.

    `has_name` says that another column names the records.
    """
    samples = {header: _sample(cells) for header, cells in columns.items()}
    kinds = {
        header: _kind_by_header(header, samples[header])
        or kind_by_values(cells, samples[header])
        for header, cells in columns.items()
    }
    if not has_name and Kind.name not in kinds.values():
        # The most varied short text stands in for a name.
        texts = [
            h
            for h, kind in kinds.items()
            if kind == Kind.text and samples[h] and _length(samples[h]) < 120
        ]
        if texts and not _HEADERS[Kind.text].search(
            header_words(best := max(texts, key=lambda h: len(set(columns[h]))))
        ):
            kinds[best] = Kind.name
    return kinds


def is_known_header(header: str) -> bool:
    """Whether it has a word that people use for columns."""
    words = header_words(header)
    return any(pattern.search(words) for pattern in _HEADERS.values())


def column_warnings(
    columns: Mapping[str, Sequence[str]], kinds: Mapping[str, Kind]
) -> dict[str, str]:
    """The columns that give no evidence: "empty", "constant", or "unreadable" as their
    kind; or that tell a row's "origin".
    """
    warnings = {}
    for header, cells in columns.items():
        kind = kinds.get(header, Kind.ignore)
        if kind == Kind.ignore:
            continue
        sample = _sample(cells)
        if not sample:
            warnings[header] = "empty"
        elif is_origin(header) and kind != Kind.url:
            warnings[header] = "origin"
        elif kind in _READS and _share(_READS[kind], sample) < 0.5:
            warnings[header] = "unreadable"
        elif len(sample) == 1 and sum(not is_missing(cell) for cell in cells) > max(
            1, len(cells) / 2
        ):
            warnings[header] = "constant"
    return warnings


def _sample(cells: Sequence[str]) -> list[str]:
    """Distinct values, picked by their hash rather than their place."""
    values = list(set(map(str.strip, set(cells))))
    hashes = [zlib.crc32(cell.encode(errors="replace")) for cell in values]
    heapq.heapify(heap := list(zip(hashes, values, strict=True)))
    in_order = (heapq.heappop(heap)[1] for _ in values)
    return list(islice(filterfalse(is_missing, in_order), SAMPLE))


def _share(test: Callable[[str], object], sample: list[str]) -> float:
    return sum(bool(test(cell)) for cell in sample) / len(sample) if sample else 1


def _length(sample: list[str]) -> float:
    return median(map(len, sample))


def _kind_by_header(header: str, sample: list[str]) -> Kind | None:
    # "chain.name" names a part of the record, unless nothing else can name the whole.
    is_of_part = bool(
        re.fullmatch(r"\S+\.(name|title)", header)
    ) and " " in header_words(header)
    header = header_words(header)
    for kind, pattern in _HEADERS.items():
        tests = [known[kind] for known in (_READS, _SHAPES) if kind in known]
        if pattern.search(header) and all(
            _share(test, sample) >= 0.5 for test in tests
        ):
            return Kind.text if is_of_part and kind == "name" else kind
    return None


def kind_by_values(cells: Sequence[str], sample: list[str] | None = None) -> Kind:
    if not (sample := sample or _sample(cells)):
        return Kind.text
    is_lettered = _share(_LETTERED.fullmatch, sample) > 0.01
    for kind, test in _TELLTALES.items():
        if _share(test, sample) >= 0.8 and not (kind == Kind.number and is_lettered):
            return kind
    if _share(re.compile(r"(?=.*\d)\S{4,}").fullmatch, sample) >= 0.8:
        return Kind.code
    filled = sum(bool(cell) for cell in cells)
    return (
        Kind.category
        if len(sample) <= min(30, filled / 5) and _length(sample) < 40
        else Kind.text
    )
