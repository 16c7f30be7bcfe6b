"""JSON, JSON Lines and objects that are already parsed."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.decoding import find_flaw
from catalog.files.sheet import Sheet, excerpt, name_columns

_VALUE_START = re.compile(r"\S")


class _Number(str):
    """A JSON number as it was spelled."""


def sheet_from_objects(objects: Iterable[Mapping[str, object]]) -> Sheet:
    """A row for each object, numbered from 1, and a column for each key in order of
    first appearance.
    """
    return _tabulate(enumerate(objects, start=1), [])


def read_json(text: str, notes: list[str]) -> Sheet:
    """One array of objects, or objects one after another: people save either under
    either suffix.
    """
    values = list(_values(text.replace("\r\n", "\n").replace("\r", "\n")))
    array = _as_array(values[0][1]) if len(values) == 1 else None
    sheet = _tabulate(values if array is None else enumerate(array, start=1), notes)
    if not sheet.columns:
        raise Refusal("The file is empty: it holds no records.")
    return sheet


def read_object(text: str) -> dict[str, str]:
    """The cells of a text that is one record, under the names that a file's columns
    would have.
    """
    values = [value for _line, value in _values(text)]
    if len(values) != 1 or not isinstance(values[0], dict):
        raise Refusal(
            'It is not one JSON object, such as {"id": "1", "title": "Lamp"}.'
        )
    record = _record(1, values[0])
    return dict(
        zip(name_columns(dict(enumerate(record)), []), record.values(), strict=True)
    )


def _values(text: str) -> Iterator[tuple[int, object]]:
    """Each top-level value, with the line that it starts on."""
    decoder = json.JSONDecoder(
        parse_int=_Number,
        parse_float=_Number,
        parse_constant=_Number,
        object_pairs_hook=_without_repeated_keys,
    )
    line, start, end, count = 1, 0, 0, 0
    while found := _VALUE_START.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise Refusal(
                f"The JSON that starts on line {line} is broken. {error}."
            ) from error
        except RecursionError as error:
            raise limits.too_deep(f"The JSON that starts on line {line}") from error
        except KeyError as error:
            key = excerpt(error.args[0])
            raise Refusal(
                f"The JSON that starts on line {line} has the key {key} twice in one "
                "object."
            ) from error
        limits.check_shape(count := count + 1)
        yield line, value


def _without_repeated_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise KeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return members


def _as_array(value: object) -> list[object] | None:
    """The records of a file that is one JSON value, or None if that value is itself a
    record.
    """
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    arrays = [
        key
        for key, member in value.items()
        if isinstance(member, list) and member and type(member[0]) is dict
    ]
    if not arrays or any(key.casefold() == "id" for key in value):
        return None
    if len(value) > 1:
        raise Refusal(
            "The file is one object, and its records seem to be under "
            f"{excerpt(arrays[0])}. Save that array alone or, if the object is itself "
            "the only record, put it in square brackets."
        )
    return value[arrays[0]]


def _tabulate(objects: Iterable[tuple[int, object]], notes: list[str]) -> Sheet:
    records, lines = [], []
    for number, value in objects:
        record = _record(number, value)
        if any(map(str.strip, record.values())):
            records.append(record)
            lines.append(number)
    keys = list(dict.fromkeys(key for record in records for key in record))
    limits.check_shape(len(records), len(keys))
    columns = name_columns(dict(enumerate(keys)), notes)
    return Sheet(
        columns,
        [[record.get(key, "") for key in keys] for record in records],
        lines,
        notes,
    )


def _record(number: int, value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise Refusal(
            f"Row {number} is not a JSON object. Write each record like "
            f'{{"id": "1", "title": "Lamp"}}.'
        )
    try:
        record = {str(key): _cell(member) for key, member in value.items()}
    except RecursionError as error:
        raise limits.too_deep(f"Row {number}") from error
    for key, cell in record.items():
        if len(cell) > limits.MAX_CELL_LENGTH:
            raise limits.too_long(f"Row {number}")
        if flaw := find_flaw(key + cell):
            raise Refusal(
                f"Row {number} holds {flaw[1]} under {excerpt(key)}. Remove it."
            )
    return record


def _cell(value: object) -> str:
    if value is None:
        return ""
    return (
        json_text(value)
        if isinstance(value, bool | Mapping | list | tuple)
        else str(value)
    )


def json_text(value: object, depth: int = 1) -> str:
    """Like json.dumps, which has no way to keep the spelling of a number."""
    if isinstance(value, _Number):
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
