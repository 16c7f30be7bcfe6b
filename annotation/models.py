import secrets
from itertools import islice
from typing import Self

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from catalog.models import Dataset, Decision, Record
from dedup_engine.constraints import Groups


class Purpose(models.TextChoices):
    """Why a question was asked, in the order in which the queue serves them."""

    AUDIT = "audit", _("Audit")
    RECORD_AUDIT = "record-audit", _("Record audit")
    COMPARE = "compare", _("Model comparison")
    TRAIN = "train", _("Training")
    REVIEW = "review", _("Review")


# These measure the matcher, so they show nothing of what it thinks, and are asked even
# when the answer is known.
BLIND = (Purpose.AUDIT, Purpose.RECORD_AUDIT, Purpose.COMPARE)


class Verdict(models.TextChoices):
    SAME = "same", _("Same")
    DIFFERENT = "different", _("Different")
    UNSURE = "unsure", _("Unsure")
    SKIP = "skip", _("Skipped")
    FLAG = "flag", _("Bad data")
    MATCHES = "matches", _("Duplicates chosen")
    CONFIRM = "confirm", _("Confirmed")
    SPLIT = "split", _("Split")
    MERGE = "merge", _("Merged")
    TAKE_OUT = "take-out", _("Taken out")
    MOVE = "move", _("Moved")


# The verdicts on a pair.
ANSWERS = (Verdict.SAME.value, Verdict.DIFFERENT.value, Verdict.UNSURE.value)
# The ways to pass a question on without answering it.
PASSES = (Verdict.SKIP.value, Verdict.FLAG.value)
INDEFINITE = (Verdict.UNSURE.value, *PASSES)
# These are about one record, the first of the first group. They do not say that the
# second group belongs together.
ABOUT_ONE = (Verdict.MATCHES.value, Verdict.TAKE_OUT.value, Verdict.MOVE.value)

LONGEST_COMMENT = 2000
MOST_TEST_SHARE = 0.5


def new_token() -> str:
    # The prefix stops a spreadsheet from reading it as a number or a date.
    return f"t-{secrets.token_hex(8)}"


class Policy(models.Model):
    """How a dataset's team labels."""

    dataset = models.OneToOneField(
        Dataset, models.CASCADE, primary_key=True, related_name="+"
    )
    overlap_share = models.FloatField(
        default=0, help_text="The share of tasks that go to a second person."
    )
    test_share = models.FloatField(
        default=0, help_text="How many tests are mixed in for each task."
    )
    guidelines = models.TextField(blank=True)

    @classmethod
    def of(cls, dataset: Dataset) -> "Policy":
        return cls.objects.filter(dataset=dataset).first() or cls(dataset=dataset)


