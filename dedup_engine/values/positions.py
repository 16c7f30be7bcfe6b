"""Cells read as coordinates. An unreadable one gives NaN."""

import math
import re

NAN = math.nan
_DECIMAL = re.compile(r"-?\d+(?:[.,]\d+)?")


def parse_degrees(text: str, limit: float = 180) -> float:
    """A latitude or longitude: decimal or in degrees, minutes and seconds, signed or
    with a compass letter.
    """
    parts = [
        float(part.replace(",", "."))
        for part in _DECIMAL.findall(text.replace("−", "-"))
    ]
    if not parts:
        return NAN
    size = sum(
        abs(part) / 60**place
        for place, part in enumerate(parts[: 3 if "°" in text else 1])
    )
    negative = math.copysign(1, parts[0]) < 0 or re.search(
        r"(?<![a-z])[sw](?![a-z])", text.lower()
    )
    return NAN if size > limit else -size if negative else size


def parse_position(text: str) -> tuple[float, float]:
    """Latitude and longitude from one cell.

    Well-known text, "POINT(x y)", gives the longitude first.
    """
    text = text.replace("−", "-")
    parts = re.findall(r"-?\d+°[^NSEW]*[NSEW]", text) or re.findall(
        r"-?\d+(?:\.\d+)?", text
    )
    if len(parts) != 2:
        parts = _DECIMAL.findall(text)
    if len(parts) != 2:
        return NAN, NAN
    if "point" in text.lower():
        parts.reverse()
    return parse_degrees(parts[0], 90), parse_degrees(parts[1])
