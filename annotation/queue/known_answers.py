"""Tests: questions whose answer is known, mixed in among a person's tasks."""

import random

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotation.models import Judgement, Sighting, Task
from catalog.accounts.models import User
from catalog.models import Dataset

LATEST = 50


def before(task: Task, user: User, share: float | None) -> list[Task]:
    """By chance, a test to ask before a task that this person has just been given."""
    is_due = task.kind == Task.Kind.PAIR and random.random() < (share or 0)
    return [test] if is_due and (test := _new_test(task, user)) else []


def known(dataset: Dataset | int) -> QuerySet[Judgement]:
    """The answers on pairs that a lead ruled, or that two people gave apart, and whose
    records are as they were.
    """
    binding = Judgement.objects.binding()
    seconded = binding.filter(task=OuterRef("task"), user__lt=OuterRef("user"))
    changed = Sighting.objects.filter(
        Q(record__withdrawn=True) | Q(version__lt=F("record__version"))
    )
    sure = binding.filter(
        Q(is_ruling=True) | Q(Exists(seconded)),
        dataset=dataset,
        task__kind=Task.Kind.PAIR,
    )
    return sure.exclude(Exists(changed.filter(judgement=OuterRef("pk"))))


def _new_test(beside: Task, user: User) -> Task | None:
    answered = Judgement.objects.filter(task=OuterRef("task"), user=user)
    tested = Task.objects.filter(
        earlier__task=OuterRef("task"), holder=user, is_test=True
    )
    unseen = list(
        known(beside.dataset_id)
        .exclude(Exists(answered))
        .exclude(Exists(tested))
        .order_by("-pk")[:LATEST]
    )
    if not unseen:
        return None
    # As many "same" as "different" where there are both, so that always pressing one
    # key scores about half.
    verdict = random.choice(sorted({judgement.verdict for judgement in unseen}))
    expected = random.choice(
        [judgement for judgement in unseen if judgement.verdict == verdict]
    )
    left, right = expected.record_ids
    looks = {
        name: getattr(beside, name)
        for name in ("dataset_id", "purpose", "cause", "stage", "rank")
    }
    return Task.objects.create(
        left_id=left,
        right_id=right,
        earlier=expected,
        is_test=True,
        state=Task.State.TEST,
        holder=user,
        **looks,
    )
