"""Labels that the other evidence contradicts."""

from dataclasses import dataclass

import numpy as np
from django.db import transaction

from annotation.models import BLIND, Judgement, Purpose, Task, Verdict
from annotation.queue import Pair, second_looks
from catalog.clusters.generation import Generation
from catalog.models import Dataset

LEAST_DOUBT = 0.9
# In a model's folder: each label's score by a model that learnt from the others.
HELD_OUT_FILE = "held-out.npz"


@dataclass(frozen=True)
class Doubt:
    judgement: Judgement
    score: float
    is_queued: bool

    @property
    def strength(self) -> float:
        return 1 - self.score if self.judgement.verdict == Verdict.SAME else self.score


def doubted(dataset: Dataset) -> list[Doubt]:
    """Answers on pairs that nobody has looked at again, the most doubted first.

    Blind answers are left out: checking only those that the model dislikes would
    flatter the model.
    """
    answers = dataset.judgements.binding().filter(
        verdict__in=(Verdict.SAME, Verdict.DIFFERENT), is_ruling=False
    )
    repeats = dataset.tasks.filter(cause=Task.Cause.DOUBTED, earlier__isnull=False)
    states = dict(repeats.values_list("earlier", "state"))
    unchecked = (
        answers.exclude(purpose__in=BLIND)
        .exclude(task__overlap__gt=1)
        .exclude(task__cause=Task.Cause.DOUBTED)
    )
    pairs, held_out = Generation.live(dataset).pairs, _held_out(dataset)
    doubts = []
    for judgement in unchecked.select_related("user").order_by("pk"):
        state, records = states.get(judgement.pk), judgement.record_ids
        if len(records) != 2 or state not in (None, Task.State.OPEN):
            continue
        score = held_out.get((min(records), max(records)))
        if score is None and (row := pairs.index(*records)) is not None:
            score = float(pairs.scores[row])
        if score is not None:
            doubts.append(Doubt(judgement, score, is_queued=bool(state)))
    return sorted(
        (doubt for doubt in doubts if doubt.strength >= LEAST_DOUBT),
        key=lambda doubt: -doubt.strength,
    )


def _held_out(dataset: Dataset) -> dict[Pair, float]:
    """For the labels that the active model learnt from. It is fair to judge others."""
    version = dataset.active_model
    if not (version and (path := version.folder / HELD_OUT_FILE).exists()):
        return {}
    with np.load(path) as stored:
        pairs, scores = stored["pairs"].tolist(), stored["scores"].tolist()
    return dict(zip(map(tuple, pairs), scores, strict=True))


def ask_again(dataset: Dataset) -> int:
    """Queue for review those that are not queued yet."""
    with transaction.atomic():
        questions = [
            (doubt.judgement.record_ids, doubt.judgement)
            for doubt in doubted(dataset.lock())
            if not doubt.is_queued
        ]
        return len(second_looks.ask(dataset, Purpose.REVIEW, questions))
