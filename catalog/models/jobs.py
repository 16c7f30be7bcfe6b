"""Jobs and their chunks."""

import math

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from catalog.models.datasets import Dataset

STAGES = {
    "reading": _("Reading records"),
    "storing": _("Storing records"),
    "writing": _("Writing records"),
    "photos": _("Reading photos"),
    "geocoding": _("Finding positions"),
    "embedding": _("Embedding"),
    "preparing": _("Preparing values"),
    "candidates": _("Finding candidates"),
    "features": _("Comparing pairs"),
    "learning": _("Learning"),
    "scoring": _("Scoring pairs"),
    "clustering": _("Clustering"),
    "indexing": _("Building the index"),
    "publishing": _("Publishing"),
    "sampling": _("Picking pairs"),
    "comparing": _("Comparing models"),
    "projecting": _("Trying thresholds"),
}


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 90:
        return _("about %(count)s s left") % {"count": 5 * math.ceil(seconds / 5 or 1)}
    return _("about %(count)s min left") % {"count": round(seconds / 60)}


class Job(models.Model):
    """Work for a worker or a command. Whoever holds the lease may write its results."""

    class Kind(models.TextChoices):
        RUN = "run", _("Matching")
        ADOPT = "adopt", _("Adopting")
        SAMPLE = "sample", _("Sampling")
        TRAIN = "train", _("Training")
        TUNE = "tune", _("Tuning")
        LOAD = "load", _("Loading the inbox")
        REPORT = "report", _("Reporting")
        REPLAY = "replay", _("Replaying")

    class State(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    ACTIVE = (State.QUEUED, State.RUNNING)

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="jobs")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    kind = models.CharField(max_length=20, choices=Kind)
    language = models.CharField(
        max_length=10, default="en", help_text="Of its message: that of whoever asked."
    )
    arguments = models.JSONField(default=dict)
    queue = models.CharField(max_length=20)
    attended = models.BooleanField(
        default=False, help_text="A command does it, so no worker may take it over."
    )

    state = models.CharField(
        max_length=20, choices=State, default=State.QUEUED, db_index=True
    )
    stage = models.CharField(max_length=40, blank=True)
    progress = models.FloatField(
        default=0, help_text="The finished share of the stage."
    )
    seconds_left = models.FloatField(
        null=True, help_text="Of the stage, once that can be told."
    )
    timings = models.JSONField(default=dict, help_text="Seconds by stage.")
    message = models.TextField(
        blank=True, help_text="What came of it, or why it failed."
    )
    cancel_requested = models.BooleanField(default=False)
    announced = models.BooleanField(
        default=False, help_text="Its user has been shown how it ended."
    )

    attempt = models.PositiveIntegerField(
        default=0, help_text="Identifies the current lease."
    )
    holder = models.JSONField(null=True, help_text="The process that holds the lease.")
    lease_ends = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "queue"],
                condition=models.Q(state="running"),
                name="one_running_job_per_queue",
            )
        ]

    @property
    def time_left(self) -> str:
        return time_left(self.seconds_left)

    @property
    def stage_label(self) -> str:
        return str(STAGES.get(self.stage, self.stage))


class Chunk(models.Model):
    """A part of a job's stage that any worker may take.

    The row goes when its result is in the job's folder.
    """

    job = models.ForeignKey(Job, models.CASCADE, related_name="chunks")
    work = models.TextField(help_text="The stage's name.")
    number = models.PositiveIntegerField()
    folder = models.TextField(
        help_text="Where its inputs and result are, inside the dataset's folder."
    )
    attempt = models.PositiveIntegerField(default=0)
    holder = models.JSONField(null=True)
    lease_ends = models.DateTimeField(null=True)
    error = models.TextField(blank=True)
