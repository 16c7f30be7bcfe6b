"""What other thresholds would do to the live clusters, and to the moderators' work."""

from typing import Any

import numpy as np

from catalog.clusters import settled
from catalog.models import Dataset, Run
from evaluation.audits.projections import scored_by
from evaluation.audits.sampling import live_clusters
from evaluation.models import Proposal
from evaluation.stats.frame import OUTSIDE
from evaluation.stats.regroupings import divided

KINDS = ("merges", "splits")


def measure(
    dataset: Dataset, run: Run, method: str, threshold: float, review_threshold: float
) -> dict[str, Any]:
    """Each regrouping is a list of parts that would join or come apart, each as [one of
    its records, its size].
    """
    pairs = scored_by(run, dataset.active_model)
    constraints = pairs.positions.constraints(
        settled.as_of(dataset, dataset.last_change).values()
    )
    before = live_clusters(run, pairs)
    after = np.where(
        before == OUTSIDE, OUTSIDE, pairs.clusters(method, threshold, constraints)
    )
    found: dict[str, Any] = {}
    for name, groups in (
        ("merges", divided(after, before)),
        ("splits", divided(before, after)),
    ):
        found[name] = len(groups)
        found[f"{name}_shown"] = [
            [[int(pairs.positions.records[member]), size] for member, size in parts]
            for parts in groups
        ]
    rows = np.flatnonzero(pairs.scores >= review_threshold)
    rows = rows[after[pairs.left[rows]] != after[pairs.right[rows]]]
    open_pairs = {
        (min(ends), max(ends))
        for left, right in zip(
            pairs.left[rows].tolist(), pairs.right[rows].tolist(), strict=True
        )
        if OUTSIDE not in (ends := (int(after[left]), int(after[right])))
        and constraints.verdict(left, right) is None
    }
    return found | {"review_load": len(open_pairs)}


def regroupings(proposal: Proposal, kind: str) -> list[list[list[int]]]:
    return proposal.effects.get(f"{kind}_shown", [])


def drop_regroupings(dataset: Dataset) -> None:
    """They can be long, so only the newest proposal keeps them."""
    for earlier in dataset.proposals.filter(effects__has_key="merges_shown"):
        for kind in KINDS:
            earlier.effects.pop(f"{kind}_shown", None)
        earlier.save(update_fields=["effects"])
