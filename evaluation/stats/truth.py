"""The real figures of a clustering, where every record's entity is known."""

import numpy as np

from evaluation.stats.frame import (
    MERGED,
    Frame,
    Ints,
    PairIndex,
    common_clusters,
    together,
)


def exact_figures(
    clusters: Ints, entities: Ints, sources: Ints, scope: str
) -> dict[str, float | None]:
    """A share of nothing is None."""
    rightly = common_clusters(clusters, entities)
    merged, right, true = (
        PairIndex(labels, sources, scope).size
        for labels in (clusters, rightly, entities)
    )
    precision, recall = (
        float(np.mean(np.bincount(rightly)[rightly] / np.bincount(labels)[labels]))
        for labels in (clusters, entities)
    )
    return {
        "merged_pairs": merged,
        "true_pairs": true,
        "false_merges": merged - right,
        "misses": true - right,
        "precision": right / merged if merged else None,
        "recall": right / true if true else None,
        "f1": 2 * right / (merged + true) if merged + true else None,
        "bcubed_precision": precision,
        "bcubed_recall": recall,
        "bcubed_f1": 2 * precision * recall / (precision + recall),
    }


def true_figures(frame: Frame, entities: Ints, clusters: Ints) -> dict[str, float]:
    """Those that an audit estimates. No record may be withdrawn.

    A true pair that the frame or this clustering merges counts as a candidate.
    """
    sources = 0 * clusters if frame.sources is None else frame.sources
    found = exact_figures(clusters, entities, sources, frame.scope)
    exact = {name: value or 0 for name, value in found.items()}
    merged, right = exact["merged_pairs"], exact["true_pairs"] - exact["misses"]
    audited = common_clusters(frame.clusters, entities)
    dropped = (
        frame.pairs_inside(audited).size
        - frame.pairs_inside(common_clusters(audited, clusters)).size
    )
    apart = (frame.strata > MERGED) & ~together(clusters, frame.left, frame.right)
    missed = int(together(entities, frame.left[apart], frame.right[apart]).sum())
    considered = right + dropped + missed
    return {
        **{name: exact[name] for name in ("precision", "recall", "f1")},
        "recall_among_candidates": right / max(considered, 1),
        "f1_among_candidates": 2 * right / max(merged + considered, 1),
        "candidate_recall": considered / max(exact["true_pairs"], 1),
        **{name: exact[name] for name in ("bcubed_precision", "bcubed_recall")},
    }
