from django.db import models

from catalog.models import Dataset, Job


class InboxFile(models.Model):
    """A file that was taken from an inbox.

    The row is written in the transaction that imports it.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="inbox_files")
    name = models.TextField()
    size = models.PositiveBigIntegerField()
    modified = models.BigIntegerField(help_text="In nanoseconds.")
    digest = models.CharField(max_length=64)
    refusal = models.TextField(blank=True, help_text="Why it was not loaded.")
    created_at = models.DateTimeField(auto_now_add=True)


class Day(models.Model):
    """One pass of the scheduler's daily pipeline over a dataset."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="days")
    due_at = models.DateTimeField()
    job = models.ForeignKey(
        Job,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="That of its present step.",
    )
    failures = models.JSONField(
        default=list, help_text="[kind of job, message] for each step that failed."
    )
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "due_at"], name="one_pass_per_day"
            )
        ]


class Report(models.Model):
    """What the pipeline's last step found."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="daily_reports")
    content = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)


class Heartbeat(models.Model):
    """A web server, worker, scheduler or stream that is running, on any host."""

    role = models.CharField(max_length=20)
    host = models.TextField()
    pid = models.PositiveIntegerField()
    heard_at = models.DateTimeField()
