"""The text of a typed cell, from a workbook or a Parquet file."""

from datetime import datetime, time, timedelta
from decimal import Decimal


def as_text(value: object) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(value).upper()
        case float():  # the shortest digits that give this number, with no exponent and no ".0"
            return f"{Decimal(repr(value)):f}".removesuffix(".0")
        case Decimal():
            return f"{value:f}"
        case datetime():
            return value.date().isoformat() if value.time() == time.min and not value.tzinfo else value.isoformat()
        case timedelta():
            minutes, seconds = divmod(abs(round(value.total_seconds())), 60)
            return f"{'-' if value.days < 0 else ''}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
