"""Why two records are, or are not, in one cluster."""

from dataclasses import dataclass, field

import numpy as np
from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from catalog import records, settled
from catalog.comparison import compare
from catalog.errors import Refusal
from catalog.model_versions import model_folder
from catalog.models import Dataset, Record, Run
from catalog.positions import ABSENT
from catalog.regrouping import Generation
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import Evidence
from dedup_engine.settings import Scope

MOST_REASONS = 6


class Outcome(TextChoices):
    SETTLED_SAME = "settled-same", gettext_lazy("Merged: people decided that they are the same.")
    MERGED = "merged", gettext_lazy("Merged: their score reaches the threshold.")
    LINKED = "linked", gettext_lazy("Merged through other records of their cluster.")
    SETTLED_DIFFERENT = "settled-different", gettext_lazy("Not merged: people decided that they are different.")
    WITHDRAWN = "withdrawn", gettext_lazy("Not merged: one of them is withdrawn.")
    NOT_MATCHED = "not-matched", gettext_lazy("Not merged: no run has seen both of them yet.")
    OUT_OF_SCOPE = "out-of-scope", gettext_lazy("Not merged: the dataset’s scope rules this pair of sources out.")
    NO_CANDIDATE = "no-candidate", gettext_lazy("Not merged: they were never a candidate pair, so have no score.")
    SCORED_LOW = "scored-low", gettext_lazy("Not merged: their score is below the threshold.")
    EDGE_CUT = "edge-cut", gettext_lazy("Not merged: they score enough, but their clusters as wholes do not fit.")


@dataclass(frozen=True)
class Explanation:
    outcome: Outcome
    score: float | None
    threshold: float | None
    reasons_for: list[str] = field(default_factory=list)
    reasons_against: list[str] = field(default_factory=list)


def explain_pair(dataset: Dataset, left: Record, right: Record) -> Explanation:
    if left == right:
        raise Refusal(_("A record cannot be compared with itself."))
    live = Generation.live(dataset)
    row = live.pairs.index(left.pk, right.pk)
    score = None if row is None else float(live.pairs.scores[row])
    reasons = _by_model(live.run, row) if live.run and row is not None else _by_values(dataset, left, right)
    return Explanation(
        _outcome(live, left, right, score),
        score,
        live.run.threshold if live.run else None,
        reasons_for=[text for text, supports in reasons if supports],
        reasons_against=[text for text, supports in reasons if not supports],
    )


def _outcome(live: Generation, left: Record, right: Record, score: float | None) -> Outcome:
    both = [left.pk, right.pk]
    if left.withdrawn or right.withdrawn:
        return Outcome.WITHDRAWN
    verdict = Constraints(settled.around(both).values()).verdict(*both)
    if verdict is not None:
        return Outcome.SETTLED_SAME if verdict else Outcome.SETTLED_DIFFERENT
    if live.run is None or np.any(live.pairs.positions.of(both) == ABSENT):
        return Outcome.NOT_MATCHED
    is_edge = score is not None and score >= live.run.threshold
    if len(set(live.ids_of(both).values())) == 1:
        return Outcome.MERGED if is_edge else Outcome.LINKED
    if score is not None:
        return Outcome.EDGE_CUT if is_edge else Outcome.SCORED_LOW
    ruled_out = Scope.across_sources if left.source == right.source else Scope.within_source
    return Outcome.OUT_OF_SCOPE if Evidence.load(live.run.evidence_folder).scope == ruled_out else Outcome.NO_CANDIDATE


def _by_model(run: Run, row: int) -> list[tuple[str, bool]]:
    from dedup_engine.explain import explain  # may load CatBoost, which no other page needs
    from dedup_engine.model import Model

    model = Model.load(model_folder(run.model, run.evidence_folder))
    found = explain(model, Evidence.load(run.evidence_folder), row, MOST_REASONS)
    return [(reason.text, reason.weight > 0) for reason in found]


def _by_values(dataset: Dataset, left: Record, right: Record) -> list[tuple[str, bool]]:
    """No model has seen this pair, so all that can be said is where its values agree."""
    fields = compare(dataset, list(records.current_versions([left.pk, right.pk]).values()))
    phrases = {"same": _("equal: %(columns)s"), "differs": _("different: %(columns)s")}
    columns = {state: ", ".join(found.name for found in fields if found.state == state) for state in phrases}
    return [(phrases[state] % {"columns": names}, state == "same") for state, names in columns.items() if names]
