"""A scorer: the first model's probability, and what labels have taught."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dedup_engine.arrays import Floats, Ints, in_blocks, logit, sigmoid
from dedup_engine.evidence import Evidence, Judged
from dedup_engine.models.linear import Linear
from dedup_engine.progress import Progress, silent
from dedup_engine.settings import FEATURE_VERSION

if TYPE_CHECKING:
    from catboost import CatBoost

# The prior's log odds, which a model reads like a feature.
PRIOR = "score before labels"
# A candidate without features scores this much of its similarity: below any threshold,
# yet still in order.
FLOOR = 1e-4
BLOCK = 20_000
MODEL_FILE, TREES_FILE = "model.json", "trees.cbm"


@dataclass
class Model:
    """Log odds are a share of the prior's, plus a linear term, plus boosted trees.

    With no labels, only the prior.
    """

    # What `linear` and `trees` read, in order.
    feature_names: list[str] = field(default_factory=list)
    linear: Linear | None = None
    trees: "CatBoost | None" = None
    shares: dict[str, float] = field(default_factory=dict)
    labels_used: int = 0
    feature_version: int = FEATURE_VERSION
    prior_share: float = 1.0

    def fits(self, evidence: Evidence) -> bool:
        """Whether the evidence has every feature that this model reads, with the same
        meaning.
        """
        is_current = self.feature_version == FEATURE_VERSION == evidence.version
        return is_current and set(self.feature_names) <= {
            PRIOR,
            *evidence.feature_names,
        }

    def score(self, evidence: Evidence, progress: Progress = silent) -> Floats:
        """The probability of "same" for every candidate."""
        scores = (evidence.similarity * FLOOR).astype(np.float32)
        scores[evidence.kept] = self.score_judged(
            evidence, evidence.similarity[evidence.kept], progress
        )
        return scores

    def score_judged(
        self, judged: Judged, similarity: Floats, progress: Progress = silent
    ) -> Floats:
        # The similarity stays in, to order the many pairs at the prior's floor: an
        # audit cannot split a tie into bands.
        scores = (1 + similarity) * FLOOR + (1 - 2 * FLOOR) * self.chances(
            judged, progress
        )
        return np.select(
            [judged.rulings > 0, judged.rulings < 0], [1, 0], scores
        ).astype(np.float32)

    def chances(self, evidence: Judged, progress: Progress = silent) -> Floats:
        """The model's own probabilities."""
        count, found = len(evidence.prior), []
        for part, log_odds in in_blocks(partial(self.log_odds, evidence), count, BLOCK):
            progress("scoring", part.stop / max(count, 1))
            found.append(sigmoid(log_odds))
        return np.concatenate(found)

    def log_odds(self, evidence: Judged, rows: Ints | slice) -> Floats:
        total = self.prior_share * prior_log_odds(evidence, rows)
        if self.linear and len(total):
            inputs = self.inputs(evidence, rows)
            total += self.linear.log_odds(inputs)
            if self.trees:
                total += self.trees.predict(inputs, "RawFormulaVal", thread_count=1)
        return total

    def inputs(self, evidence: Judged, rows: Ints | slice) -> Floats:
        """The model's features of some kept pairs, stored by column."""
        values = dict(zip(evidence.feature_names, evidence.values[rows].T, strict=True))
        columns = [
            prior_log_odds(evidence, rows) if name == PRIOR else values[name]
            for name in self.feature_names
        ]
        return np.array(columns).T

    def importance(self) -> dict[str, float]:
        """Each feature's share in the scores, largest first."""
        return dict(sorted(self.shares.items(), key=lambda item: -item[1]))

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if self.trees:
            self.trees.save_model(str(folder / TREES_FILE))
        facts = {
            **vars(self),
            "linear": self.linear and vars(self.linear),
            "trees": self.trees is not None,
        }
        (folder / MODEL_FILE).write_text(
            json.dumps(facts, default=np.ndarray.tolist), encoding="utf-8"
        )

    @classmethod
    def load(cls, folder: Path) -> "Model":
        facts = json.loads((folder / MODEL_FILE).read_text(encoding="utf-8"))
        # It fits no evidence, and its files may have another form.
        if facts["feature_version"] != FEATURE_VERSION:
            return cls(shares=facts["shares"], feature_version=facts["feature_version"])
        if linear := facts["linear"]:
            centres, slopes = np.array(
                [linear["centres"], linear["slopes"]], dtype=np.float32
            )
            facts["linear"] = Linear(centres, slopes, linear["intercept"])
        if facts.pop("trees"):
            # Takes a second, which a model without trees need not spend.
            from catboost import CatBoost

            facts["trees"] = CatBoost().load_model(str(folder / TREES_FILE))
        return cls(**facts)


def prior_log_odds(evidence: Judged, rows: Ints | slice) -> Floats:
    return logit(np.asarray(evidence.prior[rows]))
