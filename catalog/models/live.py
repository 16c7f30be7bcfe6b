"""What has been matched one record at a time since a run.

The run's own pairs stay in its files.
"""

from django.db import models

from catalog.models.datasets import Dataset, Run
from catalog.models.records import Record


class LiveRecord(models.Model):
    """A record that changed after a run.

    The pairs that the run gave it no longer count.
    """

    run = models.ForeignKey(
        Run, models.CASCADE, related_name="live_records", db_index=False
    )
    record = models.ForeignKey(Record, models.CASCADE, related_name="+")
    changed = models.PositiveBigIntegerField(
        help_text="The record's change that was matched."
    )
    source = models.PositiveIntegerField(
        help_text="Its source, as the run numbers them."
    )
    apart = models.BooleanField(help_text="It is on the master list.")
    marks = models.JSONField(default=list, help_text="For each of the run's rules.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["run", "record"], name="one_live_state_per_record"
            )
        ]


class LivePair(models.Model):
    """A pair scored after a run, in place of any score that the run gave it.

    `left` is the smaller id.
    """

    run = models.ForeignKey(
        Run, models.CASCADE, related_name="live_pairs", db_index=False
    )
    left = models.ForeignKey(Record, models.CASCADE, related_name="+")
    right = models.ForeignKey(Record, models.CASCADE, related_name="+")
    score = models.FloatField()
    alone = models.FloatField(
        default=0, help_text="The first model's score from the two records alone."
    )
    similarity = models.FloatField()
    ruling = models.SmallIntegerField()
    values = models.BinaryField(help_text="Its features, as 32-bit floats.")


class MatchRequest(models.Model):
    """A question for the process that owns a dataset's index.

    Whoever asked deletes it.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="match_requests")
    question = models.JSONField()
    answer = models.JSONField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
