"""Why a pair scored as it did, in plain words."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, sample_by_weight, sigmoid
from dedup_engine.evidence import Evidence
from dedup_engine.features.feature import FORCED, Feature
from dedup_engine.model import Model
from dedup_engine.models.linear import Linear, fit_linear
from dedup_engine.phrases import _
from dedup_engine.rules import PHRASES, Effect, Rule, rule_of

SAMPLE = 3000
# With fewer pairs than this, there is too little to fit weights on, and every column
# weighs alike.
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


def phrase(
    message: str, column: str, label: str, translate: Callable[[str], str] = str
) -> str:
    """A reason as a sentence.

    A column's name is the user's own, and is never translated.
    """
    return translate(message) % {"name": translate(label) if label else column}


_DROPPED = Reason(
    "",
    "",
    _(
        "at first sight they are far less alike than other pairs, so they were not "
        "compared in full"
    ),
    -RULE_WEIGHT,
)


class Explainer:
    """Reasons under one scoring of the candidates.

    It needs no model, and is quick once warm.
    """

    def __init__(self, evidence: Evidence, scores: Floats) -> None:
        self.evidence, self._scores = evidence, scores
        self._flags = {why: set(flagged) for why, flagged in evidence.flags.items()}

    def reasons(self, pair_index: int, most: int = 5) -> list[Reason]:
        """The strongest reasons for and against one candidate, at most one for each
        column.
        """
        evidence = self.evidence
        (row,) = evidence.rows([pair_index])
        ends = [int(evidence.left[pair_index]), int(evidence.right[pair_index])]
        flags = [
            why for why, flagged in self._flags.items() if flagged.intersection(ends)
        ]
        rules = _rules(
            evidence.rules,
            evidence.rulings[row] if row >= 0 else 0,
            flags,
            bool(evidence.apart[ends].all()),
        )
        return (
            (rules[:most] or [_DROPPED])
            if row < 0
            else self._weighed(rules, evidence.values[row], most)
        )

    def reasons_from(self, values: Floats, ruling: int, most: int = 5) -> list[Reason]:
        """The same for a pair that was compared later, given its features."""
        return self._weighed(
            _rules(self.evidence.rules, ruling, [], False), values, most
        )

    def _weighed(self, rules: list[Reason], values: Floats, most: int) -> list[Reason]:
        weights = _contributions(self.evidence, self._fit, values[None])[0]
        return _both_sides([*rules, *_by_topic(self.evidence, values, weights)], most)

    @cached_property
    def _fit(self) -> Linear | None:
        evidence, rows = self.evidence, _telling_rows(self.evidence)
        # A ruling is a reason of its own, and must not be put down to the features.
        targets = np.where(
            evidence.rulings[rows],
            evidence.prior[rows],
            self._scores[evidence.kept[rows]],
        )
        return _imitate(evidence, evidence.values[rows], targets)


def feature_shares(model: Model, evidence: Evidence) -> dict[str, float]:
    """Each feature's share in telling likely duplicates from near misses."""
    rows = _telling_rows(evidence)
    some = evidence.take(rows)
    values = some.values[:]
    fitted = _imitate(evidence, values, sigmoid(model.log_odds(some, slice(None))))
    sizes = np.abs(_contributions(evidence, fitted, values)).sum(axis=0)
    return {
        name: float(size / sizes.sum())
        for name, size in zip(evidence.feature_names, sizes, strict=True)
        if size
    }


def _by_topic(evidence: Evidence, values: Floats, weights: Floats) -> list[Reason]:
    """One reason for each column or other topic, the strongest first."""
    by_topic = defaultdict(list)
    for feature, value, weight in zip(
        evidence.features, values.tolist(), weights.tolist(), strict=True
    ):
        if text := _true_words(feature, value, weight):
            by_topic[_topic(feature)].append(
                Reason(feature.name, feature.column, text, weight, feature.label)
            )
    summed: dict[str, Reason] = {}
    for reason in sorted(
        map(_sum_up, by_topic.values()), key=lambda reason: -abs(reason.weight)
    ):
        if abs(reason.weight) > LEAST_WEIGHT:
            summed.setdefault(reason.text, reason)
    return list(summed.values())


