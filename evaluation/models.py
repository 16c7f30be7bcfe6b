from pathlib import Path

from django.conf import settings
from django.db import models

from annotation.models import Task
from catalog.models import Dataset, ModelVersion, Run


class Audit(models.Model):
    """A random sample of a frozen result. The folder holds its clusters and the stratum of every candidate pair."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="audits")
    number = models.PositiveIntegerField()
    run = models.ForeignKey(Run, models.RESTRICT, related_name="audits")
    change = models.PositiveBigIntegerField(help_text="The last change before it was frozen.")
    seeds = models.JSONField(default=list, help_text="One for each draw.")
    sizes = models.JSONField(help_text="Pairs in each stratum; an item's weight follows from this.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_audit_per_number")]

    @property
    def folder(self) -> Path:
        return self.dataset.folder / "audits" / str(self.number)


class AuditItem(models.Model):
    """A drawn pair. Its task's rank is its place in the serving order."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="items")
    task = models.OneToOneField(Task, models.CASCADE, related_name="+")
    stratum = models.PositiveSmallIntegerField()


class Proposal(models.Model):
    """Thresholds that an audit's answers suggest for one model."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="proposals")
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="+")
    model = models.ForeignKey(ModelVersion, models.CASCADE, null=True, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    min_precision = models.FloatField(null=True, help_text="The goal; null for the best F1.")
    threshold = models.FloatField()
    review_threshold = models.FloatField()
    projection = models.JSONField(help_text="The figures at this threshold, and at the one it would replace.")
    created_at = models.DateTimeField(auto_now_add=True)
    applied_at = models.DateTimeField(null=True)
