"""The time and memory of whole commands, as a user waits for them.

    uv run python -m benchmarks.commands DATA SET ... [--peer 'COMMAND {set}']

For each set: import plus the first run in a new data folder, beside a peer's command if
one is given; then training on 500 simulated labels plus the run after it, beside that
first run. Each is the median of a few repeats.
"""

import argparse
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.tables.real import read
from catalog.files.writing import save_table

LABELS = 500


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    megabytes: float


def timed(command: list[str], home: Path) -> Cost:
    started = time.perf_counter()
    environment = {**os.environ, "TWINSIFT_HOME": str(home)}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {shlex.join(command)}")
    return Cost(
        time.perf_counter() - started,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
    )


def twinsift(home: Path, *words: object) -> Cost:
    return timed([sys.executable, "-m", "twinsift", *map(str, words)], home)


def label(
    command: Callable[..., object], dataset: str, folder: Path, home: Path
) -> None:
    truth = {row["id"]: row["entity"] for row in read(folder / "truth.csv")}
    command("sample", dataset, "--purpose", "train", "-n", LABELS, "--seed", 0)
    command("tasks", dataset, "--out", home / "tasks.csv")
    pairs = [
        (task["left_id"], task["right_id"])
        for task in read(home / "tasks.csv")
        if task["purpose"] == "train"
    ]
    rows = [
        [left, right, "same" if truth[left] == truth[right] else "different"]
        for left, right in pairs
    ]
    save_table(home / "labels.csv", ["left_id", "right_id", "label"], rows)
    command("labels", "import", dataset, home / "labels.csv")


def measure(folder: Path, peer: str | None) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        home = Path(scratch)
        imported, first = (
            twinsift(home, "import", "set", folder / "records.csv"),
            twinsift(home, "run", "set"),
        )
        figures = {"import s": imported.seconds, "first run s": first.seconds}
        figures["peak MB"] = max(imported.megabytes, first.megabytes)
        if peer:
            other = timed(shlex.split(peer.format(set=folder.name)), home)
            figures |= {
                "peer s": other.seconds,
                "times the peer": (imported.seconds + first.seconds) / other.seconds,
            }
            ours = imported.processor_seconds + first.processor_seconds
            figures |= {
                "processor s": ours,
                "peer's processor s": other.processor_seconds,
            }
        label(partial(twinsift, home), "set", folder, home)
        again = twinsift(home, "train", "set", "--run")
        figures |= {
            "retraining s": again.seconds,
            "of the first run": again.seconds / first.seconds,
        }
        return figures | {
            "of its processor time": again.processor_seconds / first.processor_seconds
        }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="+")
    parser.add_argument(
        "--peer", help="a command to time side by side; {set} stands for the set's name"
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for name in options.sets:
        runs = [
            measure(options.data / name, options.peer) for _ in range(options.repeats)
        ]
        print(
            name,
            *(
                f"{figure} {median(run[figure] for run in runs):.2f}"
                for figure in runs[0]
            ),
            sep="; ",
            flush=True,
        )


if __name__ == "__main__":
    main()
