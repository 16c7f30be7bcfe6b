"""Why a pair scored as it did, in plain words."""

from dataclasses import dataclass

from dedup_engine.evidence import Evidence
from dedup_engine.model import Model


@dataclass(frozen=True)
class Reason:
    feature: str
    column: str  # "" when it is about no single column
    text: str
    weight: float  # in log odds; positive speaks for "same"


def explain(model: Model, evidence: Evidence, pair_index: int, most: int = 5) -> list[Reason]:
    """The strongest reasons for and against one candidate."""
    alike = float(evidence.cheap[pair_index]) - 0.5
    return [Reason("similarity", "", f"the records are {'' if alike > 0 else 'not much '}alike overall", alike)][:most]
