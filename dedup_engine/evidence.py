"""Everything known about a table's pairs before any label."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dedup_engine.array_files import Bundle
from dedup_engine.arrays import Bools, Floats, Ints, locate, pair_keys
from dedup_engine.compressed import Matrix
from dedup_engine.features.feature import Feature
from dedup_engine.links import Links
from dedup_engine.rules import Effect, Rule
from dedup_engine.settings import (
    DEFAULT_NEIGHBOURS,
    FEATURE_VERSION,
    FIT_VERSION,
    Scope,
)

# Inside a run's evidence, the folder of its statistics and parsed records.
FITTED = "fitted"
PAIRS_FILE, VALUES = "pairs.arrow", "values"
_ARRAYS = (
    "sources",
    "apart",
    "left",
    "right",
    "similarity",
    "alone",
    "kept",
    "prior",
    "rulings",
)
_FACTS = ("scope", "neighbours", "notes", "flags", "version", "one_to_one", "rules")


@dataclass
class Judged:
    """A row for each of some pairs."""

    features: list[Feature]
    values: Floats | Matrix  # NaN is unknown
    prior: Floats  # the probability of "same" with no labels
    # Positive for "same", negative for "different". No model overrides one.
    rulings: Ints

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def ruled_prior(self) -> Floats:
        return np.where(self.rulings, self.rulings > 0, self.prior).astype(
            np.float32, copy=False
        )

    def column(self, name: str) -> Floats:
        at = self.feature_names.index(name)
        values = self.values
        return values.column(at) if isinstance(values, Matrix) else values[:, at]

    def chosen(self, rows: Ints | Bools) -> "Judged":
        """With their values still compressed."""
        assert isinstance(self.values, Matrix)
        values = self.values.chosen(rows)
        return Judged(self.features, values, self.prior[rows], self.rulings[rows])

    def take(self, rows: Ints | Bools | slice) -> "Judged":
        """With their values as an array."""
        return Judged(
            self.features, self.values[rows], self.prior[rows], self.rulings[rows]
        )


@dataclass
class Evidence(Judged):
    """Its rows are the kept candidates.

    In a large table, a pair that is plainly no duplicate keeps no features.
    """

    values: Matrix
    kept: Ints  # each row's index among the candidates, ascending
    # For each candidate pair, sorted by (left, right), as in `Links`:
    left: Ints
    right: Ints
    alone: Floats
    similarity: Floats
    # For each record:
    sources: Ints  # its source, numbered
    apart: Bools  # whether it is on the master list
    scope: Scope = Scope.all
    neighbours: int = DEFAULT_NEIGHBOURS
    notes: dict[str, Any] = field(default_factory=dict)
    flags: dict[str, list[int]] = field(default_factory=dict)
    version: int = FEATURE_VERSION
    one_to_one: bool = False
    rules: list[Rule] = field(default_factory=list)
    marks: Ints | None = None  # for each record and rule, if there are rules
    # The `Matcher` that compares further pairs; once saved, the folder that holds it.
    matcher: Any = None

    @property
    def count(self) -> int:
        return len(self.sources)

    def find(self, left: ArrayLike, right: ArrayLike) -> Ints:
        """Each pair's index among the candidates, or -1."""
        return locate(pair_keys(self.left, self.right), pair_keys(left, right))

    def rows(self, candidates: ArrayLike) -> Ints:
        """Each candidate's row in `values`, or -1 if it has none."""
        return locate(self.kept, np.asarray(candidates))

    def links(self, scores: Floats | None = None) -> Links:
        """The kept pairs, with the given scores of all candidates, or the prior."""
        kept = self.kept
        score = self.ruled_prior if scores is None else scores[kept]
        return Links(
            self.left[kept],
            self.right[kept],
            score,
            self.alone[kept],
            self.similarity[kept],
        )

    def cluster_options(self) -> dict[str, Any]:
        """The arguments of `cluster` that follow from the settings."""
        sources = self.sources if self.scope == Scope.across_sources else None
        return {
            "neighbours": self.neighbours,
            "apart": self.apart,
            "sources": sources,
            "one_to_one": self.one_to_one,
            "rules": self.rules,
            "marks": self.marks,
        }

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays |= {"marks": self.marks} if self.rules else {}
        Bundle.of(arrays).save(folder / PAIRS_FILE)
        self.values.save(folder / VALUES)
        facts = {name: getattr(self, name) for name in _FACTS}
        facts["features"] = [asdict(feature) for feature in self.features]
        (folder / "evidence.json").write_text(json.dumps(facts), encoding="utf-8")
        if self.matcher and not isinstance(self.matcher, Path):
            self.matcher.save(folder / FITTED)

    @classmethod
    def load(cls, folder: Path) -> "Evidence":
        facts, arrays = (
            json.loads((folder / "evidence.json").read_bytes()),
            dict(Bundle.load(folder / PAIRS_FILE)),
        )
        facts.update(
            features=[Feature(**feature) for feature in facts["features"]],
            scope=Scope(facts["scope"]),
            rules=[Rule(Effect(one), name) for one, name in facts.get("rules", ())],
        )
        return cls(
            **facts,
            **arrays,
            values=Matrix.load(folder / VALUES),
            matcher=folder / FITTED,
        )


def fit_name(folder: Path) -> str:
    """Equal for the evidence of one full run and all that was built on it; "" if this
    version cannot build on it.
    """
    path = folder / FITTED / "fitted.json"
    facts = json.loads(path.read_bytes()) if path.exists() else {}
    return facts["name"] if facts.get("version") == FIT_VERSION else ""
