"""Weights and volumes, in grams and millilitres whatever unit they were written in."""

import math
import re
from typing import NamedTuple

from dedup_engine.values.numbers import parse_number
from dedup_engine.values.text import fold, plain

_GRAMS = {
    "mg|мг": 0.001,
    "g|gr|grams?|г|гр|грамм": 1,
    "kg|kilos?|kilograms?|кг": 1000,
    "oz|ounces?": 28.349523,
    "lbs?|pounds?": 453.59237,
}
_MILLILITRES = {
    "ml|мл": 1,
    "cl": 10,
    "dl": 100,
    "l|ltr|lit(?:re|er|r)s?|л|литра?": 1000,
    r"fl\.? ?oz": 29.57353,
}
_UNITS = [(unit, factor, "g") for unit, factor in _GRAMS.items()]
_UNITS += [(unit, factor, "ml") for unit, factor in _MILLILITRES.items()]
_ANY_UNIT = "|".join(f"({unit})" for unit, _, _ in _UNITS)
# An amount stands alone or follows a pack's count, as in "6x330ml". The tail of a code,
# as in "AB-12G", is none.
_QUANTITY = re.compile(
    r"(?=[\d.])(?:(?<=\d[x×х*])|(?<![\w/-])(?<!\d[.,]))"
    rf"((?:[1-9]\d? 000|\d+)(?:[.,]\d+)?|\.\d+) ?(?:{_ANY_UNIT})(?![\w-])"
)
_UNIT_IN_HEADER = re.compile(rf"\b(?:{_ANY_UNIT})\b")
_SIGNS = re.compile(r"(?<=[\w+])\+(?!\d)|(?<=[a-z])#(?!\w)")  # which make another model
_BARE_NUMBER = re.compile(r"[\d.,\s]+")


class Size(NamedTuple):
    amount: float
    unit: str  # "g", "ml", or "" for a bare number whose column names no unit

    def __str__(self) -> str:
        return f"{self.amount:.4g}{self.unit}"


def split_sizes(text: str) -> tuple[str, list[Size]]:
    """Plain text without its weights and volumes, and those."""
    folded = fold(text)
    sizes = [
        _size(found[1], found.groups()[1:]) for found in _QUANTITY.finditer(folded)
    ]
    return plain(
        _SIGNS.sub(
            lambda sign: " plus " if sign[0] == "+" else " sharp ",
            _QUANTITY.sub(" ", folded),
        )
    ), [size for size in sizes if size.amount > 0]


def in_base_units(folded: str) -> str:
    """The text with "0.5 l" written as "500 ml"."""

    def converted(found: re.Match[str]) -> str:
        size = _size(found[1], found.groups()[1:])
        return (
            f" {round(size.amount, 1):g} {size.unit} " if size.amount >= 1 else found[0]
        )

    return _QUANTITY.sub(converted, folded)


def sizes_in_cell(cell: str, header: str) -> list[Size]:
    """A bare number takes the unit in its header, as in "weight_kg"."""
    if not _BARE_NUMBER.fullmatch(cell):
        return split_sizes(cell)[1]
    unit = _UNIT_IN_HEADER.search(plain(header))
    size = _size(cell, unit.groups()) if unit else Size(parse_number(cell), "")
    return [size] if math.isfinite(size.amount) and size.amount > 0 else []


def _size(digits: str, units_found: tuple[str | None, ...]) -> Size:
    _, factor, unit = next(
        known for known, found in zip(_UNITS, units_found, strict=True) if found
    )
    return Size(parse_number(digits) * factor, unit)
