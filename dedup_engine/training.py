"""Models from the evidence alone, and from people's labels."""

import numpy as np
from catboost import CatBoost, Pool

from dedup_engine.arrays import Floats, Ints, logit
from dedup_engine.errors import EngineError
from dedup_engine.evidence import Evidence
from dedup_engine.labels import Labels
from dedup_engine.model import Model
from dedup_engine.progress import Progress, silent
from dedup_engine.table import Table

__all__ = ["Labels", "contradicts_evidence", "self_train", "train"]


def self_train(evidence: Evidence, progress: Progress = silent) -> Model:
    progress("learning", 1)
    return Model()


def train(table: Table, evidence: Evidence, labels: Labels, progress: Progress = silent) -> Model:
    same = np.asarray(labels.same, dtype=bool)
    for name, found in (("same", same), ("different", ~same)):
        if not found.any():
            raise EngineError(f'There is no "{name}" label to learn from yet. Label a few more pairs.')
    progress("learning", 0)
    rows = evidence.rows(evidence.find(labels.left, labels.right))
    return _fit(evidence, rows[rows >= 0], same[rows >= 0])


def _fit(evidence: Evidence, rows: Ints, same: Floats) -> Model:
    if len(rows) < 10 or len(set(same)) < 2:
        return Model()
    model = Model(None, evidence.feature_names, len(rows))
    options = {"iterations": 200, "depth": 4, "learning_rate": 0.05, "border_count": 32, "loss_function": "Logloss"}
    model.trees = CatBoost({**options, "allow_writing_files": False, "verbose": False})
    model.trees.fit(Pool(model.inputs(evidence, rows), same.astype(int), baseline=logit(evidence.prior[rows])))
    return model


def contradicts_evidence(evidence: Evidence, scores: Floats) -> bool:
    """Whether the scores disagree with the clearest pairs on either side."""
    merged = scores[evidence.kept] >= 0.5
    same, different = evidence.prior > 0.95, evidence.prior < 0.02
    return bool((same.any() and merged[same].mean() < 0.7) or (different.any() and merged[different].mean() > 0.1))
