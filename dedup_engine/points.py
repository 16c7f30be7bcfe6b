"""Each record's vectors as plain arrays, which give the cheap score of any two records long after a run."""

from dataclasses import dataclass

import numpy as np

from dedup_engine.arrays import Floats, Ints

TEXT_SHARE = 0.75


def cheap_scores(text: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """From pairs' text cosines and dense vectors: their cheap scores, and their nearness in the dense vector alone."""
    if not first.shape[1]:
        return text, np.zeros_like(text)
    near = 1 / (1 + np.linalg.norm(first - second, axis=1))
    return np.where(np.isnan(near), text, TEXT_SHARE * text + (1 - TEXT_SHARE) * near), np.nan_to_num(near)


@dataclass
class Points:
    # The text vectors, as the three arrays of a sparse matrix:
    starts: Ints
    tokens: Ints
    weights: Floats
    dense: Floats

    def cheap_score(self, left: int, right: int) -> float:
        first, second = (slice(self.starts[record], self.starts[record + 1]) for record in (left, right))
        _, in_first, in_second = np.intersect1d(self.tokens[first], self.tokens[second], return_indices=True)
        text = np.array([self.weights[first][in_first] @ self.weights[second][in_second]])
        return float(np.clip(cheap_scores(text, self.dense[[left]], self.dense[[right]])[0][0], 0, 1))
