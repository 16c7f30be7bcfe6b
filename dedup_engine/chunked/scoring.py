"""Scores for much evidence, in chunks."""

import os
from pathlib import Path

import numpy as np

from dedup_engine.array_files import read_bundle
from dedup_engine.arrays import Floats
from dedup_engine.chunked.stages import SCORED_PER_CHUNK, Spread, reporter
from dedup_engine.chunked.work import result_path
from dedup_engine.evidence import Evidence
from dedup_engine.model import Model, scores_from
from dedup_engine.progress import Progress


def score(model: Model, evidence_folder: Path, folder: Path, spread: Spread, progress: Progress) -> Floats:
    """As `Model.score`. `folder` is for this model and this evidence alone."""
    evidence = Evidence.load(evidence_folder)
    model.save(folder / "model")
    # Relative, since hosts may mount the data folder in different places.
    (folder / "evidence").write_text(os.path.relpath(evidence_folder, folder), encoding="utf-8")
    count = max(-(-len(evidence.kept) // SCORED_PER_CHUNK), 1)
    spread(folder, "score", count, reporter(progress, "scoring", 0, 1))
    parts = [read_bundle(result_path(folder, "score", number))["chances"] for number in range(count)]
    return scores_from(evidence, np.concatenate(parts))
