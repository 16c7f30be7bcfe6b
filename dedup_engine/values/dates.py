"""Cells read as dates and times of day. An unreadable one gives NaN."""

import math
import re
from datetime import datetime

from dateutil import parser

from dedup_engine.values.text import fold

NAN = math.nan
MINUTES_A_DAY = 1440
# How their names begin in English, Russian, Czech, French, German and Spanish.
_MONTHS = (
    *(
        "jan|янв|led|ene",
        "feb|фев|unor|fev",
        "mar|мар|brez|mrz",
        "apr|апр|dub|avr|abr",
        "ma[yi]|ма[ия]|kvet",
    ),
    *(
        r"jun|июн|cerv(?:en|na)\b|juin",
        "jul|июл|cervenc?e|juil",
        "aug|авг|srp|aou|ago",
        "sep|сен|zari",
    ),
    *("o[ck]t|окт|rij", "nov|ноя|listop", "de[cz]|дек|prosin|dic"),
)
_MONTH = re.compile("|".join(f"({names})" for names in _MONTHS))
_YEAR = re.compile(r"(?<!\d)(1[0-9]\d\d|20\d\d)(?!\d)")
_SHORT_YEAR = re.compile(r"'?(\d\d)")
_YEAR_FIRST = re.compile(r"\d{4}")
_CLOCK = re.compile(
    r"\d\d?(?:[:.h]\d\d(?::\d\d)?)? ?[ap]\.?m\.?|\d\d?[:.h]\d\d(?::\d\d)?|\d\d?h"
)
FIRST_YEAR = 1000  # an earlier one is a slip
_NO_YEAR = datetime(4, 1, 1)


class _Names(parser.parserinfo):
    def month(self, name: str) -> int | None:
        return found.lastindex if (found := _MONTH.match(name)) else None

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """By a fixed century, where the library's moves with today's date."""
        return year if year > 99 else year + (2000 if year < 40 else 1900)


_NAMES = _Names()
_PARSER = parser.parser(_NAMES)


def parse_date(text: str) -> float:
    """A count of days, with the time as its fraction.

    A year alone is its first day; "03/04/2020" is in April.
    """
    text = fold(text).strip()
    if short := _SHORT_YEAR.fullmatch(text):
        return datetime(_NAMES.convertyear(int(short[1])), 1, 1).toordinal()
    moment = _moment(text) if len(text) < 60 and not _YEAR.fullmatch(text) else None
    if moment and moment.year >= FIRST_YEAR:
        return moment.toordinal() + (60 * moment.hour + moment.minute) / MINUTES_A_DAY
    return (
        datetime(int(year[1]), 1, 1).toordinal()
        if (year := _YEAR.search(text))
        else NAN
    )


def parse_time(text: str) -> float:
    """Minutes since midnight: "7 pm" and "19:00" are equal."""
    found = _CLOCK.search(text.lower())
    moment = found and _moment(re.sub(r"(?<=\d)[.h](?=\d)", ":", found[0]))
    return 60 * moment.hour + moment.minute if moment else NAN


def _moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text.upper())
    except ValueError:
        pass
    try:
        compact = re.sub(r"(?<=\d\.) (?=\d)", "", text)
        return _PARSER.parse(
            compact,
            _NO_YEAR,
            ignoretz=True,
            dayfirst=not _YEAR_FIRST.match(text),
            fuzzy=True,
        )
    except (ValueError, ArithmeticError):
        return None
