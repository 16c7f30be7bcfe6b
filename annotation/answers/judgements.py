"""Storing what people say."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from annotation import queue
from annotation.answers import binding, referrals, undoing
from annotation.models import (
    BLIND,
    INDEFINITE,
    PASSES,
    Judgement,
    Policy,
    Purpose,
    Sighting,
    Task,
    Verdict,
)
from annotation.queue import renewals, task_states
from catalog.accounts.models import User
from catalog.bulk import batches, insert_rows
from catalog.clusters.generation import Generation
from catalog.errors import Refusal
from catalog.models import Dataset
from catalog.records import version_numbers
from dedup_engine.constraints import Groups


@dataclass(frozen=True)
class Author:
    user: User | None
    channel: Judgement.Channel


@dataclass(frozen=True)
class Answer:
    """To a task, or on any records."""

    question: Task | Sequence[int]
    verdict: str
    request_id: str = ""
    # Those seen, where they may not be the current ones.
    versions: Mapping[int, int] = field(default_factory=dict)
    groups: Groups = ()  # for SPLIT
    matches: Sequence[int] = ()  # for MATCHES: the record's duplicates, listed or not
    doubtful: Sequence[int] = ()  # for MATCHES: the records that may or may not be
    comment: str = ""
    seconds: float | None = None
    is_ruling: bool = False

    @classmethod
    def sent(cls, question: Task | Sequence[int], body: Mapping[str, Any]) -> Self:
        """From a request, whose lists follow the order of the question's records."""
        about = question.record_ids if isinstance(question, Task) else question
        versions, grouping = body.get("versions", ()), body["grouping"]
        if {len(versions), len(grouping)} - {0, len(about)}:
            raise Refusal(
                f"`versions` and `grouping` need a number for each of the {len(about)} "
                "records."
            )
        groups = defaultdict(list)
        for record, group in zip(about, grouping, strict=False):
            groups[group].append(record)
        return cls(
            question,
            body["label"],
            body["request_id"],
            versions=dict(zip(about, versions, strict=False)),
            groups=list(groups.values()),
            comment=body["comment"],
            seconds=body["seconds"],
        )

    def as_judgement(self) -> Judgement:
        task = self.question if isinstance(self.question, Task) else None
        records = (
            self.question.record_ids
            if isinstance(self.question, Task)
            else list(self.question)
        )
        if len(set(records)) < len(records) or records[0] in self.matches:
            raise Refusal(_("A record cannot be compared with itself."))
        if self.verdict in INDEFINITE:
            verdict, groups = self.verdict, [sorted(records)]
        elif task and task.kind == Task.Kind.RECORD:
            verdict, groups = self._choose(*records)
        else:
            verdict, groups = self._divide(sorted(records))
        return Judgement(
            verdict=verdict,
            groups=groups,
            purpose=task.purpose if task else Purpose.TRAIN,
            task=task,
            request_id=self.request_id,
            comment=self.comment,
            seconds=self.seconds,
            is_test=bool(task and task.is_test),
            is_ruling=self.is_ruling,
        )

    def _choose(self, record: int, *listed: int) -> tuple[str, list[list[int]]]:
        if self.verdict != Verdict.MATCHES:
            raise Refusal(
                _("This task asks which records are duplicates of one record.")
            )
        doubtful = sorted(set(self.doubtful) - {record, *self.matches})
        groups = [
            [record, *sorted(set(self.matches))],
            sorted(set(listed) - {*self.matches, *doubtful}),
        ]
        return self.verdict, [*groups, doubtful] if doubtful else groups

    def _divide(self, records: list[int]) -> tuple[str, list[list[int]]]:
        whole: dict[str, Groups] = {
            Verdict.SAME: [records],
            Verdict.DIFFERENT: [[record] for record in records],
        }
        if self.verdict == Verdict.MATCHES:
            raise Refusal(_("This task asks whether its records are the same."))
        groups = sorted(
            sorted(group) for group in whole.get(self.verdict, self.groups) if group
        )
        if sorted(record for group in groups for record in group) != records:
            raise Refusal(
                _("Each record of the question must be in exactly one group.")
            )
        return next(
            (verdict for verdict in whole if whole[verdict] == groups), Verdict.SPLIT
        ), groups


