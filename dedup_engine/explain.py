"""Why a pair scored as it did, in plain words."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from dedup_engine.arrays import Floats, Ints, sample_by_weight, sigmoid
from dedup_engine.evidence import FORCED, Evidence, Feature
from dedup_engine.linear import fit_linear
from dedup_engine.model import Model

SAMPLE = 3000
# With fewer pairs than this, there is too little to fit weights on, and every feature weighs alike.
LEAST_PAIRS = 100
RULE_WEIGHT = 10.0
LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Reason:
    feature: str  # "" for a rule
    column: str  # "" when it is about no single column
    text: str
    weight: float  # roughly in log odds; positive speaks for "same"


def explain(model: Model, evidence: Evidence, pair_index: int, most: int = 5) -> list[Reason]:
    """The strongest reasons for and against one candidate, at most one for each column."""
    reasons = _rules(evidence, pair_index)
    row = int(evidence.rows([pair_index])[0])
    if row < 0:
        dropped = "at first sight they are far less alike than other pairs, so they were not compared in full"
        return (reasons or [Reason("", "", dropped, -RULE_WEIGHT)])[:most]
    by_topic = defaultdict(list)
    weights = _contributions(model, evidence, np.array([row]))[0].tolist()
    for feature, value, weight in zip(evidence.features, evidence.values[row].tolist(), weights, strict=True):
        if text := _true_words(feature, value, weight):
            by_topic[feature.column or feature.name.split(":")[0]].append(
                Reason(feature.name, feature.column, text, weight)
            )
    summed: dict[str, Reason] = {}
    for reason in sorted(map(_sum_up, by_topic.values()), key=lambda reason: -abs(reason.weight)):
        if abs(reason.weight) > LEAST_WEIGHT:
            summed.setdefault(reason.text, reason)
    return [*reasons, *summed.values()][:most]


def feature_shares(model: Model, evidence: Evidence) -> dict[str, float]:
    """Each feature's share in telling likely duplicates from near misses."""
    sizes = np.abs(_contributions(model, evidence, _telling_rows(evidence)[0])).sum(axis=0)
    return {name: float(size / sizes.sum()) for name, size in zip(evidence.feature_names, sizes, strict=True) if size}


def _rules(evidence: Evidence, pair_index: int) -> list[Reason]:
    """What decides the pair whatever its features say."""
    ends, row = (int(evidence.left[pair_index]), int(evidence.right[pair_index])), evidence.rows([pair_index])[0]
    ruling = evidence.rulings[row] if row >= 0 else 0
    if ruling == FORCED:
        return [Reason("", "", "a rule of the preset makes them the same", RULE_WEIGHT)]
    against = [f"a record is flagged as {why}" for why, flagged in evidence.flags.items() if set(ends) & set(flagged)]
    if ruling and not against:
        against.append("a rule of the preset keeps them apart")
    if evidence.apart[list(ends)].all():
        against.append("both are on the master list")
    return [Reason("", "", text, -RULE_WEIGHT) for text in against]


def _true_words(feature: Feature, value: float, weight: float) -> str:
    """The phrase for a feature's pull, or "" if its value would make that phrase untrue."""
    if not weight or np.isnan(value) or (value - feature.pivot) * feature.direction * weight < 0:
        return ""
    return feature.supports if weight > 0 else feature.opposes


def _sum_up(reasons: list[Reason]) -> Reason:
    total = sum(reason.weight for reason in reasons)
    chief = max(reasons, key=lambda reason: reason.weight * total)
    return Reason(chief.feature, chief.column, chief.text, total)


def _telling_rows(evidence: Evidence) -> tuple[Ints, Floats]:
    return sample_by_weight(np.sqrt(evidence.prior), SAMPLE)


def _contributions(model: Model, evidence: Evidence, rows: Ints) -> Floats:
    """How far each feature moves each pair's log odds.

    A score is a prior, perhaps a preset's, with corrections on top. One linear fit to the scores,
    from the features that have words, explains them all.
    """
    directions = np.array([feature.direction for feature in evidence.features])
    worded = np.array([bool(feature.supports or feature.opposes) for feature in evidence.features])
    if len(evidence.kept) < LEAST_PAIRS:
        pivots = np.array([feature.pivot for feature in evidence.features])
        offsets = np.nan_to_num(evidence.values[rows] - pivots)
        return worded * directions * np.sign(offsets) * np.clip(np.abs(offsets), 0.2, 0.5)
    sample, _ = _telling_rows(evidence)
    targets = sigmoid(model.log_odds(evidence, sample))
    fitted = fit_linear(
        evidence.values[sample] * worded, directions, targets, np.full(len(sample), 1 / len(sample)), 0.005
    )
    return np.nan_to_num((evidence.values[rows] - fitted.centres) * fitted.slopes)
