"""Storing what people say, and taking it back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from annotation import queue
from annotation.models import ANSWERS, Judgement, Purpose, Sighting, Task, Verdict
from catalog import decisions, withdrawals
from catalog.bulk import batches, insert_rows
from catalog.errors import Refusal
from catalog.models import Dataset, Record


@dataclass(frozen=True)
class Author:
    user: User | None
    channel: Judgement.Channel


@dataclass(frozen=True)
class Answer:
    """To a task, or on any pair of records."""

    question: Task | queue.Pair
    verdict: str
    request_id: str = ""
    versions: Mapping[int, int] = field(default_factory=dict)  # those seen, where they may not be the current ones

    def as_judgement(self) -> Judgement:
        task = self.question if isinstance(self.question, Task) else None
        left, right = self.question.pair if isinstance(self.question, Task) else sorted(self.question)
        if left == right:
            raise Refusal(_("A record cannot be compared with itself."))
        return Judgement(
            verdict=self.verdict,
            groups=[[left], [right]] if self.verdict == Verdict.DIFFERENT else [[left, right]],
            purpose=task.purpose if task else Purpose.TRAIN,
            task=task,
            request_id=self.request_id,
        )


def answer(dataset: Dataset, author: Author, given: Answer) -> tuple[Judgement, bool]:
    """Store an answer. The flag is False when it had been given before."""
    return answer_all(dataset, author, [given])[0]


def answer_all(dataset: Dataset, author: Author, answers: Sequence[Answer]) -> list[tuple[Judgement, bool]]:
    """Store answers in one step. A request sent again counts once, as does an answer that its author has standing."""
    drafts = [given.as_judgement() for given in answers]
    with transaction.atomic():
        dataset.lock()
        earlier = _earlier(dataset, author, drafts)
        requests = {judgement.request_id: judgement for judgement in earlier if judgement.request_id}
        standing = {_content(judgement): judgement for judgement in earlier if not judgement.retracted_at}
        kept = [requests.get(draft.request_id) or standing.setdefault(_content(draft), draft) for draft in drafts]
        if any(_content(judgement) != _content(draft) for judgement, draft in zip(kept, drafts, strict=True)):
            raise Refusal(_("That request id was used for another answer."))
        outcomes = [(judgement, judgement is draft) for judgement, draft in zip(kept, drafts, strict=True)]
        new = [judgement for judgement, is_new in outcomes if is_new]
        for tasks in batches(judgement.task_id for judgement in new if judgement.task_id):
            Task.objects.filter(pk__in=tasks).update(state=Task.State.ANSWERED, holder=None)
        store(dataset, author, new, {record: seen for given in answers for record, seen in given.versions.items()})
    return outcomes


def _content(judgement: Judgement) -> tuple[object, ...]:
    return judgement.task_id, judgement.verdict, *judgement.record_ids


def _earlier(dataset: Dataset, author: Author, drafts: list[Judgement]) -> set[Judgement]:
    """The author's answers that any of these might repeat."""
    found = set()
    for some in batches(drafts):
        on_records = Judgement.objects.filter(records__in={draft.record_ids[0] for draft in some}, verdict__in=ANSWERS)
        requested = dataset.judgements.filter(request_id__in={draft.request_id for draft in some} - {""})
        found |= {*on_records, *requested}
    return {judgement for judgement in found if judgement.user_id == (author.user and author.user.pk)}


def store(dataset: Dataset, author: Author, new: list[Judgement], seen: Mapping[int, int] | None = None) -> None:
    """Under the lock: keep judgements, and let each bind unless it contradicts earlier ones."""
    for judgement in new:
        judgement.dataset, judgement.user, judgement.channel = dataset, author.user, author.channel
    _bind(dataset, [judgement for judgement in new if judgement.verdict != Verdict.UNSURE])
    Judgement.objects.bulk_create(new)
    versions = {
        record: min(current, (seen or {}).get(record, current))
        for ids in batches({record for judgement in new for record in judgement.record_ids})
        for record, current in Record.objects.filter(pk__in=ids).values_list("pk", "version")
    }
    insert_rows(
        Sighting,
        ["judgement_id", "record_id", "version"],
        ((judgement.pk, record, versions[record]) for judgement in new for record in judgement.record_ids),
    )


def _bind(dataset: Dataset, judgements: list[Judgement]) -> None:
    """Give each its decision, if it can have one. The caller saves them."""
    held_out = [judgement.purpose == Purpose.AUDIT for judgement in judgements]
    made = decisions.decide(dataset, [judgement.groups for judgement in judgements], held_out)
    for judgement, decision in zip(judgements, made, strict=True):
        judgement.decision = decision
    queue.refresh_settled(record for judgement in judgements if judgement.decision for record in judgement.record_ids)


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
            queue.follow_withdrawals(dataset)
        if judgement.decision:
            decisions.retract(dataset, judgement.decision)
            held = list(dataset.judgements.held().order_by("pk"))
            _bind(dataset, held)
            Judgement.objects.bulk_update([freed for freed in held if freed.decision], ["decision"])
        if judgement.added_record_id:
            withdrawals.withdraw(dataset, [judgement.added_record_id], dataset.next_change())
        queue.refresh_settled(judgement.record_ids)


def standing_against(judgement: Judgement) -> list[Judgement]:
    """The chain of earlier judgements that a held one contradicts."""
    chain = decisions.chain_against(judgement.groups)
    found = Judgement.objects.filter(decision__in=chain).select_related("user")
    return sorted(found, key=lambda earlier: chain.index(earlier.decision_id or 0))
