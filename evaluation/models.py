from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation.models import Judgement, Task
from catalog.models import Dataset, ModelVersion, Record, Run


class Audit(models.Model):
    """Random samples of a frozen result.

    The folder holds its clusters, and the stratum of every pair and record.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="audits")
    number = models.PositiveIntegerField()
    run = models.ForeignKey(Run, models.RESTRICT, related_name="audits")
    change = models.PositiveBigIntegerField(
        help_text="The last change before it was frozen."
    )
    seeds = models.JSONField(default=list, help_text="One for each draw.")
    sizes = models.JSONField(
        help_text="Pairs in each stratum; an item's weight follows from this."
    )
    record_sizes = models.JSONField(default=list, help_text="Records in each stratum.")
    uniform = models.BooleanField(
        default=False, help_text="All unmerged candidates are one stratum."
    )
    figures = models.JSONField(default=dict, help_text="As last worked out.")
    figures_mark = models.JSONField(
        null=True, help_text="Identifies the answers that `figures` rest on."
    )
    followed_mark = models.JSONField(
        null=True, help_text="Likewise, those whose second looks are queued."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "number"], name="one_audit_per_number"
            )
        ]

    @property
    def folder(self) -> Path:
        return self.dataset.folder / "audits" / str(self.number)

    @property
    def tasks(self) -> models.QuerySet[Task]:
        """With the second looks."""
        own, repeats = (rows.values("task") for rows in (self.items, self.second_looks))
        return Task.objects.filter(pk__in=own.union(repeats))

    @property
    def answers(self) -> models.QuerySet[Judgement]:
        return Judgement.objects.filter(task__in=self.tasks)


class AuditItem(models.Model):
    """A drawn pair or record. Its task's rank is its place in the serving order."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="items")
    task = models.OneToOneField(Task, models.CASCADE, related_name="+")
    stratum = models.PositiveSmallIntegerField()


class SecondLook(models.Model):
    """One of an audit's pairs, asked about again."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="second_looks")
    task = models.OneToOneField(Task, models.CASCADE, related_name="+")


class Search(models.Model):
    """Someone looked for a record's duplicates beyond those offered."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="+")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    kind = models.CharField(max_length=20)
    created_at = models.DateTimeField(auto_now_add=True)


class Proposal(models.Model):
    """Thresholds that an audit's answers suggest for one model."""

    class Goal(models.TextChoices):
        F1 = "f1"
        PRECISION = "precision"
        COST = "cost"
        THRESHOLD = "threshold"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="proposals")
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="+")
    model = models.ForeignKey(ModelVersion, models.CASCADE, null=True, related_name="+")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    goal = models.CharField(max_length=20, choices=Goal, default=Goal.F1)
    min_precision = models.FloatField(null=True)
    method = models.CharField(max_length=20, default="average")
    threshold = models.FloatField()
    review_threshold = models.FloatField()
    projection = models.JSONField(
        help_text="The figures at this threshold, and at the one it would replace."
    )
    effects = models.JSONField(
        default=dict,
        help_text="The live clusters that would change, and the review load.",
    )
    created_at = models.DateTimeField(auto_now_add=True)
    applied_at = models.DateTimeField(null=True)


