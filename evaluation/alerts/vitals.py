"""What can be said of a run with no labels, and whether it has jumped since the last
ordinary one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from django.db.models import Case, F, Max, When

from catalog.clusters.pairs import ScoredPairs
from catalog.models import Dataset, RecordVersion, Run
from catalog.runs import overview
from dedup_engine.schema import Kind
from dedup_engine.values.text import is_missing
from evaluation.stats.changes import distribution_shift, share_jump

Finding = tuple[str, dict[str, Any]]

SCORE_BINS = (0.1, 0.3, 0.5, 0.7, 0.9)
# The least changes that are worth an alert, however sure.
LEAST_MERGE_JUMP, LEAST_MISSING_JUMP, LEAST_SCORE_SHIFT = 0.10, 0.15, 0.15
CLUSTER_GROWTH, LEAST_LARGEST = 3, 20
MOST_SOURCES = 50
MOST_READ_OF_SOURCE = 10_000


def measure(dataset: Dataset, run: Run) -> dict[str, Any]:
    """Of the live run. Shares are kept as counts, by source and under "" for all."""
    rates = overview.rates_by_source(dataset)
    merged = {
        rate.source: [rate.duplicated, rate.records] for rate in rates[:MOST_SOURCES]
    }
    merged[""] = [
        sum(rate.duplicated for rate in rates),
        sum(rate.records for rate in rates),
    ]
    columns = [name for name, kind in dataset.kinds.items() if kind != Kind.ignore]
    missing: dict[str, Counter[str]] = defaultdict(Counter)
    for source, values, stands_for in _sample(dataset, rates):
        empty = {
            name: stands_for for name in columns if is_missing(values.get(name, ""))
        }
        for part in {"", source} & merged.keys():
            missing[part].update(empty)
    pairs = ScoredPairs.of(run)
    best, likely = (
        np.zeros(len(pairs.positions), dtype=np.float32),
        np.flatnonzero(pairs.scores >= SCORE_BINS[0]),
    )
    for ends in (pairs.left, pairs.right):
        np.maximum.at(best, ends[likely], pairs.scores[likely])
    return {
        "merged": merged,
        "missing": {
            part: {name: min(missing[part][name], merged[part][1]) for name in columns}
            for part in merged
        },
        "largest": dataset.live_clusters.aggregate(most=Max("size", default=1))["most"],
        "best_scores": np.bincount(
            np.digitize(best, SCORE_BINS), minlength=len(SCORE_BINS) + 1
        ).tolist(),
        "model": run.model_id,
    }


def _sample(
    dataset: Dataset, rates: list[overview.SourceRate]
) -> Iterator[tuple[str, dict[str, str], int]]:
    """Records' sources and values, and how many records each stands for.

    Sampling questions waits behind this.
    """
    steps = (
        When(
            record__source=rate.source,
            then=math.ceil(rate.records / MOST_READ_OF_SOURCE),
        )
        for rate in rates[:MOST_SOURCES]
    )
    present = RecordVersion.objects.current().filter(
        record__dataset=dataset, record__withdrawn=False
    )
    # Scrambled, since an import may order its rows in a cycle.
    lot = F("record_id") * 40_503 % 65_537
    drawn = (
        present.annotate(step=Case(*steps, default=1))
        .alias(rest=lot % F("step"))
        .filter(rest=0)
    )
    return drawn.values_list("record__source", "values", "step").iterator()


def jumps(before: dict[str, Any], now: dict[str, Any]) -> list[Finding]:
    """A source's own finding says more than the same one about all records, and
    replaces it.
    """
    by_source = [
        found
        for source in now["merged"]
        if source
        for found in _jumps_in(source, before, now)
    ]
    covered = {(name, facts.get("column")) for name, facts in by_source}
    found = [
        one
        for one in _jumps_in("", before, now)
        if (one[0], one[1].get("column")) not in covered
    ] + by_source
    if now["largest"] >= max(LEAST_LARGEST, CLUSTER_GROWTH * before["largest"]):
        found.append(("largest", {"before": before["largest"], "now": now["largest"]}))
    # Another model is meant to score differently.
    shift = distribution_shift(
        before["best_scores"], now["best_scores"], LEAST_SCORE_SHIFT
    )
    if shift and before["model"] == now["model"]:
        found.append(("scores", {"shift": f"{shift:.0%}"}))
    return found


def _jumps_in(
    source: str, before: dict[str, Any], now: dict[str, Any]
) -> Iterator[Finding]:
    if source not in before["merged"]:
        return
    (merged_then, size_then), (merged, size) = (
        before["merged"][source],
        now["merged"][source],
    )

    def facts(then: int, part: int) -> dict[str, str]:
        return {
            "source": source,
            "before": f"{then / size_then:.0%}",
            "now": f"{part / size:.0%}",
        }

    for column, empty in now["missing"][source].items():
        empty_then = before["missing"][source].get(column)
        if (
            empty_then is not None
            and share_jump((empty_then, size_then), (empty, size), LEAST_MISSING_JUMP)
            > 0
        ):
            yield "missing", {"column": column, **facts(empty_then, empty)}
    if share_jump((merged_then, size_then), (merged, size), LEAST_MERGE_JUMP):
        yield "merged", facts(merged_then, merged)
