import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import annotation.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0002_decision_parts"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Policy",
            fields=[
                (
                    "dataset",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="catalog.dataset",
                    ),
                ),
                (
                    "overlap_share",
                    models.FloatField(
                        default=0,
                        help_text="The share of tasks that go to a second person.",
                    ),
                ),
                (
                    "test_share",
                    models.FloatField(
                        default=0,
                        help_text="How many tests are mixed in for each task.",
                    ),
                ),
                ("guidelines", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Judgement",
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
                    "verdict",
                    models.CharField(
                        choices=[
                            ("same", "Same"),
                            ("different", "Different"),
                            ("unsure", "Unsure"),
                            ("skip", "Skipped"),
                            ("flag", "Bad data"),
                            ("matches", "Duplicates chosen"),
                            ("confirm", "Confirmed"),
                            ("split", "Split"),
                            ("merge", "Merged"),
                            ("take-out", "Taken out"),
                            ("move", "Moved"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "groups",
                    models.JSONField(
                        help_text="The records, grouped as the verdict says; with no definite one, as one group."
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("audit", "Audit"),
                            ("record-audit", "Record audit"),
                            ("compare", "Model comparison"),
                            ("train", "Training"),
                            ("review", "Review"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("page", "Browser"),
                            ("api", "API"),
                            ("file", "File"),
                            ("simulated", "Simulated"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "request_id",
                    models.CharField(
                        blank=True,
                        help_text="Makes a repeated request count once.",
                        max_length=100,
                    ),
                ),
                ("comment", models.TextField(blank=True)),
                (
                    "seconds",
                    models.FloatField(
                        help_text="How long the question was on the screen.", null=True
                    ),
                ),
                (
                    "is_test",
                    models.BooleanField(
                        default=False,
                        help_text="It measures its author, and binds nothing.",
                    ),
                ),
                (
                    "is_ruling",
                    models.BooleanField(
                        default=False, help_text="A lead's last word on its question."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "held",
                    models.BooleanField(
                        default=False,
                        help_text="It contradicts others, so it has no decision.",
                    ),
                ),
                (
                    "referred",
                    models.BooleanField(
                        default=False, help_text="It leaves its question to a lead."
                    ),
                ),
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judgements",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "decision",
                    models.OneToOneField(
                        help_text="Null while it binds nothing.",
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
                    "superseded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="superseded",
                        to="annotation.judgement",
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
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True,
                        primary_key=True,
                        serialize=False,
                        verbose_name="ID",
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                (
                    "judgement",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="annotation.judgement",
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
        migrations.AddField(
            model_name="judgement",
            name="records",
            field=models.ManyToManyField(
                related_name="judgements",
                through="annotation.Sighting",
                to="catalog.record",
            ),
        ),
        migrations.CreateModel(
            name="Task",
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
                    "token",
                    models.CharField(
                        default=annotation.models.new_token, max_length=20, unique=True
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("audit", "Audit"),
                            ("record-audit", "Record audit"),
                            ("compare", "Model comparison"),
                            ("train", "Training"),
                            ("review", "Review"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("pair", "Pair"),
                            ("group", "Group"),
                            ("record", "Record"),
                        ],
                        default="pair",
                        max_length=10,
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("close", "A close call"),
                            ("cut", "Alike, but their clusters do not fit"),
                            ("bridge", "A link that holds a cluster together alone"),
                            ("large", "From a suspiciously large cluster"),
                            ("changed", "A record has changed since this was decided"),
                            ("doubted", "A second look"),
                        ],
                        help_text="Why a review task was queued.",
                        max_length=10,
                    ),
                ),
                (
                    "listed",
                    models.JSONField(
                        default=list,
                        help_text="The rest of a group, or the records offered beside `left`.",
                    ),
                ),
                ("is_test", models.BooleanField(default=False)),
                (
                    "stage",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Its purpose's place in the serving order."
                    ),
                ),
                (
                    "rank",
                    models.PositiveIntegerField(
                        help_text="Within a purpose, lower is asked first."
                    ),
                ),
                (
                    "overlap",
                    models.PositiveSmallIntegerField(
                        default=1, help_text="How many people should answer it."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("second", "Waits for another person's answer"),
                            ("test", "Waits for its holder, and for nobody else"),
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
                    "earlier",
                    models.ForeignKey(
                        help_text="The answer that a test expects, or that is doubted. Its author is not asked.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="repeats",
                        to="annotation.judgement",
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.record",
                    ),
                ),
                (
                    "members",
                    models.ManyToManyField(
                        help_text="A group's records, to find it by.",
                        related_name="+",
                        to="catalog.record",
                    ),
                ),
                (
                    "right",
                    models.ForeignKey(
                        help_text="Only a pair has one.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.record",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="judgement",
            name="task",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="judgements",
                to="annotation.task",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                fields=["dataset", "state", "stage", "rank"],
                name="annotation__dataset_b65381_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="judgement",
            index=models.Index(
                fields=["dataset", "request_id"], name="annotation__dataset_75db3b_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="judgement",
            index=models.Index(
                condition=models.Q(("held", True), ("referred", True), _connector="OR"),
                fields=["dataset", "id"],
                name="for_lead",
            ),
        ),
    ]
