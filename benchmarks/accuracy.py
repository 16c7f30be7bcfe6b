"""Pairwise accuracy of the matcher on data with known truth, with simulated labels.

    uv run python -m benchmarks.accuracy DATA [SET ...] [--left-out FOLDER]

Each set is a folder under DATA with records.csv (`id`, perhaps `source`, any other
columns) and truth.csv (`id`, `entity`). The set named "generated-listings" needs no
folder.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.tables.generated import TRUTH
from benchmarks.tables.real import read_set, set_names
from dedup_engine.arrays import Floats, Ints
from dedup_engine.clustering import cluster, components
from dedup_engine.errors import EngineError
from dedup_engine.evidence import Evidence
from dedup_engine.labels import Labels
from dedup_engine.library import make_table
from dedup_engine.model import Model
from dedup_engine.models.first import SHIPPED, FirstModel
from dedup_engine.models.selection import choose_training_pairs
from dedup_engine.pipeline import embedded_index, fit, match_all
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import Preset, Settings
from dedup_engine.table import Table
from dedup_engine.training import contradicts_evidence, self_train, train

ROUNDS, LABELS_PER_ROUND = 10, 50
GENERATED = "generated-listings"
NO_LABELS = Labels(
    np.zeros(0, dtype=int), np.zeros(0, dtype=int), np.zeros(0, dtype=bool)
)
BANDS = (0.05, 0.2, 0.4, 0.6, 0.8, 0.95)


def load(folder: Path) -> tuple[Table, Ints]:
    """A set's table, and a number for each record's entity."""
    if folder.name == GENERATED:
        from twinsift.demo.listings import generate_listings

        generated = generate_listings()
        rows = [
            row | {TRUTH: str(generated.truth[row["id"]])} for row in generated.rows
        ]
    else:
        rows = read_set(folder)
    table, _ = make_table(rows)
    return table, np.unique(table.columns.pop(TRUTH), return_inverse=True)[1]


def pairs_within(groups: Ints) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def pair_scores(
    clusters: Ints, entities: Ints, left_out: Labels = NO_LABELS
) -> tuple[float, float, float]:
    """Precision, recall and F1 in percent, over all pairs but those left out.

    Clusters obey those labels.
    """
    counts = clusters.astype(np.int64) * len(entities) + entities, clusters, entities
    right, merged, real = (
        pairs_within(groups) - int(left_out.same.sum()) for groups in counts
    )
    return (
        100 * right / max(merged, 1),
        100 * right / max(real, 1),
        200 * right / max(merged + real, 1),
    )


def group(evidence: Evidence, scores: Floats, labels: Labels) -> Ints:
    options = evidence.cluster_options()
    return cluster(
        evidence.count,
        evidence.left,
        evidence.right,
        scores,
        constraints=labels.constraints(),
        **options,
    )


def teach(
    evidence: Evidence, model: Model, entities: Ints, seed: int = 0, slips: float = 0
) -> Iterator[tuple[Labels, Ints]]:
    """The labels and clusters at the start and after each round.

    The truth only answers what is asked.
    """
    labels, asked, scores = NO_LABELS, np.zeros(0, dtype=int), model.score(evidence)
    wrong = np.random.default_rng(seed).random(ROUNDS * LABELS_PER_ROUND) < slips
    for turn in range(ROUNDS):
        yield labels, (clusters := group(evidence, scores, labels))
        skip = set(zip(labels.left.tolist(), labels.right.tolist(), strict=True))
        chosen = choose_training_pairs(
            evidence,
            scores,
            clusters,
            labels.constraints(),
            LABELS_PER_ROUND,
            seed * ROUNDS + turn,
            skip,
        )
        asked = np.r_[asked, chosen]
        left, right = evidence.left[asked], evidence.right[asked]
        labels = Labels(
            left, right, (entities[left] == entities[right]) != wrong[: len(asked)]
        )
        try:
            challenger = train(evidence, labels).score(evidence)
        except EngineError:  # a set with no duplicates gives one answer only
            continue
        scores = scores if contradicts_evidence(evidence, challenger) else challenger
    yield labels, group(evidence, scores, labels)


def calibration(evidence: Evidence, entities: Ints) -> Floats:
    """For each band of scores with no labels: how many pairs are in it, and how many of
    those are duplicates.
    """
    true = (entities[evidence.left] == entities[evidence.right])[evidence.kept]
    bands = np.digitize(evidence.ruled_prior, BANDS)
    return np.array(
        [
            np.bincount(bands, weights, len(BANDS) + 1)
            for weights in (np.ones(len(true)), true)
        ]
    )


def measure(folder: Path, options: argparse.Namespace) -> tuple[str, Floats]:
    start = time.perf_counter()
    table, entities = load(folder)
    matcher = fit(table, Settings(infer_kinds(table.columns), options.preset))
    matcher.first_model = cache(
        lambda: FirstModel.load(
            options.left_out / folder.name if options.left_out else SHIPPED
        )
    )
    with (
        tempfile.TemporaryDirectory() as workspace,
        embedded_index(Path(workspace), options.always_index) as qdrant,
    ):
        evidence = match_all(matcher, qdrant)
    rounds = teach(
        evidence, self_train(evidence), entities, options.seed, options.slips
    )
    results = [next(rounds)]
    first_run = time.perf_counter() - start
    results += rounds
    each_round = (time.perf_counter() - start - first_run) / ROUNDS
    true = entities[evidence.left] == entities[evidence.right]
    reach = components(evidence.count, evidence.left[true], evidence.right[true])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    lines = [
        f"{folder.name}: {len(table):,} records, "
        f"candidate recall {100 * true.sum() / max(pairs_within(entities), 1):.1f} "
        f"({pair_scores(reach, entities)[1]:.1f} through third records), "
        f"first run {first_run:.1f} s, a round {each_round:.1f} s, peak {peak:.0f} MB"
    ]
    for labels, clusters in (results[0], results[2], results[-1]):
        figures = "P {:5.1f}  R {:5.1f}  F1 {:5.1f}".format(
            *pair_scores(clusters, entities)
        )
        unseen = pair_scores(clusters, entities, labels)[2]
        lines.append(
            f"  {len(labels.same):3} labels  {figures}  F1 without the labelled pairs "
            f"{unseen:5.1f}"
        )
    lines.append(
        "  F1 by round "
        + " ".join(
            f"{pair_scores(clusters, entities)[2]:.1f}" for _, clusters in results
        )
    )
    pairs, right = calibration(evidence, entities)
    shares = np.where(pairs >= 20, 100 * right / np.maximum(pairs, 1), np.nan)
    return "\n".join(
        [*lines, "  Right by band " + " ".join(f"{share:.0f}" for share in shares)]
    ), shares


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "sets", nargs="*", help="default: every folder with a truth.csv"
    )
    parser.add_argument(
        "--left-out",
        type=Path,
        help="first models fitted without each set, by benchmarks.first_model",
    )
    parser.add_argument("--preset", type=Preset, default=Preset.auto)
    parser.add_argument(
        "--seed", type=int, default=0, help="changes which pairs are asked about"
    )
    parser.add_argument(
        "--slips", type=float, default=0, help="the share of answers that are wrong"
    )
    parser.add_argument(
        "--always-index",
        action="store_true",
        help="search with Qdrant, not the matrix product",
    )
    options = parser.parse_args()
    if not (names := options.sets or set_names(options.data)):
        parser.error(f"no folder in {options.data} has a truth.csv")
    by_set = []
    # A process for each set, so that peak memory is that set's own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in names:
            lines, shares = pool.submit(measure, options.data / name, options).result()
            print(lines, flush=True)
            by_set.append(shares)
    print(
        "With no labels, the share of duplicates in the bands of scores cut at "
        f"{BANDS}, over the sets:"
    )
    for name, figure in (
        ("least", np.nanmin),
        ("median", np.nanmedian),
        ("most", np.nanmax),
    ):
        print(
            f"  {name:7}"
            + " ".join(f"{share:4.0f}" for share in figure(by_set, axis=0))
        )


if __name__ == "__main__":
    main()
