"""The row of totals that closes a report."""

import math
import re

from catalog.files.header import Row
from dedup_engine.features.notation import read_alone
from dedup_engine.schema import Kind
from dedup_engine.values.numbers import looks_numeric
from dedup_engine.values.text import plain

_LABEL = re.compile(
    r"((grand|sub) ?)?(totals?|totale|sum|summe|suma|gesamt\w*|celkem|razem|totaal|"
    r"итого?|всего|合计|总计)( general| \d+( \w+)?)?"
)
ROWS_EXAMINED = 200


def is_labelled_total(row: Row) -> bool:
    return any(_LABEL.fullmatch(plain(cell)) for cell in row.cells)


def is_total(last: Row, above: list[Row]) -> bool:
    """A label alone is not enough: Total is also the name of a company."""
    words = [cell for cell in last.cells if plain(cell) and not looks_numeric(cell)]
    if not above or words != [cell for cell in words if _LABEL.fullmatch(plain(cell))]:
        return False
    adds_up = is_unlike = False
    for at in range(len(above[0].cells)):
        cell = "".join(last.cells[at : at + 1])
        cells = ["".join(row.cells[at : at + 1]) for row in above[-ROWS_EXAMINED:]]
        if looks_numeric(cell):
            numbers = (_number("".join(row.cells[at : at + 1])) for row in above)
            total = math.fsum(number for number in numbers if not math.isnan(number))
            adds_up |= total > 0 and math.isclose(total, _number(cell), abs_tol=0.011)
        elif cell in words:
            is_unlike |= all(map(looks_numeric, cells))
        else:
            is_unlike |= all(map(str.strip, cells))
    if words:
        return is_unlike or (adds_up and len(above) > 1)
    return adds_up and is_unlike and len(above) > 3 and not last.cells[0].strip()


def _number(cell: str) -> float:
    return read_alone(cell, Kind.number)
