"""Sets with known truth, and cuts of them: small ones, and ones with fewer or more
duplicates.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.tables.generated import TRUTH, Row
from dedup_engine.schema import infer_kinds

RESERVED = ("id", "source", TRUTH)
MOST_IN_CUT = 1500


def set_names(data: Path) -> list[str]:
    return sorted(path.parent.name for path in data.glob("*/truth.csv"))


def read_set(folder: Path) -> list[Row]:
    """records.csv has `id`, perhaps `source`, and any other columns; truth.csv has `id`
    and `entity`.
    """
    truth = {row["id"]: row["entity"] for row in read(folder / "truth.csv")}
    return [row | {TRUTH: truth[row["id"]]} for row in read(folder / "records.csv")]


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def cuts(rows: list[Row], seed: int = 0) -> Iterator[tuple[str, list[Row]]]:
    rng = Random(seed)
    kinds = infer_kinds(
        {name: [row[name] for row in rows] for name in rows[0] if name not in RESERVED}
    )
    names = [name for name, kind in kinds.items() if kind == "name"] or list(kinds)[:1]
    members = defaultdict(list)
    for row in rows:
        members[row[TRUTH]].append(row)
    # Entities that stand together in this order tend to look alike, so a stretch of
    # them keeps the set's difficulty.
    entities = sorted(
        members.values(),
        key=lambda own: " ".join(own[0][name] for name in names).strip().lower(),
    )

    def stretch(
        size: int, share_repeated: float = 1, most: int = 200, least: int = 1
    ) -> list[Row]:
        start, taken = rng.randrange(len(entities)), list[Row]()
        for own in filter(
            lambda own: len(own) >= least, entities[start:] + entities[:start]
        ):
            taken += rng.sample(
                own, min(len(own), most) if rng.random() < share_repeated else 1
            )
            if len(taken) >= size:
                break
        return taken

    yield "no duplicates", stretch(MOST_IN_CUT, 0)
    for number, size in enumerate((12, 20, 20, 40, 80, 200)):
        yield f"small {number}", stretch(size, rng.choice([0.2, 0.5, 1]), 4)
    yield "few duplicates", stretch(MOST_IN_CUT, 0.1, 2)
    yield "some duplicates", stretch(MOST_IN_CUT, 0.4, 3)
    yield "only duplicates", stretch(MOST_IN_CUT, 1, 2, least=2)
