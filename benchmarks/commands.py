"""The time and memory of whole commands, as a user waits for them.

    uv run python -m benchmarks.commands DATA SET ... [--peer 'COMMAND {set}']

For each set: import plus the first run in a new data folder, beside a peer's command if one is given; then
training on 500 simulated labels plus the run after it, beside that first run. Each is the median of a few repeats.
"""

import argparse
import os
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.accuracy import read
from catalog.files.writing import save_table

LABELS = 500


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def timed(command: list[str], home: Path) -> Cost:
    started = time.perf_counter()
    environment = {**os.environ, "TWINSIFT_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {shlex.join(command)}")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def twinsift(home: Path, *words: object) -> Cost:
    return timed([sys.executable, "-m", "twinsift", *map(str, words)], home)


def label(home: Path, folder: Path) -> None:
    truth = {row["id"]: row["entity"] for row in read(folder / "truth.csv")}
    twinsift(home, "sample", "set", "--purpose", "train", "-n", LABELS, "--seed", 0)
    twinsift(home, "tasks", "set", "--out", home / "tasks.csv")
    pairs = [(task["left_id"], task["right_id"]) for task in read(home / "tasks.csv") if task["purpose"] == "train"]
    rows = [[left, right, "same" if truth[left] == truth[right] else "different"] for left, right in pairs]
    save_table(home / "labels.csv", ["left_id", "right_id", "label"], rows)
    twinsift(home, "labels", "import", "set", home / "labels.csv")


def measure(folder: Path, peer: str | None) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        home = Path(scratch)
        imported, first = twinsift(home, "import", "set", folder / "records.csv"), twinsift(home, "run", "set")
        figures = {"import s": imported.seconds, "first run s": first.seconds}
        figures["peak MB"] = max(imported.megabytes, first.megabytes)
        if peer:
            figures["peer s"] = timed(shlex.split(peer.format(set=folder.name)), home).seconds
            figures["times the peer"] = (imported.seconds + first.seconds) / figures["peer s"]
        label(home, folder)
        figures["train s"] = twinsift(home, "train", "set").seconds
        figures["next run s"] = twinsift(home, "run", "set").seconds
        return figures | {"both, of the first run": (figures["train s"] + figures["next run s"]) / first.seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--peer", help="a command to time side by side; {set} stands for the set's name")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    for name in options.sets:
        runs = [measure(options.data / name, options.peer) for _ in range(options.repeats)]
        print(
            name, *(f"{figure} {median(run[figure] for run in runs):.2f}" for figure in runs[0]), sep="; ", flush=True
        )


if __name__ == "__main__":
    main()
