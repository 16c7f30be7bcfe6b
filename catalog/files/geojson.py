"""GeoJSON features as plain records."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_DEGREES = re.compile(r"-?\d+(\.\d+)?([eE][-+]?\d+)?")


def as_record(value: Any) -> Any:
    """A feature's id, properties and position. Any other value as it is.

    A line or an area lies at the middle of its bounds.
    """
    if not (isinstance(value, Mapping) and value.keys() >= {"geometry", "properties"}):
        return value
    record = {
        key: member
        for key, member in value.items()
        if key not in ("type", "geometry", "properties", "bbox") and member is not None
    }
    properties = value.get("properties") or {}
    for key, member in (
        properties if isinstance(properties, Mapping) else {"": properties}
    ).items():
        if record.setdefault(key, member) != member:
            record[f"properties.{key}"] = member
    points = list(_points(value["geometry"]))
    for name, axis in (("latitude", 1), ("longitude", 0)):
        if degrees := [point[axis] for point in points]:
            middle = (min(map(float, degrees)) + max(map(float, degrees))) / 2
            record[name] = record.get(name) or (
                round(middle, 7) if degrees[1:] else degrees[0]
            )
    return record


def _points(shape: Any) -> Iterator[list[Any]]:
    if isinstance(shape, Mapping):
        yield from _points(shape.get("coordinates") or shape.get("geometries"))
    elif isinstance(shape, list):
        if len(shape) > 1 and all(
            not isinstance(one, list) and _DEGREES.fullmatch(str(one)) for one in shape
        ):
            yield shape
        else:
            for part in shape:
                yield from _points(part)
