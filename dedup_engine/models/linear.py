"""Logistic regression in which no feature may count against its own direction."""

from dataclasses import dataclass

import numpy as np
import scipy
from threadpoolctl import threadpool_limits

from dedup_engine.arrays import Floats, Ints, sigmoid


@dataclass
class Linear:
    """Log odds are the intercept plus each slope times its feature's distance from its
    centre.

    Unknown adds nothing.
    """

    centres: Floats
    slopes: Floats
    intercept: float

    def terms(self, values: Floats) -> Floats:
        terms = values - self.centres
        terms *= self.slopes
        np.copyto(terms, 0, where=np.isnan(terms))
        return terms

    def log_odds(self, values: Floats) -> Floats:
        return self.terms(values).sum(axis=1) + np.float32(self.intercept)


def fit_linear(
    values: Floats,
    directions: Ints,
    targets: Floats,
    weights: Floats,
    penalty: float,
    baseline: Floats | float = 0,
) -> Linear:
    """Fit rows of `values` to target probabilities.

    A feature with direction 0 may take either sign.
    """

    known = np.isfinite(values)
    counts = np.maximum(known.sum(axis=0), 1)
    centres = np.nansum(values, axis=0) / counts
    centred = np.where(known, values - centres, 0)
    spreads = np.sqrt((centred**2).sum(axis=0) / counts) + 0.05
    design = np.c_[centred / spreads, np.ones(len(values))]
    # Over a baseline, the intercept is one more correction, and is held back like the
    # rest.
    penalties = np.r_[
        np.full(len(centres), penalty), penalty if np.ndim(baseline) else penalty / 100
    ]

    def loss(slopes: Floats) -> tuple[float, Floats]:
        log_odds = design @ slopes + baseline
        misfit = weights @ (np.logaddexp(0, log_odds) - targets * log_odds)
        return misfit + penalties @ slopes**2 / 2, (
            weights * (sigmoid(log_odds) - targets)
        ) @ design + penalties * slopes

    bounds = [
        (0 if direction > 0 else None, 0 if direction < 0 else None)
        for direction in (*directions, 0)
    ]
    # On matrices this small, BLAS threads gain nothing, and on a busy machine they wait
    # on each other for seconds.
    with threadpool_limits(1, user_api="blas"):
        best = scipy.optimize.minimize(
            loss,
            np.zeros(len(bounds)),
            jac=True,
            bounds=bounds,
            options={"maxiter": 100, "ftol": 1e-6},
        ).x
    return Linear(
        centres.astype(np.float32),
        (best[:-1] / spreads).astype(np.float32),
        float(best[-1]),
    )
