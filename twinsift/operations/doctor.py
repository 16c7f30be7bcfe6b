"""What is misconfigured or unreachable.

Each check gives findings, changes nothing, and shows no password.
"""

import os
import re
import shutil
import smtplib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from difflib import get_close_matches
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from django.conf import settings
from django.core import mail
from django.db import Error, connection
from django.utils import timezone
from django.utils.module_loading import import_string
from kombu.exceptions import OperationalError as BrokerError

from catalog import jobs
from catalog.errors import Refusal
from catalog.models import Dataset, Job
from catalog.streams.models import Stream
from dedup_engine.errors import EngineError
from evaluation.models import Watch
from twinsift.operations import heartbeats, schema
from twinsift.streaming import clients, streams

LITTLE_SPACE = 2**30
LONG_WAIT = timedelta(minutes=10)
PATIENCE_SECONDS = 5


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"


@dataclass(frozen=True)
class Finding:
    level: Level
    subject: str
    detail: str


Findings = Iterator[tuple[Level, str]]


def examine() -> Iterator[Finding]:
    services = {
        "Data folder": _folder,
        "Settings": _settings,
        "Broker": _broker,
        "Qdrant": _qdrant,
        "Shared storage": _storage,
        "Mail": _mail,
    }
    yield from _each(services)
    database = list(_each({"Database": _database}))
    yield from database
    if all(found.level == Level.OK for found in database):
        yield from _each(
            {
                "Processes": _processes,
                "Datasets": _datasets,
                "Inbox": _inbox,
                "Kafka": _kafka,
            }
        )


def _each(checks: dict[str, Callable[[], Findings]]) -> Iterator[Finding]:
    for subject, check in checks.items():
        try:
            yield from (
                Finding(level, subject, " ".join(detail.split()))
                for level, detail in check()
            )
        except (Refusal, Error, OSError) as error:
            yield Finding(Level.FAULT, subject, " ".join(str(error).split()))


def _folder() -> Findings:
    try:
        with TemporaryFile(dir=settings.HOME, buffering=0) as probe:
            probe.write(b"x")
    except OSError as error:
        raise Refusal(
            f"{settings.HOME} cannot be written: {error.strerror}."
        ) from error
    free = shutil.disk_usage(settings.HOME).free
    yield (
        Level.OK if free >= LITTLE_SPACE else Level.WARNING,
        f"{settings.HOME} has {free / 2**30:,.1f} GB free.",
    )


def _settings() -> Findings:
    # The settings are the one list of variables that cannot fall behind.
    sources = "".join(
        path.read_text(encoding="utf-8")
        for path in settings.PACKAGE.glob("settings/*.py")
    )
    read = set(
        re.findall(r'"((?:TWINSIFT|KAFKA|QDRANT|DATABASE|REDIS)_[A-Z_]+)"', sources)
    )
    for name in sorted(os.environ.keys() - read):
        if near := get_close_matches(name, read, 1, 0.85):
            yield Level.WARNING, f"{name} is not read. Did you mean {near[0]}?"
    if settings.QDRANT_API_KEY and not settings.QDRANT_URL:
        yield Level.WARNING, "QDRANT_API_KEY is set, but QDRANT_URL is not."
    yield (
        Level.OK,
        f"The daily pipeline starts at {settings.DAILY_AT:%H:%M} UTC."
        if settings.DAILY_AT
        else "No daily run.",
    )