def answer(dataset: Dataset, author: Author, given: Answer) -> tuple[Judgement, bool]:
    """Store an answer. The flag is False when it had been given before."""
    [(judgement, is_new)] = answer_all(dataset, author, [given])
    follow_up_if_last(dataset, judgement.purpose)
    return judgement, is_new


def follow_up(dataset: Dataset) -> list[str]:
    """Ask again, or conclude, after blind answers. Says what came of it."""
    return import_string(settings.AFTER_BLIND_ANSWERS)(dataset)


def follow_up_if_last(dataset: Dataset, purpose: str) -> None:
    """It reads a whole audit, so while there is work left, the scheduler does it."""
    if purpose in BLIND and not queue.open_tasks(dataset, purpose).exists():
        follow_up(dataset)


def answer_all(
    dataset: Dataset, author: Author, answers: Sequence[Answer]
) -> list[tuple[Judgement, bool]]:
    """Store answers in one step.

    A request sent again counts once, as does an answer that its author has standing.
    """
    drafts = [given.as_judgement() for given in answers]
    with transaction.atomic():
        dataset.lock()
        # Read under the lock, so that the same request from two tabs finds the other's
        # judgement.
        earlier = _earlier(dataset, author, drafts)
        requests = {
            judgement.request_id: judgement
            for judgement in earlier
            if judgement.request_id
        }
        # Simulated moderators have no accounts, yet each is another person.
        repeatable = () if author.channel == Judgement.Channel.SIMULATED else earlier
        standing = {content(one): one for one in repeatable if _still_says_it(one)}
        kept = [
            requests.get(draft.request_id) or standing.setdefault(content(draft), draft)
            for draft in drafts
        ]
        if any(
            content(judgement) != content(draft)
            for judgement, draft in zip(kept, drafts, strict=True)
        ):
            raise Refusal(_("That request id was used for another answer."))
        outcomes = [
            (judgement, judgement is draft)
            for judgement, draft in zip(kept, drafts, strict=True)
        ]
        new = [judgement for judgement, is_new in outcomes if is_new]
        seen = {
            record: version
            for given in answers
            for record, version in given.versions.items()
        }
        store_answers(dataset, author, new, seen)
    return outcomes


def store_answers(
    dataset: Dataset, author: Author, new: list[Judgement], seen: Mapping[int, int]
) -> None:
    """Under the lock: keep answers that are known not to be repeats."""
    _keep_parted(dataset, [one for one in new if one.verdict == Verdict.MATCHES])
    referrals.mark(author.user, new)
    store(dataset, author, new, seen)
    # Told of a contradiction, its author would not be blind at a third look.
    opposed = [one for one in new if one.held and one.task and one.task.is_second_look]
    for judgement in opposed:
        judgement.disputed = True
    Judgement.objects.bulk_update(opposed, ["disputed"], batch_size=200)


def change(dataset: Dataset, author: Author, given: Answer) -> tuple[Judgement, bool]:
    """Give another answer to a task, in place of one's own."""
    draft = given.as_judgement()
    with transaction.atomic():
        own = (
            dataset.lock()
            .judgements.filter(user=author.user, task=draft.task)
            .exclude(task=None)
        )
        if not (given.request_id and own.filter(request_id=given.request_id).exists()):
            replaced = [
                one
                for one in own.standing()
                if content(one) != content(draft) or one.comment != draft.comment
            ]
            if any(one.superseded_by_id for one in replaced):
                raise Refusal(
                    _(
                        "That question has been decided again since, so your answer "
                        "to it no longer counts."
                    )
                )
            undoing.undo_all(dataset, [one.pk for one in replaced], author.user)
        return answer(dataset, author, given)


