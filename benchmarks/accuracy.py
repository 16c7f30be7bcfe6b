"""Pairwise accuracy of the matcher on data with known truth, with simulated labels.

    uv run python -m benchmarks.accuracy DATA [SET ...]

Each set is a folder under DATA with records.csv (`id`, perhaps `source`, any other columns) and truth.csv
(`id`, `entity`). The set named "generated-listings" needs no folder.
"""

import argparse
import csv
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from dedup_engine.arrays import Floats, Ints
from dedup_engine.clustering import cluster
from dedup_engine.errors import EngineError
from dedup_engine.evidence import Evidence
from dedup_engine.labels import Labels
from dedup_engine.library import make_table
from dedup_engine.model import Model
from dedup_engine.pipeline import gather_evidence
from dedup_engine.schema import infer_kinds
from dedup_engine.selection import choose_training_pairs
from dedup_engine.settings import Preset, Settings
from dedup_engine.table import Table
from dedup_engine.training import contradicts_evidence, self_train, train

ROUNDS, LABELS_PER_ROUND = 10, 50
GENERATED = "generated-listings"
NO_LABELS = Labels(np.zeros(0, dtype=int), np.zeros(0, dtype=int), np.zeros(0, dtype=bool))


def load(folder: Path) -> tuple[Table, Ints]:
    """A set's table, and a number for each record's entity."""
    if folder.name == GENERATED:
        from twinsift.demo.listings import generate_listings

        generated = generate_listings()
        rows, truth = generated.rows, generated.truth
    else:
        rows, truth = read(folder / "records.csv"), {row["id"]: row["entity"] for row in read(folder / "truth.csv")}
    table, _ = make_table(rows)
    return table, np.unique([truth[key] for key in table.ids], return_inverse=True)[1]


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def pairs_within(groups: Ints) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def pair_scores(clusters: Ints, entities: Ints, left_out: Labels = NO_LABELS) -> tuple[float, float, float]:
    """Precision, recall and F1 in percent, over all pairs but those left out. Clusters obey those labels."""
    counts = clusters.astype(np.int64) * len(entities) + entities, clusters, entities
    right, merged, real = (pairs_within(groups) - int(left_out.same.sum()) for groups in counts)
    return 100 * right / max(merged, 1), 100 * right / max(real, 1), 200 * right / max(merged + real, 1)


def group(evidence: Evidence, scores: Floats, labels: Labels) -> Ints:
    options = evidence.cluster_options()
    return cluster(evidence.count, evidence.left, evidence.right, scores, constraints=labels.constraints(), **options)


def teach(evidence: Evidence, model: Model, entities: Ints, seed: int = 0) -> Iterator[tuple[Labels, Ints]]:
    """The labels and clusters at the start and after each round. The truth only answers what is asked."""
    labels, asked = NO_LABELS, np.zeros(0, dtype=int)
    scores = model.score(evidence)
    for turn in range(ROUNDS):
        yield labels, (clusters := group(evidence, scores, labels))
        chosen = choose_training_pairs(
            evidence, scores, clusters, labels.constraints(), LABELS_PER_ROUND, seed * ROUNDS + turn, set()
        )
        asked = np.r_[asked, chosen]
        left, right = evidence.left[asked], evidence.right[asked]
        labels = Labels(left, right, entities[left] == entities[right])
        try:
            challenger = train(evidence, labels).score(evidence)
        except EngineError:  # early labels may all be of one class
            continue
        scores = scores if contradicts_evidence(evidence, challenger) else challenger
    yield labels, group(evidence, scores, labels)


def measure(folder: Path, options: argparse.Namespace) -> str:
    start = time.perf_counter()
    table, entities = load(folder)
    settings = Settings(infer_kinds(table.columns), options.preset, always_index=options.always_index)
    with tempfile.TemporaryDirectory() as workspace:
        evidence = gather_evidence(table, settings, workspace=Path(workspace))
    rounds = teach(evidence, self_train(evidence), entities, options.seed)
    results = [next(rounds)]
    first_run = time.perf_counter() - start
    results += rounds
    each_round = (time.perf_counter() - start - first_run) / ROUNDS

    true = entities[evidence.left] == entities[evidence.right]
    found, kept = (100 * int(part.sum()) / max(pairs_within(entities), 1) for part in (true, true[evidence.kept]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    lines = [
        f"{folder.name}: {len(table):,} records, candidate recall {found:.1f} ({kept:.1f} after the cheap score), "
        f"first run {first_run:.1f} s, a round {each_round:.1f} s, peak {peak:.0f} MB"
    ]
    for labels, clusters in (results[0], results[2], results[-1]):
        figures = "P {:5.1f}  R {:5.1f}  F1 {:5.1f}".format(*pair_scores(clusters, entities))
        unseen = pair_scores(clusters, entities, labels)[2]
        lines.append(f"  {len(labels.same):3} labels  {figures}  F1 without the labelled pairs {unseen:5.1f}")
    lines.append("  F1 by round " + " ".join(f"{pair_scores(clusters, entities)[2]:.1f}" for _, clusters in results))
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", help="default: every folder with a truth.csv")
    parser.add_argument("--preset", type=Preset, default=Preset.auto)
    parser.add_argument("--seed", type=int, default=0, help="changes which pairs are asked about")
    parser.add_argument("--always-index", action="store_true", help="search with Qdrant, not the matrix product")
    options = parser.parse_args()
    names = options.sets or sorted(path.parent.name for path in options.data.glob("*/truth.csv"))
    if not names:
        parser.error(f"no folder in {options.data} has a truth.csv")
    # A process for each set, so that peak memory is that set's own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in names:
            print(pool.submit(measure, options.data / name, options).result(), flush=True)


if __name__ == "__main__":
    main()
