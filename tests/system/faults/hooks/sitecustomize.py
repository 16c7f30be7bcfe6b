"""On PYTHONPATH, this holds a worker in the stage that the file PAUSE_FILE names, for
as long as the file is there.
"""

import os
import time
from pathlib import Path

from celery.signals import worker_init


@worker_init.connect
def install_pause(**_details):
    from catalog.jobs.leases import Lease
    from catalog.runs import publishing

    pause, report = Path(os.environ["PAUSE_FILE"]), Lease.progress
    # So that a small result is written in several parts, too.
    publishing.ROWS_PER_TRANSACTION, publishing.MOST_AMENDED = 400, -1

    def progress(lease, stage, fraction):
        report(lease, stage, fraction)
        if (
            pause.exists()
            and pause.read_text() == stage
            and (fraction > 0 or stage != "publishing")
        ):
            pause.with_suffix(".pid").write_text(str(os.getpid()))
            while pause.exists():
                time.sleep(0.05)

    Lease.progress = progress
