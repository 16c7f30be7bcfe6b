"""Storing what people say, and taking it back."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from annotation import queue
from annotation.models import Judgement, Purpose, Sighting, Task, Verdict
from catalog import decisions
from catalog.bulk import batches
from catalog.errors import Refusal
from catalog.models import Dataset, Record
from dedup_engine.constraints import Groups


@dataclass(frozen=True)
class Author:
    user: User | None
    channel: Judgement.Channel


def answer(
    dataset: Dataset,
    author: Author,
    question: Task | queue.Pair,
    verdict: str,
    *,
    request_id: str = "",
    versions: Mapping[int, int] | None = None,
) -> tuple[Judgement, bool]:
    """Store an answer to a task, or on any pair. The flag is False when it had been given before.

    `versions` are those the person saw, where they may be older than the current ones.
    """
    task, (left, right) = (question, question.pair) if isinstance(question, Task) else (None, sorted(question))
    if left == right:
        raise Refusal(_("A record cannot be compared with itself."))
    groups = [[left], [right]] if verdict == Verdict.DIFFERENT else [[left, right]]
    with transaction.atomic():
        dataset.lock()
        if earlier := _repeated(dataset, author, task, (left, right), verdict, request_id):
            return earlier, False
        if task:
            Task.objects.filter(pk=task.pk).update(state=Task.State.ANSWERED, holder=None)
        purpose = task.purpose if task else Purpose.TRAIN
        return store(dataset, author, verdict, groups, purpose, versions, task=task, request_id=request_id), True


def _repeated(
    dataset: Dataset, author: Author, task: Task | None, pair: queue.Pair, verdict: str, request_id: str
) -> Judgement | None:
    if request_id and (retried := dataset.judgements.filter(request_id=request_id, user=author.user).first()):
        if (retried.verdict, tuple(retried.record_ids)) != (verdict, pair):
            raise Refusal(_("That request id was used for another answer."))
        return retried
    alike = Judgement.objects.filter(records=pair[0], verdict=verdict, task=task).filter(records=pair[1])
    if author.channel == Judgement.Channel.FILE:
        # Whoever imports a file again adds nothing, not even the rows that have since been undone.
        return alike.filter(channel=author.channel).first()
    return alike.standing().filter(user=author.user).first()


def store(
    dataset: Dataset,
    author: Author,
    verdict: str,
    groups: Groups,
    purpose: str,
    versions: Mapping[int, int] | None = None,
    **details: object,
) -> Judgement:
    """Under the lock: keep a judgement, and let it bind unless it contradicts earlier ones."""
    judgement = dataset.judgements.create(
        verdict=verdict, groups=groups, purpose=purpose, user=author.user, channel=author.channel, **details
    )
    Sighting.objects.bulk_create(
        Sighting(judgement=judgement, record_id=record, version=min(current, (versions or {}).get(record, current)))
        for ids in batches(judgement.record_ids)
        for record, current in Record.objects.filter(pk__in=ids).values_list("pk", "version")
    )
    if verdict != Verdict.UNSURE:
        _bind(dataset, judgement)
    return judgement


def _bind(dataset: Dataset, judgement: Judgement) -> None:
    with suppress(decisions.Contradiction):
        judgement.decision = decisions.decide(dataset, judgement.groups, held_out=judgement.purpose == Purpose.AUDIT)
        judgement.save(update_fields=["decision"])
        queue.refresh_settled(judgement.record_ids)


def undo(dataset: Dataset, judgement: Judgement, user: User | None) -> None:
    """Retract one whole action. Its question returns to the queue, and answers that it blocked take effect."""
    with transaction.atomic():
        dataset.lock()
        judgement.refresh_from_db()
        if judgement.retracted_at:
            return
        judgement.retracted_at, judgement.retracted_by = timezone.now(), user
        judgement.save(update_fields=["retracted_at", "retracted_by"])
        if judgement.task and not judgement.task.judgements.standing().exists():
            Task.objects.filter(pk=judgement.task.pk).update(state=Task.State.OPEN)
            queue.retire_withdrawn(dataset)
        if judgement.decision:
            decisions.retract(dataset, judgement.decision)
            for held in dataset.judgements.held().order_by("pk"):
                _bind(dataset, held)
        queue.refresh_settled(judgement.record_ids)


def standing_against(judgement: Judgement) -> list[Judgement]:
    """The chain of earlier judgements that a held one contradicts."""
    chain = decisions.chain_against(judgement.groups)
    found = Judgement.objects.filter(decision__in=chain).select_related("user")
    return sorted(found, key=lambda earlier: chain.index(earlier.decision_id or 0))
