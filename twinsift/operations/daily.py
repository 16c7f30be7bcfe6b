"""The daily pipeline as the scheduler drives it: load, run, then report and alert.

Each step is a job. The pass is a row, so it goes on after any restart, and a missed
hour is made up for.
"""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from catalog import jobs
from catalog.models import Dataset, Job
from catalog.runs import overview
from evaluation import alerts
from evaluation.models import Alert
from twinsift.operations.models import Day

STEPS = (Job.Kind.LOAD, Job.Kind.RUN, Job.Kind.REPORT)

logger = logging.getLogger(__name__)


def advance_all() -> None:
    for dataset in Dataset.objects.order_by("pk"):
        try:
            advance(dataset)
        except Exception:  # one dataset's trouble must not stop the others
            logger.exception("The daily pipeline of %s could not go on", dataset.name)


def last_due() -> datetime | None:
    if settings.DAILY_AT is None:
        return None
    now = timezone.now()
    today = datetime.combine(now.date(), settings.DAILY_AT, now.tzinfo)
    return today if today <= now else today - timedelta(days=1)


def advance(dataset: Dataset) -> None:
    """Start the day's pass if it is due, or its next step if the last has ended."""
    # Looked at first without the lock, since this runs every few seconds.
    if _waiting_day(dataset):
        with transaction.atomic():
            if day := _waiting_day(dataset.lock()):
                _start_next_step(dataset, day)


def _waiting_day(dataset: Dataset) -> Day | None:
    day, due = dataset.days.select_related("job").order_by("due_at").last(), last_due()
    if day and not day.finished_at:
        return None if day.job and day.job.state in Job.ACTIVE else day
    if due and due > (day.due_at if day else dataset.created_at):
        return Day(dataset=dataset, due_at=due)
    return None


def _start_next_step(dataset: Dataset, day: Day) -> None:
    """A step that fails does not stop those after it: the report tells people."""
    ended = day.job
    if ended and ended.state == Job.State.FAILED:
        day.failures.append([ended.kind, ended.message])
    left = STEPS[STEPS.index(Job.Kind(ended.kind)) + 1 :] if ended else STEPS
    kind = next(
        (step for step in left if step != Job.Kind.RUN or wants_run(dataset)), None
    )
    # So that the report has today's alert, not yesterday's.
    if day.failures or kind in (Job.Kind.REPORT, None):
        failures = [
            ("failed", {"subject": str(Job.Kind(step).label), "cause": why})
            for step, why in day.failures
        ]
        alerts.follow(dataset, Alert.Kind.DAILY, failures)
    if kind is None:
        day.finished_at = timezone.now()
    else:
        day.job = jobs.submit(dataset, kind)
    day.save()


def wants_run(dataset: Dataset) -> bool:
    """A run on the same records, settings and model would only make the audit look out
    of date.
    """
    run = dataset.live_run
    if not dataset.records.filter(withdrawn=False).exists():
        return False
    return (
        run is None
        or dataset.records_changed > run.change
        or overview.needs_run(dataset, run)
    )
