"""Models from the evidence alone, and from people's labels."""

from functools import partial

import numpy as np

from dedup_engine.arrays import Bools, Floats, Ints, sample_by_weight
from dedup_engine.errors import EngineError
from dedup_engine.evidence import Evidence
from dedup_engine.explain import feature_shares
from dedup_engine.labels import Labels
from dedup_engine.linear import fit_linear
from dedup_engine.model import PRIOR, Model, prior_log_odds
from dedup_engine.progress import Progress, reporting, silent
from dedup_engine.trees import Trees, boost

__all__ = ["Labels", "contradicts_evidence", "self_train", "train"]

LEAST_FOR_TREES = 20
MOST_LABELS = 50_000
PENALTY = 3.0
# Labels gather where the model is unsure. Pairs that the prior is sure of join in, lightly, to hold the rest in place.
ANCHORS, ANCHOR_WEIGHT = 1500, 0.06
CLEARLY_SAME, CLEARLY_DIFFERENT = 0.98, 0.005


def self_train(evidence: Evidence, progress: Progress = silent) -> Model:
    """The model for a table with no labels. It scores by the prior, which was self-trained with the evidence."""
    progress("learning", 0)
    model = Model()
    model.shares = feature_shares(model, evidence)
    return model


def train(evidence: Evidence, labels: Labels, progress: Progress = silent) -> Model:
    """A model that corrects the prior. Only pairs that it will score teach it: not dropped, forced or vetoed ones."""
    same = np.asarray(labels.same, dtype=bool)
    for name, found in (("same", same), ("different", ~same)):
        if not found.any():
            raise EngineError(f'There is no "{name}" label to learn from yet. Label a few more pairs.')
    progress("learning", 0)
    rows = evidence.rows(evidence.find(labels.left, labels.right))
    usable = np.flatnonzero(rows >= 0)
    usable = usable[evidence.rulings[rows[usable]] == 0]
    usable = usable[np.argsort(rows[usable], kind="stable")]  # the order of the labels must not matter
    usable = usable[sample_by_weight(np.ones(len(usable)), MOST_LABELS)[0]]
    fit = partial(_fit, evidence, rows[usable], same[usable])
    model = reporting(progress, "learning", 0.1, fit) if len(usable) else Model()
    progress("learning", 0.9)
    model.shares = feature_shares(model, evidence)
    return model


def _fit(evidence: Evidence, labelled: Ints, same: Bools) -> Model:
    anchors = np.setdiff1d(_anchors(evidence), labelled)
    beliefs = evidence.prior[anchors]
    rows, targets = np.r_[labelled, anchors], np.r_[same, beliefs].astype(np.float32)
    weights = np.r_[np.ones(len(labelled)), ANCHOR_WEIGHT * (2 * beliefs - 1) ** 2]

    model = Model([*evidence.feature_names, PRIOR], labels_used=len(labelled))
    inputs, baseline = model.inputs(evidence, rows), prior_log_odds(evidence, rows)
    either_way = np.zeros(inputs.shape[1], dtype=int)
    model.linear = fit_linear(inputs, either_way, targets, weights, PENALTY, baseline)
    varied = np.fmax.reduce(inputs) > np.fmin.reduce(inputs)
    if len(labelled) >= LEAST_FOR_TREES and varied.any() and np.ptp(targets):
        baseline += model.linear.log_odds(list(inputs.T))
        model.trees = Trees.of(boost(inputs, targets, weights, baseline))
    return model


def _anchors(evidence: Evidence) -> Ints:
    """As many likely duplicates as others; of the others, the less obvious more often."""
    log_odds, free = prior_log_odds(evidence, slice(None)), evidence.rulings == 0
    sides = (free & (log_odds > 0)).astype(np.float32), (free & (log_odds <= 0)) * np.exp(log_odds / 3)
    return np.concatenate([sample_by_weight(side, ANCHORS // 2)[0] for side in sides])


def contradicts_evidence(evidence: Evidence, scores: Floats) -> bool:
    """Whether the scores disagree with the clearest pairs on either side.

    Labels often overturn some of the prior's certainties, and rightly, so it takes a large part of them.
    """
    merged, free = scores[evidence.kept] >= 0.5, evidence.rulings == 0
    unrivalled = evidence.column("likeness: smaller overall lead") > 0
    same, different = free & unrivalled & (evidence.prior > CLEARLY_SAME), free & (evidence.prior < CLEARLY_DIFFERENT)
    lost, gained = (same & ~merged).sum(), (different & merged).sum()
    # Clear non-duplicates are so many that a small share of them can swamp the true merges.
    return bool(lost > max(0.3 * same.sum(), 2) or gained > max(0.3 * (evidence.prior >= 0.5).sum(), 5))
