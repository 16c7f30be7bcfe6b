"""Queueing, doing, cancelling and recovering jobs.

The database holds them, and a Celery message carries only an id, so the broker may lose
or repeat it. This package knows no job's content: `JOB_HANDLERS` in the settings names
a function for each kind, which takes a `Lease` and the job's arguments, and returns a
sentence that says what came of it. It may be run again after a crash, so it writes only
inside `Lease.writing`.
"""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone, translation
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from catalog import errors, processes
from catalog.accounts.models import User
from catalog.errors import Refusal
from catalog.jobs import leases
from catalog.jobs.leases import Cancelled, Lease, LeaseLost
from catalog.models import Dataset, Job
from dedup_engine.errors import EngineError

LONG, SHORT, REPLAY = "long", "short", "replay"
TASK = "catalog.tasks.perform_job"
MOST_ATTEMPTS = 3
RESEND_AFTER = timedelta(seconds=10)

logger = logging.getLogger(__name__)


def _queue_of(kind: Job.Kind) -> str:
    return {Job.Kind.SAMPLE: SHORT, Job.Kind.REPLAY: REPLAY}.get(kind, LONG)


def submit(
    dataset: Dataset, kind: Job.Kind, user: User | None = None, **arguments: Any
) -> Job:
    """Queue a job for the workers. Asking twice before it starts queues it once."""
    with transaction.atomic():
        dataset.lock()
        waiting = dataset.jobs.filter(kind=kind, state=Job.State.QUEUED, attended=False)
        job = next((job for job in waiting if job.arguments == arguments), None)
        job = job or dataset.jobs.create(
            kind=kind,
            queue=_queue_of(kind),
            user=user,
            arguments=arguments,
            language=translation.get_language(),
        )
        # If the broker is down the row is still there, and `recover` sends it later.
        transaction.on_commit(lambda: _send(job), robust=True)
    return job


def _send(job: Job) -> None:
    import_string(settings.JOB_SENDER).send_task(TASK, [job.pk], queue=job.queue)


def perform_queued(job_id: int) -> None:
    """A worker's part. A message that comes twice, or too early, does nothing."""
    if lease := leases.claim(job_id):
        with translation.override(lease.job.language):
            _perform(lease)


def perform_here(
    dataset: Dataset,
    kind: Job.Kind,
    watcher: Callable[[Job], None] | None = None,
    **arguments: Any,
) -> str:
    """Do a job in this process, after any that is running on the dataset, and return
    its message.
    """
    job = dataset.jobs.create(
        kind=kind,
        queue=_queue_of(kind),
        arguments=arguments,
        attended=True,
        holder=processes.this_process(),
    )
    try:
        while not (lease := leases.claim(job.pk, watcher)):
            release_abandoned()
            job.refresh_from_db()
            if job.state != Job.State.QUEUED:
                raise Refusal(job.message)
            if watcher:
                watcher(job)
            time.sleep(0.3)
    except KeyboardInterrupt:
        cancel(job)
        raise
    _perform(lease)
    dataset.refresh_from_db()
    if lease.job.state != Job.State.DONE:
        raise Refusal(lease.job.message)
    return lease.job.message


def _perform(lease: Lease) -> None:
    job = lease.job
    try:
        with lease.kept_alive():
            message = import_string(settings.JOB_HANDLERS[job.kind])(
                lease, **job.arguments
            )
    except (Cancelled, KeyboardInterrupt):
        lease.finish(Job.State.CANCELLED, _cancelled())
    except LeaseLost:
        job.message = _("The job was given to another process.")
    except (Refusal, EngineError) as refusal:
        lease.finish(Job.State.FAILED, errors.in_words(refusal))
    except Exception as error:
        is_fault = not errors.is_full_disk(error)
        logger.error("Job %s failed: %s", job.pk, error, exc_info=is_fault)
        if (
            errors.is_lost_database(error)
            and not job.attended
            and job.attempt < MOST_ATTEMPTS
        ):
            lease.give_back()
        else:
            fault = _("It stopped on an error (%(cause)s).") % {
                "cause": f"{type(error).__name__}: {error}"
            }
            lease.finish(Job.State.FAILED, errors.describe_outage(error) or fault)
    else:
        lease.finish(Job.State.DONE, message)
    facts = {
        "job": job.pk,
        "kind": job.kind,
        "dataset": lease.dataset.name,
        "state": job.state,
        "seconds": job.timings,
    }
    logger.info("Job %s is %s: %s", job.pk, job.state, job.message, extra=facts)


def _cancelled() -> str:
    return _("Cancelled. The last result is still live.")


def cancel(job: Job) -> None:
    """A queued job ends now, a running one at its next step."""
    same = Job.objects.filter(pk=job.pk)
    same.filter(state=Job.State.QUEUED).update(
        state=Job.State.CANCELLED, message=_cancelled(), finished_at=timezone.now()
    )
    same.filter(state=Job.State.RUNNING).update(cancel_requested=True)
    job.refresh_from_db()


def release_abandoned() -> None:
    """Queue again the jobs whose process died, or end those that nobody waits for."""
    for job in filter(leases.is_abandoned, Job.objects.filter(state__in=Job.ACTIVE)):
        # Only as it was read: its holder may have finished, or another claimed it,
        # since.
        update = partial(
            Job.objects.filter(pk=job.pk, attempt=job.attempt, state=job.state).update,
            holder=None,
            lease_ends=None,
        )
        if job.cancel_requested:
            update(
                state=Job.State.CANCELLED,
                message=_cancelled(),
                finished_at=timezone.now(),
            )
        elif job.attended or job.attempt >= MOST_ATTEMPTS:
            message = _(
                "Its process was stopped or ran out of memory. The last result is "
                "still live."
            )
            update(state=Job.State.FAILED, message=message, finished_at=timezone.now())
        else:
            update(state=Job.State.QUEUED)


def recover(older_than: timedelta = RESEND_AFTER) -> None:
    """Send every waiting job again, since a broker may lose messages."""
    release_abandoned()
    waiting = Job.objects.filter(
        state=Job.State.QUEUED,
        attended=False,
        created_at__lte=timezone.now() - older_than,
    )
    for job in waiting.order_by("pk"):
        _send(job)
