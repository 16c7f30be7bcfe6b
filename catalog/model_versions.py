"""Which model scores a dataset's pairs."""

from pathlib import Path

from django.db import transaction
from django.utils.translation import gettext as _

from catalog.errors import Refusal
from catalog.evidence_store import SELF_TRAINED
from catalog.models import Dataset, ModelVersion
from dedup_engine.model import Model

SHOWN_FEATURES = 12


def model_folder(version: ModelVersion | None, evidence_folder: Path) -> Path:
    """With no version, the model that taught itself on this evidence."""
    return version.folder if version else evidence_folder / SELF_TRAINED


def importance(version: ModelVersion | None, evidence_folder: Path) -> list[tuple[str, float, float]]:
    """The features that a model relies on most: the name, its share, and that as a part of the largest."""
    if version:
        shares = version.importance
    else:
        shares = list(Model.load(model_folder(None, evidence_folder)).importance().items())[:SHOWN_FEATURES]
    return [(name, share, share / shares[0][1]) for name, share in shares]


def activate(dataset: Dataset, number: int) -> None:
    """Use a version, with its thresholds, from the next run on. Number 0 goes back to the self-trained model."""
    version = dataset.model_versions.filter(number=number).first()
    if number and version is None:
        raise Refusal(_("There is no model %(number)s.") % {"number": number})
    with transaction.atomic():
        if dataset.lock().active_model == version:
            return
        rule = version or dataset.runs.filter(model=None).order_by("number").last() or dataset
        dataset.active_model, dataset.threshold, dataset.review_threshold = (
            version,
            rule.threshold,
            rule.review_threshold,
        )
        dataset.save(update_fields=["active_model", "threshold", "review_threshold"])
