"""Putting a model, thresholds or settings to use, and taking that back."""

from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog import datasets
from catalog.accounts.models import User
from catalog.errors import Refusal
from catalog.models import Dataset, ModelVersion
from catalog.runs import model_versions
from dedup_engine.rules import Effect
from evaluation.models import Challenge, Switch

ALWAYS_KEPT = ("threshold", "review_threshold", "method")


def activate(
    dataset: Dataset, number: int, user: User | None, by_hand: bool = True
) -> None:
    """Use a version from the next run on, with its thresholds, and with the settings
    that it was a trial of.
    """
    challenge = Challenge.objects.filter(
        version__dataset=dataset, version__number=number
    ).first()
    switch(dataset, user, number, by_hand, **(challenge.settings if challenge else {}))


def switch(
    dataset: Dataset,
    user: User | None,
    model: int | None = None,
    by_hand: bool = True,
    **settings: Any,
) -> None:
    with transaction.atomic():
        before = _state(dataset.lock(), settings)
        _put_to_use(dataset, model, **settings)
        if (after := _state(dataset, settings)) != before:
            dataset.switches.create(
                user=user,
                before=before,
                after=after,
                by_hand=by_hand and after["model"] != before["model"],
            )


def chosen_by_hand(version: ModelVersion) -> Switch | None:
    """The last time that a person, and not the gate, put it to use."""
    switches = version.dataset.switches.filter(
        by_hand=True, after__model=version.number
    )
    return switches.select_related("user").order_by("pk").last()


def last(dataset: Dataset) -> Switch | None:
    return dataset.switches.filter(rolled_back_at=None).order_by("pk").last()


def roll_back(dataset: Dataset, expected: int | None = None) -> Switch:
    """Restore all that the last switch changed.

    `expected` makes a second click undo nothing more.
    """
    with transaction.atomic():
        latest = last(dataset.lock())
        if latest is None:
            raise Refusal(_("There is no change of model or threshold to roll back."))
        if expected not in (None, latest.pk):
            raise Refusal(
                _("That is no longer the last change, so nothing was rolled back.")
            )
        _put_to_use(dataset, **latest.before)
        latest.rolled_back_at = timezone.now()
        latest.save(update_fields=["rolled_back_at"])
    return latest


def _put_to_use(dataset: Dataset, model: int | None, **settings: Any) -> None:
    if model is not None:
        model_versions.activate(dataset, model)
    datasets.configure(dataset, **settings)


def _state(dataset: Dataset, settings: dict[str, Any]) -> dict[str, Any]:
    state = {name: getattr(dataset, name) for name in (*ALWAYS_KEPT, *settings)}
    if "kinds" in settings:
        state["kinds"] = {
            name: kind for name, kind in dataset.columns if name in settings["kinds"]
        }
    if "rules" in settings:
        state["rules"] = {effect: dataset.rules.get(effect, []) for effect in Effect}
    return {
        "model": dataset.active_model.number if dataset.active_model else 0,
        **state,
    }
