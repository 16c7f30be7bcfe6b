import secrets
from typing import Self

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from catalog.models import Dataset, Decision, Record


class Purpose(models.TextChoices):
    """Why a question was asked, in the order in which the queue serves them."""

    AUDIT = "audit", _("Audit")
    TRAIN = "train", _("Training")
    REVIEW = "review", _("Review")


class Verdict(models.TextChoices):
    SAME = "same", _("Same")
    DIFFERENT = "different", _("Different")
    UNSURE = "unsure", _("Unsure")
    CONFIRM = "confirm", _("Confirmed")
    SPLIT = "split", _("Split")
    MERGE = "merge", _("Merged")


# The verdicts on a pair. The others correct clusters.
ANSWERS = (Verdict.SAME.value, Verdict.DIFFERENT.value, Verdict.UNSURE.value)


def new_token() -> str:
    # The prefix stops a spreadsheet from reading it as a number or a date.
    return f"t-{secrets.token_hex(8)}"


class Task(models.Model):
    """A question about two records."""

    class State(models.TextChoices):
        OPEN = "open"
        ANSWERED = "answered"
        SETTLED = "settled", _("Settled by other answers")
        WITHDRAWN = "withdrawn", _("A record is withdrawn")
        RETIRED = "retired"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="tasks", db_index=False)
    token = models.CharField(max_length=20, unique=True, default=new_token)
    purpose = models.CharField(max_length=20, choices=Purpose)
    left = models.ForeignKey(Record, models.CASCADE, related_name="+")
    right = models.ForeignKey(Record, models.CASCADE, related_name="+")
    rank = models.PositiveIntegerField(help_text="Within a purpose, lower is asked first.")
    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    lease_ends = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["dataset", "state", "purpose", "rank"])]

    @property
    def pair(self) -> tuple[int, int]:
        return min(self.left_id, self.right_id), max(self.left_id, self.right_id)


class JudgementQuerySet(models.QuerySet["Judgement"]):
    def standing(self) -> Self:
        return self.filter(retracted_at=None)

    def binding(self) -> Self:
        return self.standing().exclude(decision=None)

    def held(self) -> Self:
        return self.standing().filter(decision=None).exclude(verdict=Verdict.UNSURE)


class Judgement(models.Model):
    """One action of a person: an answer on a pair, or a correction of clusters.

    What was said never changes, and no row is deleted: undo only marks it as retracted.
    """

    class Channel(models.TextChoices):
        PAGE = "page", _("Browser")
        API = "api", _("API")
        FILE = "file", _("File")
        SIMULATED = "simulated", _("Simulated")

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="judgements")
    verdict = models.CharField(max_length=20, choices=Verdict)
    groups = models.JSONField(help_text="The records, grouped as the verdict says; an unsure pair is one group.")
    records: "models.ManyToManyField[Record, Sighting]" = models.ManyToManyField(
        Record, through="Sighting", related_name="judgements"
    )
    purpose = models.CharField(max_length=20, choices=Purpose)
    task = models.ForeignKey(Task, models.RESTRICT, null=True, related_name="judgements")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    channel = models.CharField(max_length=20, choices=Channel)
    request_id = models.CharField(max_length=100, blank=True, help_text="Makes a repeated request count once.")
    created_at = models.DateTimeField(auto_now_add=True)

    decision = models.OneToOneField(
        Decision, models.RESTRICT, null=True, help_text="Null when unsure, or held because it contradicts others."
    )
    added_record = models.ForeignKey(
        Record,
        models.CASCADE,
        null=True,
        related_name="+",
        help_text="A record that the action made; undo withdraws it.",
    )
    retracted_at = models.DateTimeField(null=True)
    retracted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")

    objects = JudgementQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["dataset", "request_id"])]

    @property
    def record_ids(self) -> list[int]:
        return [record for group in self.groups for record in group]

    @property
    def is_held(self) -> bool:
        return not (self.retracted_at or self.decision_id or self.verdict == Verdict.UNSURE)


class Sighting(models.Model):
    """The version of a record that a judgement was made on."""

    judgement = models.ForeignKey(Judgement, models.CASCADE, related_name="sightings")
    record = models.ForeignKey(Record, models.CASCADE, related_name="+")
    version = models.PositiveIntegerField()
