"""Which long-lived processes are running.

They say so in the database, which every host can see.
"""

import atexit
import threading
import time
from collections import Counter
from contextlib import suppress
from datetime import timedelta

from django.db import Error, connection
from django.utils import timezone

from catalog import jobs
from catalog.processes import has_died, this_process
from twinsift.operations.models import Heartbeat

WORKERS = {queue: f"{queue} worker" for queue in (jobs.LONG, jobs.SHORT, jobs.REPLAY)}
MATCHER, SCHEDULER, STREAM, WEB = "matcher", "scheduler", "stream", "web"
CHUNK_WORKER = "chunk worker"
ROLES = (WEB, *WORKERS.values(), CHUNK_WORKER, SCHEDULER, MATCHER, STREAM)
BEAT_SECONDS = 20
# Long, because the embedded index holds the GIL and a large import holds SQLite. A dead
# local process counts at once.
SILENCE = timedelta(minutes=3)


def keep_beating(role: str) -> None:
    def beat() -> None:
        while True:
            with suppress(Error):  # the next beat may find the database again
                note(role)
            connection.close()
            time.sleep(BEAT_SECONDS)

    threading.Thread(target=beat, daemon=True).start()
    atexit.register(_take_leave, role)


def note(role: str) -> None:
    now, this = timezone.now(), {"role": role, **this_process()}
    if not Heartbeat.objects.filter(**this).update(heard_at=now):
        Heartbeat.objects.filter(heard_at__lt=now - SILENCE).delete()
        Heartbeat.objects.create(heard_at=now, **this)


def _take_leave(role: str) -> None:
    """Other hosts would otherwise count this process until it has been long silent."""
    with suppress(Error):
        Heartbeat.objects.filter(role=role, **this_process()).delete()


def running() -> Counter[str]:
    """The number of processes in each role."""
    heard = Heartbeat.objects.filter(
        heard_at__gte=timezone.now() - SILENCE
    ).values_list("role", "host", "pid")
    return Counter(role for role, host, pid in heard if not has_died(host, pid))
