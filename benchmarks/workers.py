"""How much sooner two single-core workers finish a run's chunked stages than one.

Needs Linux and two cores.

    (source .ci/services && uv run python -m benchmarks.workers FOLDER)

The stages' times include the steps between chunks, which one worker does alone. One and
two workers take turns, since a virtual machine's speed drifts. The work is the same
each time, so more processor time means slower cores.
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


def gain(folder: Path, records: int = 60_000, rounds: int = 2) -> float:
    """It sets up Django, so it wants a process of its own."""
    cores = sorted(os.sched_getaffinity(0))
    if not os.environ.get("REDIS_URL") or len(cores) < 2:
        sys.exit("This needs REDIS_URL and two cores.")
    file = listings_in(folder, records) / "records.csv"
    with TemporaryDirectory() as home:
        os.environ.update(
            TWINSIFT_HOME=home,
            DJANGO_SETTINGS_MODULE="twinsift.settings",
            DATABASE_URL="",
            TWINSIFT_CHUNKED_FROM="1",
        )
        twinsift(Path(home), "import", DATASET, file, "--preset", "listings")
        django.setup()
        times = [
            (chunked_seconds(cores[:1]), chunked_seconds(cores[:2]))
            for _ in range(rounds)
        ]
    return sum(one for one, _two in times) / sum(two for _one, two in times)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--records", type=int, default=60_000)
    parser.add_argument("--rounds", type=int, default=2)
    found = gain(**vars(parser.parse_args()))
    print(f"Two workers are {found:.2f} times as fast as one")


if __name__ == "__main__":
    main()
