import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Admission",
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
                ("crawl", models.CharField(max_length=100)),
                (
                    "digest",
                    models.CharField(
                        help_text="Of the canonical URL, which may be too long for an index.",
                        max_length=32,
                    ),
                ),
                (
                    "claim",
                    models.UUIDField(
                        help_text="The request that was last told to fetch it."
                    ),
                ),
                ("admitted_at", models.DateTimeField()),
                (
                    "failed",
                    models.BooleanField(
                        default=False,
                        help_text="The fetch failed, and nobody has taken it up again.",
                    ),
                ),
                (
                    "refetched",
                    models.BooleanField(
                        default=False,
                        help_text="It was admitted again for being flagged.",
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="admissions",
                        to="catalog.dataset",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("dataset", "source", "crawl", "digest"),
                        name="one_admission_per_crawl",
                    )
                ],
            },
        ),
    ]
