"""The real figures of a clustering, where every record's entity is known."""

import numpy as np

from evaluation.stats.frame import MERGED, Frame, Ints, common_clusters, together


def true_figures(frame: Frame, entities: Ints, clusters: Ints) -> dict[str, float]:
    """A true pair that the frame or this clustering merges counts as a candidate.

    No record may be withdrawn.
    """
    rightly = common_clusters(clusters, entities)
    merged, right = frame.pairs_inside(clusters).size, frame.pairs_inside(rightly).size
    audited = common_clusters(frame.clusters, entities)
    dropped = (
        frame.pairs_inside(audited).size
        - frame.pairs_inside(common_clusters(audited, clusters)).size
    )
    apart = (frame.strata > MERGED) & ~together(clusters, frame.left, frame.right)
    considered = (
        right
        + dropped
        + int(together(entities, frame.left[apart], frame.right[apart]).sum())
    )
    true, shared = frame.pairs_inside(entities).size, np.bincount(rightly)[rightly]
    return {
        "precision": right / max(merged, 1),
        "recall": right / max(true, 1),
        "f1": 2 * right / max(merged + true, 1),
        "recall_among_candidates": right / max(considered, 1),
        "f1_among_candidates": 2 * right / max(merged + considered, 1),
        "candidate_recall": considered / max(true, 1),
        "bcubed_precision": float(np.mean(shared / np.bincount(clusters)[clusters])),
        "bcubed_recall": float(np.mean(shared / np.bincount(entities)[entities])),
    }
