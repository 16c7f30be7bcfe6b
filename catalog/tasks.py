"""What Celery calls."""

from celery import shared_task

from catalog import chunks, jobs, uploads


@shared_task
def perform_job(job_id: int) -> None:
    jobs.perform_queued(job_id)


@shared_task
def take_chunks(job_id: int) -> None:
    chunks.lend_a_hand(job_id)


@shared_task
def recover_jobs() -> None:
    jobs.recover()


@shared_task
def discard_old_uploads() -> None:
    uploads.discard_old()
