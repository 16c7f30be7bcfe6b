"""Cells read as numbers and amounts of money. An unreadable one gives NaN."""

import math
import re

from price_parser import Price

from dedup_engine.values.text import fold

NAN = math.nan
_NUMBER = re.compile(
    r"(?:(?<!\w)-)?(?:\d{1,3}(?:[ '’]\d{3})+(?!\d)|\d+|"
    r"(?<![\w.])(?=\.\d))(?:[.,]\d+)*(?:e[+-]?\d+)?"
)
_DURATION = re.compile(
    r"(?:(\d+):)?(\d+):(\d\d)|(?:(\d+) ?h )?(\d+) ?m(?:in)? (\d+) ?s(?:ec)?"
)
_UNIT = re.compile(r" ?([^\W\d]+)")
# Multipliers, and units as multiples of the one most often left unwritten: kilogram,
# litre, metre.
_FACTORS = {
    **dict.fromkeys(["k", "тыс", "tis", "km", "км"], 1e3),
    **dict.fromkeys(["mln", "million", "млн", "mil"], 1e6),
    **dict.fromkeys(["g", "г", "гр", "ml", "мл", "mm", "мм"], 1e-3),
    **dict.fromkeys(["cm", "см"], 1e-2),
    **dict.fromkeys(["lb", "lbs"], 0.45359237),
    "oz": 0.028349523,
}
# After an amount of money, "m" is no metre.
_MULTIPLES = {
    **dict.fromkeys(["k", "thousand", "тыс", "tis", "tsd"], 1e3),
    **dict.fromkeys(
        ["m", "mm", "mn", "mln", "mio", "mil", "million", "millions", "млн"], 1e6
    ),
    **dict.fromkeys(["b", "bn", "billion", "mld", "mrd", "млрд"], 1e9),
    "万": 1e4,
}


def parse_number(text: str) -> float:
    """The first number in a cell, whatever its separators, currency or unit.

    A duration is read as seconds.
    """
    text = fold(text).replace("−", "-").strip()
    # A spreadsheet's error, such as #DIV/0!.
    if text.startswith("#") and text.endswith("!"):
        return NAN
    if duration := _DURATION.fullmatch(text):
        hours, minutes, seconds = (
            float(part or 0)
            for part in duration.groups()[0 if duration[2] else 3 :][:3]
        )
        value = 3600 * hours + 60 * minutes + seconds
    elif found := _NUMBER.search(text):
        unit = _UNIT.match(text, found.end())
        value = _read_digits(found[0]) * _FACTORS.get(unit[1] if unit else "", 1)
    else:
        return NAN
    return value if abs(value) < 1e30 else NAN


def parse_money(text: str) -> float:
    """The amount in a cell, whatever its currency, separators and words: "from $1.5m"
    is 1,500,000.
    """
    text = re.sub(r"(?<=\d)['’](?=\d{3})", "", fold(text)).replace("−", "-").strip()
    if _NUMBER.fullmatch(text) or text.startswith("#"):
        return parse_number(text)
    price = Price.fromstring(text)
    if not (price.amount_text and price.amount is not None):
        return NAN
    before, _, after = text.partition(price.amount_text)
    word = _UNIT.match(after)
    # The library takes the point of "1.250 mln" for a mark of thousands; the column's
    # notation has removed those.
    value = _read_digits(
        price.amount_text.strip(" .,") if price.amount >= 1 else str(price.amount)
    )
    sign = -1 if re.fullmatch(r"\W*-\W?", before) else 1
    return (
        sign * value * _MULTIPLES.get(word[1] if word else "", 1)
        if value < 1e30
        else NAN
    )


def _read_digits(digits: str) -> float:
    digits = re.sub("[ '’]", "", digits)
    marks = re.findall("[.,]", digits)
    # A mark that repeats groups thousands, and so does the comma of "1,299"; "0,750"
    # and "55,7512" are decimals.
    if (
        (len(marks) > 1 and len(set(marks)) == 1)
        or re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", digits)
        or len(marks) > 1
    ):
        digits = digits.replace(marks[0], "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return NAN


def looks_numeric(text: str) -> bool:
    """Whether a cell is one number, with at most a currency or a short unit."""
    pattern = (
        r"(?:[^\w\s]|usd|eur|czk|"
        rf"rub)? ?(?:{_NUMBER.pattern})(?: ?[^\d\s]{{1,4}}[23]?| ?[^\w\s]+|"
        rf" \D{{1,9}}\.)?"
    )
    text = fold(text).strip()
    return bool(re.fullmatch(pattern, text) or _DURATION.fullmatch(text))
