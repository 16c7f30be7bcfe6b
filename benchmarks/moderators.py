"""Simulated moderators label and correct over HTTP, on a real server, while a run is
published.

    uv run python -m benchmarks.moderators FOLDER --moderators 5
    (source .ci/services && uv run python -m benchmarks.moderators FOLDER)

Generated listings are matched once and kept in FOLDER, and each measurement works on a
copy. It prints latencies, and fails if an acknowledged answer is lost, a task is handed
out beyond its overlap, or a request fails. `--beside CHECKOUT` first runs the same
benchmark of another version, such as a `git worktree` of release 0.1.0.
"""

import argparse
import os
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path
from threading import Event

import django
import numpy as np

from benchmarks import team_installation
from benchmarks.simulated_moderator import API, NEXT_TASK, Browser, Moderator, Notes

Span = tuple[float, float]
OVERLAP_SHARE, TEST_SHARE = 0.2, 0.05
# The run has a threshold of its own, so that it moves clusters under the moderators.
THRESHOLD_STEP = 0.1
SETTLING_SECONDS = 3
RUN_AFTER, LONGEST_RUN = 0.2, 900  # a share of the time; seconds


def add_team(count: int) -> list[str]:
    """The sign-in links of a lead and of the moderators."""
    # Django can be imported only once the environment names the copy.
    from annotation.models import Policy
    from catalog.accounts.models import User
    from catalog.accounts.passwords import sign_in_path
    from catalog.datasets import access
    from catalog.models import Dataset, Role

    dataset = Dataset.objects.get()
    Policy(dataset=dataset, overlap_share=OVERLAP_SHARE, test_share=TEST_SHARE).save()
    dataset.threshold += THRESHOLD_STEP
    dataset.save()
    people = [
        User.objects.create_user(f"simulated-{number}") for number in range(count + 1)
    ]
    for person in people:
        access.grant(
            dataset, person, Role.LEAD if person is people[0] else Role.MODERATOR
        )
    return [sign_in_path(person) for person in people]


def work(
    lead: Browser, team: list[Moderator], seconds: float, pace: float, repeating: bool
) -> list[Span]:
    """For that long, and until the run is published.

    Returns when each run began and ended.
    """
    clusters = [
        one["id"]
        for one in lead.send("", f"{API}clusters/?order=doubt&page_size=500")["results"]
    ]
    stop, began = Event(), time.monotonic()
    with ThreadPoolExecutor(len(team)) as pool:
        shifts = [
            pool.submit(moderator.work, pace, clusters, stop) for moderator in team
        ]
        try:
            time.sleep(RUN_AFTER * seconds)
            runs = [run(lead)]
            while repeating and time.monotonic() < began + seconds:
                threshold = lead.send("", API)["threshold"]
                step = THRESHOLD_STEP * (-1) ** len(runs)
                lead.send("", API, {"threshold": threshold + step}, "PATCH")
                runs.append(run(lead))
            time.sleep(max(began + seconds - time.monotonic(), 5 * pace))
        finally:
            stop.set()
    for shift in shifts:
        shift.result()
    return runs


def run(lead: Browser) -> Span:
    began, job = time.monotonic(), lead.send("", f"{API}runs/", {})
    while not job["finished_at"] and time.monotonic() < began + LONGEST_RUN:
        time.sleep(0.5)
        job = lead.send("", f"{API}jobs/{job['id']}/")
    if job["state"] != "done":
        lead.notes.failures.append(f"The run is {job['state']}.")
    return began, time.monotonic()


def lost_answers(notes: list[Notes]) -> list[str]:
    from annotation.models import Judgement

    stored = {
        one.request_id or str(one.pk): (one.verdict, bool(one.retracted_at))
        for one in Judgement.objects.all()
    }
    told = {
        label: (verdict, label in one.undone)
        for one in notes
        for label, verdict in one.acknowledged.items()
    }
    return [
        f"label {label}: {told[label]} became {stored.get(label)}"
        for label in told
        if stored.get(label) != told[label]
    ]


def broken_decisions() -> list[str]:
    """The answers that bind, and that the live clusters do not follow."""
    from annotation.models import Judgement
    from catalog.clusters.generation import Generation
    from catalog.models import Dataset

    binding = list(Judgement.objects.binding())
    cluster = Generation.live(Dataset.objects.get()).ids_of(
        {record for one in binding for record in one.record_ids}
    )
    return [
        f"label {judgement.pk}"
        for judgement in binding
        for groups in judgement.statements
        for ids in [[{cluster[record] for record in group} for group in groups]]
        if not len(set().union(*ids)) == sum(map(len, ids)) == len(groups)
    ]


def beyond_overlap(notes: list[Notes]) -> list[str]:
    """Tasks that two people held at once, that one answered twice, or that have more
    answers than were wanted.
    """
    from annotation.models import Judgement

    holds = defaultdict(list)
    for person, one in enumerate(notes):
        for task, since, until in one.held:
            holds[task].append((person, since, until))
    shared = [
        task
        for task, spans in holds.items()
        if any(
            a[0] != b[0] and a[1] < b[2] and b[1] < a[2]
            for a, b in combinations(spans, 2)
        )
    ]
    answers = list(
        Judgement.objects.standing()
        .exclude(task=None)
        .values_list("task__token", "task__overlap", "user")
    )
    surplus = [
        task
        for (task, overlap), count in Counter(one[:2] for one in answers).items()
        if count > overlap
    ]
    twice = [answer[0] for answer, count in Counter(answers).items() if count > 1]
    kinds = {
        "held by two at once": shared,
        "has too many answers": surplus,
        "answered twice by one person": twice,
    }
    return [f"{task} {kind}" for kind, tasks in kinds.items() for task in tasks]


