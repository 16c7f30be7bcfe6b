import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0005_second_looks"),
        ("catalog", "0012_second_looks"),
        ("evaluation", "0005_live_review"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RenameField(
            "comparedpair", "merged_by_challenger", "merged_by_second"
        ),
        migrations.AddField(
            model_name="audit",
            name="followed_mark",
            field=models.JSONField(
                help_text="Likewise, those whose second looks are queued.", null=True
            ),
        ),
        migrations.AddField(
            model_name="challenge",
            name="reserve",
            field=models.JSONField(
                default=list,
                help_text="For each side, the drawn pairs not asked about yet.",
            ),
        ),
        migrations.AddField(
            model_name="challenge",
            name="then_run",
            field=models.BooleanField(
                default=False, help_text="Start a run when its answers activate it."
            ),
        ),
        migrations.AddField(
            model_name="switch",
            name="by_hand",
            field=models.BooleanField(
                default=False, help_text="A person chose the model, and not the gate."
            ),
        ),
        migrations.AlterField(
            model_name="comparedpair",
            name="challenge",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="questions",
                to="evaluation.challenge",
            ),
        ),
        migrations.AlterField(
            model_name="comparedpair",
            name="merged_by_second",
            field=models.BooleanField(help_text="Or by the challenger."),
        ),
        migrations.CreateModel(
            name="RunComparison",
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
                    "is_open",
                    models.BooleanField(
                        default=False, help_text="Its questions may still decide it."
                    ),
                ),
                (
                    "reserve",
                    models.JSONField(
                        default=list,
                        help_text="For each side, the drawn pairs not asked about yet.",
                    ),
                ),
                (
                    "sizes",
                    models.JSONField(
                        help_text="How many pairs only each of them merges."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comparisons",
                        to="catalog.dataset",
                    ),
                ),
                (
                    "first",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.run",
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.run",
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
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="comparedpair",
            name="comparison",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="questions",
                to="evaluation.runcomparison",
            ),
        ),
        migrations.CreateModel(
            name="SecondLook",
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
                    "audit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="second_looks",
                        to="evaluation.audit",
                    ),
                ),
                (
                    "task",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.task",
                    ),
                ),
            ],
        ),
    ]
