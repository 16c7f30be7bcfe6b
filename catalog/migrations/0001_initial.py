import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Dataset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                (
                    "uid",
                    models.UUIDField(
                        default=uuid.uuid4,
                        help_text="Names the dataset's folder.",
                        unique=True,
                    ),
                ),
                (
                    "is_generated",
                    models.BooleanField(
                        default=False,
                        help_text="The records were made up by a program.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "columns",
                    models.JSONField(
                        default=list,
                        help_text="[name, kind] for each column, in export order.",
                    ),
                ),
                ("preset", models.CharField(default="auto", max_length=20)),
                (
                    "scope",
                    models.CharField(
                        blank=True,
                        help_text="Blank for the preset's own.",
                        max_length=20,
                    ),
                ),
                (
                    "reference",
                    models.TextField(
                        blank=True, help_text="The source that is the master list."
                    ),
                ),
                ("neighbours", models.PositiveIntegerField(default=100)),
                (
                    "always_index",
                    models.BooleanField(
                        default=False,
                        help_text="Search with Qdrant however few the records.",
                    ),
                ),
                (
                    "options",
                    models.JSONField(default=dict, help_text="The preset's options."),
                ),
                ("fetch_photos", models.BooleanField(default=False)),
                ("geocode", models.BooleanField(default=False)),
                (
                    "text_model",
                    models.TextField(
                        blank=True, help_text="An embedding model's hub name or folder."
                    ),
                ),
                ("photo_model", models.TextField(blank=True)),
                (
                    "other_inputs",
                    models.JSONField(
                        default=dict,
                        help_text="Marks of the photos, lookups and aliases now at hand.",
                    ),
                ),
                ("method", models.CharField(default="average", max_length=20)),
                ("threshold", models.FloatField(default=0.5)),
                ("review_threshold", models.FloatField(default=0.25)),
                (
                    "generation",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="The live run's number; 0 before the first run.",
                    ),
                ),
                (
                    "last_change",
                    models.PositiveBigIntegerField(
                        default=0,
                        help_text="Counts imports, decisions and retractions.",
                    ),
                ),
                (
                    "records_changed",
                    models.PositiveBigIntegerField(
                        default=0, help_text="The last change that touched a record."
                    ),
                ),
                (
                    "last_cluster",
                    models.PositiveBigIntegerField(
                        default=0, help_text="The highest cluster id given out."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                (
                    "made",
                    models.PositiveBigIntegerField(
                        help_text="The change that made it."
                    ),
                ),
                (
                    "retracted",
                    models.PositiveBigIntegerField(
                        help_text="The change that retracted it.", null=True
                    ),
                ),
                (
                    "held_out",
                    models.BooleanField(
                        default=False,
                        help_text="It measures quality, so it must teach nothing yet.",
                    ),
                ),
                (
                    "ids_before",
                    models.JSONField(
                        default=list,
                        help_text="[record, cluster id] where it moved records, for undo.",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="catalog.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ClusterEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("merge", "Merge"), ("split", "Split")], max_length=10
                    ),
                ),
                ("origin", models.PositiveBigIntegerField()),
                ("target", models.PositiveBigIntegerField()),
                ("generation", models.PositiveIntegerField()),
                ("created_at", models.DateTimeField()),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        help_text="The cause, when that was one decision.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="catalog.decision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                (
                    "role",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Viewer"), (2, "Moderator"), (3, "Lead")]
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="grants",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("file_name", models.TextField()),
                ("added", models.PositiveIntegerField(default=0)),
                ("updated", models.PositiveIntegerField(default=0)),
                ("unchanged", models.PositiveIntegerField(default=0)),
                ("withdrawn", models.PositiveIntegerField(default=0)),
                ("notes", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="imports",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("run", "Matching"),
                            ("sample", "Sampling"),
                            ("train", "Training"),
                            ("tune", "Tuning"),
                        ],
                        max_length=20,
                    ),
                ),
                ("arguments", models.JSONField(default=dict)),
                ("queue", models.CharField(max_length=20)),
                (
                    "attended",
                    models.BooleanField(
                        default=False,
                        help_text="A command does it, so no worker may take it over.",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("stage", models.CharField(blank=True, max_length=40)),
                (
                    "progress",
                    models.FloatField(
                        default=0, help_text="The finished share of the stage."
                    ),
                ),
                (
                    "message",
                    models.TextField(
                        blank=True, help_text="What came of it, or why it failed."
                    ),
                ),
                ("cancel_requested", models.BooleanField(default=False)),
                (
                    "announced",
                    models.BooleanField(
                        default=False, help_text="Its user has been shown how it ended."
                    ),
                ),
                (
                    "attempt",
                    models.PositiveIntegerField(
                        default=0, help_text="Identifies the current lease."
                    ),
                ),
                (
                    "holder",
                    models.JSONField(
                        help_text="The process that holds the lease.", null=True
                    ),
                ),
                ("lease_ends", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "columns",
                    models.JSONField(help_text="The dataset's columns at training."),
                ),
                ("threshold", models.FloatField()),
                ("review_threshold", models.FloatField()),
                ("same_labels", models.PositiveIntegerField()),
                ("different_labels", models.PositiveIntegerField()),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("unaudited", "Unaudited"),
                            ("no worse", "No worse"),
                            ("undecided", "Undecided"),
                            ("worse", "Worse"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "comparison",
                    models.JSONField(
                        help_text="The gain in F1 over the model it challenged, by audit.",
                        null=True,
                    ),
                ),
                (
                    "importance",
                    models.JSONField(
                        default=list,
                        help_text="[feature, share] from the most used down.",
                    ),
                ),
                (
                    "outdated",
                    models.BooleanField(
                        default=False,
                        help_text="It was trained on features that the data no longer has.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_versions",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="dataset",
            name="active_model",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="catalog.modelversion",
            ),
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("source", models.TextField(blank=True)),
                ("key", models.TextField(help_text="The id that the user gave it.")),
                (
                    "version",
                    models.PositiveIntegerField(
                        help_text="The number of its current version."
                    ),
                ),
                ("withdrawn", models.BooleanField(default=False)),
                (
                    "last_cluster",
                    models.PositiveBigIntegerField(
                        help_text="Its cluster id when it was last withdrawn.",
                        null=True,
                    ),
                ),
                (
                    "added_by_hand",
                    models.BooleanField(
                        db_default=False,
                        help_text="No file lists it, so none withdraws it.",
                    ),
                ),
                (
                    "changed",
                    models.PositiveBigIntegerField(
                        help_text="The change that last touched it."
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="records",
                        to="catalog.dataset",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("generation", models.PositiveIntegerField()),
                ("cluster", models.PositiveBigIntegerField()),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="catalog.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DecisionMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("group", models.PositiveIntegerField()),
                (
                    "decision",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="catalog.decision",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecordVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "values",
                    models.JSONField(
                        help_text="Column to text as typed; empty cells are left out."
                    ),
                ),
                (
                    "search_text",
                    models.TextField(
                        help_text="Its words without case or accents; see catalog.search."
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.import",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="catalog.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "change",
                    models.PositiveBigIntegerField(
                        help_text="The last change that it read."
                    ),
                ),
                (
                    "evidence",
                    models.CharField(
                        help_text="Names the folder of its candidates and features.",
                        max_length=64,
                    ),
                ),
                ("method", models.CharField(max_length=20)),
                ("threshold", models.FloatField()),
                ("review_threshold", models.FloatField()),
                (
                    "summary",
                    models.JSONField(
                        default=dict, help_text="Counts at the time it was published."
                    ),
                ),
                (
                    "pinned",
                    models.BooleanField(
                        default=False,
                        help_text="Its files are needed after it stops being live.",
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("published_at", models.DateTimeField(null=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="runs",
                        to="catalog.modelversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, primary_key=True, serialize=False
                    ),
                ),
                ("file_name", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Cluster",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("generation", models.PositiveIntegerField()),
                ("number", models.PositiveBigIntegerField()),
                ("size", models.PositiveIntegerField()),
                (
                    "confidence",
                    models.FloatField(
                        help_text="The mean score of its scored pairs.", null=True
                    ),
                ),
                (
                    "confirmed",
                    models.BooleanField(
                        help_text="People have settled that all its members are the same."
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="clusters",
                        to="catalog.dataset",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("dataset", "generation", "number"),
                        name="one_summary_per_cluster",
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                fields=["dataset", "made"], name="catalog_dec_dataset_943b81_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                fields=["dataset", "retracted"], name="catalog_dec_dataset_25e3c4_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="clusterevent",
            index=models.Index(
                fields=["dataset", "origin"], name="catalog_clu_dataset_579a1d_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="clusterevent",
            index=models.Index(
                fields=["dataset", "target"], name="catalog_clu_dataset_4a4e73_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.UniqueConstraint(
                fields=("dataset", "user"), name="one_role_per_person"
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "running")),
                fields=("dataset", "queue"),
                name="one_running_job_per_queue",
            ),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                fields=("dataset", "number"), name="one_model_per_number"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=["dataset", "changed"], name="catalog_rec_dataset_fc8896_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.UniqueConstraint(
                fields=("dataset", "key", "source"), name="one_record_per_id"
            ),
        ),
        migrations.AddIndex(
            model_name="membership",
            index=models.Index(
                fields=["dataset", "generation", "cluster"],
                name="catalog_mem_dataset_b06b2c_idx",
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(
                fields=("record", "generation"), name="one_cluster_per_record"
            ),
        ),
        migrations.AddIndex(
            model_name="decisionmember",
            index=models.Index(
                fields=["decision", "group"], name="catalog_dec_decisio_53686f_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="recordversion",
            constraint=models.UniqueConstraint(
                fields=("record", "number"), name="one_version_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                fields=("dataset", "number"), name="one_run_per_number"
            ),
        ),
    ]
