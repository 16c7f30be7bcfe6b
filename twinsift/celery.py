"""The Celery app and its tasks.

Messages only carry job ids: the database holds the jobs.
"""

import logging
import sqlite3
import sys
from contextlib import closing

from celery import Celery
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from kombu.transport import sqlalchemy

from annotation.answers import receipts
from catalog import jobs
from catalog.accounts import submissions
from catalog.imports import uploads
from catalog.models import Dataset
from catalog.runs import chunks
from evaluation.alerts import decision_hooks
from evaluation.alerts.watching import look_after
from twinsift.operations.daily import advance_all
from twinsift.operations.tidying import tidy

logger = logging.getLogger(__name__)

# As a transport option this is passed on to SQLAlchemy, which rejects it.
sqlalchemy.Transport.polling_interval = 0.2

# Celery puts the working folder first on the path, where a user's own modules would
# stand in for libraries.
_path = sys.path.copy()
app = Celery("twinsift")
sys.path[:] = _path
app.config_from_object("django.conf:settings", namespace="CELERY")
# By default a worker or beat ends after 100 tries to reach the broker, and only `serve`
# would start it again.
app.conf.broker_connection_max_retries = None
app.set_default()


@app.task
def delete_delivered_messages() -> None:
    """The SQLite broker only hides a delivered message, so its file would grow for
    ever.
    """
    with closing(sqlite3.connect(settings.BROKER_FILE, timeout=30)) as broker, broker:
        broker.execute("DELETE FROM kombu_message WHERE NOT visible")


@app.task(name=jobs.TASK)
def perform_job(job_id: int) -> None:
    jobs.perform_queued(job_id)


@app.task(name=chunks.TASK)
def take_chunks(job_id: int) -> None:
    chunks.take_free(job_id)


@app.task
def recover_jobs() -> None:
    tidy()
    jobs.recover()
    receipts.apply_all(older_than=receipts.ABANDONED)


@app.task
def discard_old_uploads() -> None:
    uploads.discard_old()
    submissions.discard_old()
    receipts.discard_old()
    SessionStore.clear_expired()


@app.task
def post_decisions() -> None:
    decision_hooks.post_all()


@app.task
def watch() -> None:
    for dataset in Dataset.objects.order_by("pk"):
        try:
            look_after(dataset)
        except Exception:  # one dataset's trouble must not leave the others unwatched
            logger.exception("Watching %s failed", dataset.name)


@app.task
def advance_daily_pipeline() -> None:
    advance_all()