def content(judgement: Judgement) -> tuple[object, ...]:
    """Equal for answers that say the same to the same question."""
    groups = (
        [judgement.groups[0], judgement.doubtful]
        if judgement.verdict == Verdict.MATCHES
        else judgement.groups
    )
    return (
        judgement.task_id,
        judgement.verdict,
        judgement.is_ruling,
        *map(tuple, groups),
    )


def _still_says_it(judgement: Judgement) -> bool:
    """A ruling is not the last word on an answer that came after it, so the same ruling
    can be given again.
    """
    if judgement.retracted_at or judgement.superseded_by_id:
        return False
    return not (
        judgement.is_ruling
        and any(other.pk > judgement.pk for other in binding.same_question(judgement))
    )


def _keep_parted(dataset: Dataset, chosen: list[Judgement]) -> None:
    """Leaving a record unticked is too slight an act to bind, unless it parts two that
    are merged.
    """
    if chosen:
        cluster = (
            Generation.live(dataset)
            .ids_of({record for one in chosen for record in one.record_ids})
            .get
        )
        for judgement in chosen:
            (record, *_matches), unticked = judgement.groups[:2]
            judgement.groups[1] = [
                other for other in unticked if cluster(other) == cluster(record)
            ]


def _earlier(
    dataset: Dataset, author: Author, drafts: list[Judgement]
) -> set[Judgement]:
    """The author's answers that any of these might repeat."""
    found = set()
    for some in batches(drafts):
        on_records = Judgement.objects.filter(
            records__in={draft.record_ids[0] for draft in some}
        )
        requested = dataset.judgements.filter(
            request_id__in={draft.request_id for draft in some} - {""}
        )
        found |= {*on_records, *requested}
    return {
        judgement
        for judgement in found
        if judgement.user_id == (author.user and author.user.pk)
    }


def store(
    dataset: Dataset,
    author: Author,
    new: list[Judgement],
    seen: Mapping[int, int] | None = None,
) -> None:
    """Under the lock: keep judgements, and let each bind unless it contradicts earlier
    ones.
    """
    for judgement in new:
        judgement.dataset, judgement.user, judgement.channel = (
            dataset,
            author.user,
            author.channel,
        )
    Judgement.objects.bulk_create(new)
    current = version_numbers(
        {record for judgement in new for record in judgement.record_ids}
    )
    versions = {
        record: min(number, (seen or {}).get(record, number))
        for record, number in current.items()
    }
    insert_rows(
        Sighting,
        ["judgement_id", "record_id", "version"],
        (
            (judgement.pk, record, versions[record])
            for judgement in new
            for record in judgement.record_ids
        ),
    )
    if tasks := [judgement.task for judgement in new if judgement.task]:
        _pick_for_overlap(dataset, tasks)
        task_states.follow_answers(dataset, [task.pk for task in tasks])
    binding.bind(dataset, new)
    if late := [record for record in versions if versions[record] < current[record]]:
        renewals.follow_late_answers(dataset, new, late)


def _pick_for_overlap(dataset: Dataset, tasks: Iterable[Task]) -> None:
    """A task's token is random, so it serves as the draw, and the same task always
    draws the same.
    """
    share = Policy.of(dataset).overlap_share
    for ids in batches(
        task.pk for task in tasks if int(task.token[-6:], 16) < share * 16**6
    ):
        Task.objects.filter(pk__in=ids, overlap=1).update(overlap=2)


def final_answers(tasks: Iterable[int]) -> dict[int, Judgement]:
    """For each answered task: a lead's ruling, or else its first definite answer, or
    else an unsure one.
    """
    final = {}
    for task, given in task_states.judgements_on(tasks).items():
        overruling = [
            one.superseded_by
            for one in given
            if one.superseded_by and one.superseded_by.is_ruling
        ]
        rulings = [one for one in (*given, *overruling) if one.is_ruling]
        answers = sorted(
            (one for one in given if one.verdict not in PASSES),
            key=lambda one: one.verdict in INDEFINITE,
        )
        if rulings or answers:
            final[task] = (
                max(rulings, key=lambda ruling: ruling.pk) if rulings else answers[0]
            )
    return final
