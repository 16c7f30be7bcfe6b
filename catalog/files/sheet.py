"""The table that every reader returns, and the rules for its column names."""

from collections.abc import Mapping
from dataclasses import dataclass

from catalog.errors import Refusal

MAX_COLUMNS = 2000


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: list[list[str]]
    """Text as typed, one cell for each column."""
    lines: list[int]
    """For each row, the number that a person sees beside it in their file."""
    notes: list[str]
    """What was skipped, renamed or guessed."""


def name_columns(headers: Mapping[int, str], notes: list[str]) -> list[str]:
    """Names for the headers at these positions (from 0): trimmed, never blank, distinct in any letter case."""
    if len(headers) > MAX_COLUMNS:
        raise Refusal(f"The table has {len(headers):,} columns, and the limit is {MAX_COLUMNS:,}. Remove some.")
    typed = {position: " ".join(header.split()) for position, header in headers.items()}
    reserved = {header.casefold() for header in typed.values()}
    names: dict[str, str] = {}
    for position, header in typed.items():
        name = stem = header or f"column_{position + 1}"
        copy = 1
        while name.casefold() in names or (name != header and name.casefold() in reserved):
            copy += 1
            name = f"{stem}_{copy}"
        names[name.casefold()] = name
        if name != header:
            cause = f"repeats the name “{header}”" if header else "has no name"
            notes.append(f"Column {position + 1} {cause}, so it is called “{name}”.")
    return list(names.values())


def excerpt(text: str, length: int = 40) -> str:
    """The start of a user's text, fit to quote in a one-line message."""
    shown = "".join(character if character.isprintable() else " " for character in text.strip()[:length])
    return f"“{shown}…”" if len(text.strip()) > length else f"“{shown}”"
