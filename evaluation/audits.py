"""An audit's frozen result, and the answers given about it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from annotation.models import Judgement, Verdict
from catalog import settled
from catalog.models import Dataset
from catalog.pairs import ScoredPairs
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import Evidence
from evaluation.models import Audit, AuditItem
from evaluation.stats.estimates import Quality, estimate, influential
from evaluation.stats.frame import Frame
from evaluation.stats.sampling import Sample
from evaluation.stats.tallies import DIFFERENT, SAME, UNSURE, Answers

CLUSTERS_FILE, STRATA_FILE = "clusters.npy", "strata.npy"
_CODES = {Verdict.SAME.value: SAME, Verdict.DIFFERENT.value: DIFFERENT, Verdict.UNSURE.value: UNSURE}


def frame_of(audit: Audit, pairs: ScoredPairs, clusters: NDArray[np.int64]) -> Frame:
    evidence = Evidence.load(audit.run.evidence_folder)
    return Frame(clusters, pairs.left, pairs.right, pairs.scores, evidence.sources, evidence.scope.value)


class Snapshot:
    """An audit, read into arrays."""

    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.pairs = ScoredPairs.of(audit.run)

    @cached_property
    def frame(self) -> Frame:
        frame = frame_of(self.audit, self.pairs, np.load(self.audit.folder / CLUSTERS_FILE))
        # As they were when the sample was drawn, whatever bands the sampler would choose now.
        frame.strata = np.load(self.audit.folder / STRATA_FILE)
        return frame

    @cached_property
    def constraints(self) -> Constraints:
        """Those of the time it was drawn. Under its own answers, any clustering would look perfect."""
        return self.pairs.positions.constraints(settled.as_of(self.audit.dataset, self.audit.change).values())

    @cached_property
    def items(self) -> list[AuditItem]:
        return list(self.audit.items.select_related("task").order_by("task__rank"))

    @cached_property
    def drawn(self) -> Sample:
        positions = self.pairs.positions
        left = positions.of([item.task.left_id for item in self.items])
        right = positions.of([item.task.right_id for item in self.items])
        return Sample(left, right, np.array([item.stratum for item in self.items], dtype=np.int64))

    @cached_property
    def judgements(self) -> dict[int | None, Judgement]:
        """For each answered task, its first definite answer, or else an unsure one."""
        given = Judgement.objects.standing().filter(task__in=self.audit.items.values("task"))
        ordered = sorted(given, key=lambda judgement: (judgement.verdict == Verdict.UNSURE, judgement.pk), reverse=True)
        return {judgement.task_id: judgement for judgement in ordered}

    @cached_property
    def answers(self) -> Answers:
        """Up to the last answered item. One passed over on the way counts as unsure: people skip the hard ones."""
        given = [self.judgements.get(item.task_id) for item in self.items]
        served = max((place + 1 for place, judgement in enumerate(given) if judgement), default=0)
        verdicts = np.array([_CODES[one.verdict] if one else UNSURE for one in given[:served]], dtype=np.int64)
        return Answers(self.drawn.left[:served], self.drawn.right[:served], self.drawn.stratum[:served], verdicts)

    @cached_property
    def quality(self) -> Quality:
        return estimate(self.frame, self.answers)

    def weighty_judgements(self) -> list[Judgement]:
        """The answers that alone move a figure by two points, the weightiest first."""
        tasks = (self.items[at].task_id for at in influential(self.frame, self.answers))
        return [self.judgements[task] for task in tasks if task in self.judgements]


def current(dataset: Dataset) -> Snapshot | None:
    """The newest audit that supports a figure."""
    snapshots: Iterator[Snapshot] = map(Snapshot, dataset.audits.order_by("-number"))
    return next((one for one in snapshots if one.quality.precision or one.quality.recall_among_candidates), None)
