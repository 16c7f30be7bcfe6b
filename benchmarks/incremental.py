"""Do clusters that were kept up record by record equal those of a whole run?

    uv run python -m benchmarks.incremental FOLDER

Generated listings are matched, and then get mixed inserts, edits and withdrawals, which
live matching follows. Exits with 1 if the two results share less than 98% of the pairs
that either merges.
"""

import argparse
import csv
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import django

from benchmarks.listing_files import listings_in
from benchmarks.scale import pairs_in

if TYPE_CHECKING:
    from catalog.models import Dataset

Row = dict[str, str]
PER_CHANGE, LEAST_AGREEMENT = 200, 0.98


def read(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def changes(
    rows: list[Row], later: list[Row], count: int
) -> Iterator[tuple[list[Row], list[str]]]:
    """Rows to store and ids to withdraw: 40% inserts, 30% edits and 30% withdrawals."""
    rng, present, share = Random(0), list(rows), PER_CHANGE // 10
    for _ in range(count // PER_CHANGE):
        rng.shuffle(present)
        gone, edited = ([present.pop() for _ in range(3 * share)] for _ in range(2))
        edits = (
            lambda row: {"price": f"{0.93 * float(row['price'] or 0):.0f}"},
            lambda _row: {"description": ""},
            lambda row: rng.choice(rows) | {"id": row["id"], "source": row["source"]},
        )
        stored = [row | rng.choice(edits)(row) for row in edited] + [
            later.pop() for _ in range(4 * share)
        ]
        present += stored
        yield stored, [row["id"] for row in gone]


def store(rows: list[Row]) -> "Dataset":
    from catalog.files.objects import sheet_from_objects
    from catalog.imports import importing

    return importing.import_sheet(
        "flats", sheet_from_objects(rows), "", importing.Options("listings")
    ).dataset


def whole_run(dataset: "Dataset") -> dict[int, int]:
    from catalog.runs.enrichment import Inputs
    from dedup_engine.clustering import cluster
    from dedup_engine.model import Model
    from dedup_engine.pipeline import fit, match_all
    from dedup_engine.progress import silent

    inputs = Inputs(dataset, silent)
    inputs.look_up()
    found = match_all(fit(inputs.table, inputs.settings))
    labels = cluster(
        found.count,
        found.left,
        found.right,
        Model().score(found),
        **found.cluster_options(),
    )
    return dict(zip(inputs.ids.tolist(), labels.tolist(), strict=True))


def agreement(folder: Path, count: int) -> float:
    from django.db import transaction

    from catalog import jobs
    from catalog.clusters import withdrawals
    from catalog.live.matcher import LiveMatcher
    from catalog.models import Job

    rows = read(folder / "records.csv")
    jobs.perform_here(dataset := store(rows), Job.Kind.RUN)
    matcher, seconds = LiveMatcher(dataset, dataset.runs.get()), 0.0
    for stored, gone in changes(rows, read(folder / "later.csv"), count):
        started = time.perf_counter()
        store(stored)
        with transaction.atomic():
            leaving = list(
                dataset.lock().records.filter(key__in=gone).values_list("pk", flat=True)
            )
            withdrawals.withdraw(dataset, leaving, dataset.next_change())
            dataset.want_matching()
        while dataset.matched_change < dataset.wanted_change:
            matcher.step()
        seconds += time.perf_counter() - started
    matcher.close()
    print(
        f"{count:,} changes to {len(rows):,} records were stored and matched at "
        f"{count / seconds:.0f} a second"
    )
    live = dict(dataset.live_memberships.values_list("record_id", "cluster"))
    whole = whole_run(dataset)
    ours, theirs = pairs_in(live.values()), pairs_in(whole.values())
    both = pairs_in((live[record], whole[record]) for record in whole)
    print(f"Merged pairs: {ours:,} live, {theirs:,} in a whole run, {both:,} in both")
    return both / (ours + theirs - both)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--records", type=int, default=30_000)
    parser.add_argument("--changes", type=int, default=10_000, help="at most 12,500")
    options = parser.parse_args()
    with TemporaryDirectory() as home:
        os.environ.update(
            TWINSIFT_HOME=home,
            DJANGO_SETTINGS_MODULE="twinsift.settings",
            DATABASE_URL="",
        )
        django.setup()
        from twinsift.operations.upgrading import migrate

        migrate()
        share = agreement(listings_in(options.folder, options.records), options.changes)
    print(f"Agreement: {share:.1%}")
    sys.exit(share < LEAST_AGREEMENT)


if __name__ == "__main__":
    main()
