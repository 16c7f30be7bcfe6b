"""Models from the evidence alone, and from people's labels."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from dedup_engine.arrays import (
    THREADS,
    Bools,
    Floats,
    Ints,
    pair_keys,
    sample_by_weight,
    side_by_side,
    split_keys,
)
from dedup_engine.errors import EngineError
from dedup_engine.evidence import Evidence, Judged
from dedup_engine.explain import feature_shares
from dedup_engine.labels import Labels
from dedup_engine.model import PRIOR, Model, prior_log_odds
from dedup_engine.models.linear import fit_linear
from dedup_engine.pipeline import judge_any
from dedup_engine.progress import Progress, reporting, silent

__all__ = ["Labels", "contradicts_evidence", "held_out_scores", "self_train", "train"]

LEAST_FOR_TREES, MOST_LABELS = 20, 50_000
TREES = {
    "iterations": 150,
    "depth": 4,
    "learning_rate": 0.08,
    "border_count": 32,
    "leaf_estimation_iterations": 1,
    "thread_count": THREADS,
}
# For held-out scores, which are fitted side by side and only point to doubtful labels.
QUICKER = TREES | {"iterations": 50, "learning_rate": 0.24, "thread_count": 1}
PENALTY = 10.0
FOLDS = 4
# With this many labels, the first model keeps half of its say.
HALF_SAY = 300
# Labels gather where the model is unsure. Pairs that the prior is sure of join in,
# lightly, to hold the rest in place.
ANCHORS, ANCHOR_WEIGHT = 1500, 0.06
CLEARLY_SAME, CLEARLY_DIFFERENT = 0.95, 0.02


def self_train(evidence: Evidence, progress: Progress = silent) -> Model:
    """The model for a table with no labels.

    It scores by the prior: the first model, as adapted to the table.
    """
    progress("learning", 0)
    model = Model()
    model.shares = feature_shares(model, evidence)
    return model


def train(
    evidence: Evidence,
    labels: Labels,
    progress: Progress = silent,
    earlier: Sequence[tuple[Judged, Bools]] = (),
) -> Model:
    """A model that learns from every labelled pair, candidate or not, but for those
    that a ruling decides.

    `earlier` are labelled pairs of records that have gone, with the evidence's
    features.
    """
    same = np.asarray(labels.same, dtype=bool)
    answers = np.concatenate([same, *(answers for _judged, answers in earlier)])
    for name, found in (("same", answers), ("different", ~answers)):
        if not found.any():
            raise EngineError(
                f'There is no "{name}" label to learn from yet. Label a few more pairs.'
            )
    progress("learning", 0)
    # In the order of their keys, since that of the labels must not matter.
    keys, firsts = np.unique(pair_keys(labels.left, labels.right), return_index=True)
    some = sample_by_weight(
        np.not_equal(*split_keys(keys)).astype(np.float32), MOST_LABELS
    )[0]
    keys, same = keys[some], same[firsts[some]]
    model = reporting(
        progress,
        "learning",
        0.1,
        lambda: _fit(
            [(judge_any(evidence, keys), same), *earlier],
            _anchors(evidence, keys),
        ),
    )
    progress("learning", 0.9)
    model.shares = feature_shares(model, evidence)
    return model


def held_out_scores(evidence: Evidence, labels: Labels) -> Floats:
    """Each labelled pair's score by a model that learnt from the other labels.

    A model's own scores follow its labels, even the wrong ones.
    """
    keys, firsts, places = np.unique(
        pair_keys(labels.left, labels.right), return_index=True, return_inverse=True
    )
    judged, anchors = judge_any(evidence, keys), _anchors(evidence, keys)
    same, scores = (
        np.asarray(labels.same, bool)[firsts],
        np.zeros(len(keys), np.float32),
    )
    folds = np.arange(len(keys)) % FOLDS

    def score(fold: int) -> None:
        own, others = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        model = _fit([(judged.take(others), same[others])], anchors, QUICKER)
        scores[own] = model.score_judged(judged.take(own), scores[own])

    # Limited here, since a limit that one thread lifts is lifted for all.
    with threadpool_limits(1, user_api="blas"):
        side_by_side(*(partial(score, fold) for fold in np.unique(folds)))
    return scores[places]


def _fit(
    labelled: Sequence[tuple[Judged, Bools]],
    anchors: Judged,
    trees: dict[str, float] = TREES,
) -> Model:
    model = Model([*anchors.feature_names, PRIOR])
    inputs = np.concatenate(
        [
            model.inputs(judged, np.flatnonzero(judged.rulings == 0))
            for judged, _ in labelled
        ]
    )
    answers = np.concatenate(
        [answers[judged.rulings == 0] for judged, answers in labelled]
    )
    if not len(answers):
        return Model()
    model.labels_used, model.prior_share = (
        len(answers),
        HALF_SAY / (HALF_SAY + len(answers)),
    )
    beliefs = anchors.prior
    inputs, targets = (
        np.r_[inputs, model.inputs(anchors, slice(None))],
        np.r_[answers, beliefs].astype(np.float32),
    )
    weights = np.r_[
        np.ones(len(answers)),
        ANCHOR_WEIGHT * model.prior_share * (2 * beliefs - 1) ** 2,
    ]
    baseline = model.prior_share * inputs[:, -1]
    model.linear = fit_linear(
        inputs,
        np.zeros(inputs.shape[1], dtype=int),
        targets,
        weights,
        PENALTY,
        baseline,
    )
    varied = np.fmax.reduce(inputs) > np.fmin.reduce(inputs)
    if len(answers) >= LEAST_FOR_TREES and varied.any() and np.ptp(targets):
        from catboost import CatBoost

        quietly = {"allow_writing_files": False, "verbose": False}
        model.trees = CatBoost({"loss_function": "CrossEntropy", **trees, **quietly})
        model.trees.fit(
            inputs,
            targets,
            sample_weight=weights,
            baseline=baseline + model.linear.log_odds(inputs),
        )
    return model


def _anchors(evidence: Evidence, labelled: Ints) -> Judged:
    """As many likely duplicates as others; of those, the less obvious more often."""
    log_odds, free = prior_log_odds(evidence, slice(None)), evidence.rulings == 0
    sides = (
        (free & (log_odds > 0)).astype(np.float32),
        (free & (log_odds <= 0)) * np.exp(log_odds / 3),
    )
    drawn = np.concatenate([sample_by_weight(side, ANCHORS // 2)[0] for side in sides])
    rows = evidence.rows(evidence.find(*split_keys(labelled)))
    return evidence.take(np.setdiff1d(drawn, rows))


def contradicts_evidence(evidence: Evidence, scores: Floats) -> bool:
    """Whether the scores deny what no table's labels could: that the likest pairs are
    duplicates, or the unlike not.

    Labels may rightly overturn most of what the first model assumed, so the test is of
    the plainest pairs alone.
    """
    merged, free, links = (
        scores[evidence.kept] >= 0.5,
        evidence.rulings == 0,
        evidence.links(),
    )
    unrivalled = evidence.column("likeness: smaller overall lead") > 0
    same = free & unrivalled & (np.minimum(evidence.prior, links.alone) > CLEARLY_SAME)
    different = free & (links.alone < CLEARLY_DIFFERENT)
    return bool(
        (same & ~merged).sum() > max(0.7 * same.sum(), 2)
        or (different & merged).sum() > max(0.3 * merged.sum(), 5)
    )
