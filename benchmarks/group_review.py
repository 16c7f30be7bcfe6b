"""How many errors do 100 decisions remove, asked pair by pair and group by group?

    uv run python -m benchmarks.group_review DATA [SET ...]

Each set is imported and run with no labels. A moderator who knows the truth then works
through the review queue, which is renewed every 20 decisions. An error is a pair that
is merged and should not be, or the reverse.

A pair is one decision. A question about a group costs one for each part that it shows,
and one more for each record that must be moved out of its part. With no parts, it costs
one for each record but the first. A question that costs more than is left is passed
over.
"""

import argparse
import os
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import django

from benchmarks.accuracy import load

if TYPE_CHECKING:
    from annotation.queue.review_choice import Question
    from catalog.models import Dataset

SETS = ("cora", "notebooks", "pricerunner")
ROUND = 20
Truth = dict[int, int]


def matched(folder: Path) -> tuple["Dataset", Truth]:
    from annotation import record_changes
    from catalog import jobs
    from catalog.files.objects import sheet_from_objects
    from catalog.imports.options import Options
    from catalog.models import Job

    table, entities = load(folder)
    rows = [
        {name: cells[at] for name, cells in table.columns.items()}
        | {"id": str(at)}
        | ({"source": table.sources[at]} if table.sources[at] else {})
        for at in range(len(table))
    ]
    sheet = sheet_from_objects(rows)
    dataset = record_changes.import_sheet(folder.name, sheet, "set", Options()).dataset
    jobs.perform_here(dataset, Job.Kind.RUN)
    dataset.refresh_from_db()
    keys = dataset.records.values_list("pk", "key")
    return dataset, {record: int(entities[int(key)]) for record, key in keys}


def errors(dataset: "Dataset", truth: Truth) -> tuple[int, int]:
    """False merges, and misses."""
    live = dataset.live_memberships
    found = [
        (cluster, truth[one]) for one, cluster in live.values_list("record", "cluster")
    ]

    def pairs(labels: Sequence[object]) -> int:
        return sum(count * (count - 1) // 2 for count in Counter(labels).values())

    clusters, entities = zip(*found, strict=True)
    return pairs(clusters) - pairs(found), pairs(entities) - pairs(found)


def cost(question: "Question", truth: Truth) -> int:
    entities = iter(truth[record] for record in question.records)
    parts = [Counter(next(entities) for _ in range(size)) for size in question.parts]
    strays = sum(part.total() - max(part.values()) for part in parts)
    return len(parts) + strays if parts else len(question.records) - 1


def moderate(
    dataset: "Dataset",
    truth: Truth,
    choose: Callable[["Dataset"], list["Question"]],
    decisions: int,
) -> tuple[int, int]:
    """Returns the questions answered, and the records shown."""
    from annotation.answers import judgements
    from annotation.models import Judgement, Verdict
    from annotation.queue.task_states import is_settled
    from catalog.clusters import settled
    from dedup_engine.constraints import Constraints

    author, answered, shown = judgements.Author(None, Judgement.Channel.SIMULATED), 0, 0
    while decisions:
        spent = 0
        for question in choose(dataset):
            records, price = question.records, cost(question, truth)
            people = Constraints(settled.around(records).values())
            if spent + price > decisions or is_settled(records, people):
                continue
            groups = [
                [one for one in records if truth[one] == entity]
                for entity in {truth[one] for one in records}
            ]
            given = judgements.Answer(records, Verdict.SPLIT, groups=groups)
            judgements.answer(dataset, author, given)
            answered, shown, spent = answered + 1, shown + len(records), spent + price
            if spent >= ROUND:
                break
        decisions -= spent or decisions
    return answered, shown


def measure(folder: Path, decisions: int) -> None:
    from annotation.answers import undoing
    from annotation.queue.review_choice import Doubts, worth_asking

    dataset, truth = matched(folder)
    before = errors(dataset, truth)
    print(f"{folder.name}: {before[0]:,} false merges and {before[1]:,} misses")
    for name, choose in {
        "pair": lambda one: Doubts(one).pairs_to_ask(set()),
        "group": lambda one: worth_asking(one, set()),
    }.items():
        answered, shown = moderate(dataset, truth, choose, decisions)
        merges, misses = (
            a - b for a, b in zip(before, errors(dataset, truth), strict=True)
        )
        print(
            f"  by {name:6}{merges + misses:7,} removed: {merges:,} false merges and "
            f"{misses:,} misses, in {answered} answers that showed {shown} records"
        )
        undoing.undo_all(dataset, dataset.judgements.values_list("pk", flat=True), None)
        if errors(dataset, truth) != before:
            raise SystemExit("Undoing the answers did not restore the clusters.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="holds a folder for each set")
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--decisions", type=int, default=100)
    options = parser.parse_args()
    with TemporaryDirectory() as home:
        os.environ |= {
            "TWINSIFT_HOME": home,
            "DJANGO_SETTINGS_MODULE": "twinsift.settings",
            "DATABASE_URL": "",
        }
        django.setup()
        from twinsift.operations import upgrading

        upgrading.migrate()
        for name in options.sets:
            measure(options.data / name, options.decisions)


if __name__ == "__main__":
    main()
