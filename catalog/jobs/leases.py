"""The right to do a job. A process that has lost it can no longer write."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from catalog.errors import DATABASE_ERRORS
from catalog.models import Chunk, Job
from catalog.processes import has_died, this_process
from dedup_engine.progress import Countdown

# Long, because the embedded index holds the GIL and so stalls the heartbeat. A dead
# local process is noticed at once.
LEASE = timedelta(minutes=5)
HEARTBEAT_SECONDS = 30
REPORT_SECONDS = 0.5
RETRY_SECONDS = 1


class Cancelled(Exception):
    """Someone asked for the job to stop."""


class LeaseLost(Exception):
    """The job was given to another process."""


class Lease:
    def __init__(self, job: Job, watcher: Callable[[Job], None] | None = None) -> None:
        self.job = job
        self.dataset = job.dataset
        self._watcher = watcher
        self._reported, self._countdown = 0.0, Countdown()
        self._timed = time.monotonic()

    def _held(self) -> QuerySet[Job]:
        """Each claim raises `attempt`, so a process that was given up for dead finds no
        row when it wakes.
        """
        return Job.objects.filter(
            pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING
        )

    def _renew(self, **fields: Any) -> None:
        if (
            not self._held()
            .filter(cancel_requested=False)
            .update(lease_ends=timezone.now() + LEASE, **fields)
        ):
            raise Cancelled if self._held().exists() else LeaseLost

    def progress(self, stage: str, fraction: float) -> None:
        """Show how far the job is. Raises when it should stop."""
        if (
            stage == self.job.stage
            and time.monotonic() - self._reported < REPORT_SECONDS
        ):
            return
        self._time_stage()
        self.job.stage, self.job.progress, self._reported = (
            stage,
            fraction,
            time.monotonic(),
        )
        self.job.seconds_left = left = self._countdown.seconds_left(stage, fraction)
        self._renew(
            stage=stage, progress=fraction, seconds_left=left, timings=self.job.timings
        )
        if self._watcher:
            self._watcher(self.job)

    def _time_stage(self) -> None:
        began, self._timed = self._timed, time.monotonic()
        if stage := self.job.stage:
            self.job.timings[stage] = round(
                self.job.timings.get(stage, 0) + self._timed - began, 3
            )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction, under the dataset's lock, that commits only while the job is
        still ours and wanted.
        """
        with transaction.atomic():
            self.dataset.lock()
            self._renew()
            yield

    def finish(self, state: Job.State, message: str) -> None:
        self._time_stage()
        self.job.state, self.job.message = state, message
        self._release(
            state=state,
            message=message,
            finished_at=timezone.now(),
            timings=self.job.timings,
        )

    def give_back(self) -> None:
        """Queue the job again."""
        self.job.state = Job.State.QUEUED
        self._release(state=Job.State.QUEUED)

    def _release(self, **fields: Any) -> None:
        """A worker waits out an outage, as the job would otherwise seem to run for the
        rest of its lease.
        """
        deadline = timezone.now() + (timedelta() if self.job.attended else LEASE)
        while True:
            try:
                self._held().update(
                    lease_ends=None, holder=None, seconds_left=None, **fields
                )
                return
            except DATABASE_ERRORS:
                connection.close()
                if timezone.now() >= deadline:
                    raise
                time.sleep(RETRY_SECONDS)

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Renew the lease through steps that report no progress."""
        finished = threading.Event()

        def beat() -> None:
            while not finished.wait(HEARTBEAT_SECONDS):
                with suppress(*DATABASE_ERRORS):  # the next beat is still in time
                    self._held().update(lease_ends=timezone.now() + LEASE)
                connection.close()

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            finished.set()


def claim(job_id: int, watcher: Callable[[Job], None] | None = None) -> Lease | None:
    """Take a queued job.

    None if it is not queued, or its dataset has a running job of the same queue.
    """
    try:
        with transaction.atomic():
            taken = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING,
                attempt=F("attempt") + 1,
                holder=this_process(),
                lease_ends=timezone.now() + LEASE,
                stage="",
                progress=0,
            )
            return Lease(Job.objects.get(pk=job_id), watcher) if taken else None
    except IntegrityError:
        # The unique index on running jobs decides between two that claim at once.
        return None


def is_abandoned(job: Job | Chunk) -> bool:
    """Whether the process that holds a job has died, or has not been heard from for a
    whole lease.
    """
    if job.lease_ends and job.lease_ends < timezone.now():
        return True
    return job.holder is not None and has_died(**job.holder)
