"""Do the audit's intervals hold the truth? Replays audits of the matcher's output on data with known entities.

uv run python -m benchmarks.audit_coverage DATA_FOLDER SET [SET ...]
"""

import argparse
import csv
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from dedup_engine.arrays import Floats, Ints
from dedup_engine.clustering import cluster
from dedup_engine.evidence import Evidence
from dedup_engine.labels import Labels
from dedup_engine.library import make_table
from dedup_engine.pipeline import gather_evidence
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import DEFAULT_THRESHOLD, Settings
from dedup_engine.training import self_train, train
from evaluation.stats.curves import project
from evaluation.stats.estimates import Answers, estimate
from evaluation.stats.frame import MERGED, Frame, common_clusters, together
from evaluation.stats.gate import compare
from evaluation.stats.sampling import draw
from evaluation.stats.tuning import best_f1, for_precision

FIGURES = ("precision", "recall among candidates", "F1 among candidates")
THRESHOLDS = sorted({0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, DEFAULT_THRESHOLD})
TARGETS = (0.9, 0.95)
TRAINING_LABELS = 500


@dataclass
class Run:
    """A set matched with no labels, and its truth."""

    entities: Ints
    evidence: Evidence
    scores: Floats

    def __post_init__(self) -> None:
        found = self.evidence
        clusters = self.clusters(self.scores)
        self.frame = Frame(clusters, found.left, found.right, self.scores, found.sources, found.scope.value)

    def clusters(self, scores: Floats, threshold: float = DEFAULT_THRESHOLD) -> Ints:
        found = self.evidence
        return cluster(found.count, found.left, found.right, scores, threshold=threshold, **found.cluster_options())

    def truth(self, clusters: Ints) -> tuple[float, float, float]:
        """The real FIGURES of a clustering. The true pairs are those in the frame and those that it merges."""
        frame, rightly = self.frame, common_clusters(clusters, self.entities)
        merged, right = frame.pairs_inside(clusters).size, frame.pairs_inside(rightly).size
        audited = common_clusters(frame.clusters, self.entities)
        dropped = frame.pairs_inside(audited).size - frame.pairs_inside(common_clusters(audited, clusters)).size
        apart = (frame.strata > MERGED) & ~together(clusters, frame.left, frame.right)
        true = right + dropped + int(together(self.entities, frame.left[apart], frame.right[apart]).sum())
        return right / max(merged, 1), right / true, 2 * right / (merged + true)

    def audits(self, pairs: int, replays: int, error_rate: float) -> Iterator[Answers]:
        for seed in range(replays):
            sample = draw(self.frame, pairs, seed)
            slips = np.random.default_rng([seed, 1]).random(len(sample)) < error_rate
            verdicts = together(self.entities, sample.left, sample.right) ^ slips
            yield Answers(sample.left, sample.right, sample.stratum, verdicts.astype(int))


def match(folder: Path) -> Run:
    table, _ = make_table(read(folder / "records.csv"))
    entity_of = {row["id"]: row["entity"] for row in read(folder / "truth.csv")}
    entities = np.unique([entity_of[record] for record in table.ids], return_inverse=True)[1]
    with tempfile.TemporaryDirectory() as workspace:
        evidence = gather_evidence(table, Settings(infer_kinds(table.columns)), workspace=Path(workspace))
    return Run(entities, evidence, self_train(evidence).score(evidence))


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def print_coverage(run: Run, audits: list[Answers]) -> None:
    qualities = [astuple(estimate(run.frame, answers)) for answers in audits]
    for name, truth, figures in zip(FIGURES, run.truth(run.frame.clusters), zip(*qualities, strict=True), strict=True):
        if not (measured := [figure for figure in figures if figure]):
            print(f"  {name:24} not measured")
            continue
        middle, low, high, labels = np.array(measured).T
        held, width = np.mean((low - 1e-9 <= truth) & (truth <= high + 1e-9)), np.mean(high - low)
        line = f"  {name:24} truth {truth:.3f}  held {held:6.1%}  width {width:.3f}  bias {middle.mean() - truth:+.3f}"
        if name == "precision":
            line += f"  {width / wilson_width(middle, labels).mean():.2f} x Wilson's width"
        print(line + (f"  ({len(measured)} of {len(audits)} audits)" if len(measured) < len(audits) else ""))


def wilson_width(share: Floats, labels: Floats, z: float = 1.96) -> Floats:
    return 2 * z * np.sqrt(labels * share * (1 - share) + z**2 / 4) / (labels + z**2)


def print_tuning(run: Run, audits: list[Answers]) -> None:
    clusters_at = {threshold: run.clusters(run.scores, threshold) for threshold in THRESHOLDS}
    truths = {threshold: run.truth(clusters) for threshold, clusters in clusters_at.items()}
    curves = [project(run.frame, answers, clusters_at) for answers in audits]
    for target in TARGETS:
        certified = [point for points in curves if (point := for_precision(points, target).point)]
        missed = sum(truths[point.threshold][0] < target for point in certified)
        print(f"  precision {target:.0%}: certified in {len(certified)} of {len(audits)}, wrongly in {missed}")
    gains = {threshold: truth[2] - truths[DEFAULT_THRESHOLD][2] for threshold, truth in truths.items()}
    gained = [gains[point.threshold] if (point := best_f1(points, DEFAULT_THRESHOLD)) else 0 for points in curves]
    print(f"  best F1: gained {np.mean(gained):+.3f} on average, of a possible {max(gains.values()):+.3f}")


def print_gate(run: Run, audits: list[Answers]) -> None:
    sample = draw(run.frame, TRAINING_LABELS, seed=-1)
    same = together(run.entities, sample.left, sample.right)
    for name, taught in (("true", same), ("shuffled", np.random.default_rng(0).permutation(same))):
        model = train(run.evidence, Labels(sample.left, sample.right, taught))
        challenger = run.clusters(model.score(run.evidence))
        gain = run.truth(challenger)[2] - run.truth(run.frame.clusters)[2]
        verdicts = Counter(compare(run.frame, answers, run.frame.clusters, challenger).verdict for answers in audits)
        print(f"  gate, model from {name} labels (real F1 {gain:+.3f}): {dict(verdicts.most_common())}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds a folder for each set, with records.csv and truth.csv")
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--pairs", type=int, nargs="+", default=[400], help="sizes of audit")
    parser.add_argument("--replays", type=int, default=1000)
    parser.add_argument("--error-rate", type=float, default=0, help="the share of answers that are wrong")
    parser.add_argument("--decisions", action="store_true", help="also replay tuning and the gate (slower)")
    options = parser.parse_args()
    for name in options.sets:
        run = match(options.data / name)
        for pairs in options.pairs:
            print(f"{name}, {pairs} pairs")
            audits = list(run.audits(pairs, options.replays, options.error_rate))
            print_coverage(run, audits)
            if options.decisions:
                print_tuning(run, audits)
                print_gate(run, audits)


if __name__ == "__main__":
    main()
