from django.db import models

from catalog.models import Dataset, Import


class Stream(models.Model):
    """A dataset's topics, and how far they have been read.

    It is written under the dataset's lock.
    """

    dataset = models.OneToOneField(
        Dataset, models.CASCADE, primary_key=True, related_name="stream"
    )
    records_topic = models.TextField()
    groups_topic = models.TextField()
    scores_topic = models.TextField()
    dead_letter_topic = models.TextField()
    consumer_group = models.TextField()
    source = models.TextField(blank=True, help_text="Of the messages that name none.")
    min_score = models.FloatField(
        null=True,
        help_text="From which a pair is published; null: the review threshold.",
    )

    places = models.JSONField(
        default=dict,
        help_text="For each partition, [next offset, last message's digest].",
    )
    batch = models.ForeignKey(
        Import,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="One for each day.",
    )
    applied = models.PositiveBigIntegerField(default=0)
    ignored = models.PositiveBigIntegerField(
        default=0, help_text="Messages that were repeated or out of date."
    )
    rejected = models.PositiveBigIntegerField(
        default=0, help_text="Messages for the dead-letter topic."
    )
    published = models.PositiveBigIntegerField(default=0)
    lag = models.PositiveBigIntegerField(
        null=True, help_text="Messages not yet stored, when last measured."
    )
    lag_measured_at = models.DateTimeField(null=True)

    @property
    def least_score(self) -> float:
        return (
            self.dataset.review_threshold if self.min_score is None else self.min_score
        )


class Watermark(models.Model):
    """The last message applied to a record.

    A tombstone leaves one too, even for a record that never came.
    """

    stream = models.ForeignKey(
        Stream, models.CASCADE, related_name="watermarks", db_index=False
    )
    key = models.TextField()
    source = models.TextField(blank=True)
    version = models.BigIntegerField(null=True, help_text="The producer's own.")
    partition = models.PositiveIntegerField()
    timestamp = models.BigIntegerField(help_text="Kafka's, in milliseconds.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["stream", "key", "source"], name="one_watermark_per_record"
            )
        ]


class Outgoing(models.Model):
    """Things to publish.

    The row is written with the change that causes it, and deleted once Kafka has them.
    """

    class Kind(models.TextChoices):
        GROUPS = "groups"  # cluster ids, which are read as they are when they are sent
        SCORES = "scores"  # [record, record, score]
        DECISIONS = "decisions"  # ids
        DEAD_LETTERS = "dead letters"  # the fields of `messages.DeadLetter`
        REPLAYED_GROUPS = "replayed groups"  # [number, records, confirmed]
        REPLAYED_SCORES = "replayed scores"  # [record, record, score]

    stream = models.ForeignKey(Stream, models.CASCADE, related_name="outbox")
    kind = models.CharField(max_length=20, choices=Kind)
    items = models.JSONField()
    size = models.PositiveIntegerField(help_text="The number of items.")
    replay = models.JSONField(
        null=True, help_text="What marks the messages of a replay."
    )
    awaiting = models.PositiveBigIntegerField(
        default=0, help_text="The change that must be matched first."
    )
    created_at = models.DateTimeField(auto_now_add=True)
