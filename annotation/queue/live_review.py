"""Records that live matching is unsure about: each waits for an urgent question.

What to ask is worked out anew from scores and decisions whenever those change, so undo,
rulings and runs need no rules of their own. All of it needs the dataset's lock.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from django.db.models import Q

from annotation import queue
from annotation.models import Judgement, LiveReview, Purpose, Task, Verdict
from annotation.queue import task_states
from catalog.bulk import batches
from catalog.clusters import events, settled
from catalog.clusters.generation import Generation
from catalog.models import ClusterEvent, Dataset
from dedup_engine.constraints import Constraints


def follow_matching(dataset: Dataset, records: Collection[int]) -> None:
    """For records that have just been matched."""
    _review(dataset, records, _reviews(dataset, records))


def follow(dataset: Dataset, records: Iterable[int]) -> None:
    """For records about which something has just been decided or undone."""
    if dataset.wanted_change and (reviews := _reviews(dataset, records)):
        _review(dataset, reviews, reviews)


def follow_withdrawals(dataset: Dataset) -> None:
    """The whole queue follows, and a record whose question has left it gets another."""
    task_states.follow_withdrawals(dataset)
    stranded = dataset.live_reviews.filter(task__state=Task.State.WITHDRAWN)
    follow(dataset, stranded.values_list("record", flat=True))


def _reviews(dataset: Dataset, records: Iterable[int]) -> dict[int, LiveReview]:
    return {
        review.record_id: review
        for ids in batches(records)
        for review in LiveReview.objects.filter(record__in=ids)
    }


def _review(
    dataset: Dataset, records: Collection[int], reviews: dict[int, LiveReview]
) -> None:
    live = Generation.live(dataset)
    doubts = _Doubts(live, records)
    asked = {one: other for one in records if (other := doubts.question(one))}
    if not (asked or reviews):
        return
    tasks = _tasks(dataset, asked)
    pending, decided = {}, {}
    for record in sorted({*asked, *reviews}):
        was, task = reviews.get(record), tasks.get(record)
        if (cluster := doubts.cluster.get(record)) is None:
            LiveReview.objects.filter(record=record).delete()
            continue
        if task and not (was and was.task_id):
            pending[record] = cluster
        elif not task and was and (was.task_id or was.cluster != cluster):
            decided[record] = cluster
        LiveReview(record_id=record, dataset=dataset, task=task, cluster=cluster).save()
    unneeded = dataset.tasks.filter(
        pk__in=[one.task_id for one in reviews.values()], state=Task.State.OPEN
    ).exclude(pk__in=dataset.live_reviews.exclude(task=None).values("task"))
    queue.retire(unneeded.values_list("pk", flat=True))
    events.log_records(dataset, ClusterEvent.Kind.PENDING, pending)
    events.log_records(dataset, ClusterEvent.Kind.DECIDED, decided, doubts.masters)


def _tasks(dataset: Dataset, asked: dict[int, int]) -> dict[int, Task]:
    """For each record, the task that pairs it with the other; queued if it is new."""
    earlier = dataset.tasks.filter(cause=Task.Cause.LIVE, is_test=False).exclude(
        state=Task.State.RETIRED
    )
    by_pair = {
        task.pair: task
        for ids in batches(asked)
        for task in earlier.filter(Q(left__in=ids) | Q(right__in=ids))
    }
    tasks = {
        record: by_pair.setdefault(
            (min(record, other), max(record, other)),
            queue.question((record, other), cause=Task.Cause.LIVE),
        )
        for record, other in asked.items()
    }
    if new := [task for task in by_pair.values() if not task.pk]:
        queue.enqueue(dataset, Purpose.REVIEW, new)
    return tasks


class _Doubts:
    """A score is unsure from the review threshold up, and as far above the threshold,
    in proportion to the room that there is.
    """

    def __init__(self, live: Generation, records: Collection[int]) -> None:
        threshold = (live.run or live.dataset).threshold
        floor = min(live.dataset.review_threshold, threshold)
        self._sure = 1 - (1 - threshold) * (floor / threshold if threshold else 1)
        links = live.near(records)
        links = links.take(links.score >= floor)
        self._candidates = defaultdict(list)
        for left, right, score in zip(
            links.left.tolist(), links.right.tolist(), links.score.tolist(), strict=True
        ):
            self._candidates[left].append((score, right))
            self._candidates[right].append((score, left))
        self.cluster = live.ids_of({*records, *self._candidates})
        self.masters = live.masters(self.cluster.values())
        self._people = Constraints(settled.around(self._candidates).values())
        self._bonds = {
            member: bond.members
            for bond in self._people.bonds
            for member in bond.members
        }
        untold = Judgement.objects.in_force().filter(
            is_ruling=True, verdict=Verdict.UNSURE
        )
        self._untold = {
            frozenset(one.record_ids)
            for ids in batches(records)
            for one in untold.filter(records__in=ids)
        }

    def question(self, record: int) -> int | None:
        """The record that it should be compared with, if it is in doubt."""
        if (own := self.cluster.get(record)) is None:
            return None
        mates, rivals = list[tuple[float, int]](), list[int]()
        for score, other in sorted(self._candidates[record], reverse=True):
            if (
                other not in self.cluster
                or self._people.verdict(record, other) is False
            ):
                continue
            if self.cluster[other] == own:
                mates.append((score, other))
            elif not (own in self.masters and self.cluster[other] in self.masters):
                rivals.append(other)
        is_placed = bool(self._bonds.get(record, [])[1:]) or any(
            score >= self._sure for score, _other in mates
        )
        if not is_placed:
            others = [other for _score, other in mates[:1]] or rivals
        else:
            # Being sure of another offer does not say which place the two are.
            others = [other for other in rivals if self.cluster[other] in self.masters]
        untold = {
            self.cluster[other]
            for other in others
            if frozenset((record, other)) in self._untold
        }
        return next((one for one in others if self.cluster[one] not in untold), None)
