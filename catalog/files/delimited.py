"""CSV, TSV and their kin: text to a grid of cells."""

import csv
import io
import re

import clevercsv

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.layout import Grid
from catalog.files.sheet import excerpt

ONE_COLUMN = "\0"  # decoding refuses it, so it never splits a line
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
DELIMITER_NAMES = DELIMITERS | {"\\t": "\t", "space": " ", "none": ONE_COLUMN}
DELIMITER_HINT = "give --delimiter (comma, semicolon, tab, pipe, any one character, or none for a single column)"

_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'(?<![^,;|\t\r\n])( ?)"(?:[^"]++|"")*+(?:"|\Z)')

# The default of 128 kB is less than some descriptions, and there is no limit per reader.
csv.field_size_limit(2**31 - 1)


def read_delimited(text: str, delimiter: str | None) -> Grid:
    if declared := _SEP_LINE.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    sample = _sample(text)
    separator = _named(delimiter) if delimiter else _sniff(sample)
    if not delimiter and _is_punctuation(separator, sample):
        separator = ONE_COLUMN
    limits.check_cells(text.count(separator))
    return _parse(text, separator, _is_padded(separator, sample))


def _sample(text: str) -> str:
    """The first lines, with quoted cells emptied: a sample cut off inside a long cell would mislead the sniffer."""
    lines = re.split(r"[\r\n]+", _QUOTED_CELL.sub(r'\1"x"', text[:200_000]).strip("\r\n"), maxsplit=100)[:100]
    return "\n".join(lines)[:20_000]


def _named(delimiter: str) -> str:
    separator = DELIMITER_NAMES.get(delimiter.lower(), delimiter)
    if len(separator) != 1 or separator in '"\r\n':
        raise Refusal(f"{excerpt(delimiter)} cannot separate cells: {DELIMITER_HINT}.")
    return separator


def _sniff(sample: str) -> str:
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(DELIMITERS.values()))
    if dialect is None:
        raise Refusal(f"It is not clear what separates the cells in this file: {DELIMITER_HINT}.")
    return str(dialect.delimiter or ",")


def _is_padded(separator: str, sample: str) -> bool:
    """Whether a space after the separator is the file's style, and so no part of the next value."""
    spaces, quotes = sample.count(f"{separator} "), sample.count(f'{separator}"')
    return separator in ",;|" and spaces > quotes and spaces + quotes == sample.count(separator)


def _is_punctuation(separator: str, sample: str) -> bool:
    """A single column of "Lee, Ada" would otherwise be read as a title above two columns."""
    divided = [separator in line for line in sample.split("\n")]
    if divided[0] or not any(divided):
        return False
    table = divided[divided.index(True) :]
    if table.count(False) >= table.count(True):
        return True
    if _is_padded(separator, sample):
        raise Refusal(
            f"Row 1 has one cell, and later rows hold “{separator} ”. If the file is a single column, "
            f"give --delimiter none; if row 1 is a title, give --delimiter '{separator}'."
        )
    return False


def _parse(text: str, separator: str, padded: bool) -> Grid:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=padded, strict=True)
    grid: Grid = []
    line = 1
    try:
        for cells in reader:
            grid.append(cells)
            if len(grid) > limits.MAX_ROWS:
                limits.check_shape(len(grid) - 1)  # one is the header
            line = reader.line_num + 1
    except csv.Error as error:
        row = len(grid) + 1
        place = f"Row {row}" if row == line else f"Row {row} (line {line})"
        raise Refusal(
            f"{place} opens a quote that is not closed at the end of its cell. Put the whole cell in quotes and "
            f'double each quote inside it ("TV 32"" black"), or {DELIMITER_HINT}.'
        ) from error
    return grid
