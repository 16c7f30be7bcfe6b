"""The table that every reader returns, and the rules for its column names."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from decimal import Decimal

from catalog.errors import Refusal
from catalog.files import limits


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: list[list[str]]
    """Text as typed, one cell for each column."""
    lines: list[int]
    """For each row, the number that a person sees beside it in their file."""
    notes: list[str]
    """What was skipped, renamed or guessed."""

    def __post_init__(self) -> None:
        for line, row in zip(self.lines, self.rows, strict=True):
            if max(map(len, row), default=0) > limits.MAX_CELL_LENGTH:
                raise limits.too_long(f"Row {line}")


def name_columns(headers: Mapping[int, str], notes: list[str]) -> list[str]:
    """Names for the headers at these positions (from 0): trimmed, never blank, distinct
    in any letter case.
    """
    limits.check_shape(0, len(headers))
    typed = {position: " ".join(header.split()) for position, header in headers.items()}
    reserved = {header.casefold() for header in typed.values()}
    names: dict[str, str] = {}
    copies: dict[str, int] = {}
    for position, header in typed.items():
        if len(header) > limits.MAX_NAME_LENGTH:
            raise Refusal(
                f"The name of column {position + 1}, {excerpt(header)}, is longer "
                f"than the limit of {limits.MAX_NAME_LENGTH:,} characters. Shorten it "
                "or, if that row is data, give --header-row."
            )
        name = stem = header or f"column_{position + 1}"
        while name.casefold() in names or (
            name != header and name.casefold() in reserved
        ):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name.casefold()] = name
        if name != header:
            cause = f"repeats the name “{header}”" if header else "has no name"
            notes.append(f"Column {position + 1} {cause}, so it is called “{name}”.")
    return list(names.values())


def excerpt(text: str, length: int = 40) -> str:
    """The start of a user's text, fit to quote in a one-line message."""
    shown = "".join(
        character if character.isprintable() else " "
        for character in text.strip()[:length]
    )
    return f"“{shown}…”" if len(text.strip()) > length else f"“{shown}”"


def as_text(value: object) -> str:
    match value:
        case str():
            return value
        case bool():
            return str(value).upper()
        # The shortest digits that give this number, with no exponent and no ".0"
        case float():
            return f"{Decimal(repr(value)):f}".removesuffix(".0")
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
