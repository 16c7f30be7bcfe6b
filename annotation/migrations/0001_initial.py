import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import annotation.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Judgement",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("same", "Same"),
                            ("different", "Different"),
                            ("unsure", "Unsure"),
                            ("confirm", "Confirmed"),
                            ("split", "Split"),
                            ("merge", "Merged"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "groups",
                    models.JSONField(
                        help_text="The records, grouped as the verdict says; an unsure pair is one group."
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[("audit", "Audit"), ("train", "Training"), ("review", "Review")], max_length=20
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[("page", "Browser"), ("api", "API"), ("file", "File"), ("simulated", "Simulated")],
                        max_length=20,
                    ),
                ),
                (
                    "request_id",
                    models.CharField(blank=True, help_text="Makes a repeated request count once.", max_length=100),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("retracted_at", models.DateTimeField(null=True)),
                (
                    "added_record",
                    models.ForeignKey(
                        help_text="A record that the action made; undo withdraws it.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.record",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="judgements", to="catalog.dataset"
                    ),
                ),
                (
                    "decision",
                    models.OneToOneField(
                        help_text="Null when unsure, or held because it contradicts others.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        to="catalog.decision",
                    ),
                ),
                (
                    "retracted_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
            name="Sighting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField()),
                (
                    "judgement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sightings", to="annotation.judgement"
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalog.record"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="judgement",
            name="records",
            field=models.ManyToManyField(related_name="judgements", through="annotation.Sighting", to="catalog.record"),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.CharField(default=annotation.models.new_token, max_length=20, unique=True)),
                (
                    "purpose",
                    models.CharField(
                        choices=[("audit", "Audit"), ("train", "Training"), ("review", "Review")], max_length=20
                    ),
                ),
                ("rank", models.PositiveIntegerField(help_text="Within a purpose, lower is asked first.")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("answered", "Answered"),
                            ("settled", "Settled by other answers"),
                            ("withdrawn", "A record is withdrawn"),
                            ("retired", "Retired"),
                        ],
                        default="open",
                        max_length=20,
                    ),
                ),
                ("lease_ends", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "holder",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "left",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalog.record"
                    ),
                ),
                (
                    "right",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="catalog.record"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="judgement",
            name="task",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="judgements", to="annotation.task"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["dataset", "state", "purpose", "rank"], name="annotation__dataset_ff73e6_idx"),
        ),
        migrations.AddIndex(
            model_name="judgement",
            index=models.Index(fields=["dataset", "request_id"], name="annotation__dataset_75db3b_idx"),
        ),
    ]
