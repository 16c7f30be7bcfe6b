"""A dataset's settings, rules and active model, out to a file and in from one.

Whether photos are fetched and addresses looked up is left to each installation.
"""

import io
import shutil
from typing import IO, Any

import numpy as np
from django.db import transaction
from django.http import FileResponse
from django.utils.translation import gettext as _

from catalog import datasets
from catalog.accounts.models import User
from catalog.datasets import columns
from catalog.errors import Refusal
from catalog.models import Dataset, ModelVersion
from dedup_engine.model import Model
from dedup_engine.schema import Kind
from dedup_engine.setups import Setup
from evaluation.models import Challenge
from evaluation.training.gate import LABELS_FILE
from evaluation.tuning import switches

MOST_BYTES = 2**26


def export(dataset: Dataset) -> bytes:
    from evaluation.setups.shapes import NAMES

    settings = {name: getattr(dataset, name) for name in NAMES}
    settings["mappings"] = {
        source: dataset.mapping_of(source) for source in dataset.mappings
    }
    for name in ("scope", "merge_rules"):
        if not settings[name]:
            del settings[name]
    version = dataset.active_model
    model = Model.load(version.folder) if version and not version.outdated else None
    return Setup(settings, model).to_json().encode()


def download(dataset: Dataset) -> FileResponse:
    name = f"{dataset.name}.setup.json"
    return FileResponse(io.BytesIO(export(dataset)), as_attachment=True, filename=name)


def apply(name: str, file: IO[bytes], user: User | None = None) -> Dataset:
    """Creates the dataset if need be. It rolls back like any change of model."""
    from evaluation.setups.shapes import checked

    setup = Setup.from_json(file.read(MOST_BYTES))
    settings = checked(setup.settings)
    datasets.check_name(name)
    with transaction.atomic():
        dataset = Dataset.objects.get_or_create(name=name)[0].lock()
        kinds = _take_columns(dataset, settings.pop("columns"))
        mappings = settings.pop("mappings").items()
        dataset.mappings = {
            source: list(own.items()) for source, own in mappings
        } | dataset.mappings
        # Its records may come later.
        dataset.reference = settings.pop("reference", "")
        dataset.save()
        settings["rules"] = dict.fromkeys(dataset.rules, ()) | settings.get("rules", {})
        number = (
            _add_model(dataset, setup.model, settings, kinds, user)
            if setup.model
            else 0
        )
        switches.switch(
            dataset, user, number, by_hand=True, kinds=kinds, **{"scope": ""} | settings
        )
    return dataset


def _take_columns(dataset: Dataset, wanted: list[list[str]]) -> dict[str, str]:
    """The kinds to give. A model reads columns by name, so it needs those."""
    checked = {name: columns.checked_kind(name, kind, None) for name, kind in wanted}
    if not dataset.records.filter(withdrawn=False).exists():
        dataset.columns = [[name, kind] for name, kind in checked.items()]
    kinds = {name: kind for name, kind in checked.items() if kind in set(Kind)}
    if lacking := [
        one for one in kinds if one not in dataset.kinds and kinds[one] != Kind.ignore
    ]:
        message = _(
            "The setup has columns that this dataset lacks: %(names)s. Import it into "
            "a new dataset, and the files after it."
        )
        raise Refusal(message % {"names": ", ".join(lacking)})
    return {name: kind for name, kind in kinds.items() if name in dataset.kinds}


def _add_model(
    dataset: Dataset,
    model: Model,
    settings: dict[str, Any],
    kinds: dict[str, str],
    user: User | None,
) -> int:
    version = dataset.model_versions.create(
        number=dataset.model_versions.count() + 1,
        user=user,
        columns=columns.with_kinds(dataset.columns, kinds),
        threshold=settings.get("threshold", dataset.threshold),
        review_threshold=settings.get("review_threshold", dataset.review_threshold),
        same_labels=0,
        different_labels=0,
        verdict=ModelVersion.Verdict.UNAUDITED,
        importance=list(model.importance().items()),
    )
    under = {name: settings.get(name) for name in ("preset", "neighbours", "options")}
    Challenge.objects.create(version=version, trained_under=under)
    shutil.rmtree(version.folder, ignore_errors=True)
    model.save(version.folder)
    np.save(version.folder / LABELS_FILE, np.zeros((0, 3), np.int64))
    return version.number
