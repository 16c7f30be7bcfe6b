"""A row under its own headers, as a row of another table's columns."""

from collections.abc import Mapping, Sequence

# For a header, the columns that it fills. Headers that name one column are joined, in
# the mapping's order, and a header that names several is split among them.
ColumnMap = Mapping[str, Sequence[str]]


def mapped(cells: Mapping[str, str], mapping: ColumnMap) -> dict[str, str]:
    """A header that the mapping lacks fills the column of its own name."""
    values = {header: cell for header, cell in cells.items() if header not in mapping}
    for header, columns in mapping.items():
        if header in cells:
            parts = split(cells[header], len(columns))
            for column, part in zip(columns, parts, strict=True):
                values[column] = " ".join(filter(None, (values.get(column), part)))
    return values


def split(cell: str, count: int) -> list[str]:
    """At commas if there are enough, or else at spaces.

    Spare pieces go to the first part, and too few leave the middle empty.
    """
    if count < 2:
        return [cell] * count
    joint = "," if cell.count(",") >= count - 1 else None
    pieces = [piece.strip(" ,") for piece in cell.strip("()[] ").split(joint)]
    if (spare := len(pieces) - count) >= 0:
        return [
            (", " if joint else " ").join(pieces[: spare + 1]),
            *pieces[spare + 1 :],
        ]
    at = max(len(pieces) - 1, 1)
    return [*pieces[:at], *[""] * -spare, *pieces[at:]]
