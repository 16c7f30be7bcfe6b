from django.apps.registry import Apps
from django.db import migrations, models


def drop_timestamps(apps: Apps, schema_editor: object) -> None:
    for stream in apps.get_model("streaming", "Stream").objects.all():
        stream.places = {
            number: [at, ""] for number, (at, _time) in stream.places.items()
        }
        stream.save(update_fields=["places"])


class Migration(migrations.Migration):
    dependencies = [
        ("streaming", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="stream",
            name="places",
            field=models.JSONField(
                default=dict,
                help_text="For each partition, [next offset, last message's digest].",
            ),
        ),
        migrations.RunPython(drop_timestamps, migrations.RunPython.noop),
    ]
