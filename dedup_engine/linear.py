"""Logistic regression in which no feature may count against its own direction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from dedup_engine.arrays import Floats, Ints, sigmoid

MOST_STEPS, TOLERANCE = 25, 1e-4


@dataclass
class Linear:
    """Log odds are the intercept plus each slope times its feature's distance from its centre. Unknown adds nothing."""

    centres: Floats
    slopes: Floats
    intercept: float

    def log_odds(self, columns: Sequence[Floats]) -> Floats:
        total = np.full(len(columns[0]), self.intercept, dtype=np.float32)
        for used in np.flatnonzero(self.slopes).tolist():
            term = (columns[used] - self.centres[used]) * self.slopes[used]
            np.add(total, term, out=total, where=term == term)
        return total


def fit_linear(
    values: Floats, directions: Ints, targets: Floats, weights: Floats, penalty: float, baseline: Floats | float = 0
) -> Linear:
    """Fit rows of `values` to target probabilities. A feature with direction 0 may take either sign."""
    known = np.isfinite(values)
    counts = np.maximum(known.sum(axis=0), 1)
    centres = np.nansum(values, axis=0) / counts
    centred = np.where(known, values - centres, 0)
    spreads = np.sqrt((centred**2).sum(axis=0) / counts) + 0.05
    design = np.c_[centred / spreads, np.ones(len(values))]
    # Over a baseline, the intercept is one more correction, and is held back like the rest.
    penalties = np.r_[np.full(len(centres), penalty), penalty if np.ndim(baseline) else penalty / 100]

    # On matrices this small, BLAS threads gain nothing, and on a busy machine they wait on each other for seconds.
    with threadpool_limits(1, user_api="blas"):
        best = _Problem(design, targets, weights, penalties, baseline).solve(np.r_[directions, 0])
    return Linear(centres.astype(np.float32), (best[:-1] / spreads).astype(np.float32), float(best[-1]))


@dataclass
class _Problem:
    design: Floats
    targets: Floats
    weights: Floats
    penalties: Floats
    baseline: Floats | float

    def loss(self, slopes: Floats) -> float:
        log_odds = self.design @ slopes + self.baseline
        misfit = self.weights * (np.logaddexp(0, log_odds) - self.targets * log_odds)
        return float(misfit.sum() + (self.penalties * slopes**2).sum() / 2)

    def solve(self, directions: Ints) -> Floats:
        """Newton's method. A slope that would cross to its wrong side is held at zero."""
        slopes = np.zeros(len(directions))
        loss = self.loss(slopes)
        for _ in range(MOST_STEPS):
            step, before = self._newton_step(slopes, directions), loss
            for size in 0.5 ** np.arange(12):
                trial = slopes + size * step
                trial[trial * directions < 0] = 0
                if (found := self.loss(trial)) < loss:
                    slopes, loss = trial, found
                    break
            if before - loss <= TOLERANCE * loss:
                break
        return slopes

    def _newton_step(self, slopes: Floats, directions: Ints) -> Floats:
        predicted = sigmoid(self.design @ slopes + self.baseline)
        gradient = (self.weights * (predicted - self.targets)) @ self.design + self.penalties * slopes
        scaled = self.design * np.sqrt(self.weights * predicted * (1 - predicted))[:, None]
        curvature = scaled.T @ scaled + np.diag(self.penalties)
        held = (slopes == 0) & (gradient * directions > 0)
        while True:
            step = np.zeros(len(slopes))
            step[~held] = -np.linalg.solve(curvature[np.ix_(~held, ~held)], gradient[~held])
            if not (crossing := (slopes == 0) & (step * directions < 0)).any():
                return step
            held |= crossing
