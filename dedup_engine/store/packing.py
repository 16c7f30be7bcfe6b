"""Prepared records as named arrays and back, so that any few of a million can be
compared without being parsed.

An object is packed by its arrays, wherever they are inside it. Each must have a row for
each record. The rest of the object is the same for all records, and comes from a
template.
"""

from collections.abc import Iterator
from copy import copy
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
        self._survey(template, ())

    def pack(self, whole: Packed) -> dict[str, Any]:
        return {_name(path): _at(whole, path) for path in self._paths.values()}

    def unpack(self, arrays: Arrays) -> Packed:
        """An array that is not given is None."""
        built = {key: arrays.get(_name(path)) for key, path in self._paths.items()}
        return self._rebuild(self.template, built)

    def names(self, *parts: Any) -> list[str]:
        """Of the arrays inside these parts of the template."""
        return list(
            dict.fromkeys(
                _name(self._paths[id(array)])
                for part in parts
                for array in self._arrays(part)
            )
        )

    @cached_property
    def numbers(self) -> list[str]:
        """The names of the arrays that hold neither tokens nor texts."""
        dense = (
            one
            for one in self._arrays(self.template)
            if not scipy.sparse.issparse(one) and one.dtype != object
        )
        return self.names(*dense)

    def _arrays(self, thing: Any) -> Iterator[Any]:
        if id(thing) in self._paths:
            yield thing
        for key in self._holders.get(id(thing), ()):
            yield from self._arrays(_at(thing, [key]))

    def _survey(self, thing: Any, path: tuple[Any, ...]) -> bool:
        if isinstance(thing, np.ndarray) or scipy.sparse.issparse(thing):
            self._paths.setdefault(id(thing), path)
            return True
        if keys := [
            key
            for key, part in _parts(thing).items()
            if self._survey(part, (*path, key))
        ]:
            self._holders[id(thing)] = keys
        return bool(keys)

    def _rebuild(self, template: Any, built: dict[int, Any]) -> Any:
        if id(template) not in built:
            parts = _parts(template)
            parts |= {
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
                built[id(template)] = copy(template)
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
