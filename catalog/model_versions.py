"""Which model scores a dataset's pairs."""

from pathlib import Path

from django.db import transaction
from django.utils.translation import gettext as _

from catalog.errors import Refusal
from catalog.evidence_store import SELF_TRAINED
from catalog.models import Dataset, ModelVersion
from catalog.models.datasets import DEFAULT_REVIEW_THRESHOLD
from dedup_engine.settings import DEFAULT_THRESHOLD


def model_folder(version: ModelVersion | None, evidence_folder: Path) -> Path:
    """With no version, the model that taught itself on this evidence."""
    return version.folder if version else evidence_folder / SELF_TRAINED


def activate(dataset: Dataset, number: int) -> None:
    """Use a version, with its thresholds, from the next run on. Number 0 goes back to the self-trained model."""
    version = dataset.model_versions.filter(number=number).first()
    if number and version is None:
        raise Refusal(_("There is no model %(number)s.") % {"number": number})
    with transaction.atomic():
        dataset.lock().active_model = version
        dataset.threshold = version.threshold if version else DEFAULT_THRESHOLD
        dataset.review_threshold = version.review_threshold if version else DEFAULT_REVIEW_THRESHOLD
        dataset.save(update_fields=["active_model", "threshold", "review_threshold"])
