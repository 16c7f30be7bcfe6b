"""Whether a newly trained model may replace the active one."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from catalog.model_versions import model_folder
from catalog.models import Dataset, ModelVersion
from dedup_engine.evidence import Evidence
from dedup_engine.model import Model
from dedup_engine.training import contradicts_evidence
from evaluation import audits, projections
from evaluation.audits import Snapshot
from evaluation.stats.gate import Comparison, compare
from evaluation.stats.tallies import Answers

# In a model's folder: a row of (record, record, same) for each label that it learnt from.
LABELS_FILE = "labels.npy"


def judge(dataset: Dataset, challenger: Path, evidence: Evidence) -> tuple[str, dict[str, Any] | None]:
    """The verdict on the model in a folder, and the audit's comparison where there is one."""
    snapshot = audits.current(dataset)
    comparison = _by_audit(dataset, snapshot, challenger) if snapshot else None
    details = asdict(comparison) if comparison else None
    if comparison and comparison.verdict != "undecided":
        return comparison.verdict, details
    if contradicts_evidence(evidence, Model.load(challenger).score(evidence)):
        return ModelVersion.Verdict.WORSE, None
    return (comparison.verdict if comparison else ModelVersion.Verdict.UNAUDITED), details


def _by_audit(dataset: Dataset, snapshot: Snapshot, challenger: Path) -> Comparison | None:
    folders = model_folder(dataset.active_model, snapshot.audit.run.evidence_folder), challenger
    clusterings = []
    for folder in folders:
        pairs = projections.scored_by(snapshot, folder)
        if pairs is None:
            return None
        clusterings.append(pairs.clusters(dataset.method, dataset.threshold, snapshot.constraints))
    return compare(snapshot.frame, _unseen_answers(snapshot, folders), clusterings[0], clusterings[1])


def _unseen_answers(snapshot: Snapshot, models: tuple[Path, ...]) -> Answers:
    """The audit's answers, without the pairs that either model was trained on."""
    files = [folder / LABELS_FILE for folder in models if (folder / LABELS_FILE).exists()]
    seen = {(left, right) for file in files for left, right, _same in np.load(file).tolist()}
    answers = snapshot.answers
    unseen = np.array([snapshot.items[place].task.pair not in seen for place in snapshot.served], dtype=bool)
    return Answers(answers.left[unseen], answers.right[unseen], answers.stratum[unseen], answers.verdict[unseen])
