"""Prepared records as named arrays and back, so that any few of a million can be
compared without being parsed.

An object is packed by its arrays, wherever they are inside it. Each must have a row for
each record. The rest of the object is the same for all records, and comes from a
template.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import scipy

from dedup_engine.array_files import Arrays
from dedup_engine.statistics.table import Statistics

Packed = TypeVar("Packed")


class Packer(Generic[Packed]):
    def __init__(self, template: Packed) -> None:
        self.template = template
        # Of the template's arrays, by their identity.
        self._paths: dict[int, tuple[Any, ...]] = {}
        # For each object with arrays inside, its parts that have any.
        self._holders: dict[int, list[Any]] = {}
        self._parts: dict[int, dict[Any, Any]] = {}
        self._survey(template, ())
        self._names = {key: _name(path) for key, path in self._paths.items()}

    def pack(self, whole: Packed) -> dict[str, Any]:
        return {name: _at(whole, self._paths[key]) for key, name in self._names.items()}

    def unpack(self, arrays: Arrays) -> Packed:
        """An array that is not given is None."""
        built = {key: arrays.get(name) for key, name in self._names.items()}
        return self._rebuild(self.template, built)

    def names(self, *parts: Any) -> list[str]:
        """Of the arrays inside these parts of the template."""
        return list(
            dict.fromkeys(
                self._names[id(array)] for part in parts for array in self._arrays(part)
            )
        )

    def _arrays(self, thing: Any) -> Iterator[Any]:
        if id(thing) in self._paths:
            yield thing
        for key in self._holders.get(id(thing), ()):
            yield from self._arrays(_at(thing, [key]))

    def _survey(self, thing: Any, path: tuple[Any, ...]) -> bool:
        if isinstance(thing, np.ndarray) or scipy.sparse.issparse(thing):
            self._paths.setdefault(id(thing), path)
            return True
        parts = _parts(thing)
        if keys := [
            key for key, part in parts.items() if self._survey(part, (*path, key))
        ]:
            self._holders[id(thing)], self._parts[id(thing)] = keys, parts
        return bool(keys)

    def _rebuild(self, template: Any, built: dict[int, Any]) -> Any:
        if id(template) not in built:
            parts = self._parts[id(template)]
            parts = parts | {
                key: self._rebuild(parts[key], built)
                for key in self._holders[id(template)]
            }
            if isinstance(template, list | tuple | dict):
                built[id(template)] = (
                    parts
                    if isinstance(template, dict)
                    else type(template)(parts.values())
                )
            else:
                built[id(template)] = object.__new__(type(template))
                built[id(template)].__dict__ = parts
        return built[id(template)]


def _name(path: tuple[Any, ...]) -> str:
    return ".".join(str(getattr(key, "name", key)) for key in path)


def _at(thing: Any, path: Any) -> Any:
    for key in path:
        thing = (
            thing[key]
            if isinstance(thing, list | tuple | dict)
            else getattr(thing, key)
        )
    return thing


def _parts(thing: Any) -> dict[Any, Any]:
    if isinstance(thing, list | tuple | dict):
        return dict(thing if isinstance(thing, dict) else enumerate(thing))
    is_ours = any(
        kind.__module__.startswith("dedup_engine.") for kind in type(thing).__mro__
    )
    if is_ours and not isinstance(thing, Statistics | str):
        # A cached property is worked out again from the rest.
        own = vars(thing).items()
        return {
            name: part
            for name, part in own
            if not isinstance(getattr(type(thing), name, None), cached_property)
        }
    return {}
