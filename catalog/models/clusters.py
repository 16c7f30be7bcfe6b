from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from catalog.models.datasets import Dataset
from catalog.models.records import Record


class Membership(models.Model):
    """A record's cluster id.

    Every record that is not withdrawn has one in the live generation.
    """

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="memberships", db_index=False
    )
    generation = models.PositiveIntegerField()
    record = models.ForeignKey(
        Record, models.CASCADE, related_name="memberships", db_index=False
    )
    cluster = models.PositiveBigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["record", "generation"], name="one_cluster_per_record"
            )
        ]
        indexes = [models.Index(fields=["dataset", "generation", "cluster"])]


class Cluster(models.Model):
    """What lists sort and filter by, for a cluster of two or more records.

    Derived from the memberships.
    """

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="clusters", db_index=False
    )
    generation = models.PositiveIntegerField()
    number = models.PositiveBigIntegerField()
    size = models.PositiveIntegerField()
    confidence = models.FloatField(
        null=True, help_text="The mean score of its scored pairs."
    )
    confirmed = models.BooleanField(
        help_text="People have settled that all its members are the same."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "generation", "number"],
                name="one_summary_per_cluster",
            )
        ]


class Decision(models.Model):
    """Groups of records that people settled: the same within a group, different between
    groups.
    """

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="decisions", db_index=False
    )
    made = models.PositiveBigIntegerField(help_text="The change that made it.")
    retracted = models.PositiveBigIntegerField(
        null=True, help_text="The change that retracted it."
    )
    held_out = models.BooleanField(
        default=False, help_text="It measures quality, so it must teach nothing yet."
    )
    parent = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        help_text="It is made and retracted with this one.",
    )
    generation = models.PositiveIntegerField(
        null=True, help_text="The live one, when it was made by itself."
    )
    moves = models.JSONField(
        default=list,
        help_text="[record, cluster id before, after] if any moved, for undo.",
    )

    class Meta:
        indexes = [
            models.Index(fields=["dataset", "made"]),
            models.Index(fields=["dataset", "retracted"]),
        ]


class DecisionMember(models.Model):
    decision = models.ForeignKey(
        Decision, models.CASCADE, related_name="members", db_index=False
    )
    record = models.ForeignKey(Record, models.CASCADE, related_name="+")
    group = models.PositiveIntegerField()

    class Meta:
        indexes = [models.Index(fields=["decision", "group"])]


class ClusterEvent(models.Model):
    """Records went from `origin` to `target`, or something befell one `record`.

    After a merge, `origin` is gone and redirects. For a record, both are its cluster.
    """

    class Kind(models.TextChoices):
        MERGE = "merge", _("Merge")
        SPLIT = "split", _("Split")
        ADDED = "added"
        EDITED = "edited"
        WITHDRAWN = "withdrawn"
        PENDING = "pending"
        DECIDED = "decided"

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="events", db_index=False
    )
    kind = models.CharField(max_length=10, choices=Kind)
    origin = models.PositiveBigIntegerField()
    target = models.PositiveBigIntegerField()
    generation = models.PositiveIntegerField()
    decision = models.ForeignKey(
        Decision,
        models.CASCADE,
        null=True,
        help_text="The cause, when that was one decision.",
    )
    # They go with the dataset. A constraint would need an index that nothing else uses.
    record = models.ForeignKey(
        Record,
        models.DO_NOTHING,
        null=True,
        related_name="+",
        db_index=False,
        db_constraint=False,
    )
    master = models.ForeignKey(
        Record,
        models.DO_NOTHING,
        null=True,
        related_name="+",
        db_index=False,
        db_constraint=False,
        help_text="Of a decided record: the master list's record in its cluster.",
    )
    created_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(
                fields=["dataset", "origin"],
                condition=models.Q(record=None),
                name="moves_by_origin",
            ),
            models.Index(
                fields=["dataset", "target"],
                condition=models.Q(record=None),
                name="moves_by_target",
            ),
            models.Index(fields=["dataset", "id"]),
        ]


class Pick(models.Model):
    """A moderator's choice for a merged record.

    It names a record, so it follows that through merges and splits.
    """

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="picks")
    record = models.ForeignKey(Record, models.CASCADE, related_name="+")
    column = models.TextField(
        blank=True,
        help_text="Whose value the record gives; blank when it represents them all.",
    )
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
