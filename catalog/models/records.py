"""Records, their versions, and the files that bring them."""

import hashlib
import json
import uuid
from pathlib import Path, PurePosixPath
from typing import Self

from django.conf import settings
from django.db import models

from catalog.models.datasets import Dataset
from dedup_engine.mapping.identity import folded


class Import(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="imports")
    file_name = models.TextField()
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    added = models.PositiveIntegerField(default=0)
    updated = models.PositiveIntegerField(default=0)
    unchanged = models.PositiveIntegerField(default=0)
    withdrawn = models.PositiveIntegerField(default=0)
    notes = models.JSONField(default=list)
    change = models.PositiveBigIntegerField(
        null=True, help_text="Its latest change, if it changed anything."
    )
    way_back = models.JSONField(
        null=True, help_text="What undoing it takes; null if it cannot be undone."
    )
    is_undone = models.BooleanField(db_default=False, default=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["dataset", "change"])]


class Record(models.Model):
    """A record's identity. Its content lives only in its versions."""

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="records", db_index=False
    )
    source = models.TextField(blank=True)
    key = models.TextField(help_text="The id that the user gave it.")
    version = models.PositiveIntegerField(
        help_text="The number of its current version."
    )
    withdrawn = models.BooleanField(default=False)
    last_cluster = models.PositiveBigIntegerField(
        null=True, help_text="Its cluster id when it was last withdrawn."
    )
    added_by_hand = models.BooleanField(
        db_default=False, help_text="No file lists it, so none withdraws it."
    )
    changed = models.PositiveBigIntegerField(
        help_text="The change that last touched it."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "key", "source"], name="one_record_per_id"
            )
        ]
        indexes = [
            models.Index(fields=["dataset", "changed"]),
            models.Index(fields=["dataset", "source"]),
        ]

    def __str__(self) -> str:
        return f"{self.key} ({self.source})" if self.source else self.key


class RecordVersionQuerySet(models.QuerySet["RecordVersion"]):
    def current(self) -> Self:
        return self.filter(number=models.F("record__version"))


class RecordVersion(models.Model):
    record = models.ForeignKey(
        Record, models.CASCADE, related_name="versions", db_index=False
    )
    number = models.PositiveIntegerField()
    origin = models.ForeignKey(Import, models.CASCADE, related_name="+")
    values = models.JSONField(
        help_text="Column to text as typed; empty cells are left out."
    )
    typed = models.JSONField(
        null=True, help_text="The same under the file's own headers, if they differ."
    )
    search_text = models.TextField(
        help_text="Its words without case or accents; see catalog.search."
    )

    objects = RecordVersionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["record", "number"], name="one_version_per_number"
            )
        ]


class Erasure(models.Model):
    """A record that was erased, and that nothing may bring back.

    Only digests name it, since they are also kept when the dataset has gone.
    """

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="erasures", db_index=False
    )
    digest = models.CharField(max_length=32, help_text="Of its source and id.")
    photos = models.JSONField(default=list, help_text="Those of its own photos' paths.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "digest"], name="one_erasure_per_record"
            )
        ]

    @staticmethod
    def of_record(dataset: uuid.UUID, source: str, key: str) -> str:
        return _digest(dataset, folded(source), key)

    @staticmethod
    def of_photo(dataset: uuid.UUID, reference: str) -> str:
        return _digest(dataset, str(PurePosixPath(reference.replace("\\", "/"))))


def _digest(dataset: uuid.UUID, *texts: str) -> str:
    text = json.dumps(texts).encode()
    return hashlib.blake2b(text, digest_size=16, salt=dataset.bytes).hexdigest()


class Upload(models.Model):
    """A file that waits for its preview to be confirmed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, related_name="+")
    file_name = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def path(self) -> Path:
        return settings.HOME / "uploads" / self.id.hex


class Example(models.Model):
    """A labelled pair's features, kept for training after a record has gone."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="examples")
    left = models.ForeignKey(Record, models.CASCADE, related_name="+")
    right = models.ForeignKey(Record, models.CASCADE, related_name="+")
    feature_version = models.PositiveIntegerField()
    features = models.JSONField(help_text="By name; unknown ones are left out.")
    prior = models.FloatField()
    ruling = models.SmallIntegerField()
