"""Labels that the model strongly doubts."""

from dataclasses import dataclass

from django.db import transaction

from annotation import queue
from annotation.models import BLIND, Judgement, Purpose, Task, Verdict
from catalog.clusters.generation import Generation
from catalog.models import Dataset

LEAST_DOUBT = 0.9


@dataclass(frozen=True)
class Doubt:
    judgement: Judgement
    score: float

    @property
    def strength(self) -> float:
        return 1 - self.score if self.judgement.verdict == Verdict.SAME else self.score


def doubted(dataset: Dataset) -> list[Doubt]:
    """Answers on pairs that nobody has looked at again, the most doubted first.

    Audit answers are left out: checking only those that the model dislikes would
    flatter the model.
    """
    answers = dataset.judgements.binding().filter(
        verdict__in=(Verdict.SAME, Verdict.DIFFERENT), is_ruling=False
    )
    unchecked = answers.filter(repeats=None).exclude(purpose__in=BLIND)
    unchecked = unchecked.exclude(task__overlap__gt=1).exclude(
        task__cause=Task.Cause.DOUBTED
    )
    pairs = Generation.live(dataset).pairs
    doubts = [
        Doubt(judgement, float(pairs.scores[row]))
        for judgement in unchecked.select_related("user").order_by("pk")
        if len(judgement.record_ids) == 2
        and (row := pairs.index(*judgement.record_ids)) is not None
    ]
    return sorted(
        (doubt for doubt in doubts if doubt.strength >= LEAST_DOUBT),
        key=lambda doubt: -doubt.strength,
    )


def ask_others(dataset: Dataset) -> int:
    """Put each doubted label's question to someone other than its author."""
    with transaction.atomic():
        earlier = [doubt.judgement for doubt in doubted(dataset.lock())]
        tasks = [
            queue.question(one.record_ids, cause=Task.Cause.DOUBTED, earlier=one)
            for one in earlier
        ]
        return len(queue.enqueue(dataset, Purpose.REVIEW, tasks))
