"""The judgements that a model may learn from, as labelled pairs."""

import random
from collections.abc import Iterator
from itertools import combinations, pairwise

from django.db.models import QuerySet

from annotation.models import Judgement
from annotation.queue import Pair
from catalog.models import Dataset
from evaluation import audits
from evaluation.models import AuditItem

# One correction of a large cluster implies thousands of pairs, but it is still one look by one person.
PAIRS_PER_CORRECTION = 5


def training_labels(dataset: Dataset) -> dict[Pair, bool]:
    """Whether each labelled pair is the same."""
    judgements = _usable(dataset).order_by("pk")
    return {(min(pair), max(pair)): same for judgement in judgements for pair, same in _pairs(judgement)}


def release_replaced_audits(dataset: Dataset) -> None:
    """Let the matcher learn aliases, too, from the answers that training may now use."""
    dataset.decisions.filter(held_out=True, pk__in=_usable(dataset).values("decision")).update(held_out=False)


def _usable(dataset: Dataset) -> QuerySet[Judgement]:
    """An audit's answers count only once a newer audit has replaced it."""
    current = audits.current(dataset)
    measuring = AuditItem.objects.filter(
        audit__dataset=dataset, audit__number__gte=current.audit.number if current else 0
    )
    return dataset.judgements.binding().exclude(task__in=measuring.values("task"))


def _pairs(judgement: Judgement) -> Iterator[tuple[Pair, bool]]:
    rng = random.Random(judgement.pk)
    groups = [rng.sample(group, len(group)) for group in rng.sample(judgement.groups, len(judgement.groups))]
    same = [pair for group in groups for pair in pairwise(group)]
    different = [
        pair
        for first, second in combinations(groups[:PAIRS_PER_CORRECTION], 2)
        for pair in ((one, other) for one in first[:2] for other in second[:2])
    ]
    for pairs, verdict in ((same, True), (different, False)):
        yield from ((pair, verdict) for pair in rng.sample(pairs, min(len(pairs), PAIRS_PER_CORRECTION)))
