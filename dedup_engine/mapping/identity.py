"""Headers that are one name, and the column that names a table's rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from dedup_engine.features.traits import trait_of
from dedup_engine.values.headers import header_words

_OF_ROWS = re.compile(
    r"((unique|record|rec|row|internal|object|entry) ?)?(id|[ug]?uid|pk)|objectid|"
    r"ид|идентификатор"
)
_OF_THINGS = re.compile(r"\w+ (id|uuid|guid)|id \w+|n[or]|№")


def same_name(wanted: str, names: Iterable[str]) -> str | None:
    """The name that is `wanted`, in any letter case."""
    alike = [name for name in names if folded(name) == folded(wanted)]
    return wanted if wanted in alike else next(iter(alike), None)


def id_header(columns: Mapping[str, Sequence[str]]) -> str | None:
    """One such as `unique_id`, or a first such as `hotel_id`, that no two rows share.

    A tax or passport number is evidence, and no name of a row.
    """
    for at, (header, cells) in enumerate(columns.items()):
        words = header_words(header)
        is_named = _OF_ROWS.fullmatch(words) or (not at and _OF_THINGS.fullmatch(words))
        values = {cell.strip() for cell in cells} - {""} if is_named else ()
        if is_named and not trait_of(header) and len(values) == len(cells):
            return header
    return None


def is_serial(cells: Sequence[str]) -> bool:
    """Whether the cells are distinct codes, or whole numbers that rise."""
    if all(cell.isdecimal() and len(cell) < 19 for cell in cells):
        return all(int(one) < int(other) for one, other in pairwise(cells))
    is_code = re.compile(r"(?=.*\d)(?=.*[^\W\d])[\w-]{2,40}").fullmatch
    return len(set(cells)) == len(cells) and all(map(is_code, cells))


def folded(name: str) -> str:
    return " ".join(name.casefold().split())
