"""Checks of the settings, and of each server that they name."""

import os
import re
import shutil
from difflib import get_close_matches
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from django.conf import settings
from django.core import mail
from django.db import Error, connection
from django.utils.module_loading import import_string
from kombu.exceptions import OperationalError as BrokerError

from catalog.accounts import single_sign_on
from catalog.errors import Refusal
from catalog.runs import index
from catalog.streams.models import Stream
from dedup_engine.errors import EngineError
from twinsift.operations import schema
from twinsift.operations.backups import staging
from twinsift.operations.doctor.findings import Findings, Level
from twinsift.settings import environment
from twinsift.streaming import clients, streams

LITTLE_SPACE = 2**30
PATIENCE_SECONDS = 5


def check_folder() -> Findings:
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


def check_settings() -> Findings:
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


def check_database() -> Findings:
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
    elif staging.unfinished():
        yield Level.WARNING, "A restore was cut short. The next command finishes it."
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


def check_broker() -> Findings:
    if settings.CELERY_BROKER_URL.startswith("sqla"):
        yield Level.OK, "A SQLite file, for workers on this host."
        return
    with import_string(settings.JOB_SENDER).connection_for_write() as broker:
        try:
            broker.ensure_connection(max_retries=0)
        except BrokerError as error:
            raise Refusal(f"The server in REDIS_URL cannot be used: {error}") from error
    yield Level.OK, "Redis answers."


def check_qdrant() -> Findings:
    if not settings.QDRANT_URL:
        yield Level.OK, "Embedded, for workers on this host."
        return
    from qdrant_client.http.exceptions import ApiException, UnexpectedResponse

    try:
        count = len(index.client(PATIENCE_SECONDS).get_collections().collections)
    except UnexpectedResponse as error:
        blamed = "QDRANT_API_KEY" if error.status_code in (401, 403) else "QDRANT_URL"
        raise Refusal(
            f"The server answers {error.status_code}. Check {blamed}."
        ) from error
    except (ApiException, ValueError) as error:
        raise Refusal(f"The server in QDRANT_URL cannot be used: {error}") from error
    yield Level.OK, f"The server answers. Collections: {count}."


def check_storage() -> Findings:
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


def check_mail() -> Findings:
    if settings.EMAIL_HOST:
        try:
            with mail.get_connection(timeout=PATIENCE_SECONDS):
                yield Level.OK, "The server in TWINSIFT_SMTP_URL answers."
        except (OSError, ValueError) as error:
            raise Refusal(
                f"The server in TWINSIFT_SMTP_URL cannot be used: {error}"
            ) from error


def check_sign_in() -> Findings:
    if settings.SITE and not environment.is_private(settings.SITE.geturl()):
        yield (
            Level.WARNING,
            "TWINSIFT_URL is not https, so passwords travel in the clear.",
        )
    if settings.OIDC_ISSUER:
        try:
            with single_sign_on.provider() as provider:
                provider.fetch_jwk_set()
        except Refusal as refusal:
            raise Refusal(
                f"TWINSIFT_OIDC_ISSUER cannot be used: {refusal.__cause__}"
            ) from refusal
        yield Level.OK, "The provider in TWINSIFT_OIDC_ISSUER answers."


def check_kafka() -> Findings:
    streaming = list(Stream.objects.select_related("dataset"))
    if streaming or settings.KAFKA_BROKERS:
        clients.producer()  # says what is lacking
        from twinsift.streaming import topics

        brokers = topics.Topics()
        wanted = [name for stream in streaming for name in streams.topics(stream)]
        if missing := brokers.missing(wanted):
            raise Refusal(topics.not_found(missing))
        for name in (stream.groups_topic for stream in streaming):
            if (policy := brokers.policy(name)) is None:
                yield (
                    Level.WARNING,
                    f"The brokers do not say whether {name} is compacted.",
                )
            elif policy != topics.COMPACT:
                yield Level.FAULT, topics.not_compacted(name, policy)
        yield Level.OK, "The brokers answer, and have the topics of every stream."
