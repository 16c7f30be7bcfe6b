"""Fellegi-Sunter weights: how much more often duplicates than near misses reach each level of agreement."""

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, sample_by_weight
from dedup_engine.fields import Field
from dedup_engine.measures import Measures
from dedup_engine.records import Records

EQUAL, UNKNOWN, LEVELS = 6, 7, 8
# The share of supposed duplicates that are taken to be near misses, whose disagreements are discounted.
IMPURITY = 0.14
_CHIEF_MEASURES = ("letters", "closeness", "spelling", "overlap", "equal")


class Agreement:
    """Each column's weights come from pairs that the other columns vouch for, which is how a table teaches itself.

    Near misses within one source are counted apart: there, equal wording or an equal seller is common and says less.
    """

    def __init__(self, records: Records, pairs: Measures, same_source: Bools) -> None:
        self.strata = same_source.astype(np.uint8)
        self.levels = [_levels(field, pairs) + LEVELS * self.strata for field in records.fields]

    def fit(self, duplicates: Floats, near_misses: Floats, expected: Floats) -> tuple[Floats, Floats]:
        """Log odds by stratum, and by column and level.

        The first two arguments weigh each pair as an example of its class; `expected` is its present probability.
        """
        tables = [_weights(levels, duplicates, near_misses) for levels in self.levels]
        sample, _ = sample_by_weight(near_misses, 5000)
        shares = _independence(np.array([t[levels[sample]] for t, levels in zip(tables, self.levels, strict=True)]))
        odds = (np.bincount(self.strata, expected, 2) + 0.5) / (np.bincount(self.strata, near_misses, 2) + 1)
        return np.log(odds).astype(np.float32), (shares[:, None] * tables).astype(np.float32)

    def log_odds(self, by_stratum: Floats, tables: Floats) -> Floats:
        total = by_stratum[self.strata]
        for table, levels in zip(tables, self.levels, strict=True):
            total += table[levels]
        return total


def _levels(field: Field, pairs: Measures) -> Ints:
    similarity = next(pairs[name] for m in _CHIEF_MEASURES if (name := f"{field.column}: {m}") in pairs.features)
    levels = np.minimum(np.nan_to_num(similarity) * EQUAL, EQUAL - 1).astype(np.uint8)
    levels[field.codes[pairs.left] == field.codes[pairs.right]] = EQUAL
    levels[np.isnan(similarity)] = UNKNOWN
    return levels


def _weights(levels: Ints, duplicates: Floats, near_misses: Floats) -> Floats:
    def counted(mass: Floats) -> Floats:
        return np.bincount(levels, mass, 2 * LEVELS).reshape(2, -1)[:, :UNKNOWN].astype(float)

    m, u = counted(duplicates), counted(near_misses)
    # Thin counts lean on the pooled ones, and those on "no evidence".
    pooled = _shares(u.sum(axis=0) + 0.1)
    m, u = _shares(m.sum(axis=0) + 3 * pooled), _shares(u + 10 * pooled)
    return np.c_[np.log(_shares(np.maximum(m - IMPURITY * u, m / 10)) / u), [0, 0]].ravel()


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)


def _independence(weights: Floats) -> Floats:
    """The share of each column's weight to count, so that an address and a position do not say one thing twice."""
    centred = weights - weights.sum(axis=1, keepdims=True) / max(weights.shape[1], 1)
    unit = centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)
    return 1 / np.maximum(np.maximum(unit @ unit.T, 0).sum(axis=1), 1)
