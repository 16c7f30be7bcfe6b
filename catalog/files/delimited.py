"""CSV, TSV and their kin: text to a grid of cells."""

import csv
import io
import re
from collections.abc import Iterator

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.header import names_columns
from catalog.files.layout import Grid
from catalog.files.sheet import excerpt
from catalog.files.wording import _

SNIFFED = 20_000  # characters
ONE_COLUMN = "\0"  # decoding refuses it, so it never splits a line
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
DELIMITER_NAMES = DELIMITERS | {"\\t": "\t", "space": " ", "none": ONE_COLUMN}

_SEP_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)
# Merchants' tab-separated feeds quote nothing, so a cell may just begin with a quote.
_BARE_QUOTE = re.compile(r'(?m)(?:^|\t)"(?:[^"\t\n]|"")*+"[^\t\r\n]')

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
    best = str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)
    return ONE_COLUMN if _is_one_column(text[:SNIFFED].splitlines(), best) else best


def _is_one_column(lines: list[str], separator: str) -> bool:
    """A column's name above values such as "Lee, Ada", and no header below it."""
    first, *rest = lines or [""]
    divided = [line for line in rest if separator in line and not line.startswith('"')]
    return (
        bool(divided and rest[0])
        and separator not in first
        and names_columns([first])
        and not any(names_columns(line.split(separator)) for line in divided[:5])
        and (
            all(_is_padded(line, separator) for line in divided)
            or 2 * len(divided) <= len(rest)
        )
    )


def _is_padded(line: str, separator: str) -> bool:
    """As in "id, title"."""
    return separator in ",;|" and 0 < line.count(separator) == line.count(
        f"{separator} "
    )


def _named(delimiter: str) -> str:
    separator = DELIMITER_NAMES.get(delimiter.lower(), delimiter)
    if len(separator) != 1 or separator in '"\r\n':
        message = _(
            "%(text)s cannot separate cells. The delimiter is comma, semicolon, tab, "
            "pipe, any one character, or none for a single column."
        )
        raise Refusal(message % {"text": excerpt(delimiter)}, "delimiter")
    return separator


def _lines(text: str) -> Iterator[str]:
    """In parts, since `StringIO` takes four bytes for each character."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + 2**20) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline="")
        start = end


def _parse(text: str, separator: str) -> Grid:
    lines = text[:SNIFFED].splitlines()[:15] or [""]
    header = next(
        (
            one
            for one in lines
            if separator in one and names_columns(one.split(separator))
        ),
        lines[0],
    )
    is_bare = separator == "\t" and _BARE_QUOTE.search(text)
    reader = csv.reader(
        _lines(text),
        delimiter=separator,
        skipinitialspace=_is_padded(header, separator),
        quoting=csv.QUOTE_NONE if is_bare else csv.QUOTE_MINIMAL,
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
        message = _(
            "Row %(row)s (line %(line)s) opens a quote that is not closed at the end "
            "of its cell. Put the whole cell in quotes and double each quote inside "
            "it, or choose the delimiter."
        )
        raise Refusal(
            message % {"row": len(grid) + 1, "line": line}, "delimiter"
        ) from error
    return grid
