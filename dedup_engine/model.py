"""A scorer: the evidence's prior, corrected by what labels have taught."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from dedup_engine.arrays import Floats, Ints, logit, sigmoid
from dedup_engine.evidence import FORCED, VETOED, Evidence
from dedup_engine.linear import Linear
from dedup_engine.progress import Progress, silent
from dedup_engine.settings import FEATURE_VERSION
from dedup_engine.trees import Trees

# The prior's log odds, which a model reads like a feature.
PRIOR = "score before labels"
# A dropped candidate scores this much of its cheap score: below any threshold, yet still in order.
DROPPED_SCALE = 1e-4
BLOCK = 50_000
TREES_FILE = "trees.json"


@dataclass
class Model:
    """Log odds are the prior's, plus a linear term, plus boosted trees. With no labels there is only the prior."""

    feature_names: list[str] = field(default_factory=list)  # what `linear` and `trees` read, in order
    linear: Linear | None = None
    trees: Trees | None = None
    shares: dict[str, float] = field(default_factory=dict)
    labels_used: int = 0
    feature_version: int = FEATURE_VERSION

    def fits(self, evidence: Evidence) -> bool:
        """Whether the evidence has every feature that this model reads, with the same meaning."""
        return self.feature_version == FEATURE_VERSION and set(self.feature_names) <= {PRIOR, *evidence.feature_names}

    def score(self, evidence: Evidence, progress: Progress = silent) -> Floats:
        """The probability of "same" for every candidate."""
        return scores_from(evidence, self.chances(evidence, slice(None), progress))

    def chances(self, evidence: Evidence, rows: slice, progress: Progress = silent) -> Floats:
        """The model's own probabilities for some kept pairs."""
        wanted, found = range(len(evidence.kept))[rows], [np.zeros(0, dtype=np.float32)]
        for start in wanted[::BLOCK]:
            progress("scoring", start / len(evidence.kept))
            found.append(sigmoid(self.log_odds(evidence, slice(start, min(start + BLOCK, wanted.stop)))))
        return np.concatenate(found)

    def log_odds(self, evidence: Evidence, rows: Ints | slice) -> Floats:
        total = prior_log_odds(evidence, rows)
        if self.linear:
            inputs = self.inputs(evidence, rows)
            total += self.linear.log_odds(list(inputs.T))
            if self.trees:
                total += self.trees.log_odds(inputs)
        return total

    def inputs(self, evidence: Evidence, rows: Ints | slice) -> Floats:
        """The model's features of some kept pairs, stored by column."""
        values = dict(zip(evidence.feature_names, evidence.values[rows].T, strict=True))
        columns = [prior_log_odds(evidence, rows) if name == PRIOR else values[name] for name in self.feature_names]
        return np.array(columns).T

    def importance(self) -> dict[str, float]:
        """Each feature's share in the scores, largest first."""
        return dict(sorted(self.shares.items(), key=lambda item: -item[1]))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if self.trees:
            (folder / TREES_FILE).write_text(self.trees.text, encoding="utf-8")
        facts = {**vars(self), "linear": self.linear and vars(self.linear), "trees": bool(self.trees)}
        (folder / "model.json").write_text(json.dumps(facts, default=np.ndarray.tolist), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Model":
        facts = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        if facts["feature_version"] != FEATURE_VERSION:  # it fits no evidence, and its files may have another form
            return cls(feature_version=facts["feature_version"])
        if linear := facts.get("linear"):
            centres, slopes = np.array([linear["centres"], linear["slopes"]], dtype=np.float32)
            facts["linear"] = Linear(centres, slopes, linear["intercept"])
        facts["trees"] = Trees((folder / TREES_FILE).read_text(encoding="utf-8")) if facts["trees"] else None
        return cls(**facts)


def scores_from(evidence: Evidence, chances: Floats) -> Floats:
    scores = (evidence.cheap * DROPPED_SCALE).astype(np.float32)
    # Raised past every dropped candidate, so that scores rank all pairs on one scale. The cheap score stays in, to
    # order the many pairs at the prior's floor: an audit cannot split a tie into bands.
    scores[evidence.kept] += DROPPED_SCALE + (1 - 2 * DROPPED_SCALE) * chances
    scores[evidence.kept[evidence.rulings == FORCED]] = 1
    scores[evidence.kept[evidence.rulings == VETOED]] = 0
    return scores


def prior_log_odds(evidence: Evidence, rows: Ints | slice) -> Floats:
    return logit(np.asarray(evidence.prior[rows]))
