"""The limit on a person's calls, shared by all web processes through the data folder.

In the database, each read would be a write, and wait for SQLite's one writer.
"""

import struct
import time
from io import FileIO

from django.conf import settings
from filelock import FileLock
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

WINDOW_SECONDS = 60
SLOT = struct.Struct("<d")


class CallsPerMinute(BaseThrottle):
    """A person's file has their count of calls, then a ring of the latest times."""

    def allow_request(self, request: Request, view: object) -> bool:
        path = settings.HOME / "calls" / str(request.user.pk)
        try:
            with FileLock(path.with_suffix(".lock"), poll_interval=0.001):
                path.touch()
                with path.open("r+b", buffering=0) as ring:
                    return self._take(ring)
        except OSError:  # on a full disk, people may still read
            return True

    def _take(self, ring: FileIO) -> bool:
        count, now = int(_read(ring, 0)), time.time()
        oldest = 1 + count % settings.CALLS_PER_MINUTE
        self._seconds = _read(ring, oldest) + WINDOW_SECONDS - now
        # Beyond that, the clock was set back.
        if 0 < self._seconds <= 2 * WINDOW_SECONDS:
            return False
        for slot, number in ((oldest, now), (0, count + 1)):
            ring.seek(slot * SLOT.size)
            ring.write(SLOT.pack(number))
        return True

    def wait(self) -> float:
        return self._seconds


def _read(ring: FileIO, slot: int) -> float:
    ring.seek(slot * SLOT.size)
    return SLOT.unpack(ring.read(SLOT.size).ljust(SLOT.size, b"\0"))[0]
