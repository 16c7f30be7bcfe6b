import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0013_compressed_evidence"),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="held_by",
            field=models.TextField(
                blank=True,
                db_default="",
                default="",
                help_text="If set, it is deleted once no temporary folder has this name.",
            ),
        ),
        migrations.CreateModel(
            name="Erasure",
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
                    "digest",
                    models.CharField(help_text="Of its source and id.", max_length=32),
                ),
                (
                    "photos",
                    models.JSONField(
                        default=list, help_text="Those of its own photos' paths."
                    ),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="erasures",
                        to="catalog.dataset",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("dataset", "digest"), name="one_erasure_per_record"
                    )
                ],
            },
        ),
    ]
