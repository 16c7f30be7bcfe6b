import json

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations

from catalog.models import Erasure
from catalog.models.datasets import TRACES_FILE
from dedup_engine.array_files import replacing


def list_erased(apps: Apps, schema_editor: object) -> None:
    """Only an erasure empties a record's first version."""
    erasure, version = (
        apps.get_model("catalog", name) for name in ("Erasure", "RecordVersion")
    )
    for dataset in apps.get_model("catalog", "Dataset").objects.all():
        if "erased" in dataset.other_inputs:
            # Its run may be still to come, and audited runs kept their photos' names.
            if (home := settings.HOME / "datasets" / dataset.uid.hex).exists():
                (home / TRACES_FILE).touch()
            emptied = version.objects.filter(
                record__dataset=dataset, record__withdrawn=True, number=1, values={}
            ).values_list("record__source", "record__key")
            for digest in {Erasure.of_record(dataset.uid, *one) for one in emptied}:
                erasure.objects.create(dataset=dataset, digest=digest)


def forget_photo_names(apps: Apps, schema_editor: object) -> None:
    """Runs noted a few that failed, which nothing showed and no erasure reached."""
    for run in apps.get_model("catalog", "Run").objects.select_related("dataset"):
        if run.summary.get("notes", {}).get("photos", {}).pop("examples", None):
            run.save(update_fields=["summary"])
        home = settings.HOME / "datasets" / run.dataset.uid.hex
        if (path := home / "evidence" / run.evidence / "evidence.json").exists():
            facts = json.loads(path.read_bytes())
            if facts["notes"].get("photos", {}).pop("examples", None):
                with replacing(path) as file:
                    file.write(json.dumps(facts).encode())


def revoke_tokens_of_deleted_datasets(apps: Apps, schema_editor: object) -> None:
    names = apps.get_model("catalog", "Dataset").objects.values("name")
    limited = apps.get_model("accounts", "Token").objects.exclude(dataset="")
    limited.exclude(dataset__in=names).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_expiry_and_identities"),
        ("catalog", "0014_erasures"),
    ]
    operations = [
        migrations.RunPython(forget_photo_names, migrations.RunPython.noop),
        migrations.RunPython(list_erased, migrations.RunPython.noop),
        migrations.RunPython(
            revoke_tokens_of_deleted_datasets, migrations.RunPython.noop
        ),
    ]