class Switch(models.Model):
    """A change of the model, the thresholds or the settings in use, with what is needed
    to take it back.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="switches")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    before = models.JSONField()
    after = models.JSONField()
    by_hand = models.BooleanField(
        default=False, help_text="A person chose the model, and not the gate."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    rolled_back_at = models.DateTimeField(null=True)


class Rounds(models.Model):
    """Questions about the pairs that only one of two clusterings merges."""

    is_open = models.BooleanField(
        default=False, help_text="Its questions may still decide it."
    )
    reserve = models.JSONField(
        default=list, help_text="For each side, the drawn pairs not asked about yet."
    )

    class Meta:
        abstract = True


class Challenge(Rounds):
    """How a version compared with the model that was active when it was trained."""

    version = models.OneToOneField(
        ModelVersion, models.CASCADE, primary_key=True, related_name="challenge"
    )
    champion = models.ForeignKey(
        ModelVersion, models.CASCADE, null=True, related_name="+"
    )
    settings = models.JSONField(
        default=dict, help_text="For a trial, the settings that it changes."
    )
    trained_under = models.JSONField(
        default=dict, help_text="The preset, neighbours and options."
    )
    unattended = models.BooleanField(default=False)
    then_run = models.BooleanField(
        default=False, help_text="Start a run when its answers activate it."
    )
    contest = models.JSONField(
        null=True,
        help_text="The counts of the paired comparison, where there was an audit.",
    )
    differences = models.JSONField(
        default=list,
        help_text="[record, record, same, now right] by the audit's answers.",
    )
    pins = models.JSONField(
        default=list, help_text="[record, record, same, right before, right now]."
    )
    contradicts = models.BooleanField(
        default=False, help_text="It gets the clearest pairs wrong."
    )


class RunComparison(Rounds):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="comparisons")
    first = models.ForeignKey(Run, models.CASCADE, related_name="+")
    second = models.ForeignKey(Run, models.CASCADE, related_name="+")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    sizes = models.JSONField(help_text="How many pairs only each of them merges.")
    created_at = models.DateTimeField(auto_now_add=True)


class ComparedPair(models.Model):
    """A question of a challenge, or of a comparison of runs."""

    challenge = models.ForeignKey(
        Challenge, models.CASCADE, null=True, related_name="questions"
    )
    comparison = models.ForeignKey(
        RunComparison, models.CASCADE, null=True, related_name="questions"
    )
    task = models.OneToOneField(Task, models.CASCADE, related_name="+")
    merged_by_second = models.BooleanField(help_text="Or by the challenger.")


class Pin(models.Model):
    """A pair that every new version must get right."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="pins")
    left = models.ForeignKey(Record, models.CASCADE, related_name="+")
    right = models.ForeignKey(Record, models.CASCADE, related_name="+")
    same = models.BooleanField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["left", "right"], name="one_pin_per_pair")
        ]


class Watch(models.Model):
    """What the scheduler does for a dataset, and whom it tells.

    A blank number turns its part off.
    """

    dataset = models.OneToOneField(
        Dataset, models.CASCADE, primary_key=True, related_name="+"
    )
    audit_days = models.PositiveSmallIntegerField(null=True, blank=True)
    audit_size = models.PositiveSmallIntegerField(default=60)
    audited_at = models.DateTimeField(null=True)
    retrain_labels = models.PositiveIntegerField(null=True, blank=True)
    retrain_days = models.PositiveSmallIntegerField(null=True, blank=True)
    precision_target = models.FloatField(null=True, blank=True, help_text="In percent.")
    recall_target = models.FloatField(null=True, blank=True, help_text="In percent.")
    queue_days = models.PositiveSmallIntegerField(null=True, blank=True)
    emails = models.TextField(blank=True)
    webhook = models.CharField(max_length=2000, blank=True)
    decision_webhook = models.CharField(max_length=2000, blank=True)

    @classmethod
    def of(cls, dataset: Dataset) -> "Watch":
        return cls.objects.filter(dataset=dataset).first() or cls(dataset=dataset)


class DecisionHook(models.Model):
    """How far the feed has been posted to a dataset's `decision_webhook`."""

    dataset = models.OneToOneField(
        Dataset, models.CASCADE, primary_key=True, related_name="+"
    )
    cursor = models.PositiveBigIntegerField()
    due_at = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    error = models.TextField(blank=True)


class Vitals(models.Model):
    """What can be said of a run with no labels."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    measures = models.JSONField()
    ordinary = models.BooleanField(help_text="Later runs are compared with it.")


class Alert(models.Model):
    """One incident. It stays open, and is not raised again, for as long as its cause
    lasts.
    """

    class Kind(models.TextChoices):
        DRIFT = "drift", _("The data or the result has jumped")
        TARGET = "target", _("Quality is below its target")
        FALL = "fall", _("Quality has fallen")
        MODEL = "model", _("The active model proved worse")
        QUEUE = "queue", _("Questions are waiting too long")
        INBOX = "inbox", _("A file in the inbox was not loaded")
        DAILY = "daily", _("The daily pipeline failed")

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="alerts")
    kind = models.CharField(max_length=10, choices=Kind)
    findings = models.JSONField(help_text="[name, facts] for each thing noticed.")
    created_at = models.DateTimeField(auto_now_add=True)
    dismissed_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    unsent = models.JSONField(
        default=dict,
        help_text="For each channel still to be told, why the last try failed.",
    )
    attempts = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "kind"],
                condition=models.Q(closed_at=None),
                name="one_open_alert_per_kind",
            )
        ]
