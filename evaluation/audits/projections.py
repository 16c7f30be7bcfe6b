"""What an audit's answers say about other thresholds and models.

Clustering at every threshold is a worker's job, and is kept. Weighing the answers
against it is quick.
"""

from pathlib import Path

import numpy as np
from django.utils.translation import gettext as _

from catalog.clusters.pairs import SCORES_FILE, ScoredPairs
from catalog.errors import Refusal
from catalog.jobs.folders import written_whole
from catalog.jobs.leases import Lease
from catalog.models import ModelVersion, Run
from catalog.runs.model_versions import model_of
from dedup_engine.evidence import Evidence
from evaluation.audits import Snapshot
from evaluation.limits import REVIEW_THRESHOLDS, THRESHOLDS
from evaluation.stats.breakdowns import pair_weights
from evaluation.stats.curves import Point, project
from evaluation.stats.frame import OUTSIDE, together
from evaluation.stats.tallies import SAME, UNSURE, Clustered
from evaluation.stats.tuning import review_from

FILE = "clusters.npz"


def scored_by(run: Run, version: ModelVersion | None) -> ScoredPairs:
    """A run's candidates as some model scores them."""
    pairs = ScoredPairs.of(run)
    if version == run.model:
        return pairs
    model, evidence = (
        model_of(version),
        Evidence.load(run.evidence_folder),
    )
    if not model.fits(evidence):
        raise Refusal(
            _(
                "The columns have changed since the last audit. Run the dataset and "
                "draw a fresh audit."
            )
        )
    return pairs.rescored(model.score(evidence))


class Projection:
    """The audited records under one model and clustering method."""

    def __init__(
        self, snapshot: Snapshot, version: ModelVersion | None, method: str
    ) -> None:
        self.snapshot, self.version, self.method = snapshot, version, method
        self._folder: Path = (
            snapshot.audit.folder / f"model-{version.number if version else 0}-{method}"
        )

    @property
    def exists(self) -> bool:
        return self._folder.exists()

    def prepare(self, lease: Lease, *extra: float) -> None:
        snapshot, run = self.snapshot, self.snapshot.audit.run
        known = self._load() if self.exists else {}
        wanted = {
            *THRESHOLDS,
            run.threshold,
            lease.dataset.threshold,
            *extra,
        } - known.keys()
        if not wanted:
            return
        pairs = scored_by(run, self.version)
        for done, threshold in enumerate(wanted):
            lease.progress("projecting", done / len(wanted))
            audited = not run.adopted and (self.version, self.method, threshold) == (
                run.model,
                run.method,
                run.threshold,
            )
            clusters = (
                snapshot.frame.clusters
                if audited
                else pairs.clusters(self.method, threshold, snapshot.constraints)
            )
            known[threshold] = Clustered.of(snapshot.frame, clusters)
        with written_whole(lease, self._folder) as draft:
            columns = dict(
                zip(Clustered._fields, zip(*known.values(), strict=True), strict=True)
            )
            np.savez_compressed(
                draft / FILE, thresholds=list(known), allow_pickle=False, **columns
            )
            if self.version != run.model:
                np.save(draft / SCORES_FILE, pairs.scores)

    def points(self) -> list[Point]:
        """The figures at each threshold that `prepare` clustered."""
        return project(self.snapshot.frame, self.snapshot.answers, self._load())

    def review_threshold(self, threshold: float) -> float | None:
        """From where, below `threshold`, the audit found duplicates often enough to be
        worth a moderator's time.
        """
        frame, answers = self.snapshot.frame, self.snapshot.answers
        own = self._folder / SCORES_FILE
        scores = np.load(own, mmap_mode="r") if own.exists() else frame.scores
        rows, merged = (
            frame.find(answers.left, answers.right),
            self._load()[threshold].clusters,
        )
        apart = (
            (rows != OUTSIDE)
            & (answers.verdict != UNSURE)
            & ~together(merged, answers.left, answers.right)
        )
        choices = [choice for choice in REVIEW_THRESHOLDS if choice < threshold]
        same, weights = (
            answers.verdict[apart] == SAME,
            pair_weights(frame, answers)[apart],
        )
        return review_from(scores[rows[apart]], same, weights, choices)

    def _load(self) -> dict[float, Clustered]:
        with np.load(self._folder / FILE) as stored:
            parts = stored["clusters"], stored["sizes"], stored["outside"].tolist()
            return dict(
                zip(stored["thresholds"].tolist(), map(Clustered, *parts), strict=True)
            )
