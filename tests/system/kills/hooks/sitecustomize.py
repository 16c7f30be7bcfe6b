"""On PYTHONPATH, this counts the moments at which a command changes what is stored, and
kills it at moment KILL_AT. One that ends writes its count to MOMENTS_FILE.
"""

import atexit
import os
import signal
import sys
from itertools import count
from pathlib import Path

CHANGES = {"os.rename", "os.mkdir", "os.link", "shutil.rmtree"}

# Only for this process, and not for those that it starts.
if (last := os.environ.pop("KILL_AT", None)) is not None:
    from django.db.backends.base.base import BaseDatabaseWrapper

    moments, commit = count(1), BaseDatabaseWrapper.commit

    def moment():
        if next(moments) == int(last):
            os.kill(os.getpid(), signal.SIGKILL)

    def watched_commit(connection):
        moment()
        commit(connection)
        moment()

    def audit(event, arguments):
        is_writing = event == "open" and "w" in (arguments[1] or "")
        if (event in CHANGES or is_writing) and "__pycache__" not in str(arguments[0]):
            moment()

    BaseDatabaseWrapper.commit = watched_commit
    sys.addaudithook(audit)
    counted = Path(os.environ["MOMENTS_FILE"])
    atexit.register(lambda: counted.write_text(str(next(moments) - 1)))
