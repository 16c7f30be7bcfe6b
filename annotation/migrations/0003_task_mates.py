from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_retraction")]

    operations = [
        migrations.AddField(
            model_name="task",
            name="mates",
            field=models.JSONField(
                null=True,
                help_text="In an audit: its other records that are merged with its first. Never shown.",
            ),
        ),
    ]
