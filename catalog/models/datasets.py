import uuid
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.urls import reverse

from dedup_engine.schema import Kind
from dedup_engine.settings import DEFAULT_NEIGHBOURS, DEFAULT_THRESHOLD, Method, Preset, Scope, Settings

if TYPE_CHECKING:
    from catalog.models.runs import Job, Run

# A column has one of these roles, or a `Kind`.
ID, SOURCE = "id", "source"


class Dataset(models.Model):
    name = models.CharField(max_length=64, unique=True)
    uid = models.UUIDField(default=uuid.uuid4, unique=True, help_text="Names the dataset's folder.")
    is_generated = models.BooleanField(default=False, help_text="The records were made up by a program.")
    created_at = models.DateTimeField(auto_now_add=True)

    columns = models.JSONField(default=list, help_text="[name, kind] for each column, in export order.")
    preset = models.CharField(max_length=20, default=Preset.auto.value)
    scope = models.CharField(max_length=20, blank=True, help_text="Blank for the preset's own.")
    reference = models.TextField(blank=True, help_text="The source that is the master list.")
    neighbours = models.PositiveIntegerField(default=DEFAULT_NEIGHBOURS)
    always_index = models.BooleanField(default=False, help_text="Search with Qdrant however few the records.")
    options = models.JSONField(default=dict, help_text="The preset's options.")
    fetch_photos = models.BooleanField(default=False)
    geocode = models.BooleanField(default=False)
    text_model = models.TextField(blank=True, help_text="An embedding model's hub name or folder.")
    photo_model = models.TextField(blank=True)
    other_inputs = models.JSONField(default=dict, help_text="Marks of the photos, lookups and aliases now at hand.")
    method = models.CharField(max_length=20, default=Method.average.value)
    threshold = models.FloatField(default=DEFAULT_THRESHOLD)
    review_threshold = models.FloatField(default=DEFAULT_THRESHOLD / 2)
    merge_rules = models.JSONField(default=dict, help_text="The fields of `merge_rules.Rules`.")
    streams = models.BooleanField(default=False, help_text="Changes to its clusters are published.")
    active_model = models.ForeignKey("ModelVersion", models.SET_NULL, null=True, related_name="+")

    generation = models.PositiveIntegerField(default=0, help_text="The live run's number; 0 before the first run.")
    last_change = models.PositiveBigIntegerField(default=0, help_text="Counts imports, decisions and retractions.")
    records_changed = models.PositiveBigIntegerField(default=0, help_text="The last change that touched a record.")
    wanted_change = models.PositiveBigIntegerField(default=0, help_text="Records should be matched up to this change.")
    matched_change = models.PositiveBigIntegerField(default=0, help_text="And they have been up to this one.")
    last_cluster = models.PositiveBigIntegerField(default=0, help_text="The highest cluster id given out.")

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.name])

    @property
    def folder(self) -> Path:
        return settings.HOME / "datasets" / self.uid.hex

    @property
    def photo_folder(self) -> Path:
        return self.folder / "photos"

    @property
    def cache_folder(self) -> Path:
        return self.folder / "cache"

    @property
    def stop_words(self) -> list[str] | None:
        """None for the preset's own."""
        return self.options.get("stop_words")

    @stop_words.setter
    def stop_words(self, words: list[str]) -> None:
        self.options = {**self.options, "stop_words": words}

    @property
    def keep_units(self) -> bool:
        return self.options.get("keep_units", False)

    @keep_units.setter
    def keep_units(self, keep: bool) -> None:
        others = {name: value for name, value in self.options.items() if name != "keep_units"}
        self.options = others | ({"keep_units": True} if keep else {})

    @property
    def kinds(self) -> dict[str, Kind]:
        """The columns that hold content, without the id and the source."""
        return {name: Kind(kind) for name, kind in self.columns if kind not in (ID, SOURCE)}

    @property
    def matcher_settings(self) -> Settings:
        return Settings(
            kinds=self.kinds,
            preset=Preset(self.preset),
            scope=Scope(self.scope) if self.scope else None,
            reference=self.reference,
            neighbours=self.neighbours,
            always_index=self.always_index,
            options=self.options,
        )

    @property
    def live_run(self) -> "Run | None":
        return self.runs.filter(number=self.generation).first()

    @cached_property
    def active_jobs(self) -> "list[Job]":
        return list(self.jobs.filter(state__in=self.jobs.model.ACTIVE).order_by("pk"))

    def lock(self) -> Self:
        """Inside a transaction: wait for the dataset's other writers, and load what they left."""
        self.refresh_from_db(from_queryset=type(self).objects.select_for_update(no_key=True))
        return self

    def next_change(self) -> int:
        """The number of a change being made under the lock."""
        self.last_change += 1
        self.save(update_fields=["last_change"])
        return self.last_change

    def want_matching(self) -> None:
        """Under the lock: ask that the records stored so far be matched, without waiting for a run."""
        self.wanted_change = self.records_changed
        self.save(update_fields=["wanted_change"])

    def note_inputs(self, **marks: object) -> None:
        """Under the lock: evidence gathered under other marks is out of date."""
        self.other_inputs |= marks
        self.save(update_fields=["other_inputs"])

    def new_cluster_ids(self, count: int) -> range:
        """Ids never used before, given out under the lock."""
        first = self.last_cluster + 1
        self.last_cluster += count
        self.save(update_fields=["last_cluster"])
        return range(first, first + count)


class Import(models.Model):
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="imports")
    file_name = models.TextField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    added = models.PositiveIntegerField(default=0)
    updated = models.PositiveIntegerField(default=0)
    unchanged = models.PositiveIntegerField(default=0)
    withdrawn = models.PositiveIntegerField(default=0)
    notes = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)


class Record(models.Model):
    """A record's identity. Its content lives only in its versions."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="records", db_index=False)
    source = models.TextField(blank=True)
    key = models.TextField(help_text="The id that the user gave it.")
    version = models.PositiveIntegerField(help_text="The number of its current version.")
    withdrawn = models.BooleanField(default=False)
    last_cluster = models.PositiveBigIntegerField(null=True, help_text="Its cluster id when it was last withdrawn.")
    added_by_hand = models.BooleanField(db_default=False, help_text="No file lists it, so none withdraws it.")
    changed = models.PositiveBigIntegerField(help_text="The change that last touched it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "key", "source"], name="one_record_per_id")]
        indexes = [models.Index(fields=["dataset", "changed"]), models.Index(fields=["dataset", "source"])]

    def __str__(self) -> str:
        return f"{self.key} ({self.source})" if self.source else self.key


class RecordVersionQuerySet(models.QuerySet["RecordVersion"]):
    def current(self) -> Self:
        return self.filter(number=models.F("record__version"))


class RecordVersion(models.Model):
    record = models.ForeignKey(Record, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    origin = models.ForeignKey(Import, models.CASCADE, related_name="+")
    values = models.JSONField(help_text="Column to text as typed; empty cells are left out.")
    search_text = models.TextField(help_text="Its words without case or accents; see catalog.search.")

    objects = RecordVersionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["record", "number"], name="one_version_per_number")]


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
