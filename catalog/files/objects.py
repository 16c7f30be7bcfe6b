"""JSON, JSON Lines and objects that are already parsed."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.geojson import as_record
from catalog.files.nested import Number, flatten, tabulate
from catalog.files.sheet import Sheet, excerpt, name_columns
from catalog.files.wording import _

_VALUE_START = re.compile(r"\S")


def sheet_from_objects(
    objects: Iterable[Mapping[str, object]], columns: Iterable[str] = ()
) -> Sheet:
    """A row for each object, numbered from 1.

    A key that is one of a dataset's `columns` is not flattened.
    """
    whole = {name.casefold() for name in columns}
    return tabulate(enumerate(map(as_record, objects), start=1), [], whole)


def read_json(text: str, sheet: str | None, notes: list[str]) -> Sheet:
    """One array of objects, or objects one after another: people save either under
    either suffix.
    """
    values = list(_values(text.replace("\r\n", "\n").replace("\r", "\n")))
    array = _as_array(values[0][1], sheet, notes) if len(values) == 1 else None
    numbered = values if array is None else enumerate(array, start=1)
    found = tabulate(((line, as_record(one)) for line, one in numbered), notes)
    if not found.columns:
        raise Refusal(_("The file is empty: it holds no records."))
    return found


def read_object(text: str, columns: Iterable[str] = ()) -> dict[str, str]:
    """The cells of a text that is one record, under the names that a file's columns
    would have.
    """
    values = [value for _line, value in _values(text)]
    if len(values) != 1 or not isinstance(values[0], dict):
        raise Refusal(
            'It is not one JSON object, such as {"id": "1", "title": "Lamp"}.'
        )
    record = flatten(1, as_record(values[0]), {name.casefold() for name in columns})
    return dict(
        zip(name_columns(dict(enumerate(record)), []), record.values(), strict=True)
    )


def _values(text: str) -> Iterator[tuple[int, object]]:
    """Each top-level value, with the line that it starts on."""
    decoder = json.JSONDecoder(
        parse_int=Number,
        parse_float=Number,
        parse_constant=Number,
        object_pairs_hook=_without_repeated_keys,
    )
    line, start, end, count = 1, 0, 0, 0
    while found := _VALUE_START.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            message = _("The JSON that starts on line %(line)s is broken. %(cause)s.")
            raise Refusal(message % {"line": line, "cause": error}) from error
        except RecursionError as error:
            raise limits.too_deep(line) from error
        except KeyError as error:
            message = _(
                "The JSON that starts on line %(line)s has the key %(key)s twice in "
                "one object."
            )
            raise Refusal(
                message % {"line": line, "key": excerpt(error.args[0])}
            ) from error
        limits.check_shape(count := count + 1)
        yield line, value


def _without_repeated_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise KeyError(Counter(key for key, _value in pairs).most_common(1)[0][0])
    return members


def _as_array(
    value: object, sheet: str | None, notes: list[str]
) -> list[object] | None:
    """The records of a file that is one JSON value, or None if that value is itself a
    record.
    """
    if not isinstance(value, dict):
        return value if isinstance(value, list) else None
    if value.get("type") == "FeatureCollection":
        return _as_array(value.get("features") or [], sheet, notes)
    arrays = dict(_arrays(value, "", 0))
    if not arrays or (not sheet and "id" in map(str.casefold, value)):
        return None
    path = sheet or max(arrays, key=lambda path: len(arrays[path]))
    if path not in arrays:
        message = _("There is no sheet %(name)s. Choose one of %(names)s.")
        names = ", ".join(map(excerpt, arrays))
        raise Refusal(message % {"name": excerpt(path), "names": names}, "sheet")
    if not sheet and len(value) + len(arrays) > 2:
        note = _(
            "The records were taken from %(name)s. For others, name them as the sheet."
        )
        notes.append(note % {"name": excerpt(path)})
    return arrays[path]


def _arrays(value: object, path: str, depth: int) -> Iterator[tuple[str, list[object]]]:
    if isinstance(value, dict) and depth < limits.MAX_DEPTH:
        for key, member in value.items():
            yield from _arrays(member, f"{path}.{key}" if path else key, depth + 1)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield path, value
