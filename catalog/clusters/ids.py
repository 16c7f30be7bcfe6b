"""Cluster ids that last from one grouping to the next."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dedup_engine.arrays import group_sizes

NO_ID = 0


def inherit_ids(previous: ArrayLike, clusters: ArrayLike) -> NDArray[np.int64]:
    """Each record's id after regrouping, or `NO_ID` where its cluster has none to
    inherit.

    `previous` holds each record's old id (`NO_ID` for none; smaller is older) and
    `clusters` its new cluster label. A cluster takes the id that it shares most records
    with, the oldest on a tie. An id goes to one cluster only: on a tie, the one that
    holds the earliest of its records.
    """
    old, new = (
        np.asarray(previous, dtype=np.int64),
        np.asarray(clusters, dtype=np.int64),
    )
    if not len(old):
        return old
    width = new.max() + 1
    overlaps, earliest, shared = np.unique(
        old * width + new, return_index=True, return_counts=True
    )
    ids, labels = np.divmod(overlaps, width)
    order = np.lexsort((earliest, ids, -shared))
    # Most clusters share records with one id, and that id with no other cluster.
    is_plain = (group_sizes(ids) == 1) & (np.bincount(labels)[labels] == 1)
    inherited, taken = np.full(width, NO_ID), {NO_ID}
    inherited[labels[is_plain]] = ids[is_plain]
    order = order[~is_plain[order]]
    for old_id, label in zip(ids[order].tolist(), labels[order].tolist(), strict=True):
        if inherited[label] == NO_ID and old_id not in taken:
            inherited[label] = old_id
            taken.add(old_id)
    return inherited[new]
