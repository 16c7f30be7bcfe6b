"""The judgements that a model may learn from, as labelled pairs."""

import random
from collections.abc import Iterator
from itertools import combinations, pairwise

from annotation.models import Judgement
from annotation.queue import Pair
from catalog.models import Dataset
from evaluation import audits
from evaluation.models import AuditItem

# One correction of a large cluster implies thousands of pairs, but it is still one look by one person.
PAIRS_PER_CORRECTION = 5


def training_labels(dataset: Dataset) -> dict[Pair, bool]:
    """Whether each labelled pair is the same. An audit's answers count only once a newer audit has replaced it."""
    current = audits.current(dataset)
    held_out = AuditItem.objects.filter(
        audit__dataset=dataset, audit__number__gte=current.audit.number if current else 0
    )
    judgements = dataset.judgements.binding().exclude(task__in=held_out.values("task")).order_by("pk")
    return {(min(pair), max(pair)): same for judgement in judgements for pair, same in _pairs(judgement)}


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