class Task(models.Model):
    """A question: are two records the same, how does a group divide, or which records
    duplicate this one?
    """

    class Kind(models.TextChoices):
        PAIR = "pair"
        GROUP = "group"
        RECORD = "record"

    class State(models.TextChoices):
        OPEN = "open"
        SECOND = "second", "Waits for another person's answer"
        TEST = "test", "Waits for its holder, and for nobody else"
        ANSWERED = "answered"
        SETTLED = "settled", "Settled by other answers"
        WITHDRAWN = "withdrawn", "A record is withdrawn"
        RETIRED = "retired"

    class Cause(models.TextChoices):
        CLOSE = "close", _("A close call")
        CUT = "cut", _("Alike, but their clusters do not fit")
        BRIDGE = "bridge", _("A link that holds a cluster together alone")
        LARGE = "large", _("Many alike records, in parts")
        CHANGED = "changed", _("A record has changed since this was decided")
        DOUBTED = "doubted", _("A second look")
        LIVE = "live", _("A record that has just arrived is waiting for this answer")

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="tasks", db_index=False
    )
    token = models.CharField(max_length=20, unique=True, default=new_token)
    purpose = models.CharField(max_length=20, choices=Purpose)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.PAIR)
    cause = models.CharField(
        max_length=10,
        choices=Cause,
        blank=True,
        help_text="Why a review task was queued.",
    )
    left = models.ForeignKey(Record, models.CASCADE, related_name="+")
    right = models.ForeignKey(
        Record,
        models.CASCADE,
        null=True,
        related_name="+",
        help_text="Only a pair has one.",
    )
    listed = models.JSONField(
        default=list,
        help_text="The rest of a group, or the records offered beside `left`.",
    )
    parts = models.JSONField(
        default=list,
        help_text="If a group is shown in parts, the number of records in each.",
    )
    part_groups = models.JSONField(
        default=list,
        help_text="The group that each part starts in: one for each cluster.",
    )
    members = models.ManyToManyField(
        Record, related_name="+", help_text="A group's records, to find it by."
    )
    earlier = models.ForeignKey(
        "Judgement",
        models.CASCADE,
        null=True,
        related_name="repeats",
        help_text=(
            "The answer that a test expects, or that is doubted. Its author is not "
            "asked."
        ),
    )
    for_others_until = models.DateTimeField(
        null=True, help_text="From then on, the author of `earlier` may be asked too."
    )
    is_test = models.BooleanField(default=False)
    stage = models.PositiveSmallIntegerField(
        default=0, help_text="Its purpose's place in the serving order."
    )
    rank = models.PositiveIntegerField(
        help_text="Within a purpose, lower is asked first."
    )
    overlap = models.PositiveSmallIntegerField(
        default=1, help_text="How many people should answer it."
    )
    state = models.CharField(max_length=20, choices=State, default=State.OPEN)
    holder = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    lease_ends = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["dataset", "state", "stage", "rank"])]

    @property
    def record_ids(self) -> list[int]:
        """In the order in which they are shown."""
        return [self.left_id, *([self.right_id] if self.right_id else self.listed)]

    @property
    def divided(self) -> list[list[int]]:
        """Its records, part by part."""
        records = iter(self.record_ids)
        return [list(islice(records, size)) for size in self.parts]

    @property
    def is_second_look(self) -> bool:
        """At a blind answer. Most looks decide these, with no need of a lead."""
        return self.purpose in BLIND and bool(self.earlier_id) and not self.is_test

    @property
    def pair(self) -> tuple[int, int]:
        return min(self.record_ids), max(self.record_ids)


class JudgementQuerySet(models.QuerySet["Judgement"]):
    def standing(self) -> Self:
        return self.filter(retracted_at=None)

    def in_force(self) -> Self:
        return self.standing().filter(superseded_by=None, is_test=False)

    def binding(self) -> Self:
        return self.in_force().exclude(decision=None)

    def held(self) -> Self:
        return self.in_force().filter(held=True)

    def shown_to(self, user: object) -> Self:
        """Without the colleagues' answers that a second opinion must be blind to: until
        it is given, and for whoever gave one until a lead has ruled.
        """
        own = Judgement.objects.filter(user=user, task__isnull=False)  # type: ignore[misc]
        checked = own.filter(task__earlier__isnull=False).values("task__earlier")
        shared = models.Q(task__in=own.values("task")) | models.Q(pk__in=checked)
        repeats = Task.objects.filter(
            state=Task.State.OPEN, earlier=models.OuterRef("pk")
        )
        blind = (
            models.Q(task__state=Task.State.SECOND)
            | models.Q(models.Exists(repeats))
            | models.Q(shared, superseded_by=None, is_ruling=False)
        )
        return self.filter(~blind | models.Q(user=user))

    def contradictions(self) -> Self:
        """The held answers whose authors are told so."""
        return self.for_lead().filter(held=True, disputed=False)

    def for_lead(self) -> Self:
        return self.in_force().filter(models.Q(held=True) | models.Q(referred=True))


