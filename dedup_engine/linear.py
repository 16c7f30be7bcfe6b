"""Logistic regression in which no feature may count against its own direction."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from dedup_engine.arrays import Floats, Ints, sigmoid


@dataclass
class Linear:
    """Log odds are the intercept plus each slope times its feature's distance from its centre. Unknown adds nothing."""

    centres: Floats
    slopes: Floats
    intercept: float

    def log_odds(self, columns: Sequence[Floats]) -> Floats:
        total = np.full(len(columns[0]), self.intercept, dtype=np.float32)
        for used in np.flatnonzero(self.slopes):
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
    design = np.c_[centred / spreads, np.ones(len(values))].astype(np.float32)
    # Over a baseline, the intercept is one more correction, and is held back like the rest.
    penalties = np.r_[np.full(len(centres), penalty), penalty if np.ndim(baseline) else penalty / 100]

    def loss(slopes: Floats) -> tuple[float, Floats]:
        log_odds = np.einsum("ij,j->i", design, slopes.astype(np.float32)) + baseline
        misfit = (weights * (np.logaddexp(0, log_odds) - targets * log_odds)).sum(dtype=float)
        errors = (weights * (sigmoid(log_odds) - targets)).astype(np.float32)
        return misfit + (penalties * slopes**2).sum() / 2, np.einsum("ij,i->j", design, errors) + penalties * slopes

    bounds = [(0 if way > 0 else None, 0 if way < 0 else None) for way in (*directions, 0)]
    best = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 60}).x
    return Linear(centres.astype(np.float32), (best[:-1] / spreads).astype(np.float32), float(best[-1]))
