"""Trying a change of settings through the gate, before it goes live."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from catalog import columns
from catalog.errors import Refusal
from catalog.models import Dataset


def changes(
    dataset: Dataset,
    kinds: Mapping[str, str] | None = None,
    preset: str | None = None,
    neighbours: int | None = None,
    stop_words: list[str] | None = None,
) -> dict[str, Any]:
    """Of these settings, those that differ from the ones in use: the `trial` of a training job."""
    options = None if stop_words is None else {**dataset.options, "stop_words": stop_words}
    wanted = {"preset": preset, "neighbours": neighbours, "options": options}
    changed: dict[str, Any] = {
        name: value for name, value in wanted.items() if value not in (None, getattr(dataset, name))
    }
    new_kinds = {column[0]: column[1] for column in columns.with_kinds(dataset.columns, kinds or {})}
    if differing := {name: new_kinds[name] for name, kind in dataset.columns if new_kinds[name] != kind}:
        changed["kinds"] = differing
    if not changed:
        raise Refusal(_("Those are the settings in use, so there is nothing to try."))
    return changed
