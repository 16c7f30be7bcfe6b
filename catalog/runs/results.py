"""The clusters of recent runs as they were published, to compare any two."""

import shutil
from pathlib import Path

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import NDArray

from catalog.clusters.generation import Generation
from catalog.errors import Refusal
from catalog.jobs.folders import written_whole
from catalog.jobs.leases import Lease
from catalog.models import Dataset, Run

FILE = "clusters.npz"
# As many of our own, and of adopted ones.
KEPT = 10


def save(
    lease: Lease, run: Run, records: NDArray[np.int64], labels: NDArray[np.int64]
) -> None:
    with written_whole(lease, _folder(run)) as draft:
        np.savez(draft / FILE, records=_narrow(records), labels=_narrow(labels))


def load(run: Run) -> NDArray[np.int64]:
    """A row of (record, cluster) for each record."""
    if _folder(run).exists():
        with np.load(_folder(run) / FILE) as stored:
            return np.c_[stored["records"], stored["labels"]].astype(np.int64)
    if run.number == run.dataset.generation:
        return Generation.live(run.dataset).everyone()
    message = _("The clusters of run %(number)s are no longer kept.")
    raise Refusal(message % {"number": run.number})


def kept(dataset: Dataset) -> list[Run]:
    """Newest first."""
    runs = dataset.runs.exclude(published_at=None).order_by("-number")
    recent = [*runs.filter(adopted="")[:KEPT], *runs.exclude(adopted="")[:KEPT]]
    return [
        run
        for run in sorted(recent, key=lambda run: -run.number)
        if _folder(run).exists() or run.number == dataset.generation
    ]


def prune(dataset: Dataset) -> None:
    for folder in {*dataset.folder.glob("results/*")} - {*map(_folder, kept(dataset))}:
        shutil.rmtree(folder, ignore_errors=True)


def _narrow(numbers: NDArray[np.int64]) -> NDArray[np.unsignedinteger]:
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def _folder(run: Run) -> Path:
    return run.dataset.folder / "results" / str(run.number)