def _database() -> Findings:
    is_server = connection.vendor == "postgresql"
    try:
        applied = schema.applied()
    except Error as error:
        raise Refusal(
            f"{'The server in DATABASE_URL' if is_server else 'The file'} cannot be "
            f"used: {error}"
        ) from error
    if is_server:
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT current_setting('server_encoding'), "
                "current_setting('transaction_read_only')"
            )
            encoding, is_read_only = cursor.fetchone()
        if encoding != "UTF8":
            yield (
                Level.FAULT,
                f"Its encoding is {encoding}. Create it with ENCODING 'UTF8'.",
            )
        if is_read_only == "on":
            yield (
                Level.FAULT,
                "It is read-only. Point DATABASE_URL at the primary server.",
            )
    if schema.from_later_version(applied):
        yield (
            Level.FAULT,
            "A later version of Twinsift has upgraded it. Upgrade this one too.",
        )
    elif schema.known() - applied:
        yield (
            Level.WARNING,
            f"It is {'from an earlier version' if applied else 'empty'}. The next "
            "command prepares it.",
        )
    else:
        yield (
            Level.OK,
            f"{connection.display_name} "
            f"{'.'.join(map(str, connection.get_database_version()))}.",
        )


def _broker() -> Findings:
    if settings.CELERY_BROKER_URL.startswith("sqla"):
        yield Level.OK, "A SQLite file, for workers on this host."
        return
    with import_string(settings.JOB_SENDER).connection_for_write() as broker:
        try:
            broker.ensure_connection(max_retries=0)
        except BrokerError as error:
            raise Refusal(f"The server in REDIS_URL cannot be used: {error}") from error
    yield Level.OK, "Redis answers."


def _qdrant() -> Findings:
    if not settings.QDRANT_URL:
        yield Level.OK, "Embedded, for workers on this host."
        return
    from qdrant_client import QdrantClient
    from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

    try:
        key = settings.QDRANT_API_KEY or None
        client = QdrantClient(
            url=settings.QDRANT_URL,
            api_key=key,
            timeout=PATIENCE_SECONDS,
            check_compatibility=False,
        )
        count = len(client.get_collections().collections)
    except UnexpectedResponse as error:
        blamed = "QDRANT_API_KEY" if error.status_code in (401, 403) else "QDRANT_URL"
        raise Refusal(
            f"The server answers {error.status_code}. Check {blamed}."
        ) from error
    except (ApiException, ValueError) as error:
        raise Refusal(f"The server in QDRANT_URL cannot be used: {error}") from error
    yield Level.OK, f"The server answers. Collections: {count}."


def _storage() -> Findings:
    if settings.SHARED_STORAGE:
        from dedup_engine.remote import Remote

        with TemporaryDirectory() as folder:
            (probe := Path(folder) / "probe").write_text("written")
            try:
                remote = Remote(
                    settings.SHARED_STORAGE, Path(folder).name, Path(folder)
                )
                remote.send([probe])
                probe.unlink()
                remote.fetch(probe)
                remote.clear()
            except EngineError as error:
                raise Refusal(f"{error} Check TWINSIFT_SHARED_STORAGE.") from error
        yield Level.OK, "It can be written, read and emptied."


def _mail() -> Findings:
    if settings.EMAIL_HOST:
        try:
            with mail.get_connection(timeout=PATIENCE_SECONDS):
                yield Level.OK, "The server in TWINSIFT_SMTP_URL answers."
        except (smtplib.SMTPException, OSError) as error:
            raise Refusal(
                f"The server in TWINSIFT_SMTP_URL cannot be used: {error}"
            ) from error


def _processes() -> Findings:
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


def _datasets() -> Findings:
    for dataset in Dataset.objects.order_by("name"):
        problems = list(_problems_of(dataset))
        yield from (
            (level, f"{dataset.name}: {detail}")
            for level, detail in problems or [(Level.OK, "in order.")]
        )


def _problems_of(dataset: Dataset) -> Findings:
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


def _inbox() -> Findings:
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


def _kafka() -> Findings:
    streaming = list(Stream.objects.select_related("dataset"))
    if streaming or settings.KAFKA_BROKERS:
        producer = clients.producer()
        clients.check_topics(
            producer,
            [topic for stream in streaming for topic in streams.topics(stream)],
            make=False,
        )
        yield Level.OK, "The brokers answer, and have the topics of every stream."
