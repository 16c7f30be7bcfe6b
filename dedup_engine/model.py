"""A scorer: the evidence's prior, corrected by boosted trees."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from catboost import CatBoost

from dedup_engine.arrays import Floats, Ints, logit, sigmoid
from dedup_engine.evidence import FORCED, VETOED, Evidence
from dedup_engine.progress import Progress, silent
from dedup_engine.settings import FEATURE_VERSION

# A dropped candidate scores this much of its cheap score: below any threshold, yet still in order.
DROPPED_SCALE = 1e-3
BLOCK = 200_000


@dataclass
class Model:
    trees: CatBoost | None = None  # None leaves the prior as it is
    feature_names: list[str] = field(default_factory=list)
    labels_used: int = 0
    feature_version: int = FEATURE_VERSION

    def fits(self, evidence: Evidence) -> bool:
        """Whether the evidence has every feature that this model reads, with the same meaning."""
        return self.feature_version == FEATURE_VERSION and set(self.feature_names) <= set(evidence.feature_names)

    def score(self, evidence: Evidence, progress: Progress = silent) -> Floats:
        """The probability of "same" for every candidate."""
        log_odds = logit(evidence.prior)
        for start in range(0, len(log_odds) if self.trees else 0, BLOCK):
            progress("scoring", start / len(log_odds))
            rows = slice(start, start + BLOCK)
            log_odds[rows] += self.trees.predict(self.inputs(evidence, rows), prediction_type="RawFormulaVal")
        scores = (evidence.cheap * DROPPED_SCALE).astype(np.float32)
        scores[evidence.kept] = np.maximum(sigmoid(log_odds), scores[evidence.kept])
        scores[evidence.kept[evidence.rulings == FORCED]] = 1
        scores[evidence.kept[evidence.rulings == VETOED]] = 0
        return scores

    def inputs(self, evidence: Evidence, rows: Ints | slice) -> Floats:
        names = evidence.feature_names
        return np.array([evidence.values[rows, names.index(name)] for name in self.feature_names]).T

    def importance(self) -> dict[str, float]:
        """Each feature's share of the trees' work, largest first."""
        if not self.trees:
            return {}
        shares = zip(self.feature_names, self.trees.get_feature_importance() / 100, strict=True)
        return {name: float(share) for name, share in sorted(shares, key=lambda item: -item[1]) if share > 0}

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if self.trees:
            self.trees.save_model(str(folder / "trees.cbm"))
        facts = {**vars(self), "trees": bool(self.trees)}
        (folder / "model.json").write_text(json.dumps(facts), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Model":
        facts = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        facts["trees"] = CatBoost().load_model(str(folder / "trees.cbm")) if facts["trees"] else None
        return cls(**facts)
