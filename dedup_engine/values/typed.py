"""Typed values, as a workbook, a database or a data frame has them, made text."""

from datetime import datetime, time, timedelta
from decimal import Decimal


def as_text(value: object) -> str:
    match value:
        case str():
            return value
        # NaN is how many tools write an empty number.
        case None | float() | datetime() if value is None or value != value:
            return ""
        case bool():
            return str(value).upper()
        # The shortest digits that give this number, with no exponent and no ".0"
        case float():
            return f"{Decimal(repr(float(value))):f}".removesuffix(".0")
        case Decimal():
            return f"{value:f}"
        case datetime():
            return (
                value.date().isoformat()
                if value.time() == time.min and not value.tzinfo
                else value.isoformat()
            )
        case timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            sign = "-" if value.days < 0 else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
