"""How often columns are lined up rightly by their values alone, and the fit that does
it.

    python -m benchmarks.mapping DATA

Each set is cut into two tables, of several sizes, that lack some of each other's
columns. It is judged by slopes fitted on the other sets and on generated tables.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np
import scipy

from benchmarks.tables import generated, real
from benchmarks.tables.generated import TRUTH, Row
from dedup_engine.arrays import Bools, Floats
from dedup_engine.mapping.likeness import SLOPES, Likeness
from dedup_engine.models.linear import Linear, fit_linear

SIZES = (12, 12, 30, 30, 100, 100, 400, 1500) * 4
GENERATED, MOST_COLUMNS = 150, 16
# The measures of each pair of columns, and which pairs are one column.
Trial = tuple[Floats, Bools]


def trials(rows: list[Row], sizes: tuple[int, ...], rng: Random) -> Iterator[Trial]:
    entities = sorted({row[TRUTH] for row in rows})
    for size in sizes:
        kept = set(rng.sample(entities, min(size, len(entities))))
        some = [row for row in rows if row[TRUTH] in kept][: 4 * size]
        sources = sorted({row.get("source", "") for row in some})
        left = set(rng.sample(sources, len(sources) // 2))
        # A third of the time the two tables have no entity in common.
        side_of = {one: rng.random() < 0.5 for one in sorted(kept)}
        is_disjoint = rng.random() < 1 / 3
        sides: tuple[list[Row], list[Row]] = [], []
        for row in some:
            side = row["source"] in left if left else rng.random() < 0.5
            if not is_disjoint or side == side_of[row[TRUTH]]:
                sides[side].append(row)
        names = [name for name in rows[0] if name not in real.RESERVED]
        names = rng.sample(names, min(len(names), MOST_COLUMNS))
        share = rng.choice([0.9, 0.8, 0.5, 2 / len(names)])
        new, known = (
            {
                name: cells
                for name in names
                if any(cells := [row[name] for row in side]) and rng.random() < share
            }
            for side in sides
        )
        if new and known:
            measures = Likeness(new, known).measures()
            yield (
                np.stack([measures[name] for name in SLOPES], axis=-1),
                np.array(list(new))[:, None] == np.array(list(known)),
            )


def fit(found: list[Trial]) -> Linear:
    values = np.concatenate([one.reshape(-1, len(SLOPES)) for one, _same in found])
    same = np.concatenate([same.ravel() for _values, same in found])
    directions = np.sign(list(SLOPES.values()))
    return fit_linear(values, directions, 1.0 * same, np.ones(len(same)), 1.0)


def counts(model: Linear, found: list[Trial]) -> Floats:
    """Of pairs made rightly, pairs made, and true pairs."""
    total = np.zeros(3)
    for values, same in found:
        odds = model.log_odds(values.reshape(-1, len(SLOPES))).reshape(same.shape)
        best = scipy.optimize.linear_sum_assignment(np.maximum(odds, 0), maximize=True)
        made = odds[best] > 0
        total += (same[best] & made).sum(), made.sum(), same.sum()
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, rng = parser.parse_args().data, Random(0)
    sets = {
        name: list(trials(real.read_set(data / name), SIZES, rng))
        for name in real.set_names(data)
    }
    made_up = [
        trial
        for seed in range(GENERATED)
        for trial in trials(generated.generate(seed), (200,), rng)
    ]
    results = {}
    for name, own in sets.items():
        others = [trial for other in sets if other != name for trial in sets[other]]
        results[name] = counts(fit(made_up + others), own)
    for name, (right, made, true) in (
        *results.items(),
        ("all", np.sum([*results.values()], axis=0)),
    ):
        print(
            f"{name:20} precision {right / made:.1%}  recall {right / true:.1%}  of "
            f"{true:.0f}"
        )
    model = fit(made_up + [trial for own in sets.values() for trial in own])
    print(f"INTERCEPT = {model.intercept - model.centres @ model.slopes:.2f}")
    print(
        "SLOPES =",
        {n: round(float(s), 2) for n, s in zip(SLOPES, model.slopes, strict=True)},
    )


if __name__ == "__main__":
    main()
