"""An audit's frozen result, and the answers given about it."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from annotation.models import Judgement, Task, Verdict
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
        right = positions.of([item.task.record_ids[1] for item in self.items])
        return Sample(left, right, np.array([item.stratum for item in self.items], dtype=np.int64))

    @cached_property
    def judgements(self) -> dict[int | None, Judgement]:
        """For each answered task, its first definite answer, or else an unsure one."""
        given = Judgement.objects.standing().filter(task__in=self.audit.items.values("task"))
        ordered = sorted(given, key=lambda judgement: (judgement.verdict == Verdict.UNSURE, judgement.pk), reverse=True)
        return {judgement.task_id: judgement for judgement in ordered}

    @cached_property
    def served(self) -> list[int]:
        """The places of the items that count: those up to the last answered one.

        Among them, one that someone has just been handed, or whose record is withdrawn, was not passed over.
        """
        tasks, now = [item.task for item in self.items], timezone.now()
        end = max((place + 1 for place, task in enumerate(tasks) if task.pk in self.judgements), default=0)
        pending = {t.pk for t in tasks if t.state == Task.State.WITHDRAWN or (t.lease_ends and t.lease_ends > now)}
        return [place for place in range(end) if tasks[place].pk in self.judgements or tasks[place].pk not in pending]

    @cached_property
    def answers(self) -> Answers:
        """An item that was passed over counts as unsure, since people skip the hard ones."""
        given = [self.judgements.get(self.items[place].task_id) for place in self.served]
        verdicts = np.array([_CODES[one.verdict] if one else UNSURE for one in given], dtype=np.int64)
        return Answers(
            self.drawn.left[self.served], self.drawn.right[self.served], self.drawn.stratum[self.served], verdicts
        )

    @cached_property
    def quality(self) -> Quality:
        return estimate(self.frame, self.answers)

    def weighty_judgements(self) -> list[Judgement]:
        """The answers that alone move a figure by two points, the weightiest first."""
        tasks = (self.items[self.served[at]].task_id for at in influential(self.frame, self.answers))
        return [self.judgements[task] for task in tasks if task in self.judgements]


def current(dataset: Dataset) -> Snapshot | None:
    """The newest audit that supports a figure."""
    snapshots: Iterator[Snapshot] = map(Snapshot, dataset.audits.order_by("-number"))
    return next((one for one in snapshots if one.quality.precision or one.quality.recall_among_candidates), None)
