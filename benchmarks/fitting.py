"""Fits over many tables at once.

In a linear part, no feature may count against its own direction.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from catboost import CatBoost, Pool
from scipy.optimize import minimize

from dedup_engine.arrays import Bools, Floats, sigmoid, sums
from dedup_engine.models.first import INTERCEPT, Inputs

PENALTY, PENALTY_OF_OFFSETS, SHARE_OF_LOG_LOSS = 0.01, 0.002, 0.1
TREES = {
    "iterations": 500,
    "depth": 7,
    "learning_rate": 0.13,
    "border_count": 32,
    "l2_leaf_reg": 10,
    "rsm": 0.2,
}


@dataclass
class Examples:
    """Pairs of one table."""

    family: str  # the set that it was cut from
    name: str
    weight: float
    records: int
    inputs: Inputs
    same: Bools
    counts: Floats  # how many pairs each stands for


class _Stacked:
    def __init__(self, examples: Sequence[Examples], names: Sequence[str]) -> None:
        self.names, first = list(names), examples[0].inputs
        columns = list(map(first.names.index, names))
        self.directions = [first.directions[column] for column in columns]
        self.values = np.concatenate(
            [one.inputs.values[:, columns] for one in examples]
        )
        self.same = np.concatenate([one.same for one in examples]).astype(np.float32)
        self.counts = np.concatenate([one.counts for one in examples])
        self.table = np.repeat(
            np.arange(len(examples)), [len(one.same) for one in examples]
        )
        self.shares = np.array([one.weight for one in examples]) / sum(
            one.weight for one in examples
        )
        # A table's errors are set against its duplicates, or where it has none, against
        # a few of its records.
        self.sizes = self.by_table(self.counts * self.same) + [
            0.03 * one.records + 1 for one in examples
        ]
        self.weights = (self.counts * (self.shares / self.sizes)[self.table]).astype(
            np.float32
        )
        self.centres, self.spreads = (
            self.values.mean(axis=0),
            self.values.std(axis=0) + 0.05,
        )

    def by_table(self, values: Floats) -> Floats:
        return sums(self.table, values, len(self.shares))

    def log_loss(self, log_odds: Floats) -> tuple[float, Floats]:
        loss = self.weights @ (np.logaddexp(0, log_odds) - self.same * log_odds)
        return float(loss), self.weights * (sigmoid(log_odds) - self.same)

    def solve(
        self,
        loss: Callable[[Floats, Floats], tuple[float, Floats, Floats]],
        extra: int = 0,
    ) -> dict[str, float]:
        """`loss` takes log odds and some extra parameters, and gives its value and its
        gradient for both.
        """
        design, count = (self.values - self.centres) / self.spreads, len(self.names)

        def penalised(found: Floats) -> tuple[float, Floats]:
            slopes = found[:count].astype(np.float32)
            value, by_pair, by_extra = loss(
                design @ slopes + np.float32(found[count]), found[count + 1 :]
            )
            gradient = np.r_[
                by_pair.astype(np.float32) @ design + PENALTY * slopes,
                by_pair.sum(),
                by_extra,
            ]
            return value + PENALTY * float(slopes @ slopes) / 2, gradient.astype(float)

        signs = [*self.directions, *[0] * (1 + extra)]
        bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
        best = minimize(
            penalised,
            np.zeros(len(signs)),
            jac=True,
            bounds=bounds,
            options={"maxiter": 80},
        ).x
        slopes = best[:count] / self.spreads
        weights = {
            name: float(slope)
            for name, slope in zip(self.names, slopes, strict=True)
            if abs(slope) > 1e-3
        }
        return weights | {INTERCEPT: float(best[count] - slopes @ self.centres)}


def fit_ranking(examples: Sequence[Examples], names: Sequence[str]) -> dict[str, float]:
    """Logistic regression with an offset for each table, so that a weight says what
    tells pairs apart within one.
    """
    pairs = _Stacked(examples, names)
    # Which make a light table's offset move as readily as a heavy one's.
    scales = 0.3 / np.sqrt(3 * pairs.shares)

    def loss(log_odds: Floats, scaled: Floats) -> tuple[float, Floats, Floats]:
        offsets = scaled * scales
        value, gradient = pairs.log_loss(
            log_odds + offsets.astype(np.float32)[pairs.table]
        )
        pulls = PENALTY_OF_OFFSETS * pairs.shares * offsets
        return (
            value + pulls @ offsets / 2,
            gradient,
            (pairs.by_table(gradient) + pulls) * scales,
        )

    return pairs.solve(loss, len(examples))


def fit_errors(
    examples: Sequence[Examples], names: Sequence[str], held: str, unpenalised: str
) -> dict[str, float]:
    """Corrections to the feature `held` that raise the tables' mean F1.

    Under log loss, the hardest would rule.
    """
    pairs = _Stacked(examples, names)
    baseline = pairs.values[:, pairs.names.index(held)]
    pairs.spreads[pairs.names.index(unpenalised)] /= 5

    def loss(log_odds: Floats, nothing: Floats) -> tuple[float, Floats, Floats]:
        merged = sigmoid(log_odds + baseline)
        totals = pairs.by_table(pairs.counts * merged) + pairs.sizes
        errors = pairs.by_table(pairs.counts * np.abs(merged - pairs.same)) / totals
        by_merged = (
            pairs.counts
            * (pairs.shares / totals)[pairs.table]
            * (1 - 2 * pairs.same - errors[pairs.table])
        )
        value, gradient = pairs.log_loss(log_odds + baseline)
        total = pairs.shares @ errors + SHARE_OF_LOG_LOSS * value
        return (
            total,
            by_merged * merged * (1 - merged) + SHARE_OF_LOG_LOSS * gradient,
            nothing,
        )

    weights = pairs.solve(loss)
    return weights | {held: 1 + weights.get(held, 0)}


def boost(
    examples: Sequence[Examples],
    names: Sequence[str],
    linear: dict[str, float],
    leniency: float,
) -> CatBoost:
    """Trees that correct a linear score.

    They err towards "same" by `leniency`, in log odds.

    They are not held to the features' directions: so held, they merge twice as many
    look-alikes of unseen tables.
    """
    pairs = _Stacked(examples, names)
    # A table with swarms of look-alikes must not outweigh the rest.
    baseline = np.concatenate([one.inputs.log_odds(linear) for one in examples])
    swarms = pairs.by_table(pairs.counts * (1 - pairs.same) * (baseline > -2))
    sizes = pairs.sizes + 0.3 * swarms + [0.07 * one.records for one in examples]
    weights = (
        pairs.counts
        * (pairs.shares / sizes)[pairs.table]
        * np.exp(leniency * pairs.same)
    )
    pool = Pool(
        pairs.values,
        pairs.same,
        weight=weights / weights.mean(),
        baseline=baseline,
        feature_names=pairs.names,
    )
    return CatBoost(
        {
            "loss_function": "Logloss",
            **TREES,
            "allow_writing_files": False,
            "verbose": False,
        }
    ).fit(pool)
