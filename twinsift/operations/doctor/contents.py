"""Checks of what the database says: processes, datasets, tokens and inboxes."""

import os
from datetime import timedelta
from importlib.util import find_spec

from django.conf import settings
from django.utils import timezone

from catalog import jobs
from catalog.accounts.models import Token
from catalog.jobs import leases
from catalog.models import Dataset, Job
from catalog.runs import traces
from catalog.streams.models import Stream
from evaluation.models import Watch
from twinsift.operations import heartbeats
from twinsift.operations.doctor.findings import Findings, Level

LONG_WAIT = timedelta(minutes=10)
TOKEN_NOTICE = timedelta(days=14)


def check_processes() -> Findings:
    running = heartbeats.running()
    if not running:
        yield (
            Level.WARNING,
            "None is running. Commands work without them; `twinsift serve` starts "
            "them.",
        )
        return
    commands = {
        role: f"worker --queue {queue}" for queue, role in heartbeats.WORKERS.items()
    }
    needed = [
        heartbeats.WORKERS[jobs.LONG],
        heartbeats.WORKERS[jobs.SHORT],
        heartbeats.SCHEDULER,
    ]
    needed += [heartbeats.MATCHER] * Dataset.objects.filter(
        wanted_change__gt=0
    ).exists()
    waiting = Job.objects.filter(state=Job.State.QUEUED, attended=False)
    needed += [heartbeats.WORKERS[jobs.REPLAY]] * waiting.filter(
        queue=jobs.REPLAY
    ).exists()
    needed += [heartbeats.STREAM] * Stream.objects.exists()
    for role in needed:
        if not running[role]:
            yield (
                Level.FAULT,
                f"No {role} is running. Start one: twinsift {commands.get(role, role)}",
            )
    if running[heartbeats.SCHEDULER] > 1:
        yield Level.WARNING, "Several schedulers are running. One is enough."
    if count := waiting.filter(created_at__lt=timezone.now() - LONG_WAIT).count():
        advice = "Add workers, or check that they share REDIS_URL and the data folder."
        yield (
            Level.WARNING,
            f"{count} jobs have waited for over {LONG_WAIT.seconds // 60} minutes. "
            f"{advice}",
        )
    yield (
        Level.OK,
        ", ".join(f"{role}: {count}" for role, count in sorted(running.items())) + ".",
    )


def check_datasets() -> Findings:
    for dataset in Dataset.objects.order_by("name"):
        problems = list(_problems_of(dataset))
        yield from (
            (level, f"{dataset.name}: {detail}")
            for level, detail in problems or [(Level.OK, "in order.")]
        )


def _problems_of(dataset: Dataset) -> Findings:
    tidied = "Any command but this one clears up, and so does the scheduler."
    if dataset.held_by:
        yield Level.WARNING, f"it is temporary, or half deleted. {tidied}"
        return
    for job in filter(leases.is_abandoned, dataset.active_jobs):
        yield (
            Level.WARNING,
            f"the process of job {job.pk} ({job.kind}) has died. {tidied}",
        )
    if traces.are_owed(dataset):
        yield Level.WARNING, "the matcher's files still hold erased records. Run it."
    run, model = dataset.live_run, dataset.active_model
    folders = [
        *([run.folder, run.evidence_folder] if run else []),
        *([model.folder] if model else []),
    ]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        yield (
            Level.FAULT,
            f"{missing[0]} is missing. TWINSIFT_HOME must be the folder that goes "
            "with this database.",
        )
    if (dataset.text_model or dataset.photo_model) and not find_spec(
        "sentence_transformers"
    ):
        yield (
            Level.FAULT,
            "it uses embeddings, but the `embeddings` extra is not installed.",
        )
    if dataset.geocode and not settings.GEOCODER_URL:
        yield Level.FAULT, "it geocodes, but TWINSIFT_GEOCODER_URL is not set."
    if Watch.of(dataset).emails and not settings.EMAIL_HOST:
        yield Level.FAULT, "its alerts go by email, but TWINSIFT_SMTP_URL is not set."
    last = (
        dataset.jobs.filter(
            kind=Job.Kind.RUN, state__in=[Job.State.DONE, Job.State.FAILED]
        )
        .order_by("pk")
        .last()
    )
    if last and last.state == Job.State.FAILED:
        yield Level.WARNING, f"its last run failed. {last.message}"


def check_tokens() -> Findings:
    soon = timezone.now(), timezone.now() + TOKEN_NOTICE
    for token in Token.objects.filter(expires_at__range=soon, user__is_active=True):
        named = f"{token.name!r} of {token.user.username}"
        yield Level.WARNING, f"{named} expires on {token.expires_at:%Y-%m-%d}."


def check_inbox() -> Findings:
    if not settings.INBOX.exists():
        if os.environ.get("TWINSIFT_INBOX"):
            yield (
                Level.FAULT,
                f"TWINSIFT_INBOX is {settings.INBOX}, which does not exist.",
            )
        return
    names = set(Dataset.objects.values_list("name", flat=True))
    for path in sorted(settings.INBOX.iterdir()):
        if path.name not in names and not path.name.startswith("."):
            yield (
                Level.WARNING,
                f"{path.name!r} is never loaded. Files go in a folder that is named "
                "after a dataset.",
            )
    yield Level.OK, f"{settings.INBOX} can be read."
