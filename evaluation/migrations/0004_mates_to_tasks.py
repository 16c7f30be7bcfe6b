from typing import Any

from django.db import migrations, models


def copy_mates(apps: Any, _editor: Any) -> None:
    items = apps.get_model("evaluation", "AuditItem").objects
    mates = items.filter(task=models.OuterRef("pk")).values("mates")
    tasks = apps.get_model("annotation", "Task").objects
    tasks.filter(pk__in=items.values("task")).update(mates=models.Subquery(mates))


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0003_task_mates"),
        ("evaluation", "0003_pipeline_alerts"),
    ]

    operations = [
        migrations.RunPython(copy_mates),
        migrations.RemoveField(model_name="audititem", name="mates"),
    ]
