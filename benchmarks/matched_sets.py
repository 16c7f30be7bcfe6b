"""The matcher's output on sets with known truth, for the benchmarks that replay audits.

A set is a folder with records.csv (`id`, perhaps `source`, any other columns) and
truth.csv (`id`, `entity`).
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.accuracy import load
from benchmarks.tables.real import set_names
from dedup_engine.arrays import Floats, Ints
from dedup_engine.clustering import cluster
from dedup_engine.evidence import Evidence
from dedup_engine.model import Model
from dedup_engine.pipeline import gather_evidence
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import DEFAULT_THRESHOLD, Settings
from evaluation.stats.frame import Frame


@dataclass
class Matched:
    """A set matched with no labels, and its truth."""

    name: str
    entities: Ints
    evidence: Evidence

    @cached_property
    def scores(self) -> Floats:
        return Model().score(self.evidence)

    @cached_property
    def frame(self) -> Frame:
        found = self.evidence
        return Frame(
            self.clusters(self.scores),
            found.left,
            found.right,
            self.scores,
            found.sources,
            found.scope.value,
        )

    def clusters(self, scores: Floats, threshold: float = DEFAULT_THRESHOLD) -> Ints:
        found = self.evidence
        return cluster(
            found.count,
            found.left,
            found.right,
            scores,
            threshold=threshold,
            **found.cluster_options(),
        )


def match(folder: Path, cache: Path | None = None) -> Matched:
    table, entities = load(folder)
    if cache and (cache / folder.name).exists():
        return Matched(folder.name, entities, Evidence.load(cache / folder.name))
    with tempfile.TemporaryDirectory() as workspace:
        evidence = gather_evidence(
            table, Settings(infer_kinds(table.columns)), workspace=Path(workspace)
        )
    if cache:
        evidence.save(cache / folder.name)
    return Matched(folder.name, entities, evidence)


def arguments(description: str | None, replays: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "data",
        type=Path,
        help="holds a folder for each set, with records.csv and truth.csv",
    )
    parser.add_argument("sets", nargs="*", help="default: all of them")
    parser.add_argument("--replays", type=int, default=replays)
    parser.add_argument(
        "--cache",
        type=Path,
        help="a folder that keeps the matcher's output for the next time",
    )
    return parser


def chosen_sets(options: argparse.Namespace) -> Iterator[Matched]:
    names = options.sets or set_names(options.data)
    return (match(options.data / name, options.cache) for name in names)
