"""An audit's frozen result, and the answers given about it.

The clusters and strata are saved when it is first drawn. Its answers then correct the
live clusters, but every figure is of the frozen ones. `sampling` draws questions, and
`projections` weighs the same answers against other thresholds.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Count, Max
from django.utils import timezone
from numpy.typing import NDArray

from annotation.answers.judgements import final_answers
from annotation.models import PASSES, Judgement, Task, Verdict
from catalog.clusters import settled
from catalog.clusters.pairs import ScoredPairs
from catalog.clusters.positions import ABSENT
from catalog.models import Dataset
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import Evidence
from evaluation.models import Audit, AuditItem, Search
from evaluation.stats.end_to_end import Figures, measure
from evaluation.stats.frame import Frame
from evaluation.stats.influence import weighty_questions
from evaluation.stats.record_answers import RecordAnswers
from evaluation.stats.record_sampling import RecordFrame
from evaluation.stats.sampling import Sample
from evaluation.stats.tallies import DIFFERENT, SAME, UNSURE, Answers

CLUSTERS_FILE, STRATA_FILE, RECORD_STRATA_FILE = (
    "clusters.npy",
    "strata.npy",
    "record-strata.npy",
)


def frame_of(audit: Audit, pairs: ScoredPairs, clusters: NDArray[np.int64]) -> Frame:
    found = Evidence.load(audit.run.evidence_folder)
    return Frame(
        clusters,
        pairs.left,
        pairs.right,
        pairs.scores,
        found.sources,
        found.scope.value,
        not audit.uniform,
    )


def verdict_on(pair: tuple[int, int], judgement: Judgement | None) -> int:
    """A ruling may have come from another kind of question, so this reads what the
    judgement asserts.
    """
    same = Constraints(judgement.statements).verdict(*pair) if judgement else None
    return UNSURE if same is None else SAME if same else DIFFERENT


def verdicts_on_record(task: Task, judgement: Judgement) -> dict[int, int]:
    """For each record offered or found. One that was left unticked is different."""
    asserted = Constraints(judgement.statements)
    same = [
        record
        for record in judgement.record_ids
        if asserted.verdict(task.left_id, record)
    ]
    verdicts = dict.fromkeys(task.listed, DIFFERENT) | dict.fromkeys(
        judgement.doubtful, UNSURE
    )
    return {
        record: verdict
        for record, verdict in (verdicts | dict.fromkeys(same, SAME)).items()
        if record != task.left_id
    }


def served(tasks: Sequence[Task], answers: Mapping[int, Judgement]) -> list[int]:
    """The places of the tasks that count: those up to the last answered one.

    Among them, one that someone has just been handed, or whose record is withdrawn, was
    not passed over.
    """
    now = timezone.now()
    end = max(
        (place + 1 for place, task in enumerate(tasks) if task.pk in answers), default=0
    )
    pending = {
        task.pk
        for task in tasks
        if task.state == Task.State.WITHDRAWN
        or (task.holder_id and task.lease_ends and task.lease_ends > now)
    }
    return [
        place
        for place in range(end)
        if tasks[place].pk in answers or tasks[place].pk not in pending
    ]


class Snapshot:
    """An audit, read into arrays."""

    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.pairs = ScoredPairs.of(audit.run)

    @cached_property
    def frame(self) -> Frame:
        frame = frame_of(
            self.audit, self.pairs, np.load(self.audit.folder / CLUSTERS_FILE)
        )
        # As they were when the sample was drawn, whatever bands the sampler would
        # choose now.
        frame.strata = np.load(self.audit.folder / STRATA_FILE)
        return frame

    @cached_property
    def record_frame(self) -> RecordFrame:
        frame = RecordFrame(self.frame)
        frame.strata = np.load(self.audit.folder / RECORD_STRATA_FILE)
        return frame

    @cached_property
    def decisions(self) -> settled.Decisions:
        """Those of the time it was drawn.

        Under its own answers, any clustering would look perfect.
        """
        return settled.as_of(self.audit.dataset, self.audit.change)

    @cached_property
    def constraints(self) -> Constraints:
        return self.pairs.positions.constraints(self.decisions.values())

    @cached_property
    def items(self) -> list[AuditItem]:
        return list(self.audit.items.select_related("task").order_by("task__rank"))

    @cached_property
    def pair_tasks(self) -> list[Task]:
        return [item.task for item in self.items if item.task.kind == Task.Kind.PAIR]

    @cached_property
    def record_tasks(self) -> list[Task]:
        return [item.task for item in self.items if item.task.kind == Task.Kind.RECORD]

    @cached_property
    def drawn(self) -> Sample:
        ends = self.pairs.positions.of(
            [task.record_ids for task in self.pair_tasks]
        ).reshape(-1, 2)
        strata = [
            item.stratum for item in self.items if item.task.kind == Task.Kind.PAIR
        ]
        return Sample(ends[:, 0], ends[:, 1], np.array(strata, dtype=np.int64))

    @cached_property
    def drawn_records(self) -> NDArray[np.int64]:
        return self.pairs.positions.of([task.left_id for task in self.record_tasks])

    @cached_property
    def judgements(self) -> dict[int, Judgement]:
        """The answer that counts for each answered task."""
        return final_answers(item.task_id for item in self.items)

    @cached_property
    def _dealt_with(self) -> dict[int, Judgement]:
        passes = Judgement.objects.standing().filter(
            task__in=self.audit.items.values("task"), verdict__in=PASSES
        )
        return {
            judgement.task_id or 0: judgement for judgement in passes
        } | self.judgements

    @cached_property
    def served_pairs(self) -> list[Task]:
        return [
            self.pair_tasks[place]
            for place in served(self.pair_tasks, self._dealt_with)
        ]

    @cached_property
    def served_records(self) -> list[Task]:
        return [
            self.record_tasks[place]
            for place in served(self.record_tasks, self._dealt_with)
        ]

    @cached_property
    def answers(self) -> Answers:
        """A pair that was passed over counts as unsure, since people skip the hard
        ones.
        """
        places, drawn = served(self.pair_tasks, self._dealt_with), self.drawn
        verdicts = np.array(
            [
                verdict_on(task.pair, self.judgements.get(task.pk))
                for task in self.served_pairs
            ]
        )
        return Answers(
            drawn.left[places], drawn.right[places], drawn.stratum[places], verdicts
        )

    @cached_property
    def record_answers(self) -> RecordAnswers:
        """A duplicate that came after the result was frozen is no part of it."""
        given = [self.judgements.get(task.pk) for task in self.served_records]
        decided = [bool(one and one.verdict != Verdict.UNSURE) for one in given]
        rows = [
            (place, record, verdict, record in task.listed)
            for place, (task, judgement) in enumerate(
                zip(self.served_records, given, strict=True)
            )
            if judgement and decided[place]
            for record, verdict in verdicts_on_record(task, judgement).items()
        ]
        item, other, verdict, offered = np.array(rows, dtype=np.int64).reshape(-1, 4).T
        other, records = (
            self.pairs.positions.of(ids)
            for ids in (other, [t.left_id for t in self.served_records])
        )
        columns = (
            column[other != ABSENT] for column in (item, other, verdict, offered)
        )
        return RecordAnswers(self.record_frame, records, np.array(decided), *columns)

    @cached_property
    def answered_pairs(self) -> NDArray[np.int64]:
        """The rows left, right and verdict, for each distinct pair of either sample."""
        pairs, records = self.answers, self.record_answers
        ends = np.sort(
            np.r_[
                np.c_[pairs.left, pairs.right],
                np.c_[records.records[records.item], records.other],
            ]
        )
        first = np.sort(np.unique(ends, axis=0, return_index=True)[1])
        return np.c_[ends, np.r_[pairs.verdict, records.verdict]][first].T

    @cached_property
    def figures(self) -> Figures:
        return measure(self.answers, self.record_answers)

    @property
    def supports_figures(self) -> bool:
        return any(vars(self.figures).values())

    @cached_property
    def searched(self) -> int:
        """The answered records for which there is evidence of a search.

        A spreadsheet logs none, so there a single added duplicate vouches for all its
        records.
        """
        answered = [
            (task, self.judgements[task.pk])
            for task in self.record_tasks
            if task.pk in self.judgements
        ]
        logged = set(
            Search.objects.filter(task__in=self.audit.items.values("task")).values_list(
                "task", flat=True
            )
        )
        added = [
            judgement
            for task, judgement in answered
            if set(judgement.record_ids) - set(task.record_ids)
        ]
        from_files = any(
            judgement.channel == Judgement.Channel.FILE for judgement in added
        )
        return sum(
            task.pk in logged
            or one in added
            or (from_files and one.channel == Judgement.Channel.FILE)
            for task, one in answered
        )

    @cached_property
    def under_second_look(self) -> set[int]:
        """The records that someone may yet be asked about blind."""
        return {
            item.task.left_id
            for item in self.items
            if item.task.state == Task.State.SECOND
        }

    @cached_property
    def weighty_tasks(self) -> list[Task]:
        """Those whose answer alone moves a figure by two points."""
        pairs, records = weighty_questions(self.answers, self.record_answers)
        tasks = [
            *(self.served_records[at] for at in records),
            *(self.served_pairs[at] for at in pairs),
        ]
        return [task for task in tasks if task.pk in self.judgements]


def current(dataset: Dataset) -> Snapshot | None:
    """The newest audit that supports a figure."""
    snapshots: Iterator[Snapshot] = map(Snapshot, dataset.audits.order_by("-number"))
    return next((one for one in snapshots if one.supports_figures), None)


def history(dataset: Dataset, most: int) -> list[Audit]:
    """The newest audits that support a figure, oldest first, with fresh `figures`."""
    found = []
    for audit in dataset.audits.select_related("run").order_by("-number"):
        if (mark := _mark(audit)) != audit.figures_mark:
            audit.figures, audit.figures_mark = asdict(Snapshot(audit).figures), mark
            audit.save(update_fields=["figures", "figures_mark"])
        if any(audit.figures.values()):
            found.append(audit)
        if len(found) == most:
            break
    return found[::-1]


def _mark(audit: Audit) -> dict[str, Any]:
    given = Judgement.objects.filter(task__in=audit.items.values("task"))
    return given.aggregate(
        last=Max("pk"), undone=Count("retracted_at"), overruled=Count("superseded_by")
    )
