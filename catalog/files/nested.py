"""Nested objects, as JSON and XML have them, to flat rows."""

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.decoding import find_flaw
from catalog.files.sheet import Sheet, excerpt, name_columns
from catalog.files.spool import spooled
from catalog.files.wording import _
from dedup_engine.features.traits import trait_of
from dedup_engine.schema import is_known_header
from dedup_engine.values.typed import as_text


class Number(str):
    """A JSON number as it was spelled."""


def tabulate(
    objects: Iterable[tuple[int, object]], notes: list[str], whole: Container[str] = ()
) -> Sheet:
    """A row for each numbered object, and a column for each path, in order of first
    appearance.
    """
    places: dict[str, int] = {}
    lines: list[int] = []

    def rows() -> Iterator[list[str]]:
        for number, value in objects:
            cells = flatten(number, value, whole)
            if any(map(str.strip, cells.values())):
                for name in cells:
                    places.setdefault(name, len(places))
                lines.append(number)
                limits.check_shape(len(lines), len(places))
                yield [cells.get(name, "") for name in places]

    found = spooled(rows())
    return Sheet(name_columns(dict(enumerate(places)), notes), found, lines, notes)


def flatten(number: int, value: object, whole: Container[str] = ()) -> dict[str, str]:
    """{"a": {"b": 1}} gives the column "a.b", unless "a" is to stay `whole`."""
    if not isinstance(value, Mapping):
        message = _("Row %(row)s is not a JSON object, with names for its values.")
        raise Refusal(message % {"row": number})
    leaves: dict[str, list[Any]] = defaultdict(list)
    try:
        for key, member in value.items():
            if isinstance(member, str) or str(key).casefold() in whole:
                leaves[str(key)].append(member)
            else:
                _gather(leaves, str(key), member, 1)
        cells = {
            name: cell_text(found[0] if len(found) == 1 else found)
            for name, found in leaves.items()
        }
    except RecursionError as error:
        raise limits.too_deep(number) from error
    for name, cell in cells.items():
        if len(cell) > limits.MAX_CELL_LENGTH:
            raise limits.too_long(number)
        if flaw := find_flaw(name + cell):
            message = _("Row %(row)s holds %(flaw)s under %(name)s. Remove it.")
            raise Refusal(
                message % {"row": number, "flaw": flaw[1], "name": excerpt(name)}
            )
    return cells


def _gather(leaves: dict[str, list[Any]], path: str, value: Any, depth: int) -> None:
    if depth > limits.MAX_DEPTH:
        raise RecursionError
    if isinstance(value, Mapping) and value:
        if {"name", "value"} <= value.keys() <= {"name", "value", "unit", "@type"}:
            # A catalogue has thousands of such properties, so most share one column.
            name = cell_text(value["name"])
            text = f"{cell_text(value['value'])} {cell_text(value.get('unit'))}".strip()
            if _has_own_column(name):
                leaves[f"{path}.{name}"].append(text)
            else:
                leaves[path].append(f"{name}: {text}")
            return
        for key, member in value.items():
            _gather(leaves, f"{path}.{key}" if key else path, member, depth + 1)
    elif isinstance(value, list) and any(isinstance(one, Mapping) for one in value):
        for member in value:
            _gather(leaves, path, member, depth + 1)
    else:
        leaves[path].append(None if value in ([], {}) else value)


@lru_cache(maxsize=4096)
def _has_own_column(name: str) -> bool:
    return len(name.split()) <= 2 and bool(is_known_header(name) or trait_of(name))


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool | Mapping | list | tuple):
        return json_text(value)
    return as_text(value)


def json_text(value: object, depth: int = 1) -> str:
    """Like json.dumps, which has no way to keep the spelling of a number."""
    if isinstance(value, Number):
        return value
    if not isinstance(value, Mapping | list | tuple):
        return json.dumps(value, ensure_ascii=False, default=str)
    if depth > limits.MAX_DEPTH:
        raise RecursionError
    if isinstance(value, Mapping):
        members = (
            f"{json_text(str(key))}: {json_text(member, depth + 1)}"
            for key, member in value.items()
        )
        return "{" + ", ".join(members) + "}"
    return "[" + ", ".join(json_text(member, depth + 1) for member in value) + "]"
