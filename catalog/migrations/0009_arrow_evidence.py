import json
import shutil
from pathlib import Path

import numpy as np
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models

from dedup_engine.array_files import Bundle, replacing

KEPT_AS_THEY_ARE = {"records.npy", "pictures.npy"}


def convert_evidence(apps: Apps, schema_editor: object) -> None:
    """Runs keep their pairs and features, for audits and explanations. Their parsed records are of no further use.

    It can be stopped anywhere and started again: the old files go last.
    """
    for uid in apps.get_model("catalog", "Dataset").objects.values_list(
        "uid", flat=True
    ):
        home = settings.HOME / "datasets" / uid.hex
        shutil.rmtree(home / "work", ignore_errors=True)
        for path in home.glob("evidence/*/evidence.json"):
            folder, facts = path.parent, json.loads(path.read_bytes())
            if "version" not in facts:
                _write_pairs(folder)
                with replacing(path) as file:
                    file.write(json.dumps(facts | {"version": 7}).encode())
            shutil.rmtree(folder / "frozen", ignore_errors=True)
            for old in folder.glob("*.npy"):
                if old.name not in KEPT_AS_THEY_ARE:
                    old.unlink()


def _write_pairs(folder: Path) -> None:
    names = (
        "sources",
        "apart",
        "left",
        "right",
        "cheap",
        "kept",
        "prior",
        "rulings",
        "values",
    )
    arrays = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in names}
    arrays["similarity"], arrays["values"] = arrays.pop("cheap"), arrays["values"].T
    arrays["alone"] = np.zeros(len(arrays["left"]), dtype=np.float32)
    arrays["alone"][arrays["kept"]] = arrays["prior"]
    Bundle.of(arrays).save(folder / "pairs.arrow")


class Migration(migrations.Migration):
    dependencies = [("catalog", "0008_records_by_source")]

    operations = [
        migrations.RemoveField("liverecord", "prepared"),
        migrations.RemoveField("liverecord", "point"),
        migrations.RenameField("livepair", "cheap", "similarity"),
        migrations.AddField(
            "livepair",
            "alone",
            models.FloatField(
                default=0,
                help_text="The first model's score from the two records alone.",
            ),
        ),
        migrations.RunPython(convert_evidence),
    ]
