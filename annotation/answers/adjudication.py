"""The questions that wait for a lead: disagreements, contradictions, unsure answers and
flagged data.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.answers import binding, judgements, referrals
from annotation.models import INDEFINITE, Judgement, Task, Verdict
from catalog.errors import Refusal
from catalog.models import Dataset
from dedup_engine.constraints import Groups

CORRECTIONS = (
    Verdict.CONFIRM,
    Verdict.SPLIT,
    Verdict.MERGE,
    Verdict.TAKE_OUT,
    Verdict.MOVE,
)


class Trouble(TextChoices):
    DISAGREEMENT = "disagreement", gettext_lazy("People disagree")
    CONTRADICTION = "contradiction", gettext_lazy("These cannot all be right")
    UNSURE = "unsure", gettext_lazy("Someone was unsure")
    FLAG = "flag", gettext_lazy("Flagged as bad data")
    SKIP = "skip", gettext_lazy("Two people skipped it")


@dataclass(frozen=True)
class Case:
    judgement: Judgement
    answers: list[Judgement]  # all in force on the same question, oldest first
    chain: list[Judgement]  # decisions on other questions that it contradicts

    @property
    def trouble(self) -> Trouble:
        if self.chain:
            return Trouble.CONTRADICTION
        return (
            Trouble(self.judgement.verdict)
            if self.judgement.verdict in INDEFINITE
            else Trouble.DISAGREEMENT
        )

    @property
    def recanted(self) -> list[Judgement]:
        """The sides of a disagreement that their authors have taken back."""
        records = set(self.judgement.record_ids)
        task = self.judgement.task
        near = Judgement.objects.filter(
            records=task.left_id if task else min(records), disputed=True
        )
        return [
            one
            for one in near.select_related("user", "retracted_by").order_by("pk")
            if referrals.is_recanted(one)
            and (set(one.record_ids) == records or (task and one.task_id == task.pk))
        ]

    @property
    def is_search(self) -> bool:
        """Whether it asks for the duplicates of one record."""
        return bool(
            self.judgement.task and self.judgement.task.kind == Task.Kind.RECORD
        )

    @property
    def record_ids(self) -> list[int]:
        asked = self.judgement.task.record_ids if self.judgement.task else []
        return list(
            dict.fromkeys(
                [
                    *asked,
                    *(
                        record
                        for answer in self.answers
                        for record in answer.record_ids
                    ),
                ]
            )
        )

    @property
    def takes_ruling(self) -> bool:
        """A held correction is decided by undoing it, or what it contradicts."""
        return bool(self.judgement.task) or self.judgement.verdict not in CORRECTIONS


def case_of(judgement: Judgement) -> Case:
    answers = sorted(
        [judgement, *binding.same_question(judgement)], key=lambda answer: answer.pk
    )
    chain = binding.standing_against(judgement) if judgement.is_held else []
    case = Case(judgement, answers, chain)
    return (
        Case(judgement, answers, [])
        if case.takes_ruling and set(chain) <= set(answers)
        else case
    )


def rule(
    dataset: Dataset,
    lead: judgements.Author,
    judgement_id: int,
    verdict: str,
    groups: Groups = (),
    comment: str = "",
) -> Judgement:
    """Give the last word on a case.

    It replaces the answers to its question, which stay on record.
    """
    with transaction.atomic():
        judgement = dataset.lock().judgements.for_lead().filter(pk=judgement_id).first()
        if judgement is None:
            raise Refusal(_("That question has been decided meanwhile."))
        case = case_of(judgement)
        matches: Sequence[int] = ()
        if case.is_search and verdict not in INDEFINITE:
            subject, *others = case.record_ids
            marked = [
                record
                for group in groups
                if subject in group
                for record in group
                if record != subject
            ]
            verdict, matches = (
                Verdict.MATCHES,
                {Verdict.SAME.value: others, Verdict.SPLIT: marked}.get(verdict, ()),
            )
        question = judgement.task or case.record_ids
        ruling = judgements.Answer(
            question,
            verdict,
            groups=groups,
            matches=matches,
            comment=comment,
            is_ruling=True,
        )
        return judgements.answer(dataset, lead, ruling)[0]
