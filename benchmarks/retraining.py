"""Training on 500 simulated labels plus the run after it, beside the first run, in a
process that stays up.

    uv run python -m benchmarks.retraining DATA SET

This is what a person waits for in the app, whose worker has its libraries loaded.
`benchmarks.commands` times the same work as separate commands.
"""

import argparse
import io
import os
import time
from contextlib import redirect_stderr
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import django

from benchmarks.commands import label


def twinsift(*words: object) -> float:
    from twinsift.cli.commands import cli  # needs Django set up

    started = time.perf_counter()
    with redirect_stderr(io.StringIO()):
        cli.main([str(word) for word in words], standalone_mode=False)
    return time.perf_counter() - started


def measure(folder: Path, dataset: str, scratch: Path) -> tuple[float, float, float]:
    twinsift("import", dataset, folder / "records.csv")
    first = twinsift("run", dataset)
    label(twinsift, dataset, folder, scratch)
    again = twinsift("train", dataset, "--run")
    return first, again, again / first


def medians(folder: Path, repeats: int = 3) -> list[float]:
    """It sets up Django, so it wants a process of its own."""
    with TemporaryDirectory() as home:
        os.environ.update(
            TWINSIFT_HOME=home,
            DJANGO_SETTINGS_MODULE="twinsift.settings",
            DATABASE_URL="",
        )
        django.setup()
        _warm_up, *runs = (
            measure(folder, f"set{n}", Path(home)) for n in range(repeats + 1)
        )
    return list(map(median, zip(*runs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("set")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    found = medians(options.data / options.set, options.repeats)
    print("first run {:.2f} s; retraining {:.2f} s; ratio {:.2f}".format(*found))


if __name__ == "__main__":
    main()
