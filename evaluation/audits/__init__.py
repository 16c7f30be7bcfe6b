"""An audit's frozen result, and the answers given about it.

The clusters and strata are saved when it is first drawn. Its answers then correct the
live clusters, but every figure is of the frozen ones. `sampling` draws questions,
`second_looks` asks them again, and `projections` weighs the same answers against other
thresholds.
"""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Count, Max
from numpy.typing import NDArray

from annotation.answers.judgements import final_answers
from annotation.models import Judgement, Task, Verdict
from catalog.clusters import settled
from catalog.clusters.pairs import ScoredPairs
from catalog.clusters.positions import ABSENT
from catalog.models import Dataset, Run
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import Evidence
from evaluation.audits.verdicts import opinions_on, verdicts_of
from evaluation.models import Audit, AuditItem, Search
from evaluation.stats.end_to_end import Figures, measure
from evaluation.stats.frame import Frame, Ints
from evaluation.stats.influence import weighty_questions
from evaluation.stats.looks import Looks, Repeats
from evaluation.stats.record_answers import RecordAnswers
from evaluation.stats.record_sampling import RecordFrame
from evaluation.stats.sampling import Sample
from evaluation.stats.slips import Range, Rate
from evaluation.stats.tallies import DIFFERENT, UNSURE, Answers

CLUSTERS_FILE, STRATA_FILE, RECORD_STRATA_FILE = (
    "clusters.npy",
    "strata.npy",
    "record-strata.npy",
)


def frame_of(run: Run, clusters: NDArray[np.int64], banded: bool = True) -> Frame:
    pairs, found = ScoredPairs.of(run), Evidence.load(run.evidence_folder)
    return Frame(
        clusters,
        pairs.left,
        pairs.right,
        pairs.scores,
        found.sources,
        found.scope.value,
        banded,
    )


