"""Small matching results with known truth."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from evaluation.stats.estimates import Answers
from evaluation.stats.frame import Frame, common_clusters, together
from evaluation.stats.sampling import draw

THRESHOLD = 0.5


@dataclass
class World:
    entities: np.ndarray
    left: np.ndarray
    right: np.ndarray
    scores: np.ndarray

    def __post_init__(self):
        self.frame = Frame(self.clusters(THRESHOLD), self.left, self.right, self.scores)

    def clusters(self, threshold, scores=None):
        kept = (self.scores if scores is None else scores) >= threshold
        edges = coo_matrix(
            (np.ones(kept.sum()), (self.left[kept], self.right[kept])),
            shape=(len(self.entities),) * 2,
        )
        return connected_components(edges, directed=False)[1]

    def audit(self, count, seed=0):
        sample = draw(self.frame, count, seed)
        return Answers(
            sample.left,
            sample.right,
            sample.stratum,
            together(self.entities, sample.left, sample.right),
        )

    def truth(self, clusters):
        """Precision, recall and F1. Every true pair is a candidate."""
        right = self.frame.pairs_inside(common_clusters(clusters, self.entities)).size
        merged, true = (
            self.frame.pairs_inside(clusters).size,
            self.frame.pairs_inside(self.entities).size,
        )
        return right / merged, right / true, 2 * right / (merged + true)


def twins(records=2000, separation=4.5, strangers=10):
    """Every record has one duplicate, and about `strangers` false candidates."""
    rng = np.random.default_rng(1)
    entities = np.arange(records) // 2
    others = np.sort(rng.integers(records, size=(records * strangers, 2)))
    pairs = np.unique(
        np.concatenate(
            [np.arange(records).reshape(-1, 2), others[others[:, 0] < others[:, 1]]]
        ),
        axis=0,
    )
    left, right = pairs.T
    centres = np.where(entities[left] == entities[right], 0.65, -1.35) * separation
    return World(entities, left, right, expit(rng.normal(centres, 2)))


def couples(merged, unmerged=0):
    """A frame of unrelated pairs (0, 1), (2, 3) and so on.

    The first are merged; the rest have one score.
    """
    left = 2 * np.arange(merged + unmerged)
    records = np.arange(2 * len(left))
    clusters = np.where(records < 2 * merged, records - records % 2, records)
    return Frame(clusters, left, left + 1, np.where(left < 2 * merged, 0.9, 0.1))


def answered(frame, merged=(), unmerged=()):
    """These verdicts on the first merged and the first unmerged pairs of `couples`."""
    left = 2 * np.concatenate(
        [np.arange(len(merged)), frame.sizes[0] + np.arange(len(unmerged))]
    )
    return Answers(
        left,
        left + 1,
        np.repeat([0, 1], [len(merged), len(unmerged)]),
        np.array([*merged, *unmerged]),
    )
