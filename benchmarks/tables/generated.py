"""Tables of every size and shape: clean and dirty, with no duplicates and with hundreds
of one entity.
"""

import re
from collections.abc import Iterator
from random import Random

from benchmarks.tables import slips
from benchmarks.tables.facts import Facts, World
from benchmarks.tables.subjects import SUBJECTS, Column, Subject
from twinsift.demo.catalogue import generate_catalogue
from twinsift.demo.hotels import generate_hotels
from twinsift.demo.listings import generate_listings

Row = dict[str, str]
TRUTH = "entity"
SIZES = {(2, 8): 18, (9, 30): 62, (40, 200): 14, (300, 900): 5, (1500, 3000): 0.7}


def generate(seed: int) -> list[Row]:
    """Each row's entity is under TRUTH."""
    rng, subject = Random(seed), SUBJECTS[seed % len(SUBJECTS)]
    size = rng.randint(*rng.choices(list(SIZES), list(SIZES.values()))[0])
    table = _Table(rng, subject, size)
    repeated = rng.choice(
        [0, 0.05, 0.15, 0.15, 0.3, 0.6, 0.9] + [0.005, 0.02] * 3 * (size > 200)
    )
    most, sources = rng.choice([1, 1, 1, 2, 3, 8]), rng.choice([0, 0, 0, 2, 2, 4])
    # Sources hold each entity once, or mostly do, or are filled at random, or each have
    # entities of their own.
    habit = rng.choice(["once", "once", "once", "mostly", "random", "own"])
    crowd = rng.choice([10, 40, 150] + [400] * 2 * (size > 30)) * (
        rng.random() < (0.3 if size > 200 else 0.06)
    )
    table.is_careless |= bool(crowd)
    rows = []
    for number, facts in enumerate(
        table.entities(size if not crowd or rng.random() < 0.7 else 1)
    ):
        copies = (
            rng.randint(1, most) * (rng.random() < repeated)
            if number or not crowd
            else crowd
        )
        first = rng.randrange(4)
        for copy in range(
            1 + (min(copies, sources - 1) if sources and habit == "once" else copies)
        ):
            step = {"random": rng.randrange(4), "own": rng.random() < 0.2}.get(
                habit, copy
            )
            source = f"s{(first + step) % sources}" if sources else ""
            rows.append(
                {
                    TRUTH: str(number),
                    "source": source,
                    **table.written(facts, is_copy=copy > 0),
                }
            )
    rng.shuffle(rows)
    return [row | {"id": str(number)} for number, row in enumerate(rows)]


def demos() -> Iterator[tuple[str, list[Row]]]:
    """The demo's three trades, under seeds of their own."""
    for generator in (generate_listings, generate_hotels, generate_catalogue):
        for seed, size in ((101, 1500), (102, 300)):
            made = generator(size, seed=seed)
            yield (
                f"{generator.__name__} {size}",
                [row | {TRUTH: str(made.truth[row["id"]])} for row in made.rows],
            )


class _Table:
    def __init__(self, rng: Random, subject: Subject, size: int) -> None:
        self.rng, self.subject, self.world = rng, subject, World(rng, size)
        chosen = (column for column in subject.columns if rng.random() < column.present)
        self.columns = {
            rng.choice(column.headers.split("|")): column for column in chosen
        }
        self.typos, self.gaps = (
            rng.choice([0, 0.03, 0.1, 0.2]),
            rng.choice([0, 0.03, 0.1, 0.25]),
        )
        self.rewrites, self.is_careless = (
            rng.choice([0.2, 0.5, 0.9]),
            rng.random() < 0.25,
        )

    def entities(self, count: int) -> Iterator[Facts]:
        rng, share, seen = self.rng, self.rng.choice([0, 0.1, 0.25, 0.5]), set()
        kinds = [kind.split() for kind in self.subject.look_alikes]
        kinds = [
            kind
            for kind in kinds
            if any(
                f"{{{kind[0]}}}" in column.template for column in self.columns.values()
            )
        ]
        kinds, last = rng.sample(kinds, min(len(kinds), rng.randint(1, 4))), None
        for _ in range(count):
            facts = self.subject.facts(self.world)
            if last and kinds and rng.random() < share:
                facts = self._look_alike(last, rng.choice(kinds))
            if (
                shown := tuple(
                    column.template.format(**facts) for column in self.columns.values()
                )
            ) not in seen:
                seen.add(shown)
                yield (last := facts)

    def _look_alike(self, facts: Facts, differing: list[str]) -> Facts:
        rng, others = self.rng, (self.subject.facts(self.world) for _ in range(30))
        # Where it can, it has a value of its own, rather than none.
        other = next(
            (
                one
                for one in others
                if one[differing[0]] not in (facts[differing[0]], "")
            ),
            facts,
        )
        changed = {name: other[name] for name in differing}
        for name in (
            {"number", "sku", "invoice", "page", "model", "phone"} & set(differing)
            if rng.random() < 0.4
            else ()
        ):
            changed[name] = re.sub(
                r"\d$", lambda digit: str((int(digit[0]) + 1) % 10), facts[name]
            )
        return facts | changed

    def written(self, facts: Facts, is_copy: bool) -> Row:
        row = {
            header: self._cell(column, facts, is_copy)
            for header, column in self.columns.items()
        }
        if is_copy and self.is_careless and self.rng.random() < 0.7:
            header = self.rng.choice(list(row))
            row[header] = slips.any_typo(self.rng, row[header])
        return row

    def _cell(self, column: Column, facts: Facts, is_copy: bool) -> str:
        rng = self.rng
        if column.present < 1 and rng.random() < self.gaps:
            return ""
        if is_copy and rng.random() < column.changes * (0.3 + 5 * self.typos):
            facts = self.subject.facts(self.world)
        text = column.template.format(**facts)
        text = (
            column.rewrite(rng, text)
            if rng.random() < self.rewrites * (1 if is_copy else 0.3)
            else text
        )
        return slips.typo(rng, text) if is_copy and rng.random() < self.typos else text
