"""Which column plays which part in a table of places."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from dedup_engine.schema import Kind
from dedup_engine.table import Table
from dedup_engine.values.headers import header_words

ACCURACY_COLUMN = "geo_accuracy"
_ACCURACY = re.compile(r"accuracy|точность|presnost")
_POSTCODE = re.compile(r"post(al)? ?code|\bzip|\bplz\b|индекс|\bpsc\b")
_TOWN = re.compile(r"city\b|\btown|locality|destination|город|курорт|mesto|\bobec\b")
_COUNTRY = re.compile(r"country|страна|\bzeme\b")
_OTHER_NAME = re.compile(r"\balt|alias|former|\bold\b|\blocal\b|прежнее|другое|byvaly")


@dataclass(frozen=True)
class PlaceColumns:
    """A part that no column plays is ""."""

    name: str
    other_name: str
    address: str
    postcode: str
    town: str
    country: str
    accuracy: str

    @classmethod
    def of(cls, table: Table, kinds: Mapping[str, Kind]) -> "PlaceColumns":
        used = [
            column
            for column in sorted(table.columns)
            if kinds.get(column, Kind.ignore) != Kind.ignore
        ]
        postcode, town, country = (
            _headed(used, pattern) for pattern in (_POSTCODE, _TOWN, _COUNTRY)
        )
        names = [column for column in used if kinds[column] == "name"]
        name = _most_varied(
            table,
            [column for column in names if not _OTHER_NAME.search(header_words(column))]
            or names,
        )
        return cls(
            name=name,
            other_name=_headed(
                [column for column in names if column != name], _OTHER_NAME
            ),
            address=_most_varied(
                table, [column for column in used if kinds[column] == Kind.address]
            ),
            postcode=postcode,
            town=town if town != name else "",
            country=country if country != name else "",
            # Accuracy describes the position, not the place, so it is read even when it
            # is not compared.
            accuracy=_headed(sorted(table.columns), _ACCURACY),
        )


def cells(table: Table, column: str) -> list[str]:
    """A column's cells, all empty for a part that no column plays."""
    return table.columns[column] if column else [""] * len(table)


def _headed(columns: list[str], pattern: re.Pattern[str]) -> str:
    return next(
        (column for column in columns if pattern.search(header_words(column))), ""
    )


def _most_varied(table: Table, columns: list[str]) -> str:
    return max(columns, key=lambda column: len(set(table.columns[column])), default="")
