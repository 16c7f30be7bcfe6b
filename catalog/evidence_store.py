"""Candidates, features and the self-trained model, kept for as long as their inputs stay the same."""

import hashlib
import json
from copy import copy
from functools import cache
from pathlib import Path

from catalog import enrichment
from catalog.enrichment import Inputs
from catalog.folders import scratch_folder
from catalog.leases import Lease
from catalog.models import Dataset
from catalog.pairs import RECORDS_FILE
from dedup_engine.evidence import Evidence

SELF_TRAINED = "self-trained"


def _digest(*facts: object) -> str:
    return hashlib.blake2b(json.dumps(facts, sort_keys=True).encode(), digest_size=10).hexdigest()


def evidence_folder(dataset: Dataset, records_changed: int | None = None) -> Path:
    """For the records as they are, or as they were at an earlier change."""
    records = records_changed or dataset.records_changed
    return dataset.folder / "evidence" / _digest(records, _recipe(dataset), dataset.other_inputs)


def newest_first(dataset: Dataset) -> list[Path]:
    folders = (path.parent for path in dataset.folder.glob(f"evidence/*/{RECORDS_FILE}"))
    return sorted(folders, key=lambda folder: -(folder / RECORDS_FILE).stat().st_mtime)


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
        from catalog import gathering  # only here, since a run on unchanged records needs none of the features' code

        gathering.finish_interrupted(lease, _recipe(dataset))
        if not folder.exists():
            gathering.gather(lease, inputs(), folder, _recipe(dataset))
    return folder


def private_evidence(lease: Lease) -> Path:
    """Evidence gathered now in the job's scratch folder, for a job that may run beside those that keep evidence."""
    from catalog import gathering

    folder = scratch_folder(lease) / "evidence"
    inputs = Inputs(copy(lease.dataset), lease.progress)
    if enrichment.learns_aliases(lease.dataset):
        inputs.learn_aliases()
    gathering.gather(lease, inputs, folder)
    return folder


def forget_evidence(lease: Lease) -> None:
    """Make the job gather all evidence anew. Another attempt at the same job goes on with what this one began."""
    with lease.writing():
        lease.dataset.note_inputs(full=lease.job.pk)


def _recipe(dataset: Dataset) -> str:
    """What must be unchanged for earlier work on other records to be of use."""
    return _digest(dataset.matcher_settings.fingerprint(), _lookups(dataset), dataset.other_inputs.get("full"))


def _lookups(dataset: Dataset) -> tuple[object, ...]:
    return dataset.fetch_photos, dataset.geocode, dataset.text_model, dataset.photo_model
