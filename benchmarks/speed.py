"""Every measure of speed and size beside its target, each as a ratio within one part.

    (source .ci/services && uv run python -m benchmarks.speed DATA FOLDER \\
        --peer 'COMMAND {set}' --earlier CHECKOUT/.venv/bin/twinsift [PART ...])

`--earlier` is the command of release 0.1.0. All parts take two hours, most of it that
release's million. FOLDER keeps each finished part, and the table shows all that it has.
"""

import argparse
import json
import multiprocessing
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import commands, live, retraining, scale, stream, workers
from benchmarks.listing_files import listings_in
from benchmarks.team_installation import COMMAND

SETS, SIZES, REPEATS = ("musicbrainz-20k", "pricerunner"), (100_000, 1_000_000), 3
THIRD = 1 / 3
Figures = dict[str, float]
# A measure, the two figures whose ratio it is, their unit, and its lowest and highest.
Row = tuple[str, float, float, str, float, float]


def beside_peer(options: argparse.Namespace, name: str) -> Figures:
    runs = [commands.measure(options.data / name, options.peer) for _ in range(REPEATS)]
    found = {figure: median(run[figure] for run in runs) for figure in runs[0]}
    first, again, _ratio = _apart(retraining.medians, options.data / name)
    return found | {"first in a worker": first, "again in a worker": again}


def listings(options: argparse.Namespace, size: int) -> Figures:
    folder, found = listings_in(options.folder, size), Figures()
    for version in _versions(options):
        cost = scale.measure(folder)
        match, update = live.measure(folder, with_pages=False)
        own = {"match": match, "update": update, "run": cost.run_seconds}
        own |= {"seconds": cost.seconds, "memory": cost.memory, "disk": cost.disk}
        found |= {f"{version}{name}": figure for name, figure in own.items()}
    shutil.rmtree(folder / "home")
    return found


def streaming(options: argparse.Namespace) -> Figures:
    return {f"{version}rate": stream.rate() for version in _versions(options)}


PARTS: dict[str, Callable[[argparse.Namespace], Figures]] = {
    **{name: partial(beside_peer, name=name) for name in SETS},
    **{str(size): partial(listings, size=size) for size in SIZES},
    "workers": lambda options: {"gain": _apart(workers.gain, options.folder)},
    "stream": streaming,
}


def _versions(options: argparse.Namespace) -> Iterator[str]:
    """The start of each one's figures' names, while its command is in use."""
    ours = COMMAND.copy()
    for version, command in (("earlier ", [options.earlier]), ("", ours)):
        COMMAND[:] = command
        with _own_environment(version, options.folder):
            yield version


@contextmanager
def _own_environment(version: str, folder: Path) -> Iterator[None]:
    before = os.environ.copy()
    # These and the working folder would lead 0.1.0 to this version's code or choices.
    if version:
        for name in ("PYTHONPATH", "NPY_DISABLE_CPU_FEATURES"):
            os.environ.pop(name, None)
    with chdir(folder):
        yield
    os.environ.clear()
    os.environ.update(before)


def _apart(function: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def rows(parts: dict[str, Figures]) -> Iterator[Row]:
    for name in filter(parts.get, SETS):
        one = parts[name]
        ours = one["import s"] + one["first run s"]
        yield (
            f"Import and first run, to the peer: {name}",
            ours,
            one["peer s"],
            "s",
            0,
            1,
        )
        again = one["again in a worker"], one["first in a worker"]
        yield f"Retraining and its run, to the first run: {name}", *again, "s", 0, 0.3
        yield (
            "The same as commands",
            one["retraining s"],
            one["first run s"],
            "s",
            0,
            0.3,
        )
    for size in SIZES:
        if not (one := parts.get(str(size), {})):
            continue
        listed, gigabytes = f"{size:,} listings", {k: v / 1e9 for k, v in one.items()}
        yield (
            f"{listed}, to 0.1.0: time",
            one["seconds"],
            one["earlier seconds"],
            "s",
            0,
            THIRD,
        )
        yield "Disk", gigabytes["disk"], gigabytes["earlier disk"], "GB", 0, THIRD
        yield "Peak memory, to the limit", gigabytes["memory"], 4, "GB", 0, 1
        if size == max(SIZES):
            match = 1000 * one["match"], 1000 * one["earlier match"]
            yield "One stored match at the 95th percentile", *match, "ms", 0, THIRD
            yield (
                "A run after 200 changes, to a full one",
                one["update"],
                one["run"],
                "s",
                0,
                0.01,
            )
    if all(str(size) in parts for size in SIZES):
        small, large = (parts[str(size)]["seconds"] for size in SIZES)
        yield "Ten times the records", large, small, "s", 0, 11
    if "workers" in parts:
        yield "Two workers, to one", parts["workers"]["gain"], 1, "", 1.8, float("inf")
    if one := parts.get("stream", {}):
        yield (
            "The stream, to 0.1.0",
            one["rate"],
            one["earlier rate"],
            "a second",
            3,
            float("inf"),
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument(
        "parts", nargs="*", help=f"of {', '.join(PARTS)}; or those lacking"
    )
    parser.add_argument("--peer", required=True, help="{set} stands for the set's name")
    parser.add_argument("--earlier", required=True)
    options = parser.parse_intermixed_args()
    os.environ["DATABASE_URL"] = ""
    options.folder.mkdir(exist_ok=True)
    kept = options.folder / "speed.json"
    parts = json.loads(kept.read_text()) if kept.exists() else {}
    for name in options.parts or [name for name in PARTS if name not in parts]:
        parts[name] = PARTS[name](options)
        kept.write_text(json.dumps(parts, indent=1))
    print("| Measure | Figures | Ratio | Target | Met |\n|---|---|---|---|---|")
    for measure, ours, other, unit, least, most in rows(parts):
        target = f"at least {least:.2g}" if least else f"at most {most:.2g}"
        figures = f"{ours:,.4g} to {other:,.4g} {unit}" if unit else ""
        met = "yes" if least <= ours / other <= most else "**no**"
        print(f"| {measure} | {figures} | {ours / other:.3g} | {target} | {met} |")


if __name__ == "__main__":
    main()
