import shutil
from pathlib import Path

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models

from dedup_engine.array_files import Bundle
from dedup_engine.compressed import Matrix, Numbers


def compress_evidence(apps: Apps, schema_editor: object) -> None:
    """Runs keep their features. It can be stopped anywhere and started again."""
    datasets = apps.get_model("catalog", "Dataset").objects
    datasets.update(rows_generation=models.F("generation"))
    for uid in datasets.values_list("uid", flat=True):
        home: Path = settings.HOME / "datasets" / uid.hex
        shutil.rmtree(home / "work", ignore_errors=True)
        for path in home.glob("evidence/*/pairs.arrow"):
            if "values" in (pairs := Bundle.load(path)).columns:
                Matrix(Numbers.of(pairs["values"].T)).save(path.with_name("values"))
                for rebuilt in ("fitted", "self-trained"):
                    shutil.rmtree(path.with_name(rebuilt), ignore_errors=True)
                rest = {name: pairs[name].copy() for name in pairs if name != "values"}
                del pairs
                Bundle.of(rest).save(path)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0012_second_looks")]
    operations = [
        migrations.AddField(
            "dataset",
            "rows_generation",
            models.PositiveIntegerField(
                default=0,
                db_default=0,
                help_text="That of the live memberships: a run that moves few keeps them.",
            ),
        ),
        migrations.AddField(
            "job",
            "seconds_left",
            models.FloatField(
                null=True, help_text="Of the stage, once that can be told."
            ),
        ),
        migrations.RunPython(compress_evidence),
    ]
