"""A matched dataset whose scores a test chooses."""

from itertools import combinations

import numpy as np
from django.db import transaction

from annotation.queue import review
from catalog.clusters import decisions
from catalog.clusters.generation import Generation
from catalog.clusters.pairs import SCORES_FILE, ScoredPairs
from tests.support import load, run


def among(keys, score):
    return {f"{left} {right}": score for left, right in combinations(keys.split(), 2)}


def scored(scores, alone=0, rows=None):
    """The records that `scores` names, as {"a b": 0.7}, and some more.

    Every other pair scores nothing.
    """
    keys = sorted({key for pair in scores for key in pair.split()}) + [
        f"z{n}" for n in range(alone)
    ]
    dataset = load(
        rows
        or [{"id": key, "title": f"Vortex steel kettle model {key}"} for key in keys]
    )
    run(dataset)
    dataset.refresh_from_db()
    live, pk = Generation.live(dataset), dict(dataset.records.values_list("key", "pk"))
    chosen = np.zeros_like(live.pairs.scores)
    for pair, score in scores.items():
        row = live.pairs.index(*(pk[key] for key in pair.split()))
        assert row is not None, f"{pair} is no candidate"
        chosen[row] = score
    ScoredPairs._opened.cache_clear()
    (live.run.folder / SCORES_FILE).unlink()
    np.save(live.run.folder / SCORES_FILE, chosen)
    with transaction.atomic():
        decisions.regroup(Generation.live(dataset.lock()), list(pk.values()))
    dataset.tasks.all().delete()
    review.renew(dataset)
    return dataset
