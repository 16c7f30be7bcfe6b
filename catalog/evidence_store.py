"""Candidates, features and the self-trained model, kept for as long as the records and settings stay the same."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from catalog.folders import written_whole
from catalog.leases import Lease
from catalog.models import Dataset
from catalog.pairs import RECORDS_FILE
from catalog.records import load_table

SELF_TRAINED = "self-trained"


def evidence_key(dataset: Dataset) -> str:
    described = f"{dataset.records_changed} {dataset.matcher_settings.fingerprint()}"
    return hashlib.blake2b(described.encode(), digest_size=10).hexdigest()


def current_evidence(lease: Lease) -> Path:
    """The folder of evidence for the dataset as it was last loaded, gathered now if no earlier job did."""
    dataset = lease.dataset
    folder = dataset.folder / "evidence" / evidence_key(dataset)
    if folder.exists():
        return folder

    # Only here, since a run on unchanged records needs neither Qdrant nor the text models.
    from dedup_engine.pipeline import gather_evidence
    from dedup_engine.training import self_train

    lease.progress("reading", 0)
    ids, table = load_table(dataset)
    with written_whole(lease, folder) as draft, TemporaryDirectory(dir=draft.parent) as workspace:
        evidence = gather_evidence(table, dataset.matcher_settings, workspace=Path(workspace), progress=lease.progress)
        evidence.save(draft)
        np.save(draft / RECORDS_FILE, ids)
        self_train(evidence, progress=lease.progress).save(draft / SELF_TRAINED)
    return folder
