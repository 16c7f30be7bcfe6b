"""Publishing another tool's clusters as a run.

Our own candidates and scores are still worked out: audits look for misses among them.
"""

import secrets
import time
from pathlib import Path
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from catalog import runs
from catalog.files.sheet import Sheet
from catalog.jobs.leases import Lease
from catalog.models import Dataset
from catalog.records import groupings

KEPT_SECONDS = 24 * 3600


def prepare(
    dataset: Dataset, sheet: Sheet, name: str, **columns: str
) -> dict[str, Any]:
    """Check the file, and give the arguments of the job that adopts it."""
    rows = groupings.read(dataset, sheet, groupings.CLUSTER_HEADERS, **columns)
    path = _folder(dataset) / f"{secrets.token_hex(8)}.npy"
    path.parent.mkdir(parents=True, exist_ok=True)
    for unused in path.parent.iterdir():  # of jobs that were cancelled
        if unused.stat().st_mtime < time.time() - KEPT_SECONDS:
            unused.unlink(missing_ok=True)
    np.save(path, rows)
    return {"file": path.name, "name": name}


def adopt(lease: Lease, file: str, name: str) -> str:
    path = _folder(lease.dataset) / file
    rows, reading = np.load(path), runs.read(lease)
    runs.flag_outdated_model(lease, reading.evidence)
    message = runs.publish(lease, reading, runs.Adoption(name, rows))
    path.unlink()
    summary = lease.dataset.runs.get(number=lease.dataset.generation).summary
    notes = {
        "unlisted": _("Not in the file, and so alone: %(unlisted)s."),
        "corrected": _("Clusters that people’s answers changed: %(corrected)s."),
    }
    return " ".join([message, *(notes[one] % summary for one in notes if summary[one])])


def _folder(dataset: Dataset) -> Path:
    return dataset.folder / "adopting"
