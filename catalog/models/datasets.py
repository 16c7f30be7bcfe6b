"""A dataset, who may use it, and the models and runs that it points to."""

import uuid
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from catalog.accounts.models import Role
from dedup_engine.schema import Kind
from dedup_engine.settings import (
    DEFAULT_NEIGHBOURS,
    DEFAULT_THRESHOLD,
    Method,
    Preset,
    Scope,
    Settings,
)

# A column has one of these roles, or a `Kind`.
ID, SOURCE = "id", "source"
# In a dataset's folder, while the matcher's files hold the text of erased records.
TRACES_FILE = "traces"
# There too, from a restore until its stream has caught up.
RESTORED_FILE = "restored"


class Dataset(models.Model):
    name = models.CharField(max_length=64, unique=True)
    uid = models.UUIDField(
        default=uuid.uuid4, unique=True, help_text="Names the dataset's folder."
    )
    is_generated = models.BooleanField(
        default=False, help_text="The records were made up by a program."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    held_by = models.TextField(
        blank=True,
        db_default="",
        default="",
        help_text="If set, it is deleted once no temporary folder has this name.",
    )

    columns = models.JSONField(
        default=list, help_text="[name, kind] for each column, in export order."
    )
    mappings = models.JSONField(
        default=dict,
        help_text=(
            "For each source, [header, columns] where a header is not its column."
        ),
    )
    rules = models.JSONField(default=dict, help_text="The columns for each effect.")
    preset = models.CharField(max_length=20, default=Preset.auto.value)
    scope = models.CharField(
        max_length=20, blank=True, help_text="Blank for the preset's own."
    )
    reference = models.TextField(
        blank=True, help_text="The source that is the master list."
    )
    neighbours = models.PositiveIntegerField(default=DEFAULT_NEIGHBOURS)
    always_index = models.BooleanField(
        default=False, help_text="Search with Qdrant however few the records."
    )
    options = models.JSONField(default=dict, help_text="The preset's options.")
    fetch_photos = models.BooleanField(default=False)
    geocode = models.BooleanField(default=False)
    text_model = models.TextField(
        blank=True, help_text="An embedding model's hub name or folder."
    )
    photo_model = models.TextField(blank=True)
    other_inputs = models.JSONField(
        default=dict, help_text="Marks of the photos, lookups and aliases now at hand."
    )
    method = models.CharField(max_length=20, default=Method.average.value)
    threshold = models.FloatField(default=DEFAULT_THRESHOLD)
    review_threshold = models.FloatField(default=DEFAULT_THRESHOLD / 2)
    merge_rules = models.JSONField(
        default=dict, help_text="The fields of `merge_rules.Rules`."
    )
    streams = models.BooleanField(
        default=False, help_text="Changes to its clusters are published."
    )
    active_model = models.ForeignKey(
        "ModelVersion", models.SET_NULL, null=True, related_name="+"
    )

    generation = models.PositiveIntegerField(
        default=0, help_text="The live run's number; 0 before the first run."
    )
    rows_generation = models.PositiveIntegerField(
        default=0,
        db_default=0,
        help_text="That of the live memberships: a run that moves few keeps them.",
    )
    last_change = models.PositiveBigIntegerField(
        default=0, help_text="Counts imports, decisions and retractions."
    )
    records_changed = models.PositiveBigIntegerField(
        default=0, help_text="The last change that touched a record."
    )
    wanted_change = models.PositiveBigIntegerField(
        default=0, help_text="Records should be matched up to this change."
    )
    matched_change = models.PositiveBigIntegerField(
        default=0, help_text="And they have been up to this one."
    )
    last_cluster = models.PositiveBigIntegerField(
        default=0, help_text="The highest cluster id given out."
    )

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
        others = {
            name: value for name, value in self.options.items() if name != "keep_units"
        }
        self.options = others | ({"keep_units": True} if keep else {})

    @property
    def kinds(self) -> dict[str, Kind]:
        """The columns that hold content, without the id and the source."""
        return {
            name: Kind(kind) for name, kind in self.columns if kind not in (ID, SOURCE)
        }

    @property
    def role_columns(self) -> dict[str, str]:
        """The names of its id and source columns, where it has them."""
        return {kind: name for name, kind in self.columns[::-1] if kind in (ID, SOURCE)}

    @property
    def mapped_headers(self) -> list[str]:
        """Those of any source that are not their column's name."""
        return [
            one for _source, own in sorted(self.mappings.items()) for one, _to in own
        ]

    def mapping_of(self, source: str) -> dict[str, list[str]]:
        return dict(self.mappings.get(source, ()))

    @property
    def keeps_suppliers_apart(self) -> bool:
        """By the preset's default, which people may not expect."""
        return self.preset == Preset.products and not self.scope

    @property
    def notations(self) -> dict[str, dict[str, str]]:
        """By column and source, how the live run found numbers and dates written."""
        return _notations(self.uid, self.generation) if self.generation else {}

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
            rules=self.rules,
        )

    @property
    def live_run(self) -> "Run | None":
        return self.runs.filter(number=self.generation).first()

    @cached_property
    def active_jobs(self) -> list[Any]:
        return list(self.jobs.filter(state__in=self.jobs.model.ACTIVE).order_by("pk"))

    def lock(self) -> Self:
        """Inside a transaction: wait for the dataset's other writers, and load what
        they left.
        """
        # `no_key` lets others insert rows that point at the dataset. SQLite has no row
        # locks: there the transaction itself excludes other writers.
        self.refresh_from_db(
            from_queryset=type(self).objects.select_for_update(no_key=True)
        )
        return self

    @property
    def live_memberships(self) -> "models.QuerySet[Any]":
        return self.memberships.filter(generation=self.rows_generation)

    @property
    def live_clusters(self) -> "models.QuerySet[Any]":
        return self.clusters.filter(generation=self.rows_generation)

    def next_change(self) -> int:
        """The number of a change being made under the lock."""
        self.last_change += 1
        self.save(update_fields=["last_change"])
        return self.last_change

    def want_matching(self) -> None:
        """Under the lock: ask that the records stored so far be matched, without
        waiting for a run.
        """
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