def publishing() -> list[Span]:
    """Each run's last stage, in which it writes the clusters and renews the queue."""
    from catalog.models import Job

    offset = time.monotonic() - time.time()
    return [
        (ended - job.timings.get("publishing", 0), ended)
        for job in Job.objects.filter(kind=Job.Kind.RUN)
        if job.finished_at and (ended := job.finished_at.timestamp() + offset)
    ]


def delays_of_effect() -> list[float]:
    """From saving an answer to storing its judgement, under the dataset's lock."""
    from annotation.models import Judgement, Receipt

    stored = dict(Judgement.objects.values_list("request_id", "created_at"))
    return [
        (stored[receipt.request_id] - receipt.created_at).total_seconds()
        for receipt in Receipt.objects.filter(is_undo=False)
        if receipt.request_id in stored
    ]


def print_latencies(notes: list[Notes], spans: dict[str, list[Span]]) -> None:
    seconds = defaultdict(list, {"answer to its effect": delays_of_effect()})
    for what, began, taken in (timing for one in notes for timing in one.timings):
        seconds[what].append(taken)
        for name, some in spans.items() if what == NEXT_TASK else ():
            if any(first <= began <= last for first, last in some):
                seconds[f"{what}, {name}"].append(taken)
    print(
        f"{'milliseconds':42}{'count':>7}{'median':>8}{'p95':>8}{'p99':>8}{'most':>8}"
    )
    for what in sorted(seconds):
        figures = 1000 * np.percentile(seconds[what], [50, 95, 99, 100])
        print(
            f"{what:42}{len(seconds[what]):7}",
            *(f"{figure:7.0f}" for figure in figures),
        )


def measure(
    folder: Path, truth: dict[str, str], options: argparse.Namespace
) -> dict[str, list[str]]:
    from django.db import connection

    from annotation.answers import receipts

    lead_link, *links = add_team(options.moderators)
    log = folder / "server.log"
    with team_installation.serving(log) as address:
        # A quarter begin with the review queue, whose cards also ask for the model's
        # reasons.
        team = [
            Moderator(address, link, truth, at, "" if at % 4 else "review")
            for at, link in enumerate(links)
        ]
        lead = Browser(address, lead_link)
        print(
            f"{len(team)} moderators, {len(truth):,} records, "
            f"{connection.display_name}, {os.cpu_count()} cores"
        )
        runs = work(lead, team, options.seconds, options.pace, options.repeat_runs)
        time.sleep(SETTLING_SECONDS)
    print(f"Runs: {len(runs)}, in {sum(last - first for first, last in runs):.0f} s.")
    notes = [one.notes for one in (lead, *team)]
    print_latencies(notes, {"during a run": runs, "while it publishes": publishing()})
    print(
        f"Acknowledged: {sum(len(one.acknowledged) for one in notes):,}.",
        f"Undone: {sum(len(one.undone) for one in notes)}.",
        f"Stale corrections refused: {sum(one.stale for one in notes)}.",
        f"Turns with no task left: {sum(one.idle for one in notes)}.",
    )
    return {
        "Acknowledged answers lost": lost_answers(notes),
        "Answers that never took effect": [
            one.request_id for one in receipts.waiting()
        ],
        "Decisions that the clusters break": broken_decisions(),
        "Tasks beyond their overlap": beyond_overlap(notes),
        "Failed requests": [failure for one in notes for failure in one.failures],
        f"Errors in {log}": [
            line for line in log.read_text().splitlines() if " ERROR " in line
        ],
    }


def measure_other(options: argparse.Namespace) -> None:
    """In its own environment, and on a data folder that it has made itself."""
    names = ("records", "moderators", "seconds", "pace")
    print(f"== {options.beside}", flush=True)
    subprocess.run(
        [
            *("uv", "run", "--locked", "--quiet", "python", "-m", __spec__.name),
            options.folder.resolve() / "earlier",
            *(f"--{name}={getattr(options, name)}" for name in names),
        ],
        cwd=options.beside,
    )
    print("== this version", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--moderators", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument(
        "--pace", type=float, default=2, help="seconds between one moderator's answers"
    )
    parser.add_argument(
        "--repeat-runs", action="store_true", help="start a run as soon as one ends"
    )
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT")
    options = parser.parse_args()
    if options.beside:
        measure_other(options)
    folder = options.folder.resolve() / str(options.records)
    truth = team_installation.prepare(folder, options.records)
    with team_installation.copy_of(folder):
        os.environ["DJANGO_SETTINGS_MODULE"] = "twinsift.settings"
        django.setup()
        faults = measure(folder, truth, options)
    for kind, found in faults.items():
        print(f"{kind}: {len(found)}", *found[:5], sep="\n  ")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
