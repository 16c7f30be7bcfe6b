"""Fit the first model on a folder of sets with known truth, cuts of those sets, and
generated tables.

    python -m benchmarks.first_model DATA --out dedup_engine/models --left-out FOLDER

With --left-out, it also writes for each set a model that was fitted without that set,
for `benchmarks.accuracy`.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.fitting import Examples, boost, fit_errors, fit_ranking
from benchmarks.tables.generated import TRUTH, Row, demos, generate
from benchmarks.tables.real import cuts, read_set, set_names
from dedup_engine.arrays import (
    THREADS,
    Bools,
    Floats,
    Ints,
    in_blocks,
    ranks,
    sample_by_weight,
)
from dedup_engine.compressed import Matrix
from dedup_engine.evidence import FITTED, Evidence
from dedup_engine.features.general import are_copies
from dedup_engine.library import make_table
from dedup_engine.matching import BLOCK, Matcher, least_kept
from dedup_engine.models import first
from dedup_engine.models.first import (
    INTERCEPT,
    TREES_FILE,
    VARIATION,
    WEIGHTS_FILE,
    FirstModel,
    Inputs,
)
from dedup_engine.pipeline import fit, match_all
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import Settings

GENERATED, GENERATED_TABLES, WHOLE = "generated", 4000, "whole"
# A whole set weighs 1 in the fit. These are the weights of each cut of it, of a demo
# table and of the generated ones.
CUT, SMALL_CUT, DEMO, ALL_GENERATED = 0.15, 0.04, 0.7, 10.0
ROWS_PER_WEIGHT = 5000
# Candidates are gathered by the wording alone, so that no fitted model has a say in
# them.
BY_WORDING = FirstModel(
    {"record: letters": 6, "record: words": 6, INTERCEPT: -5.7}, {INTERCEPT: 0}, None
)
# In log odds. A pair's own score decides what is looked at further, so it errs towards
# "same". And linkage outvotes a false pair more often than it mends a missed one, so
# clusters are best when the final score errs that way too.
LENIENCY_ALONE, LENIENCY = 2.0, 0.7
# A sum over all columns would rate a narrow table's duplicates below a wide table's
# look-alikes.
SUMS = (
    "columns: agreeing",
    "columns: rarity of the equal",
    "surprise",
    "numbers shared",
)
WORDING = tuple(
    f"record: {measure}"
    for measure in ("letters", "words", "spelling", "rarest", "equal")
)


@dataclass
class Known:
    """A table whose candidates have been compared, and its truth."""

    family: str  # the set that it was cut from
    name: str
    weight: float
    folder: Path

    def load(self) -> tuple[Evidence, Matcher, Ints]:
        return (
            Evidence.load(self.folder),
            Matcher.load(self.folder / FITTED),
            np.load(self.folder / "entities.npy"),
        )


def tables(data: Path) -> Iterator[tuple[str, str, float, list[Row] | int]]:
    for name in set_names(data):
        rows = read_set(data / name)
        yield name, WHOLE, 1, rows
        yield from (
            (name, cut, SMALL_CUT if cut.startswith("small") else CUT, some)
            for cut, some in cuts(rows)
        )
    yield from ((GENERATED, name, DEMO, rows) for name, rows in demos())
    yield from (
        (GENERATED, str(seed), ALL_GENERATED / GENERATED_TABLES, seed)
        for seed in range(GENERATED_TABLES)
    )


def compare(known: Known, given: list[Row] | int) -> Known:
    rows = generate(given) if isinstance(given, int) else given
    table, order = make_table(
        [{name: cell for name, cell in row.items() if name != TRUTH} for row in rows]
    )
    matcher = fit(table, Settings(infer_kinds(table.columns)))
    matcher.first_model = lambda: BY_WORDING
    evidence, own = match_all(matcher), len(matcher.compared_features)
    matcher.fitted.adaptation = None
    replace(
        evidence,
        features=evidence.features[:own],
        values=Matrix(evidence.values.groups[0]),
    ).save(known.folder)
    entities = np.unique([rows[row][TRUTH] for row in order], return_inverse=True)[1]
    np.save(known.folder / "entities.npy", entities)
    # A larger generated table has more to teach, and so has one with a large entity.
    size = len(rows) / 30 * max(np.bincount(entities).max() / 10, 1)
    return (
        replace(known, weight=known.weight * size**0.5)
        if isinstance(given, int)
        else known
    )


def _examples(
    known: Known,
    count: int,
    same: Bools,
    hardness: Floats,
    inputs: Callable[[Ints], Inputs],
) -> Examples:
    """A sample of the duplicates and of the near misses, each weighted by how many it
    stands for.
    """
    size = int(ROWS_PER_WEIGHT * known.weight)
    sides = [
        sample_by_weight(weights, size)
        for weights in (same * (hardness > 0) * 0.5, ~same * hardness)
    ]
    rows, chances = map(np.concatenate, zip(*sides, strict=True))
    return Examples(
        known.family,
        known.name,
        known.weight,
        count,
        inputs(rows),
        same[rows],
        1 / chances,
    )


def _truth(
    evidence: Evidence, matcher: Matcher, entities: Ints
) -> tuple[Bools, Bools, Bools]:
    """For each kept pair: whether it is a duplicate; whether it lies within a source
    that holds each entity once; and whether it is two entities that no column tells
    apart, which can teach nothing.
    """
    left, right, records = (
        evidence.left[evidence.kept],
        evidence.right[evidence.kept],
        matcher.fitted.packer.template.records,
    )
    same, within = (
        entities[left] == entities[right],
        evidence.sources[left] == evidence.sources[right],
    )
    holds_once = records.source_count > 1 and same[within].sum() <= 0.2 * same.sum()
    column = evidence.take(slice(None)).column
    worst = np.fmin.reduce(
        [column(f"{field.column}: agreement") for field in records.fields]
    )
    return (
        same,
        within & holds_once,
        are_copies(records, column, worst) & ~same,
    )


def examples_alone(known: Known) -> Examples:
    evidence, matcher, entities = known.load()
    records, (same, ruled_out, unteachable) = (
        matcher.fitted.packer.template.records,
        _truth(evidence, matcher, entities),
    )

    def inputs(rows: Ints) -> Inputs:
        return first.inputs_alone(records, evidence.take(rows).column, len(rows))

    hardness = (
        (evidence.similarity[evidence.kept] ** 3 + 0.002) * ~ruled_out * ~unteachable
    )
    return _examples(known, evidence.count, same, hardness, inputs)


def examples_in_context(known: Known, alone: dict[str, float]) -> Examples:
    """Of the pairs that a run would keep under these weights."""
    evidence, matcher, entities = known.load()
    records, links, model = (
        matcher.fitted.packer.template.records,
        evidence.links(),
        FirstModel(alone, {}, None),
    )
    columns = dict(zip(evidence.feature_names, evidence.values[:].T, strict=True))

    def score(part: slice) -> Floats:
        return model.score_alone(
            first.inputs_alone(
                records, lambda name: columns[name][part], part.stop - part.start
            )
        )

    links.alone = np.concatenate(
        [scores for _, scores in in_blocks(score, len(links), BLOCK)]
    )
    leading = (
        ranks(np.r_[links.left, links.right], np.tile(links.similarity, 2))
        .reshape(2, -1)
        .min(axis=0)
        < 2
    )
    kept = leading | (links.alone >= least_kept(evidence.count))
    links, (same, ruled_out, unteachable) = (
        links.take(kept),
        _truth(evidence, matcher, entities),
    )
    _, pairs = matcher.in_context(links, links)
    pairs.add({feature: columns[feature.name][kept] for feature in evidence.features})
    adaptation = matcher.fitted.adaptation
    assert adaptation

    def inputs(rows: Ints) -> Inputs:
        return first.inputs_in_context(
            records, lambda name: pairs[name][rows], len(rows), adaptation.table
        )

    return _examples(
        known,
        evidence.count,
        same[kept],
        (links.alone**0.5 + 0.01) * (ruled_out | ~unteachable)[kept],
        inputs,
    )


def fit_alone(examples: Sequence[Examples]) -> dict[str, float]:
    weights = fit_ranking(
        examples, [name for name in examples[0].inputs.names if not name.endswith(SUMS)]
    )
    return weights | {INTERCEPT: weights[INTERCEPT] + LENIENCY_ALONE}


def fit_in_context(examples: Sequence[Examples], alone: dict[str, float]) -> FirstModel:
    """The linear part learns from large real tables, whose context means something.

    The trees learn from all.
    """
    names = examples[0].inputs.names
    context = names[: names.index("table: sure duplicates")]
    large = [
        one
        for one in examples
        if one.family != GENERATED and not one.name.startswith("small")
    ]
    weights = fit_errors(large, context, held="alone", unpenalised="within a source")
    weights[INTERCEPT] += LENIENCY
    # The wording has had its say in the pair's own score. Given it again, trees learn
    # each set's habits by heart.
    read = [
        name
        for name in names
        if not name.startswith((*WORDING, "table: strictness", VARIATION, "unrivalled"))
    ]
    return FirstModel(
        alone, weights, boost(examples, read, weights, LENIENCY), LENIENCY
    )


def save(folder: Path, model: FirstModel) -> None:
    assert model.trees
    folder.mkdir(parents=True, exist_ok=True)
    weights = {
        part: {name: round(x, 4) for name, x in getattr(model, part).items()}
        for part in ("alone", "in_context")
    }
    (folder / WEIGHTS_FILE).write_text(
        json.dumps(weights | {"leniency": model.leniency}, indent=1) + "\n",
        encoding="utf-8",
    )
    metadata = model.trees.get_metadata()
    for key in list(metadata.keys()):  # such as the time and the machine
        del metadata[key]
    model.trees.save_model(str(folder / TREES_FILE))


def without(name: str, examples: Sequence[Examples]) -> list[Examples]:
    return [one for one in examples if one.family != name]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "data",
        type=Path,
        help="holds a folder for each set, with records.csv and truth.csv",
    )
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--left-out", type=Path)
    options = parser.parse_args()
    names = set_names(options.data)
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(THREADS, get_context("spawn")) as pool,
    ):
        started = [
            pool.submit(
                compare,
                Known(family, name, weight, Path(folder, f"{family} {name}")),
                rows,
            )
            for family, name, weight, rows in tables(options.data)
        ]
        everything = [one.result() for one in started]
        examples = list(pool.map(examples_alone, everything, chunksize=8))
        alone = {name: fit_alone(without(name, examples)) for name in names} | {
            GENERATED: fit_alone(examples)
        }
        # The rest learns from what the first part says of sets that it has not seen, as
        # it will have to.
        unseen = [alone[known.family] for known in everything]
        examples = list(pool.map(examples_in_context, everything, unseen, chunksize=8))
    save(options.out, fit_in_context(examples, alone[GENERATED]))
    for name in names if options.left_out else ():
        save(
            options.left_out / name,
            fit_in_context(without(name, examples), alone[name]),
        )


if __name__ == "__main__":
    main()
