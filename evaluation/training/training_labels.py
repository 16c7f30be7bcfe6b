"""The judgements that a model may learn from, as labelled pairs."""

import random
from collections.abc import Iterator
from itertools import combinations, pairwise, product

import numpy as np
from django.db.models import QuerySet

from annotation.models import Judgement
from annotation.queue import Pair
from catalog.clusters import decisions, settled
from catalog.models import Dataset, ModelVersion
from dedup_engine.constraints import Constraints
from evaluation import audits
from evaluation.models import AuditItem, SecondLook
from evaluation.training.gate import LABELS_FILE

# One correction of a large cluster implies thousands of pairs, but it is still one look
# by one person.
PAIRS_PER_CORRECTION = 5


def training_labels(dataset: Dataset) -> dict[Pair, bool]:
    """Whether each labelled pair is the same."""
    items = _measuring(dataset)
    # A cluster that is confirmed after an audit corrected it would bring the audit's
    # answers in by the back door.
    drawn_at = {
        (min(first, other), max(first, other)): item.task.created_at
        for item in items.select_related("task").order_by("-pk")
        for first, *others in [item.task.record_ids]
        for other in others
    }
    return {
        pair: same
        for judgement in _usable(dataset, items).order_by("pk")
        for pair, same in _pairs(judgement)
        if pair not in drawn_at or judgement.created_at < drawn_at[pair]
    }


def release_replaced_audits(dataset: Dataset) -> None:
    """Let aliases be learnt from the answers that training may now use."""
    usable = _usable(dataset, _measuring(dataset))
    decisions.with_parts(usable.values("decision")).filter(held_out=True).update(
        held_out=False
    )


def _measuring(dataset: Dataset) -> QuerySet[AuditItem]:
    """The items of the current audit and of any newer one.

    Their answers train only once these are replaced.
    """
    current = audits.current(dataset)
    return AuditItem.objects.filter(
        audit__dataset=dataset,
        audit__number__gte=current.audit.number if current else 0,
    )


def _usable(dataset: Dataset, measuring: QuerySet[AuditItem]) -> QuerySet[Judgement]:
    repeats = SecondLook.objects.filter(audit__in=measuring.values("audit"))
    return dataset.judgements.binding().exclude(
        task__in=measuring.values("task").union(repeats.values("task"))
    )


def _pairs(judgement: Judgement) -> Iterator[tuple[Pair, bool]]:
    rng = random.Random(judgement.pk)
    same: list[Pair] = []
    different: list[Pair] = []
    for statement in judgement.statements:
        groups = [
            rng.sample(group, len(group))
            for group in rng.sample(statement, len(statement))
        ]
        same += [pair for group in groups for pair in pairwise(group)]
        for first, second in combinations(groups[:PAIRS_PER_CORRECTION], 2):
            different += product(first[:2], second[:2])
    for pairs, verdict in ((same, True), (different, False)):
        yield from (
            ((min(pair), max(pair)), verdict)
            for pair in rng.sample(pairs, min(len(pairs), PAIRS_PER_CORRECTION))
        )


def retracted_from(version: ModelVersion) -> int:
    """How many of the labels that it learnt from people have taken back since."""
    undone = version.dataset.judgements.filter(decision__retracted__isnull=False)
    said = {label for judgement in undone for label in _pairs(judgement)}
    if not said:
        return 0
    rows = np.load(version.folder / LABELS_FILE).tolist()
    learnt = said & {((left, right), bool(same)) for left, right, same in rows}
    named = {record for pair, _same in learnt for record in pair}
    people = Constraints(settled.around(named).values())
    return sum(people.verdict(*pair) != same for pair, same in learnt)