class Grant(models.Model):
    """A person's role on a dataset. Admins need none: they lead every dataset."""

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="grants", db_index=False
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="grants"
    )
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "user"], name="one_role_per_person"
            )
        ]


class ModelVersion(models.Model):
    """A model trained on people's labels.

    Its folder holds it as JSON, and those labels.
    """

    class Verdict(models.TextChoices):
        UNAUDITED = "unaudited", _("Unaudited")
        NO_WORSE = "no worse", _("No worse")
        UNDECIDED = "undecided", _("Undecided")
        WORSE = "worse", _("Worse")

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="model_versions")
    number = models.PositiveIntegerField()
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+"
    )
    columns = models.JSONField(help_text="The dataset's columns at training.")
    threshold = models.FloatField()
    review_threshold = models.FloatField()
    same_labels = models.PositiveIntegerField()
    different_labels = models.PositiveIntegerField()
    verdict = models.CharField(max_length=20, choices=Verdict)
    comparison = models.JSONField(
        null=True, help_text="The gain in F1 over the model it challenged, by audit."
    )
    importance = models.JSONField(
        default=list, help_text="[feature, share] from the most used down."
    )
    outdated = models.BooleanField(
        default=False,
        help_text="It was trained on features that the data no longer has.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "number"], name="one_model_per_number"
            )
        ]

    @property
    def folder(self) -> Path:
        return self.dataset.folder / "models" / str(self.number)


class Run(models.Model):
    """One result of the matcher, or of another tool."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="runs")
    number = models.PositiveIntegerField()
    change = models.PositiveBigIntegerField(help_text="The last change that it read.")
    evidence = models.CharField(
        max_length=64, help_text="Names the folder of its candidates and features."
    )
    model = models.ForeignKey(
        ModelVersion, models.RESTRICT, null=True, related_name="runs"
    )
    adopted = models.TextField(
        blank=True,
        db_default="",
        help_text="The file of another tool's clusters. The model then only scores.",
    )
    method = models.CharField(max_length=20)
    threshold = models.FloatField()
    review_threshold = models.FloatField()
    summary = models.JSONField(
        default=dict, help_text="Counts at the time it was published."
    )
    pinned = models.BooleanField(
        default=False, help_text="Its files are needed after it stops being live."
    )
    started_at = models.DateTimeField()
    published_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "number"], name="one_run_per_number"
            )
        ]

    @property
    def folder(self) -> Path:
        return self.dataset.folder / "runs" / str(self.number)

    @property
    def evidence_folder(self) -> Path:
        return self.dataset.folder / "evidence" / self.evidence

    @property
    def origin(self) -> str:
        if self.adopted:
            return _("adopted from %(file)s") % {"file": self.adopted}
        model = (
            f"{_('model')} {self.model.number}"
            if self.model
            else _("self-trained model")
        )
        return f"{model} · {_('threshold')} {self.threshold:g}"

    @property
    def seconds(self) -> float | None:
        return (
            (self.published_at - self.started_at).total_seconds()
            if self.published_at
            else None
        )


@lru_cache(maxsize=32)
def _notations(dataset: uuid.UUID, number: int) -> dict[str, dict[str, str]]:
    """A published run's notes never change, and every card on a screen reads them."""
    run = Run.objects.filter(dataset__uid=dataset, number=number).first()
    return run.summary["notes"].get("notations", {}) if run else {}
