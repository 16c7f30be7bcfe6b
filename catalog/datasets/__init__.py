"""Finding, creating and configuring datasets; their columns, and who may use them.

It may touch the dataset's own row. Deleting one is in `catalog.erasures`.
"""

import re
from collections.abc import Mapping

from django.conf import settings as installation
from django.db import transaction
from django.utils.translation import gettext as _

from catalog.datasets import columns, sources
from catalog.errors import Refusal
from catalog.models import Dataset
from dedup_engine.mapping.identity import same_name

NAME = re.compile(r"\w[\w.-]{0,63}")


def find(name: str) -> Dataset:
    if dataset := Dataset.objects.filter(name=name).first():
        return dataset
    known = ", ".join(
        Dataset.objects.order_by("name").values_list("name", flat=True)
    ) or _("none yet")
    raise Refusal(
        _("There is no dataset named “%(name)s”. Datasets: %(known)s.")
        % {"name": name, "known": known}
    )


def find_or_new(name: str) -> Dataset:
    """A new one is not saved."""
    check_name(name)
    return Dataset.objects.filter(name=name).first() or Dataset(name=name)


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise Refusal(
            _(
                "“%(name)s” cannot name a dataset. Use up to 64 letters, digits, "
                "dots, hyphens and underscores."
            )
            % {"name": name}
        )


def create(name: str) -> Dataset:
    check_name(name)
    dataset, created = Dataset.objects.get_or_create(name=name)
    if not created:
        raise Refusal(_("A dataset named “%(name)s” already exists.") % {"name": name})
    return dataset


def free_name(text: str) -> str:
    """A name like `text` that no dataset has."""
    stem = "-".join(re.findall(r"\w+", text.lower()))[:56] or "dataset"
    taken = set(
        Dataset.objects.filter(name__startswith=stem).values_list("name", flat=True)
    )
    return next(
        name
        for name in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 2)))
        if name not in taken
    )


def split_words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,;]+", text) if word]


def configure(
    dataset: Dataset,
    kinds: Mapping[str, str] | None = None,
    rules: columns.Names | None = None,
    **settings: object,
) -> None:
    """Change what the next run will do. A setting given as None stays as it is."""
    with transaction.atomic():
        dataset.lock()
        dataset.columns = columns.with_kinds(dataset.columns, kinds or {})
        dataset.rules = columns.with_rules(dataset.columns, dataset.rules, rules or {})
        if settings.get("reference"):
            settings["reference"] = master_list(
                str(settings["reference"]), sources.names(dataset)
            )
        for name, value in settings.items():
            if value is not None:
                setattr(dataset, name, value)
        if settings.get("geocode") and not installation.GEOCODER_URL:
            raise Refusal(
                _(
                    "Geocoding needs a server. Set TWINSIFT_GEOCODER_URL to its "
                    "address, and start again."
                )
            )
        dataset.review_threshold = min(dataset.review_threshold, dataset.threshold)
        dataset.save()
        if dataset.active_model:
            # Going back to a version restores the thresholds that it was last used
            # with.
            dataset.active_model.threshold = dataset.threshold
            dataset.active_model.review_threshold = dataset.review_threshold
            dataset.active_model.save(update_fields=["threshold", "review_threshold"])


def master_list(wanted: str, names: list[str]) -> str:
    if (name := same_name(wanted, names)) is None:
        raise Refusal(
            _("No record has the source “%(source)s”, so it cannot be the master list.")
            % {"source": wanted}
        )
    return name
