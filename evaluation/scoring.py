"""Exact figures of the live clusters, against a file of known truth."""

from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from catalog.clusters.generation import Generation
from catalog.clusters.positions import Positions
from catalog.errors import Refusal
from catalog.files.sheet import Sheet
from catalog.models import Dataset
from catalog.records import groupings
from evaluation.stats.frame import OUTSIDE
from evaluation.stats.truth import exact_figures

TITLES = {
    "precision": gettext_lazy("Precision"),
    "recall": gettext_lazy("Recall"),
    "f1": gettext_lazy("F1"),
    "bcubed_precision": gettext_lazy("B-cubed precision"),
    "bcubed_recall": gettext_lazy("B-cubed recall"),
    "bcubed_f1": gettext_lazy("B-cubed F1"),
}


def score(dataset: Dataset, sheet: Sheet, **columns: str) -> dict[str, Any]:
    """Of the records that the file names, and of the pairs in the dataset's scope."""
    truth = groupings.read(dataset, sheet, groupings.ENTITY_HEADERS, **columns)
    live = Generation.live(dataset)
    if live.run is None:
        raise Refusal(_("This dataset has not been matched yet. Run it first."))
    rows = list(live.memberships.values_list("record", "cluster", "record__source"))
    entities = Positions([row[0] for row in rows]).align(truth, OUTSIDE)
    known = entities != OUTSIDE
    if not known.any():
        raise Refusal(_("Every record that the file names is withdrawn."))
    clusters, sources = (
        np.unique([row[at] for row in rows], return_inverse=True)[1][known]
        for at in (1, 2)
    )
    return {
        "run": live.number,
        "records": int(known.sum()),
        "records_without_truth": int((~known).sum()),
        **exact_figures(clusters, entities[known], sources, live.scope),
    }


def in_words(found: dict[str, Any]) -> str:
    text = _(
        "Run %(run)s. Records: %(records)s. False merges: %(false_merges)s. Missed "
        "pairs: %(misses)s."
    )
    if found["records_without_truth"]:
        text += " " + _("Not in the file, and left out: %(records_without_truth)s.")
    return text % found
