"""Writing a job's files, so that a crash leaves either all of them or none."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from catalog.jobs.leases import Lease


@contextmanager
def written_whole(
    lease: Lease, folder: Path, then: Callable[[], None] | None = None
) -> Iterator[Path]:
    """A draft that becomes `folder` once it is complete, if the job still holds its
    lease.

    `then` saves the row that names the folder, in the same transaction.
    """
    scratch = scratch_folder(lease)
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as parent:
        draft = Path(parent) / "draft"
        draft.mkdir()
        yield draft
        put_in_place(lease, draft, folder, then)


def put_in_place(
    lease: Lease, draft: Path, folder: Path, then: Callable[[], None] | None = None
) -> None:
    folder.parent.mkdir(exist_ok=True)
    with lease.writing():
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
        if then:
            then()


def scratch_folder(lease: Lease) -> Path:
    """Each queue has its own, because a dataset runs one job of each at a time."""
    return lease.dataset.folder / "scratch" / lease.job.queue