class Judgement(models.Model):
    """One action of a person: an answer to a question, or a correction of clusters.

    Only its comment ever changes, and no row is deleted: undo marks it as retracted.
    """

    class Channel(models.TextChoices):
        PAGE = "page", _("Browser")
        API = "api", _("API")
        FILE = "file", _("File")
        SIMULATED = "simulated", _("Simulated")
        MAJORITY = "majority", _("Most looks")

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="judgements")
    verdict = models.CharField(max_length=20, choices=Verdict)
    groups = models.JSONField(
        help_text=(
            "The records, grouped as the verdict says; with no definite one, as one "
            "group."
        )
    )
    records: "models.ManyToManyField[Record, Sighting]" = models.ManyToManyField(
        Record, through="Sighting", related_name="judgements"
    )
    purpose = models.CharField(max_length=20, choices=Purpose)
    task = models.ForeignKey(
        Task, models.RESTRICT, null=True, related_name="judgements"
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    channel = models.CharField(max_length=20, choices=Channel)
    request_id = models.CharField(
        max_length=100, blank=True, help_text="Makes a repeated request count once."
    )
    comment = models.TextField(blank=True)
    seconds = models.FloatField(
        null=True, help_text="How long the question was on the screen."
    )
    is_test = models.BooleanField(
        default=False, help_text="It measures its author, and binds nothing."
    )
    is_ruling = models.BooleanField(
        default=False, help_text="A lead's last word on its question."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    decision = models.OneToOneField(
        Decision, models.RESTRICT, null=True, help_text="Null while it binds nothing."
    )
    held = models.BooleanField(
        default=False, help_text="It contradicts others, so it has no decision."
    )
    referred = models.BooleanField(
        default=False, help_text="It leaves its question to a lead."
    )
    disputed = models.BooleanField(
        default=False,
        db_default=False,
        help_text="A colleague answered its question otherwise. Only leads are told.",
    )
    superseded_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="superseded"
    )
    added_record = models.ForeignKey(
        Record,
        models.CASCADE,
        null=True,
        related_name="+",
        help_text="A record that the action made; undo withdraws it.",
    )
    retracted_at = models.DateTimeField(null=True)
    retracted_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )

    objects = JudgementQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["dataset", "request_id"]),
            models.Index(
                fields=["dataset", "id"],
                condition=models.Q(held=True) | models.Q(referred=True),
                name="for_lead",
            ),
            models.Index(
                fields=["dataset", "user"],
                condition=models.Q(verdict="skip"),
                name="skips",
            ),
        ]

    @property
    def record_ids(self) -> list[int]:
        return [record for group in self.groups for record in group]

    @property
    def statements(self) -> list[Groups]:
        """What it asserts.

        In each statement, the records of a group are the same, and the groups differ.
        """
        if self.verdict in INDEFINITE:
            return []
        if self.verdict not in ABOUT_ONE:
            return [self.groups]
        same, others = self.groups[:2]
        return [
            *([[same]] if len(same) > 1 else []),
            *([same[:1], [other]] for other in others),
        ]

    @property
    def doubtful(self) -> list[int]:
        """The records offered in a record audit that its author could not decide on: a
        third group.
        """
        return (
            self.groups[2]
            if self.verdict == Verdict.MATCHES and len(self.groups) > 2
            else []
        )

    @property
    def is_held(self) -> bool:
        return self.held and not (self.retracted_at or self.superseded_by_id)

    @property
    def is_contradiction(self) -> bool:
        """Whether its author is told that it is held."""
        return self.is_held and not self.disputed

    def agrees_with(self, other: "Judgement") -> bool:
        """Of two definite answers to one question."""
        if self.verdict == Verdict.MATCHES:
            return self.groups[0] == other.groups[0]
        return self.groups == other.groups


class Receipt(models.Model):
    """What the labelling page sent: a person's answer to a task, or its withdrawal.

    It waits here for the dataset's lock, and then stays a while so that a retry of the
    request does nothing.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="receipts")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False
    )
    task = models.ForeignKey(Task, models.CASCADE, related_name="+")
    request_id = models.CharField(max_length=100)
    is_undo = models.BooleanField()
    answer = models.JSONField(null=True, help_text="Null once it has taken effect.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["user", "task", "request_id", "is_undo"], name="received_once"
            )
        ]
        indexes = [
            models.Index(
                fields=["dataset", "id"],
                condition=models.Q(answer__isnull=False),
                name="waiting_receipts",
            )
        ]


class LiveReview(models.Model):
    """A record that live matching was unsure about, as the feed last reported it."""

    record = models.OneToOneField(
        Record, models.CASCADE, primary_key=True, related_name="live_review"
    )
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="live_reviews")
    task = models.ForeignKey(
        Task,
        models.CASCADE,
        null=True,
        related_name="+",
        help_text="What it waits for; null once it is decided.",
    )
    cluster = models.PositiveBigIntegerField()


class Sighting(models.Model):
    """The version of a record that a judgement was made on."""

    judgement = models.ForeignKey(Judgement, models.CASCADE, related_name="sightings")
    record = models.ForeignKey(Record, models.CASCADE, related_name="+")
    version = models.PositiveIntegerField()


class Retraction(models.Model):
    """A lead's taking back of what one person said over some days."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="retractions")
    person = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, related_name="+"
    )
    first = models.DateField()
    last = models.DateField()
    judgement_ids = models.JSONField()
    lead = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)
    undone_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
