"""The Celery app. Messages only carry job ids: the database holds the jobs."""

import sqlite3
from contextlib import closing

from celery import Celery
from django.conf import settings
from kombu.transport import sqlalchemy

# As a transport option this is passed on to SQLAlchemy, which rejects it.
sqlalchemy.Transport.polling_interval = 0.2

app = Celery("twinsift", include=["operations.tasks", "catalog.tasks", "evaluation.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
# By default a worker or beat ends after 100 tries to reach the broker, and only `serve` would start it again.
app.conf.broker_connection_max_retries = None
app.set_default()


@app.task
def delete_delivered_messages() -> None:
    """The SQLite broker only hides a delivered message, so its file would grow for ever."""
    with closing(sqlite3.connect(settings.BROKER_FILE, timeout=30)) as broker, broker:
        broker.execute("DELETE FROM kombu_message WHERE NOT visible")
