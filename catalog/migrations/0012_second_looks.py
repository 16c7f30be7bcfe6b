from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0011_live_review"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="adopted",
            field=models.TextField(
                blank=True,
                db_default="",
                help_text="The file of another tool's clusters. The model then only scores.",
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("run", "Matching"),
                    ("adopt", "Adopting"),
                    ("sample", "Sampling"),
                    ("train", "Training"),
                    ("tune", "Tuning"),
                    ("load", "Loading the inbox"),
                    ("report", "Reporting"),
                    ("replay", "Replaying"),
                ],
                max_length=20,
            ),
        ),
    ]
