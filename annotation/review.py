"""The questions that the product asks by itself: the closest calls of the live run."""

import numpy as np
from django.db import transaction

from annotation import queue
from annotation.models import Purpose
from catalog import settled
from catalog.models import Dataset
from catalog.regrouping import Generation
from dedup_engine.identity import NO_ID

MOST_TASKS = 200


def renew(dataset: Dataset, **_signal: object) -> None:
    wanted = _closest_calls(dataset)
    with transaction.atomic():
        dataset.lock()
        waiting = {task.pair: task.pk for task in queue.open_tasks(dataset, Purpose.REVIEW)}
        queue.retire(waiting[pair] for pair in waiting.keys() - set(wanted))
        queue.enqueue(dataset, Purpose.REVIEW, [queue.question(pair) for pair in wanted if pair not in waiting])


def _closest_calls(dataset: Dataset) -> list[queue.Pair]:
    """Pairs as near the threshold, on either side, as the review threshold is; one for any two clusters."""
    live = Generation.live(dataset)
    pairs = live.pairs
    distance = np.abs(pairs.scores - dataset.threshold)
    close = np.flatnonzero(distance <= dataset.threshold - dataset.review_threshold)
    close = close[np.argsort(distance[close], kind="stable")]
    ids = pairs.positions.align(live.memberships.values_list("record_id", "cluster"), NO_ID)
    clusters = np.sort(np.column_stack([ids[pairs.left[close]], ids[pairs.right[close]]]), axis=1)
    constraints = pairs.positions.constraints(settled.as_of(dataset, dataset.last_change).values())
    asked = queue.asked_already(dataset, [Purpose.AUDIT, Purpose.TRAIN])
    chosen: dict[tuple[int, int], queue.Pair] = {}
    for row, (first, second) in zip(close, clusters, strict=True):
        if len(chosen) == MOST_TASKS:
            break
        left, right = int(pairs.left[row]), int(pairs.right[row])
        low, high = sorted(pairs.positions.records[[left, right]].tolist())
        if first != NO_ID and (low, high) not in asked and constraints.verdict(left, right) is None:
            chosen.setdefault((first, second), (low, high))
    return list(chosen.values())
