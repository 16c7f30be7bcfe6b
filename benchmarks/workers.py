"""How much sooner two single-core workers finish a run's chunked stages than one.

Needs Linux and two cores.

    (source .ci/services && uv run python -m benchmarks.workers FOLDER)

The stages' times include the steps between chunks, which one worker does alone. One and
two workers take turns, since a virtual machine's speed drifts. The work is the same
each time, so more processor time means slower cores. Exits with 1 below 1.6 times.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import django
import psutil

from benchmarks.listing_files import listings_in
from benchmarks.team_installation import COMMAND, DATASET, twinsift

CHUNKED_STAGES = ("preparing", "candidates", "features", "scoring")
LEAST_GAIN = 1.6


def chunked_seconds(cores: list[int]) -> float:
    from catalog import jobs
    from catalog.models import Dataset, Job

    with ExitStack() as stack:
        for core in cores:
            command = [*COMMAND, "worker", "--queue", "long"]
            worker = stack.enter_context(
                subprocess.Popen(
                    command, preexec_fn=partial(os.sched_setaffinity, 0, [core])
                )
            )
            stack.callback(worker.kill)
        job = jobs.submit(Dataset.objects.get(), Job.Kind.RUN, full=True)
        while job.state in Job.ACTIVE:
            time.sleep(1)
            job.refresh_from_db()
        busy = sum(
            sum(worker.cpu_times()[:2]) for worker in psutil.Process().children()
        )
    if job.state != Job.State.DONE:
        sys.exit(job.message)
    stages = ", ".join(
        f"{stage} {job.timings[stage]:.0f} s" for stage in CHUNKED_STAGES
    )
    print(
        f"{len(cores)}: {stages}; processor time of the whole run {busy:.0f} s",
        flush=True,
    )
    return sum(job.timings[stage] for stage in CHUNKED_STAGES)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--records", type=int, default=60_000)
    parser.add_argument("--rounds", type=int, default=2)
    options, cores = parser.parse_args(), sorted(os.sched_getaffinity(0))
    if not os.environ.get("REDIS_URL") or len(cores) < 2:
        sys.exit("This needs REDIS_URL and two cores.")
    records = listings_in(options.folder, options.records) / "records.csv"
    with TemporaryDirectory() as home:
        os.environ.update(
            TWINSIFT_HOME=home,
            DJANGO_SETTINGS_MODULE="twinsift.settings",
            DATABASE_URL="",
        )
        os.environ["TWINSIFT_CHUNKED_FROM"] = "1"
        twinsift(Path(home), "import", DATASET, records, "--preset", "listings")
        django.setup()
        rounds = [
            (chunked_seconds(cores[:1]), chunked_seconds(cores[:2]))
            for _ in range(options.rounds)
        ]
    gain = sum(one for one, _two in rounds) / sum(two for _one, two in rounds)
    print(f"Two workers are {gain:.2f} times as fast as one")
    sys.exit(gain < LEAST_GAIN)


if __name__ == "__main__":
    main()