def _topic(feature: Feature) -> str:
    return feature.column or feature.name.split(":")[0]


def _both_sides(reasons: list[Reason], most: int) -> list[Reason]:
    """The first few, but never all for or all against while the other side has
    something to say.
    """
    chosen = reasons[:most]
    sides = {reason.weight > 0 for reason in chosen}
    dissent = [reason for reason in reasons[most:] if (reason.weight > 0) not in sides]
    # A difference in a column can be checked by eye, which one in the pair's
    # surroundings cannot.
    dissent.sort(key=lambda reason: not reason.column)
    return [*chosen[:-1], dissent[0]] if dissent and most > 1 else chosen


def reason_of(rule: Rule) -> Reason:
    sign = 1 if rule.effect == Effect.always else -1
    return Reason("", rule.column, PHRASES[rule.effect], sign * RULE_WEIGHT)


def _rules(
    rules: list[Rule], ruling: int, flags: list[str], are_masters: bool
) -> list[Reason]:
    """What decides the pair whatever its features say."""
    if rule := rule_of(rules, int(ruling)):
        return [reason_of(rule)]
    if ruling == FORCED:
        return [
            Reason("", "", _("a rule of the preset makes them the same"), RULE_WEIGHT)
        ]
    against = [_FLAGGED.get(why, _("a record is flagged")) for why in flags]
    if ruling and not against:
        against.append(_("a rule of the preset keeps them apart"))
    if are_masters:
        against.append(_("both are on the master list"))
    return [Reason("", "", text, -RULE_WEIGHT) for text in against]


def _true_words(feature: Feature, value: float, weight: float) -> str:
    """The phrase for a feature's pull, or "" if its value would make that phrase
    untrue.
    """
    if (
        not weight
        or np.isnan(value)
        or (value - feature.pivot) * feature.direction * weight < 0
    ):
        return ""
    return feature.supports if weight > 0 else feature.opposes


def _sum_up(reasons: list[Reason]) -> Reason:
    total = sum(reason.weight for reason in reasons)
    chief = max(reasons, key=lambda reason: reason.weight * total)
    return replace(chief, weight=total)


def _telling_rows(evidence: Evidence) -> Ints:
    return sample_by_weight(np.sqrt(evidence.prior), SAMPLE)[0]


def _worded_directions(evidence: Evidence) -> tuple[Bools, Ints]:
    worded = np.array(
        [bool(feature.supports or feature.opposes) for feature in evidence.features]
    )
    return worded, np.array([feature.direction for feature in evidence.features])


def _imitate(evidence: Evidence, values: Floats, scores: Floats) -> Linear | None:
    """A linear fit to the scores, from the features that have words.

    A score is a prior, perhaps a preset's, with corrections on top. This one fit
    explains them all.
    """
    if len(evidence.kept) < LEAST_PAIRS:
        return None
    worded, directions = _worded_directions(evidence)
    return fit_linear(
        values * worded,
        directions,
        scores,
        np.full(len(values), 1 / len(values)),
        0.005,
    )


def _contributions(evidence: Evidence, fitted: Linear | None, values: Floats) -> Floats:
    """How far each feature moves each pair's log odds."""
    if fitted is None:
        return _votes(evidence, values, np.multiply(*_worded_directions(evidence)))
    return fitted.terms(values)


def _votes(evidence: Evidence, values: Floats, directions: Ints) -> Floats:
    """Each topic has one vote, shared among its features, or a title's dozen would
    drown a floor's two.
    """
    pivots = np.array([feature.pivot for feature in evidence.features])
    signs = directions * np.sign(np.nan_to_num(values - pivots))
    said = np.where(
        signs > 0,
        *np.array([[bool(f.supports), bool(f.opposes)] for f in evidence.features]).T,
    )
    votes = signs * said
    topics = np.array([_topic(feature) for feature in evidence.features])
    voters = np.abs(votes) @ (topics[:, None] == topics)
    # Most topics here are columns. The rest, such as the combined text, repeat what the
    # columns say.
    own = np.array([1 if feature.column else 0.5 for feature in evidence.features])
    return own * votes / np.maximum(voters, 1)
