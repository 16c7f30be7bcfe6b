"""What an audit's answers say about other thresholds and models.

Clustering at every threshold is a worker's job, and is kept. Weighing the answers against it is quick.
"""

from pathlib import Path

import numpy as np
from django.utils.translation import gettext as _

from catalog.errors import Refusal
from catalog.folders import written_whole
from catalog.leases import Lease
from catalog.model_versions import model_folder
from catalog.models import ModelVersion
from catalog.pairs import ScoredPairs
from dedup_engine.evidence import Evidence
from evaluation.audits import Snapshot
from evaluation.stats.curves import Point, project

THRESHOLDS = [step / 100 for step in (*range(10, 96, 5), 98)]
FILE = "clusters.npz"


def _folder(snapshot: Snapshot, version: ModelVersion | None, method: str) -> Path:
    return snapshot.audit.folder / f"model-{version.number if version else 0}-{method}"


def scored_by(snapshot: Snapshot, model_path: Path) -> ScoredPairs | None:
    """The audited candidates as another model scores them; None if it needs other features."""
    from dedup_engine.model import Model  # loads CatBoost, which the web process never needs

    model, evidence = Model.load(model_path), Evidence.load(snapshot.audit.run.evidence_folder)
    return snapshot.pairs.rescored(model.score(evidence)) if model.fits(evidence) else None


def prepare(lease: Lease, snapshot: Snapshot, version: ModelVersion | None, method: str) -> None:
    folder, run = _folder(snapshot, version, method), snapshot.audit.run
    thresholds = sorted({*THRESHOLDS, run.threshold, lease.dataset.threshold})
    if folder.exists() and set(thresholds) <= set(_load(folder)):
        return
    pairs = snapshot.pairs if version == run.model else scored_by(snapshot, model_folder(version, run.evidence_folder))
    if pairs is None:
        raise Refusal(_("The columns have changed since the last audit. Run the dataset and draw a fresh audit."))
    clusterings = []
    for done, threshold in enumerate(thresholds):
        lease.progress("projecting", done / len(thresholds))
        audited = (version, method, threshold) == (run.model, run.method, run.threshold)
        clusterings.append(
            snapshot.frame.clusters if audited else pairs.clusters(method, threshold, snapshot.constraints)
        )
    with written_whole(lease, folder) as draft:
        np.savez_compressed(draft / FILE, thresholds=thresholds, clusters=clusterings)


def points(snapshot: Snapshot, version: ModelVersion | None, method: str) -> list[Point]:
    """The figures at each threshold that `prepare` clustered."""
    return project(snapshot.frame, snapshot.answers, _load(_folder(snapshot, version, method)))


def _load(folder: Path) -> dict[float, np.ndarray]:
    with np.load(folder / FILE) as stored:
        return dict(zip(stored["thresholds"].tolist(), stored["clusters"], strict=True))
