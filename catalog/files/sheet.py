"""The table that every reader returns, and the rules for its column names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.wording import _

MOST_SAMPLED_ROWS, MOST_SAMPLED_CELLS = 50_000, 1_000_000


@dataclass(frozen=True)
class Sheet:
    columns: list[str]
    rows: Sequence[list[str]]
    """Text as typed, one cell for each column."""
    lines: list[int]
    """For each row, the number that a person sees beside it in their file."""
    notes: list[str]
    """What was skipped, renamed or guessed."""

    def __post_init__(self) -> None:
        for line, row in zip(self.lines, self.rows, strict=True):
            if max(map(len, row), default=0) > limits.MAX_CELL_LENGTH:
                raise limits.too_long(line)

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        """By column: all the cells, or of a large sheet those of evenly spaced rows."""
        most = min(MOST_SAMPLED_ROWS, MOST_SAMPLED_CELLS // max(len(self.columns), 1))
        rows = self.rows[:: len(self.rows) // most + 1]
        return {name: [row[at] for row in rows] for at, name in enumerate(self.columns)}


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
            message = _(
                "The name of column %(number)s, %(name)s, has more than %(limit)s "
                "characters. Shorten it or, if that row is data, choose the header row."
            )
            facts = {"number": position + 1, "name": excerpt(header)}
            raise Refusal(
                message % (facts | {"limit": f"{limits.MAX_NAME_LENGTH:,}"}),
                "header_row",
            )
        name = stem = header or f"column_{position + 1}"
        while name.casefold() in names or (
            name != header and name.casefold() in reserved
        ):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name.casefold()] = name
        if name != header:
            note = _(
                "Column %(number)s has no name of its own, so it is called “%(name)s”."
            )
            notes.append(note % {"number": position + 1, "name": name})
    return list(names.values())


def excerpt(text: str, length: int = 40) -> str:
    """The start of a user's text, fit to quote in a one-line message."""
    shown = "".join(
        character if character.isprintable() else " "
        for character in text.strip()[:length]
    )
    return f"“{shown}…”" if len(text.strip()) > length else f"“{shown}”"
