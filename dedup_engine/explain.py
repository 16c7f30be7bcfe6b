"""Why a pair scored as it did, in plain words."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dedup_engine.arrays import Floats, Ints, sample_by_weight, sigmoid
from dedup_engine.evidence import FORCED, Evidence, Feature
from dedup_engine.linear import fit_linear
from dedup_engine.model import Model
from dedup_engine.phrases import _

SAMPLE = 3000
# With fewer pairs than this, there is too little to fit weights on, and every column weighs alike.
LEAST_PAIRS = 100
RULE_WEIGHT = 10.0
LEAST_WEIGHT = 0.05
_FLAGGED = {
    "vague": _("a record says too little to be told apart"),
    "refetch": _("a record is an error page, flagged for refetching"),
}


@dataclass(frozen=True)
class Reason:
    feature: str  # "" for a rule
    column: str  # "" when it is about no single column
    message: str  # in English, where "%(name)s" stands for the label or else the column
    weight: float  # roughly in log odds; positive speaks for "same"
    label: str = ""

    @property
    def text(self) -> str:
        return phrase(self.message, self.column, self.label)


def phrase(message: str, column: str, label: str, translate: Callable[[str], str] = str) -> str:
    """A reason as a sentence. A column's name is the user's own, and is never translated."""
    return translate(message) % {"name": translate(label) if label else column}


_DROPPED = Reason(
    "",
    "",
    _("at first sight they are far less alike than other pairs, so they were not compared in full"),
    -RULE_WEIGHT,
)


def explain(model: Model, evidence: Evidence, pair_index: int, most: int = 5) -> list[Reason]:
    """The strongest reasons for and against one candidate, at most one for each column."""
    return explain_many(model, evidence, [pair_index], most)[0]


def explain_many(
    model: Model, evidence: Evidence, pair_indexes: Sequence[int] | Ints, most: int = 5
) -> list[list[Reason]]:
    """What `explain` gives for each of some candidates, at little more than the cost of one."""
    indexes = np.asarray(pair_indexes, dtype=np.int64)
    rows = evidence.rows(indexes)
    compared = rows[rows >= 0]
    weights = iter(_contributions(model, evidence, compared) if len(compared) else ())
    flags = {why: set(flagged) for why, flagged in evidence.flags.items()}
    explained = []
    for index, row in zip(indexes.tolist(), rows.tolist(), strict=True):
        rules = _rules(evidence, flags, index, row)
        reasons = [*rules, *_by_topic(evidence, row, next(weights))] if row >= 0 else rules or [_DROPPED]
        explained.append(_both_sides(reasons, most))
    return explained


def feature_shares(model: Model, evidence: Evidence) -> dict[str, float]:
    """Each feature's share in telling likely duplicates from near misses."""
    sizes = np.abs(_contributions(model, evidence, _telling_rows(evidence))).sum(axis=0)
    return {name: float(size / sizes.sum()) for name, size in zip(evidence.feature_names, sizes, strict=True) if size}


def _by_topic(evidence: Evidence, row: int, weights: Floats) -> list[Reason]:
    """One reason for each column or other topic, the strongest first."""
    by_topic = defaultdict(list)
    for feature, value, weight in zip(evidence.features, evidence.values[row].tolist(), weights.tolist(), strict=True):
        if text := _true_words(feature, value, weight):
            by_topic[_topic(feature)].append(Reason(feature.name, feature.column, text, weight, feature.label))
    summed: dict[str, Reason] = {}
    for reason in sorted(map(_sum_up, by_topic.values()), key=lambda reason: -abs(reason.weight)):
        if abs(reason.weight) > LEAST_WEIGHT:
            summed.setdefault(reason.text, reason)
    return list(summed.values())


def _topic(feature: Feature) -> str:
    return feature.column or feature.name.split(":")[0]


def _both_sides(reasons: list[Reason], most: int) -> list[Reason]:
    """The first few, but never all for or all against while the other side has something to say."""
    chosen = reasons[:most]
    sides = {reason.weight > 0 for reason in chosen}
    dissent = [reason for reason in reasons[most:] if (reason.weight > 0) not in sides]
    # A difference in a column can be checked by eye, which one in the pair's surroundings cannot.
    dissent.sort(key=lambda reason: not reason.column)
    return [*chosen[:-1], dissent[0]] if dissent and most > 1 else chosen


def _rules(evidence: Evidence, flags: dict[str, set[int]], pair_index: int, row: int) -> list[Reason]:
    """What decides the pair whatever its features say."""
    ends = int(evidence.left[pair_index]), int(evidence.right[pair_index])
    ruling = evidence.rulings[row] if row >= 0 else 0
    if ruling == FORCED:
        return [Reason("", "", _("a rule of the preset makes them the same"), RULE_WEIGHT)]
    against = [
        _FLAGGED.get(why, _("a record is flagged")) for why, flagged in flags.items() if flagged.intersection(ends)
    ]
    if ruling and not against:
        against.append(_("a rule of the preset keeps them apart"))
    if evidence.apart[list(ends)].all():
        against.append(_("both are on the master list"))
    return [Reason("", "", text, -RULE_WEIGHT) for text in against]


def _true_words(feature: Feature, value: float, weight: float) -> str:
    """The phrase for a feature's pull, or "" if its value would make that phrase untrue."""
    if not weight or np.isnan(value) or (value - feature.pivot) * feature.direction * weight < 0:
        return ""
    return feature.supports if weight > 0 else feature.opposes


def _sum_up(reasons: list[Reason]) -> Reason:
    total = sum(reason.weight for reason in reasons)
    chief = max(reasons, key=lambda reason: reason.weight * total)
    return replace(chief, weight=total)


def _telling_rows(evidence: Evidence) -> Ints:
    return sample_by_weight(np.sqrt(evidence.prior), SAMPLE)[0]


def _contributions(model: Model, evidence: Evidence, rows: Ints) -> Floats:
    """How far each feature moves each pair's log odds.

    A score is a prior, perhaps a preset's, with corrections on top. One linear fit to the scores,
    from the features that have words, explains them all.
    """
    directions = np.array([feature.direction for feature in evidence.features])
    worded = np.array([bool(feature.supports or feature.opposes) for feature in evidence.features])
    if len(evidence.kept) < LEAST_PAIRS:
        return _votes(evidence, rows, worded * directions)
    sample = _telling_rows(evidence)
    targets = sigmoid(model.log_odds(evidence, sample))
    fitted = fit_linear(
        evidence.values[sample] * worded, directions, targets, np.full(len(sample), 1 / len(sample)), 0.005
    )
    return np.nan_to_num((evidence.values[rows] - fitted.centres) * fitted.slopes)


def _votes(evidence: Evidence, rows: Ints, directions: Ints) -> Floats:
    """Each topic has one vote, shared among its features, or a title's dozen would drown a floor's two."""
    pivots = np.array([feature.pivot for feature in evidence.features])
    signs = directions * np.sign(np.nan_to_num(evidence.values[rows] - pivots))
    said = np.where(signs > 0, *np.array([[bool(f.supports), bool(f.opposes)] for f in evidence.features]).T)
    votes = signs * said
    topics = np.array([_topic(feature) for feature in evidence.features])
    voters = np.abs(votes) @ (topics[:, None] == topics)
    # Most topics here are columns. The rest, such as the combined text, repeat what the columns say.
    own = np.array([1 if feature.column else 0.5 for feature in evidence.features])
    return own * votes / np.maximum(voters, 1)
