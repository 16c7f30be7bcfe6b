from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0004_live_review"),
        ("evaluation", "0004_mates_to_tasks"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="task",
            name="mates",
        ),
        migrations.AddField(
            model_name="task",
            name="for_others_until",
            field=models.DateTimeField(
                help_text="From then on, the author of `earlier` may be asked too.",
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="judgement",
            name="channel",
            field=models.CharField(
                choices=[
                    ("page", "Browser"),
                    ("api", "API"),
                    ("file", "File"),
                    ("simulated", "Simulated"),
                    ("majority", "Most looks"),
                ],
                max_length=20,
            ),
        ),
    ]
