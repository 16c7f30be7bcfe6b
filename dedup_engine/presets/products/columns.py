"""Which column plays which part in a catalogue."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from dedup_engine.schema import Kind
from dedup_engine.table import Table
from dedup_engine.values.headers import header_words

_GTIN = re.compile(r"\b(gtin|ean|upc|isbn)\d*\b|bar ?code|штрих ?код|carovy kod")
_SKU = re.compile(
    r"\b(sku|mpn|asin)\b|\b(part|model|article|item|catalog\w*) ?(no|number)\b|"
    r"\b(product|item|vendor) ?code"
    r"|артикул|код товара|^код$|kod (zbozi|produktu|vyrobce)|^kod$|^code$|^article$"
)
_SIZE = re.compile(
    r"weight|volume|capacity|\b(size|mass|вес|масса|объем|vaha|hmotnost|objem)\b"
)
_VARIANT = re.compile(
    r"\b(colou?r|size|flavou?r|variant|цвет|размер|вкус|barva|velikost|prichut)\b"
)
_BRAND = re.compile(
    r"^(brand|manufacturer|make|бренд|производитель|znacka|vyrobce)( name)?$"
)
_DESCRIPTION = re.compile(r"desc|details|summary|описание|popis")
_PICTURE = re.compile(r"image|photo|img|thumb|фото")


@dataclass(frozen=True)
class ProductColumns:
    """A part that no column plays is "" or empty."""

    url: str
    title: str
    description: str
    brand: str
    gtins: list[str]
    skus: list[str]
    sizes: list[str]
    variants: list[str]

    @classmethod
    def of(cls, table: Table, kinds: Mapping[str, Kind]) -> "ProductColumns":
        used = [
            column
            for column in sorted(table.columns)
            if kinds.get(column, Kind.ignore) != Kind.ignore
        ]

        def headed(pattern: re.Pattern[str]) -> list[str]:
            return [column for column in used if pattern.search(header_words(column))]

        def most_varied(columns: list[str]) -> str:
            return max(
                columns, key=lambda column: len(set(table.columns[column])), default=""
            )

        gtins = headed(_GTIN)
        return cls(
            url=most_varied(url_columns(kinds)),
            title=most_varied([column for column in used if kinds[column] == "name"]),
            description=most_varied(headed(_DESCRIPTION)),
            brand=most_varied(headed(_BRAND)),
            gtins=gtins,
            skus=[column for column in headed(_SKU) if column not in gtins],
            sizes=headed(_SIZE),
            variants=headed(_VARIANT),
        )


def url_columns(kinds: Mapping[str, Kind | str]) -> list[str]:
    """The columns that may hold the address of a product's page."""
    return [
        column
        for column in sorted(kinds)
        if kinds[column] == Kind.url and not _PICTURE.search(header_words(column))
    ]