class Snapshot:
    """An audit, read into arrays."""

    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.pairs = ScoredPairs.of(audit.run)

    @cached_property
    def frame(self) -> Frame:
        frame = frame_of(self.audit.run, np.load(self.audit.folder / CLUSTERS_FILE))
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
    def repeats(self) -> list[Task]:
        """The second looks."""
        return [one.task for one in self.audit.second_looks.select_related("task")]

    @cached_property
    def awaited(self) -> list[Task]:
        """The tasks that wait for a further look."""
        return [
            *(one for one in self.repeats if one.state == Task.State.OPEN),
            *(one.task for one in self.items if one.task.state == Task.State.SECOND),
        ]

    @cached_property
    def opinions(self) -> dict[int, list[Judgement]]:
        tasks = (*self.pair_tasks, *self.record_tasks, *self.repeats)
        return opinions_on(task.pk for task in tasks)

    @cached_property
    def served_pairs(self) -> list[Task]:
        """Those that someone answered or passed over. The rest are still open."""
        return [task for task in self.pair_tasks if task.pk in self.opinions]

    @cached_property
    def served_records(self) -> list[Task]:
        return [task for task in self.record_tasks if task.pk in self.opinions]

    @property
    def left_open(self) -> int:
        """The questions that nobody has dealt with, though a later one is answered."""
        count = 0
        for tasks in (self.pair_tasks, self.record_tasks):
            done = [at for at, task in enumerate(tasks) if task.pk in self.opinions]
            count += sum(
                task.state == Task.State.OPEN
                and not task.holder_id
                and task.pk not in self.opinions
                for task in tasks[: max(done, default=0)]
            )
        return count

    @cached_property
    def looks(self) -> Looks:
        """A pair that was passed over is unsure, since people skip the hard ones."""
        firsts, again = dict[int, dict[int, int]](), []
        drawn = {item.task_id for item in self.items}
        for task in (*self.served_pairs, *self.served_records, *self.repeats):
            first = firsts[task.pk] = {}
            for other, verdict, is_ruling in self._verdicts(task):
                is_first = task.pk in drawn and other not in first
                if is_first:
                    first[other] = verdict
                if is_ruling or not is_first:
                    again.append((task.left_id, other, verdict, is_ruling))
        rows = np.array(again, dtype=np.int64).reshape(-1, 4)
        rows[:, :2] = self.pairs.positions.of(rows[:, :2])
        repeats = Repeats.of(rows[(rows[:, :2] != ABSENT).all(axis=1)])
        return Looks(self._on_pairs(firsts), self._on_records(firsts), repeats)

    def _verdicts(self, task: Task) -> list[tuple[int, int, bool]]:
        """Each look's other record, its verdict, and whether it is a lead's ruling."""
        found: list[tuple[int, int, bool]] = []
        for answer in self.opinions.get(task.pk, ()):
            verdicts = verdicts_of(task, answer)
            if answer.is_ruling and answer.verdict == Verdict.MATCHES:
                # The lead saw what others had found by searching, too.
                verdicts = {other: DIFFERENT for other, *_ in found} | verdicts
            found += [(*one, answer.is_ruling) for one in verdicts.items()]
        return found

    def _on_pairs(self, firsts: dict[int, dict[int, int]]) -> Answers:
        served, drawn = [task.pk in firsts for task in self.pair_tasks], self.drawn
        verdicts = [
            firsts[task.pk].get(task.right_id or 0, UNSURE)
            for task in self.served_pairs
        ]
        ends = (column[served] for column in (drawn.left, drawn.right, drawn.stratum))
        return Answers(next(ends), next(ends), next(ends), np.array(verdicts))

    def _on_records(self, firsts: dict[int, dict[int, int]]) -> RecordAnswers:
        """A duplicate that came after the result was frozen is no part of it."""
        tasks, positions = self.served_records, self.pairs.positions
        decided = [
            any(one.verdict != Verdict.UNSURE for one in self.opinions[task.pk])
            for task in tasks
        ]
        rows = [
            (place, record, verdict, record in task.listed)
            for place, task in enumerate(tasks)
            for record, verdict in firsts[task.pk].items()
        ]
        item, other, verdict, offered = np.array(rows, dtype=np.int64).reshape(-1, 4).T
        other, records = positions.of(other), positions.of([t.left_id for t in tasks])
        columns = (one[other != ABSENT] for one in (item, other, verdict, offered))
        return RecordAnswers(self.record_frame, records, np.array(decided), *columns)

    @cached_property
    def _standing(self) -> tuple[Answers, RecordAnswers]:
        return self.looks.standing()

    @property
    def answers(self) -> Answers:
        return self._standing[0]

    @property
    def record_answers(self) -> RecordAnswers:
        return self._standing[1]

    @property
    def answered_pairs(self) -> tuple[Ints, Ints, Ints]:
        """Left, right and verdict, for each distinct pair of either sample."""
        return self.looks.left, self.looks.right, self.looks.verdict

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
            (task, self.opinions[task.pk][0])
            for task in self.record_tasks
            if self.opinions.get(task.pk)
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
            record
            for task in self.awaited
            for record in (task.left_id, task.right_id)
            if record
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


def slips(dataset: Dataset) -> Range:
    """The slip rate on pairs that may be hard: the audit's, or else the usual one."""
    snapshot = current(dataset)
    return snapshot.looks.hiding if snapshot else Rate().range


def history(dataset: Dataset, most: int) -> list[Audit]:
    """The newest audits that support a figure, oldest first, with fresh `figures`."""
    found = []
    for audit in dataset.audits.select_related("run").order_by("-number"):
        if (mark := answers_mark(audit)) != audit.figures_mark:
            audit.figures, audit.figures_mark = asdict(Snapshot(audit).figures), mark
            audit.save(update_fields=["figures", "figures_mark"])
        if any(audit.figures.values()):
            found.append(audit)
        if len(found) == most:
            break
    return found[::-1]


def answers_mark(audit: Audit) -> dict[str, Any]:
    """It changes whenever the audit's answers do."""
    return audit.answers.aggregate(
        given=Count("pk"),
        last=Max("pk"),
        undone=Count("retracted_at"),
        overruled=Count("superseded_by"),
    )
