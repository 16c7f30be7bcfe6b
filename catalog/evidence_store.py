"""Candidates, features and the self-trained model, kept for as long as their inputs stay the same."""

import hashlib
import json
from copy import copy
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from catalog import enrichment
from catalog.enrichment import Inputs
from catalog.folders import written_whole
from catalog.leases import Lease
from catalog.models import Dataset
from catalog.pairs import RECORDS_FILE
from dedup_engine.evidence import Evidence
from dedup_engine.schema import column_warnings

SELF_TRAINED = "self-trained"


def _digest(*facts: object) -> str:
    return hashlib.blake2b(json.dumps(facts, sort_keys=True).encode(), digest_size=10).hexdigest()


def evidence_folder(dataset: Dataset) -> Path:
    lookups = dataset.fetch_photos, dataset.geocode, dataset.text_model, dataset.photo_model
    key = _digest(dataset.records_changed, dataset.matcher_settings.fingerprint(), lookups, dataset.other_inputs)
    return dataset.folder / "evidence" / key


def current_evidence(lease: Lease, retry_lookups: bool = False) -> Path:
    """The folder of evidence for the dataset as it was last loaded, gathered now if no earlier job did."""
    # A copy, so that the folder's name still describes its content if the settings change meanwhile.
    dataset = copy(lease.dataset)
    inputs = cache(lambda: Inputs(dataset, lease.progress))

    def note(**facts: object) -> None:
        dataset.other_inputs = dataset.other_inputs | facts
        with lease.writing():
            lease.dataset.note_inputs(**facts)

    if enrichment.learns_aliases(dataset):
        note(aliases=_digest(inputs().learn_aliases()))
    if retry_lookups and evidence_folder(dataset).exists():
        earlier = Evidence.load(evidence_folder(dataset)).notes
        if enrichment.may_find_more(dataset, earlier):
            inputs().look_up()
            if (outcomes := enrichment.outcomes(inputs().notes)) != enrichment.outcomes(earlier):
                note(lookups=outcomes)
    folder = evidence_folder(dataset)
    if not folder.exists():
        _gather(lease, inputs(), folder)
    return folder


def _gather(lease: Lease, inputs: Inputs, folder: Path) -> None:
    # Only here, since a run on unchanged records needs neither Qdrant nor the features' code.
    from dedup_engine.pipeline import gather_evidence
    from dedup_engine.training import self_train

    inputs.look_up()
    inputs.notes["columns"] = column_warnings(inputs.table.columns, inputs.settings.kinds)
    inputs.embed()
    with written_whole(lease, folder) as draft, TemporaryDirectory(dir=draft.parent) as workspace:
        evidence = gather_evidence(inputs.table, inputs.settings, workspace=Path(workspace), progress=lease.progress)
        evidence.notes |= inputs.notes
        evidence.save(draft)
        np.save(draft / RECORDS_FILE, inputs.ids)
        self_train(evidence, progress=lease.progress).save(draft / SELF_TRAINED)
