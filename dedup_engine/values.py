"""Cells read as numbers, dates, positions, phones, web addresses and lists. Unreadable cells give NaN or nothing."""

import math
import re
from datetime import date
from urllib.parse import parse_qsl, urlencode, urlsplit

from dedup_engine.normalise import fold, is_missing

NAN = math.nan
_NUMBER = re.compile(r"(?:(?<!\w)-)?(?:\d{1,3}(?:[ '’]\d{3})+(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:[.,]\d+)*(?:e[+-]?\d+)?")
_DURATION = re.compile(r"(?:(\d+):)?(\d+):(\d\d)|(?:(\d+) ?h )?(\d+) ?m(?:in)? (\d+) ?s(?:ec)?")
_UNIT = re.compile(r" ?([^\W\d]+)")
# Multipliers, and units as multiples of the one most often left unwritten: kilogram, litre, metre.
_FACTORS = {
    **dict.fromkeys(["k", "тыс", "tis", "km", "км"], 1e3),
    **dict.fromkeys(["mln", "million", "млн", "mil"], 1e6),
    **dict.fromkeys(["g", "г", "гр", "ml", "мл", "mm", "мм"], 1e-3),
    **dict.fromkeys(["cm", "см"], 1e-2),
    **dict.fromkeys(["lb", "lbs"], 0.45359237),
    "oz": 0.028349523,
}
_YEAR_FIRST = re.compile(r"(\d{4})[-./](\d\d?)(?:[-./](\d\d?))?(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-./]) ?(\d\d?)[-./] ?(\d{4}|\d\d)(?!\d)")
_COMPACT_DATE = re.compile(r"(\d{4})(\d\d)(\d\d)$")
_YEAR = re.compile(r"(?<!\d)(1[5-9]\d\d|20\d\d)(?!\d)")
_MONTHS = (
    *("jan|янв|led", "feb|фев|unor", "mar|мар|brez", "apr|апр|dub", "may|ма[ия]|kvet", "jun|июн|cerv(?:en|na)\\b"),
    *("jul|июл|cervenc?e", "aug|авг|srp", "sep|сен|zari", "oct|окт|rij", "nov|ноя|listop", "dec|дек|prosin"),
)
_MONTH = re.compile("|".join(rf"\b({names})" for names in _MONTHS))
_DECIMAL = re.compile(r"-?\d+(?:[.,]\d+)?")
_TRACKING = re.compile(r"utm_.*|[gy]clid|fbclid|msclkid|_openstat|mc_[ce]id")


def parse_number(text: str) -> float:
    """The first number in a cell, whatever its separators, currency or unit. A duration is read as seconds."""
    text = fold(text).replace("−", "-").strip()
    if text.startswith("#") and text.endswith("!"):  # a spreadsheet's error, such as #DIV/0!
        return NAN
    if duration := _DURATION.fullmatch(text):
        hours, minutes, seconds = (float(part or 0) for part in duration.groups()[0 if duration[2] else 3 :][:3])
        value = 3600 * hours + 60 * minutes + seconds
    elif found := _NUMBER.search(text):
        unit = _UNIT.match(text, found.end())
        value = _read_digits(found[0]) * _FACTORS.get(unit[1] if unit else "", 1)
    else:
        return NAN
    return value if abs(value) < 1e30 else NAN


def _read_digits(digits: str) -> float:
    digits = re.sub("[ '’]", "", digits)
    marks = re.findall("[.,]", digits)
    # A mark that repeats groups thousands, and so does the comma of "1,299"; "0,750" and "55,7512" are decimals.
    if (len(marks) > 1 and len(set(marks)) == 1) or re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", digits) or len(marks) > 1:
        digits = digits.replace(marks[0], "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return NAN


def looks_numeric(text: str) -> bool:
    """Whether a cell is one number, with at most a currency or a short unit around it."""
    pattern = rf"(?:[^\w\s]|usd|eur|czk|rub)? ?(?:{_NUMBER.pattern})(?: ?[^\d\s]{{1,4}}[23]?| ?[^\w\s]+| \D{{1,9}}\.)?"
    text = fold(text).strip()
    return bool(re.fullmatch(pattern, text) or _DURATION.fullmatch(text))


def parse_degrees(text: str, limit: float = 180) -> float:
    """A latitude or longitude: decimal or in degrees, minutes and seconds, signed or with a compass letter."""
    parts = [float(part.replace(",", ".")) for part in _DECIMAL.findall(text.replace("−", "-"))]
    if not parts:
        return NAN
    size = sum(abs(part) / 60**place for place, part in enumerate(parts[: 3 if "°" in text else 1]))
    negative = math.copysign(1, parts[0]) < 0 or re.search(r"(?<![a-z])[sw](?![a-z])", text.lower())
    return NAN if size > limit else -size if negative else size


def parse_position(text: str) -> tuple[float, float]:
    """Latitude and longitude from one cell. Well-known text, "POINT(x y)", gives the longitude first."""
    text = text.replace("−", "-")
    parts = re.findall(r"-?\d+°[^NSEW]*[NSEW]", text) or re.findall(r"-?\d+(?:\.\d+)?", text)
    if len(parts) != 2:
        parts = _DECIMAL.findall(text)
    if len(parts) != 2:
        return NAN, NAN
    if "point" in text.lower():
        parts.reverse()
    return parse_degrees(parts[0], 90), parse_degrees(parts[1])


def parse_date(text: str) -> float:
    """A date as a count of days. A year alone is its first day; "03/04/2020" is read day first."""
    text = fold(text).strip()
    if found := _YEAR_FIRST.match(text) or _COMPACT_DATE.match(text):
        year, month, day = (int(part or 1) for part in found.groups())
    elif found := _YEAR_LAST.match(text):
        day, month, year = int(found[1]), int(found[3]), _full_year(int(found[4]))
    elif found := _YEAR.search(text):
        named, numbered = _MONTH.search(text), re.search(r"(?<!\d)\d\d?(?!\d)", text)
        year, month = int(found[1]), (named.lastindex or 1) if named else 1
        day = int(numbered[0]) if named and numbered else 1
    elif found := re.fullmatch(r"'?(\d\d)", text):
        year, month, day = _full_year(int(found[1])), 1, 1
    else:
        return NAN
    try:
        return date(year, *((day, month) if month > 12 else (month, day))).toordinal()
    except ValueError:
        return NAN


def _full_year(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 40 else 1900)


def parse_phones(text: str) -> list[str]:
    """The last seven digits of each number, which stay the same with or without a country or area code."""
    numbers = (re.sub(r"\D", "", part) for part in re.split(r"[,;|\n]|(?<=\d{7})\s*[/ ]\s*(?=\+?\d{7})", text))
    return [number[-7:] for number in numbers if len(number) >= 5 and len(set(number)) > 1]


def parse_url(text: str) -> str:
    """A web address without its scheme, "www.", tracking parameters, fragment and trailing slash."""
    if is_missing(text):
        return ""
    try:
        parts = urlsplit(text.strip() if "//" in text else f"//{text.strip()}")
    except ValueError:
        return ""
    query = sorted(item for item in parse_qsl(parts.query) if not _TRACKING.fullmatch(item[0].lower()))
    address = parts.netloc.lower().removeprefix("www.") + parts.path.rstrip("/")
    return f"{address}?{urlencode(query)}" if query else address


def parse_list(text: str) -> list[str]:
    """The items of a JSON-like or delimited list."""
    items = (item.strip(" \t\"'[]{}") for item in re.split(r"[,;|\n]|\s+(?=https?://)", text))
    return [] if is_missing(text) else [item for item in items if not is_missing(item)]
