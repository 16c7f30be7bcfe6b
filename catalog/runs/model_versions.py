"""Which model scores a dataset's pairs."""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from django.db import transaction
from django.utils.translation import gettext as _

from catalog.errors import Refusal
from catalog.models import Dataset, ModelVersion
from dedup_engine.evidence import Evidence
from dedup_engine.explain import feature_shares
from dedup_engine.model import Model

SHOWN_SUBJECTS = 10


def model_of(version: ModelVersion | None) -> Model:
    """With no version, the first model, as the evidence has adapted it."""
    return Model.load(version.folder) if version else Model()


@lru_cache(maxsize=4)
def _first_models_shares(evidence_folder: Path) -> dict[str, float]:
    return feature_shares(Model(), Evidence.load(evidence_folder))


def importance(
    version: ModelVersion | None, evidence_folder: Path
) -> list[tuple[str, float, float]]:
    """What a model relies on most: the subject, its features' share, and that as a part
    of the largest.

    A feature is named "subject: measure", and its subject is usually a column.
    """
    features = (
        version.importance if version else _first_models_shares(evidence_folder).items()
    )
    in_words = dict.fromkeys(
        ("circle", "similarity", "rivals", "crowd", "sources"),
        _("the records around the pair"),
    )
    in_words |= {
        "the record": _("all the text together"),
        "telling words": _("words that tell records apart"),
    }
    shares: dict[str, float] = defaultdict(float)
    for name, share in features:
        subject = name.rpartition(": ")[0] or name
        shares[in_words.get(subject, subject)] += share
    largest = sorted(shares.items(), key=lambda item: -item[1])[:SHOWN_SUBJECTS]
    return [(name, share, share / largest[0][1]) for name, share in largest if share]


def activate(dataset: Dataset, number: int) -> None:
    """Use a version, with its thresholds, from the next run on.

    Number 0 goes back to the self-trained model.
    """
    version = dataset.model_versions.filter(number=number).first()
    if number and version is None:
        raise Refusal(_("There is no model %(number)s.") % {"number": number})
    with transaction.atomic():
        if dataset.lock().active_model == version:
            return
        rule = (
            version
            or dataset.runs.filter(model=None).order_by("number").last()
            or dataset
        )
        dataset.active_model, dataset.threshold, dataset.review_threshold = (
            version,
            rule.threshold,
            rule.review_threshold,
        )
        dataset.save(update_fields=["active_model", "threshold", "review_threshold"])
