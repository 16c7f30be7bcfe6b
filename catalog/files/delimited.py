"""CSV, TSV and their kin: text to a grid of cells."""

import csv
import io
import re

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.layout import Grid
from catalog.files.sheet import excerpt

SNIFFED = 20_000  # characters
ONE_COLUMN = "\0"  # decoding refuses it, so it never splits a line
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
DELIMITER_NAMES = DELIMITERS | {"\\t": "\t", "space": " ", "none": ONE_COLUMN}
DELIMITER_HINT = (
    "give --delimiter (comma, semicolon, tab, pipe, any one character, or none for a "
    "single column)"
)

_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)

# The default of 128 kB is less than some descriptions, and there is no limit per
# reader.
csv.field_size_limit(2**31 - 1)


def read_delimited(text: str, delimiter: str | None) -> Grid:
    if declared := _SEP_LINE.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    separator = _named(delimiter) if delimiter else _sniff(text)
    limits.check_cells(text.count(separator))
    return _parse(text, separator)


def _sniff(text: str) -> str:
    """The separator that gives the most regular table.

    The quote is given, since a guess at it can tie.
    """
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(separator, '"', "") for separator in DELIMITERS.values()]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(
        text[:SNIFFED], dialects
    )
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _named(delimiter: str) -> str:
    separator = DELIMITER_NAMES.get(delimiter.lower(), delimiter)
    if len(separator) != 1 or separator in '"\r\n':
        raise Refusal(f"{excerpt(delimiter)} cannot separate cells: {DELIMITER_HINT}.")
    return separator


def _parse(text: str, separator: str) -> Grid:
    first = text[: text.find("\n") + 1 or None]
    # As in "id, title"
    padded = separator in ",;|" and 0 < first.count(separator) == first.count(
        f"{separator} "
    )
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=padded,
        strict=True,
    )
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
            f"{place} opens a quote that is not closed at the end of its cell. Put "
            "the whole cell in quotes and "
            f'double each quote inside it ("TV 32"" black"), or {DELIMITER_HINT}.'
        ) from error
    return grid
