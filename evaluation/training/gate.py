"""Whether a newly trained model may replace the active one."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path

import numpy as np

from annotation import queue
from catalog.clusters.pairs import ScoredPairs
from catalog.clusters.positions import ABSENT
from catalog.models import Dataset, ModelVersion
from catalog.runs.model_versions import model_of
from dedup_engine.evidence import Evidence
from dedup_engine.model import Model
from dedup_engine.training import contradicts_evidence
from evaluation import audits
from evaluation.audits import Snapshot
from evaluation.models import Challenge
from evaluation.stats.disagreements import draw_disagreements
from evaluation.stats.frame import Ints, together
from evaluation.stats.gate import contest
from evaluation.stats.slips import Range
from evaluation.stats.tallies import SAME, UNSURE
from evaluation.training import challenges, pins

# In a model's folder: a row of (record, record, same) for each label that it learnt
# from.
LABELS_FILE = "labels.npy"
# An audit of records that are mostly gone says nothing about a model.
LEAST_PRESENT = 0.5


class Gate:
    """The model in the folder `challenger` on `its_evidence`, against the active one on
    `present_evidence`.
    """

    def __init__(
        self,
        dataset: Dataset,
        challenger: Path,
        its_evidence: Path,
        present_evidence: Path,
    ) -> None:
        self._dataset, self._challenger, self._present = (
            dataset,
            challenger,
            present_evidence,
        )
        self._evidence = Evidence.load(its_evidence)
        self._new = ScoredPairs.load(
            its_evidence, Model.load(challenger).score(self._evidence)
        )
        self._slips = Range()

    @cached_property
    def champion(self) -> ModelVersion | None:
        """What a run would use: the self-trained model, if the active one no longer
        fits.
        """
        active = self._dataset.active_model
        return (
            active
            if active and Model.load(active.folder).fits(Evidence.load(self._present))
            else None
        )

    @cached_property
    def _old(self) -> ScoredPairs:
        model = model_of(self.champion)
        return ScoredPairs.load(
            self._present, model.score(Evidence.load(self._present))
        )

    def judge(self, version: ModelVersion, challenge: Challenge) -> None:
        """Fill in both, which are not saved yet."""
        challenge.champion = self.champion
        challenge.contradicts = contradicts_evidence(self._evidence, self._new.scores)
        if self._dataset.pins.exists():
            challenge.pins = pins.check(self._dataset, self._old, self._new)
        snapshot = audits.current(self._dataset)
        if (
            snapshot
            and np.mean(
                self._new.positions.of(snapshot.pairs.positions.records) != ABSENT
            )
            >= LEAST_PRESENT
        ):
            self._compare(snapshot, challenge, version.number)
        challenges.give_verdict(version, challenge)

    def ask(self, challenge: Challenge) -> None:
        """Under the lock: queue an undecided challenge's questions, in place of those
        of earlier ones.
        """
        challenges.close_others(challenge)
        if challenge.contest:
            challenges.go_on(self._dataset, challenge, self._slips)

    def _compare(self, snapshot: Snapshot, challenge: Challenge, seed: int) -> None:
        old, new = (self._clusters(snapshot, pairs) for pairs in (self._old, self._new))
        seen, ids = self._trained_on(), snapshot.pairs.positions.records
        answers = snapshot.answers.only(
            [task.pair not in seen for task in snapshot.served_pairs]
        )
        ends = snapshot.pairs.positions.of(list(seen)).reshape(-1, 2)
        learnt = ends[(ends != ABSENT).all(axis=1)].T
        challenge.contest = asdict(contest(snapshot.frame, answers, old, new, *learnt))

        left, right, verdict = snapshot.answered_pairs
        differs = (together(old, left, right) != together(new, left, right)) & (
            verdict != UNSURE
        )
        is_right = together(new, left, right) == (verdict == SAME)
        rows = np.c_[np.sort(np.c_[ids[left], ids[right]]), verdict == SAME, is_right][
            differs
        ]
        challenge.differences = [
            row for row in rows.tolist() if tuple(row[:2]) not in seen
        ]

        drawn = draw_disagreements(snapshot.frame, old, new, seed)
        challenge.reserve = [
            [pair for pair in ids[side].tolist() if tuple(sorted(pair)) not in seen]
            for side in drawn
        ]
        self._slips = snapshot.looks.hiding

    def _clusters(self, snapshot: Snapshot, pairs: ScoredPairs) -> Ints:
        """Of the audited records, under the decisions of the audit's time.

        One that is gone stands alone.
        """
        constraints = pairs.positions.constraints(snapshot.decisions.values())
        labels = pairs.clusters(
            self._dataset.method, self._dataset.threshold, constraints
        )
        at = pairs.positions.of(snapshot.pairs.positions.records)
        return np.where(at == ABSENT, len(labels) + np.arange(len(at)), labels[at])

    def _trained_on(self) -> set[queue.Pair]:
        folders = [self._challenger, *([self.champion.folder] if self.champion else [])]
        return {
            (left, right)
            for folder in folders
            for left, right, _same in np.load(folder / LABELS_FILE).tolist()
        }
