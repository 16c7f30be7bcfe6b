"""Trying a change of settings through the gate, before it goes live."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from catalog.datasets import columns
from catalog.errors import Refusal
from catalog.models import Dataset
from dedup_engine.settings import Preset
from evaluation.limits import MOST_FACTOR, WEIGHTED


def changes(
    dataset: Dataset,
    kinds: Mapping[str, str] | None = None,
    preset: str | None = None,
    neighbours: int | None = None,
    stop_words: list[str] | None = None,
    weights: Mapping[str, float] | None = None,
) -> dict[str, Any]:
    """Of these settings, those that differ from the ones in use: the `trial` of a
    training job.
    """
    options = dict(dataset.options)
    if stop_words is not None:
        if Preset.places not in (preset, dataset.preset):
            raise Refusal(_("Only places have stop words."))
        options["stop_words"] = stop_words
    if weights:
        if Preset.listings not in (preset, dataset.preset):
            raise Refusal(_("Only listings have weights."))
        if factors := _factors(options.pop("weights", {}) | dict(weights)):
            options["weights"] = factors
    wanted = {"preset": preset, "neighbours": neighbours, "options": options}
    changed: dict[str, Any] = {
        name: value
        for name, value in wanted.items()
        if value not in (None, getattr(dataset, name))
    }
    new_kinds = {
        column[0]: column[1]
        for column in columns.with_kinds(dataset.columns, kinds or {})
    }
    if differing := {
        name: new_kinds[name]
        for name, kind in dataset.columns
        if new_kinds[name] != kind
    }:
        changed["kinds"] = differing
    if not changed:
        raise Refusal(_("Those are the settings in use, so there is nothing to try."))
    return changed


def _factors(weights: Mapping[str, float]) -> dict[str, float]:
    if not all(
        name in WEIGHTED and 0 <= factor <= MOST_FACTOR
        for name, factor in weights.items()
    ):
        message = _("A weight is one of %(names)s, with a factor from 0 to %(most)s.")
        raise Refusal(message % {"names": ", ".join(WEIGHTED), "most": MOST_FACTOR})
    return {name: factor for name, factor in weights.items() if factor != 1}
