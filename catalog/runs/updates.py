"""Evidence that builds on earlier evidence, where few records have changed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings

from catalog.clusters.pairs import RECORDS_FILE
from catalog.models import Dataset
from catalog.records import load_table
from catalog.runs import enrichment, index
from catalog.runs.enrichment import Inputs
from catalog.runs.evidence_store import basis_of, newest_first, recipe_of
from dedup_engine.arrays import Bools, Ints
from dedup_engine.evidence import FITTED, Evidence, fit_name
from dedup_engine.photos.album import Album
from dedup_engine.progress import Progress
from dedup_engine.store.fitted import Fitted
from dedup_engine.updating import Update

# A smaller dataset is matched in full within seconds. Past this share of changes, the
# statistics have drifted.
LEAST_FOR_UPDATE, MOST_CHANGED = 1000, 0.02


@dataclass
class Plan:
    update: Update
    inputs: Inputs  # of the records that were read
    ids: Ints  # of all, by their new position


def plan(
    dataset: Dataset, everything: Callable[[], Inputs], progress: Progress
) -> Plan | None:
    """None if a full run is due. `everything` reads all the records."""
    usable = (
        folder
        for folder in newest_first(dataset)
        if basis_of(folder).get("recipe") == recipe_of(dataset) and fit_name(folder)
    )
    if not (earlier := next(usable, None)):
        return None
    ids, unchanged = np.load(earlier / RECORDS_FILE), None
    if len(ids) < LEAST_FOR_UPDATE:
        return None
    if found := _changed_alone(dataset, earlier, ids, progress):
        inputs, unchanged = found
    else:
        inputs = everything()
    if not Fitted.load(earlier / FITTED).fits(inputs.table, inputs.settings):
        return None
    update = Update(earlier, inputs.table, unchanged)
    update.use_parsed(index.parsed_folder(dataset, fit_name(earlier)))
    ids = np.r_[ids[update.stays], inputs.ids[update.came]]
    is_few = update.changed_since_full <= MOST_CHANGED * len(ids)
    return Plan(update, inputs, ids) if is_few else None


def _changed_alone(
    dataset: Dataset, earlier: Path, ids: Ints, progress: Progress
) -> tuple[Inputs, Bools] | None:
    """The changed records, and which of the earlier ones are not among them.

    Only where reading all would be slow, and could tell nothing new of the others.
    """
    basis, notes = basis_of(earlier), Evidence.load(earlier).notes
    if (
        len(ids) < settings.CHUNKED_FROM
        or basis["other_inputs"] != dataset.other_inputs
        or enrichment.learns_aliases(dataset)
        or enrichment.may_find_more(dataset, notes)
    ):
        return None
    most = int(2 * MOST_CHANGED * len(ids))
    later = dataset.records.filter(changed__gt=basis["records_changed"])
    if len(changed := list(later.values_list("pk", flat=True)[: most + 1])) > most:
        return None
    inputs = Inputs(dataset, progress, load_table(dataset, changed))
    inputs.album = Album.load(earlier)
    inputs.complete()
    inputs.notes = {
        topic: _kept(notes.get(topic, {}), inputs.notes[topic])
        if topic in ("photos", "geocoding")
        else notes[topic]
        for topic in inputs.notes
    }
    return inputs, ~np.isin(ids, changed)


def _kept(earlier: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Counts stay those of the last whole reading, but for new kinds of failure."""
    return new | {name: count for name, count in earlier.items() if count}
