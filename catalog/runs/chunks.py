"""Sharing out the chunks of a job's stage.

The job's own process takes chunks like any other, so the stage ends whatever becomes of
helpers and of the broker. A chunk's result is the same whoever makes it, so one that is
done twice does no harm.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from catalog import processes, temporary
from catalog.jobs import leases
from catalog.jobs.leases import Lease
from catalog.models import Chunk, Dataset, Job
from catalog.runs import index
from dedup_engine.arrays import THREADS, on_one_core
from dedup_engine.sharing import inputs_of, open_stage, result_of

if TYPE_CHECKING:
    from dedup_engine.remote import Remote

TASK, QUEUE = "catalog.tasks.take_chunks", "chunks"
MOST_HELPERS = 32
WAIT_SECONDS = 0.1
HELPER = (
    f"import django, sys; django.setup(); from {__name__} import help_out; "
    "help_out(int(sys.argv[1]))"
)

logger = logging.getLogger(__name__)


def spread(
    lease: Lease,
    remote: "Remote | None",
    folder: Path,
    work: str,
    wanted: list[int],
    report: Callable[[float], None],
) -> None:
    """`report` is told how many chunks are left."""
    job, place = lease.job, str(folder.relative_to(lease.dataset.folder))
    if len(wanted) == 1:
        report(1)
        server = partial(index.of_full_runs, job.dataset, job.queue)
        open_stage(folder, work, server)(wanted[0])
        return
    if remote:
        remote.send(inputs_of(folder, work, wanted))
    with lease.writing():
        job.chunks.all().delete()
        Chunk.objects.bulk_create(
            Chunk(job=job, work=work, number=number, folder=place) for number in wanted
        )
    try:
        with _helpers(job, len(wanted) - 1) as own, on_one_core(own > 0):
            stage = _OpenStage(job)
            while wanted:
                waiting = list(job.chunks.all())
                left = [chunk.number for chunk in waiting]
                if remote:
                    for number in set(wanted).difference(left):
                        remote.fetch(result_of(folder, number))
                report(len(wanted := left))
                # One that failed elsewhere is tried here, where its error fails the
                # job.
                free = (
                    chunk
                    for chunk in waiting
                    if chunk.error or not chunk.holder or leases.is_abandoned(chunk)
                )
                if chunk := next(filter(_claim, free), None):
                    stage.do(chunk)
                elif wanted:
                    time.sleep(WAIT_SECONDS)
    except leases.LeaseLost:
        raise
    except BaseException:
        job.chunks.all().delete()
        raise


def help_out(job_id: int) -> None:
    with on_one_core():
        take_free(job_id)


def take_free(job_id: int) -> None:
    """Do a running job's chunks until none is free."""
    stage = None
    with ExitStack() as copies:
        while chunk := next(filter(_claim, _free(job_id)), None):
            try:
                stage = stage or _OpenStage(
                    chunk.job, copies.enter_context(_copy_for(chunk))
                )
                stage.do(chunk)
            except Exception as error:
                if Chunk.objects.filter(pk=chunk.pk).update(error=repr(error)):
                    logger.exception(
                        "A chunk of job %s failed here, and goes back to the job",
                        job_id,
                    )
                return


@contextmanager
def _copy_for(chunk: Chunk) -> Iterator[Path | None]:
    """On a host without the data folder, one to stand in for the dataset's."""
    if (
        not settings.SHARED_STORAGE
        or (chunk.job.dataset.folder / chunk.folder).exists()
    ):
        yield None
        return
    temporary.sweep()
    with temporary.folder() as copy:
        yield copy


@contextmanager
def storage_of(job: Job) -> Iterator["Remote | None"]:
    """Empty before and after, as it holds records' text."""
    if not settings.SHARED_STORAGE:
        yield None
        return
    clear_storage(job.dataset, job.queue)
    try:
        yield _remote(job.dataset, _part_of(job), job.dataset.folder)
    finally:
        clear_storage(job.dataset, _part_of(job))


def clear_storage(dataset: Dataset, part: str = "") -> None:
    if settings.SHARED_STORAGE:
        _remote(dataset, part, dataset.folder).clear()


def _part_of(job: Job) -> str:
    return f"{job.queue}/{job.pk}-{job.attempt}"


def _remote(dataset: Dataset, part: str, local: Path) -> "Remote":
    from dedup_engine.remote import Remote

    return Remote(
        settings.SHARED_STORAGE, f"{dataset.uid.hex}/{part}".rstrip("/"), local
    )


def _free(job_id: int) -> QuerySet[Chunk]:
    running = {"job__state": Job.State.RUNNING, "job__cancel_requested": False}
    return Chunk.objects.filter(job=job_id, holder__isnull=True, **running).order_by(
        "-number"
    )[:MOST_HELPERS]


def _claim(chunk: Chunk) -> bool:
    """Of those who read the same `attempt`, one wins."""
    held = {
        "holder": processes.this_process(),
        "lease_ends": timezone.now() + leases.LEASE,
        "error": "",
    }
    return bool(
        Chunk.objects.filter(pk=chunk.pk, attempt=chunk.attempt).update(
            attempt=F("attempt") + 1, **held
        )
    )


class _OpenStage:
    """Keeps a stage open from one chunk to the next."""

    def __init__(self, job: Job, copy: Path | None = None) -> None:
        self._job, self._opened, self._home = job, "", copy or job.dataset.folder
        self._remote = _remote(job.dataset, _part_of(job), copy) if copy else None

    def do(self, chunk: Chunk) -> None:
        if self._opened != chunk.folder:
            # Its memory goes before the next one's comes.
            vars(self).pop("_stage", None)
            server = partial(index.of_full_runs, self._job.dataset, self._job.queue)
            self._stage = open_stage(
                self._home / chunk.folder, chunk.work, server, self._remote
            )
            self._opened = chunk.folder
        self._stage(chunk.number)
        Chunk.objects.filter(pk=chunk.pk).delete()


@contextmanager
def _helpers(job: Job, wanted: int) -> Iterator[int]:
    """Call on idle workers, and start processes for this machine's other cores.

    It gives the number of those.
    """
    # With the default broker, any worker is on this machine, whose cores a command uses
    # by itself.
    has_server = settings.CELERY_BROKER_URL.startswith("redis")
    try:
        for _ in range(
            0 if job.attended and not has_server else min(wanted, MOST_HELPERS)
        ):
            import_string(settings.JOB_SENDER).send_task(TASK, [job.pk], queue=QUEUE)
    except Exception as error:  # each transport has errors of its own
        logger.warning("No other worker could be called: %s", error)
    own = min(wanted, (settings.CHUNK_PROCESSES or THREADS) - 1)
    started = [processes.start("-c", HELPER, str(job.pk)) for _ in range(own)]
    try:
        yield own
    finally:
        for process in started:
            process.kill()
            process.wait()
