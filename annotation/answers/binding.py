"""Turning judgements into decisions, and back. All of it needs the dataset's lock."""

from collections.abc import Iterable, Sequence

from annotation.models import BLIND, INDEFINITE, Judgement, Sighting, Task, Verdict
from annotation.queue import live_review, task_states
from catalog.bulk import batches, update_rows
from catalog.clusters import decisions
from catalog.models import Dataset


def bind(dataset: Dataset, judgements: Sequence[Judgement]) -> None:
    """Give each saved judgement its decision, or hold it if it contradicts those that
    bind.
    """
    judgements = [judgement for judgement in judgements if not judgement.is_test]
    replaced = [
        earlier
        for judgement in judgements
        for earlier in _supersede(dataset, judgement)
    ]
    definite = [judgement for judgement in judgements if judgement.statements]
    proposals = [
        decisions.Proposal(one.statements, one.purpose in BLIND, revives=one.decision)
        for one in definite
    ]
    for judgement, decision in zip(
        definite, decisions.decide(dataset, proposals), strict=True
    ):
        judgement.decision, judgement.held = decision, decision is None
    update_rows(
        Judgement,
        ["decision_id", "held"],
        ((one.decision_id, one.held, one.pk) for one in definite),
    )
    _follow(
        dataset,
        [one for one in (*judgements, *replaced) if one.decision or one.is_ruling],
    )
    if any(earlier.decision for earlier in replaced):
        free_held(dataset)


def free_held(dataset: Dataset) -> None:
    """Bind the held judgements whose way is clear now."""
    held = dataset.judgements.for_lead().filter(held=True).order_by("pk")
    for judgement in held:
        judgement.refresh_from_db()  # one before it may have superseded it
        if judgement.is_held and not _chain(judgement):
            bind(dataset, [judgement])


def may_replace(judgement: Judgement) -> bool:
    """A ruling replaces the earlier answers to its question, and so does a definite
    answer after a record changed. A split may replace its author's earlier ones, and a
    second look its author's doubted label.
    """
    asked_again = (
        judgement.task is not None and judgement.task.cause == Task.Cause.CHANGED
    )
    return (
        judgement.is_ruling
        or _is_cluster_split(judgement)
        or _is_change_of_mind(judgement)
        or (asked_again and judgement.verdict not in INDEFINITE)
    )


def _is_change_of_mind(judgement: Judgement) -> bool:
    task = judgement.task
    doubted = task.earlier if task and task.purpose not in BLIND else None
    return bool(
        doubted
        and doubted.user_id == judgement.user_id
        and judgement.verdict not in (*INDEFINITE, doubted.verdict)
    )


def _is_cluster_split(judgement: Judgement) -> bool:
    return judgement.verdict == Verdict.SPLIT and not (
        judgement.task_id or judgement.is_ruling
    )


def own_splits(user: int | None, records: Iterable[int]) -> list[Judgement]:
    """Those that bind any of these records, oldest first, without rulings."""
    splits = Judgement.objects.binding().filter(
        user=user, verdict=Verdict.SPLIT, is_ruling=False
    )
    found = {
        one
        for ids in batches(records)
        for one in splits.filter(
            pk__in=Sighting.objects.filter(record__in=ids).values("judgement")
        ).select_related("decision")
    }
    return sorted(found, key=lambda one: one.pk)


def replaced_by(judgement: Judgement) -> list[Judgement]:
    if _is_cluster_split(judgement):
        records = set(judgement.record_ids)
        return [
            earlier
            for earlier in own_splits(judgement.user_id, records)
            if earlier != judgement and records.issuperset(earlier.record_ids)
        ]
    others = same_question(judgement) if may_replace(judgement) else []
    if judgement.channel == Judgement.Channel.MAJORITY:
        return [
            earlier
            for earlier in others
            if earlier.purpose in BLIND and not (earlier.is_ruling and earlier.user_id)
        ]
    if judgement.task and not judgement.is_ruling:
        if _is_change_of_mind(judgement):
            return [one for one in others if one == judgement.task.earlier]
        return [
            earlier
            for earlier in others
            if earlier.created_at < judgement.task.created_at
        ]
    return others


def same_question(judgement: Judgement) -> list[Judgement]:
    """The other judgements in force on its task, or on exactly its records; oldest
    first.
    """
    records = set(judgement.record_ids)
    # Of a record task's records, only the first is in every answer.
    shared = judgement.task.left_id if judgement.task else judgement.record_ids[0]
    near = Judgement.objects.in_force().filter(records=shared).exclude(pk=judgement.pk)
    return [
        other
        for other in near.select_related("user", "decision").order_by("pk")
        if set(other.record_ids) == records
        or (other.task_id and other.task_id == judgement.task_id)
    ]


def _supersede(dataset: Dataset, judgement: Judgement) -> list[Judgement]:
    """What it replaces stays in force if it would be held all the same."""
    replaced = [
        earlier for earlier in replaced_by(judgement) if earlier.pk < judgement.pk
    ]
    if not replaced or _chain(judgement):
        return []
    decisions.retract(
        dataset, [earlier.decision for earlier in replaced if earlier.decision]
    )
    Judgement.objects.filter(pk__in=[earlier.pk for earlier in replaced]).update(
        superseded_by=judgement
    )
    return replaced


def _chain(judgement: Judgement) -> list[int]:
    replaced = [
        earlier.decision_id
        for earlier in replaced_by(judgement)
        if earlier.pk < judgement.pk
    ]
    return decisions.chain_against(
        judgement.statements, without=[decision for decision in replaced if decision]
    )


def standing_against(judgement: Judgement) -> list[Judgement]:
    """The chain of earlier judgements that a held one contradicts."""
    chain = _chain(judgement)
    found = Judgement.objects.filter(decision__in=chain).select_related("user")
    return sorted(found, key=lambda earlier: chain.index(earlier.decision_id or 0))


def unbind(dataset: Dataset, retracted: Sequence[Judgement]) -> None:
    """Take away the effect of judgements just retracted.

    What they replaced or blocked takes effect.
    """
    made = [
        one.decision for one in retracted if one.decision and not one.superseded_by_id
    ]
    decisions.retract(dataset, made)
    restored = []
    for judgement in _superseding(dataset, retracted):
        judgement.refresh_from_db()  # a later one may have passed it on
        replaced = list(judgement.superseded.order_by("pk"))
        judgement.superseded.update(superseded_by=judgement.superseded_by_id)
        if not judgement.superseded_by_id:
            restored += [earlier.pk for earlier in replaced]
    for earlier in Judgement.objects.in_force().filter(pk__in=restored).order_by("pk"):
        bind(dataset, [earlier])
    if made:
        free_held(dataset)
    _follow(dataset, retracted)


def _follow(dataset: Dataset, judgements: Sequence[Judgement]) -> None:
    records = (record for one in judgements for record in one.record_ids)
    live_review.follow(dataset, task_states.refresh_settled(records))


def _superseding(dataset: Dataset, judgements: Sequence[Judgement]) -> list[Judgement]:
    """Those of them that replaced others, newest first."""
    replacing = set(
        dataset.judgements.exclude(superseded_by=None).values_list(
            "superseded_by", flat=True
        )
    )
    return sorted(
        (one for one in judgements if one.pk in replacing), key=lambda one: -one.pk
    )
