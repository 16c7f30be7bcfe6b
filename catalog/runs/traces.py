"""What the matcher's files still hold of erased records.

The next run clears it. A marker in the dataset's folder says that this is owed, so that
it is also done if that run fails or is killed.
"""

from collections.abc import Iterator
from pathlib import Path

from django.db import transaction

from catalog import temporary
from catalog.bulk import compact_database
from catalog.models import Dataset, Job
from catalog.models.datasets import TRACES_FILE
from catalog.runs import chunks, index
from catalog.runs.evidence_store import WITH_TEXT


def mark(dataset: Dataset, change: int) -> None:
    """Under the lock. The next run is then a full one."""
    dataset.note_inputs(full=f"erasure {change}", erased=change)
    dataset.folder.mkdir(parents=True, exist_ok=True)
    (dataset.folder / TRACES_FILE).touch()


def are_owed(dataset: Dataset) -> bool:
    return (dataset.folder / TRACES_FILE).exists()


def is_replaced(dataset: Dataset) -> bool:
    """Whether the live run began after the last erasure."""
    run = dataset.live_run
    return run is not None and run.change >= dataset.other_inputs.get("erased", 0)


def clear(dataset: Dataset, own: Job | None = None) -> None:
    """Unless another job is running. An earlier run that is still live keeps its
    clusters and scores, and live matching waits for the next.
    """
    with transaction.atomic():
        running = dataset.lock().jobs.filter(state=Job.State.RUNNING)
        if running.exclude(pk=own.pk if own else 0).exists():
            return
        keeps_live, change = is_replaced(dataset), dataset.other_inputs.get("erased")
        is_gone = temporary.remove(*_holding_text(dataset, keeps_live))
        index.prune(dataset, keeps_live)
        chunks.clear_storage(dataset)
    compact_database()
    with transaction.atomic():
        is_last = dataset.lock().other_inputs.get("erased") == change
        if is_last and is_gone:
            (dataset.folder / TRACES_FILE).unlink(missing_ok=True)


def _holding_text(dataset: Dataset, keeps_live: bool) -> Iterator[Path]:
    live, home = dataset.live_run, dataset.folder
    in_use = {run.evidence_folder for run in dataset.runs.all()}
    yield from (home / "work", home / "scratch")
    for folder in list(home.glob("evidence/*")):
        if folder not in in_use:
            yield folder
        elif not (keeps_live and live and folder == live.evidence_folder):
            yield from (folder / part for part in WITH_TEXT)
