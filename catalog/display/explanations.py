"""Why two records are, or are not, in one cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from catalog import records
from catalog.clusters import settled
from catalog.clusters.amendments import Amendments
from catalog.clusters.generation import Generation
from catalog.clusters.pairs import SCORES_FILE, ScoredPairs
from catalog.clusters.positions import ABSENT
from catalog.display.comparison import compare
from catalog.errors import Refusal
from catalog.models import Dataset, Record, Run
from catalog.runs.model_versions import model_of
from dedup_engine.arrays import pair_keys
from dedup_engine.constraints import Constraints
from dedup_engine.evidence import Evidence, fit_name
from dedup_engine.explain import Explainer, Reason, phrase, reason_of
from dedup_engine.pipeline import judge_pairs
from dedup_engine.rules import Effect, Rule, rule_of, rulings
from dedup_engine.settings import Scope

MOST_REASONS = 6
RUNS_KEPT_WARM = 4


class Outcome(TextChoices):
    SETTLED_SAME = (
        "settled-same",
        gettext_lazy("Merged: people decided that they are the same."),
    )
    MERGED = "merged", gettext_lazy("Merged: their score reaches the threshold.")
    LINKED = "linked", gettext_lazy("Merged through other records of their cluster.")
    SETTLED_DIFFERENT = (
        "settled-different",
        gettext_lazy("Not merged: people decided that they are different."),
    )
    RULED_SAME = "ruled-same", gettext_lazy("Merged by a rule of the dataset.")
    RULED_DIFFERENT = (
        "ruled-different",
        gettext_lazy("Not merged: a rule of the dataset keeps them apart."),
    )
    WITHDRAWN = "withdrawn", gettext_lazy("Not merged: one of them is withdrawn.")
    NOT_MATCHED = (
        "not-matched",
        gettext_lazy("Not merged: no run has seen both of them yet."),
    )
    OUT_OF_SCOPE = (
        "out-of-scope",
        gettext_lazy("Not merged: the dataset’s scope rules this pair of sources out."),
    )
    NO_CANDIDATE = (
        "no-candidate",
        gettext_lazy("Not merged: they were never a candidate pair."),
    )
    SCORED_LOW = (
        "scored-low",
        gettext_lazy("Not merged: their score is below the threshold."),
    )
    EDGE_CUT = (
        "edge-cut",
        gettext_lazy(
            "Not merged: they score enough, but their clusters as wholes do not fit."
        ),
    )


@dataclass(frozen=True)
class Explanation:
    outcome: Outcome
    score: float | None
    threshold: float | None
    reasons_for: list[str] = field(default_factory=list)
    reasons_against: list[str] = field(default_factory=list)
    # The run did not compare the two, so their score had no part in the clusters.
    score_is_rough: bool = False


def explain_pair(dataset: Dataset, left: Record, right: Record) -> Explanation:
    if left == right:
        raise Refusal(_("A record cannot be compared with itself."))
    live = Generation.live(dataset)
    pair = left.pk, right.pk
    score, found = (
        live.score(*pair),
        reasons_for(dataset, [pair], MOST_REASONS).get(pair),
    )
    if found is None:
        reasons = _by_values(dataset, left, right)
    else:
        reasons = [(in_words(reason), reason["supports"]) for reason in found]
    if (rule := _deciding_rule(live, pair)) and found is None:
        (reason,) = as_json([reason_of(rule)])
        reasons.insert(0, (in_words(reason), reason["supports"]))
    rough = (
        _rough_score(live.run, left, right)
        if score is None and not live.amendments.changed(pair)
        else None
    )
    return Explanation(
        _outcome(live, left, right, score, rule),
        rough if score is None else score,
        live.run.threshold if live.run else None,
        reasons_for=[text for text, supports in reasons if supports],
        reasons_against=[text for text, supports in reasons if not supports],
        score_is_rough=rough is not None,
    )


def reasons_for(
    dataset: Dataset, pairs: Sequence[tuple[int, int]], most: int = 5
) -> dict[tuple[int, int], list[dict[str, Any]]]:
    """The live model's reasons for pairs of record ids, strongest first.

    A pair that is no candidate is left out.

    Each reason fits JSON, and has `supports` and an English `text`. To show one in the
    reader's language, store it whole and pass it to `in_words` when the page is
    rendered.
    """
    if not (run := dataset.live_run):
        return {}
    scored, explainer = explainer_of(run)
    amendments = Amendments(dataset, run)
    stale, later = (
        amendments.changed(record for pair in pairs for record in pair),
        amendments.features(pairs),
    )
    return {
        pair: as_json(explainer.reasons(row, most))
        for pair in pairs
        if stale.isdisjoint(pair) and (row := scored.index(*pair)) is not None
    } | {
        pair: as_json(explainer.reasons_from(values, ruling, most))
        for pair, (values, ruling) in later.items()
    }


def worded_reasons(
    dataset: Dataset, pairs: Sequence[tuple[int, int] | None], most: int = 5
) -> list[list[tuple[str, bool]]]:
    """For each pair: each reason's text, and whether it speaks for "same"."""
    found = (
        reasons_for(dataset, wanted, most) if (wanted := [*filter(None, pairs)]) else {}
    )
    return [
        [(in_words(one), one["supports"]) for one in found.get(pair or (0, 0), [])]
        for pair in pairs
    ]


def in_words(reason: Mapping[str, Any]) -> str:
    """One of `reasons_for`'s reasons, in the active language."""
    return phrase(reason["message"], reason["column"], reason["label"], _)


def _deciding_rule(live: Generation, pair: tuple[int, int]) -> Rule | None:
    options = live.among(pair).options
    if options.get("marks") is None:
        return None
    first, second = np.arange(2)[:, None]
    (ruling,) = rulings(options["rules"], options["marks"], first, second).tolist()
    return rule_of(options["rules"], ruling)


def _outcome(
    live: Generation,
    left: Record,
    right: Record,
    score: float | None,
    rule: Rule | None,
) -> Outcome:
    both = [left.pk, right.pk]
    if left.withdrawn or right.withdrawn:
        return Outcome.WITHDRAWN
    verdict = Constraints(settled.around(both).values()).verdict(*both)
    if verdict is not None:
        return Outcome.SETTLED_SAME if verdict else Outcome.SETTLED_DIFFERENT
    unseen = np.array(both)[live.pairs.positions.of(both) == ABSENT].tolist()
    if live.run is None or set(unseen) - live.amendments.changed(unseen):
        return Outcome.NOT_MATCHED
    is_edge = score is not None and score >= live.run.threshold
    merges = rule is not None and rule.effect == Effect.always
    if len(set(live.ids_of(both).values())) == 1:
        if merges:
            return Outcome.RULED_SAME
        return Outcome.MERGED if is_edge else Outcome.LINKED
    if rule and not merges:
        return Outcome.RULED_DIFFERENT
    if score is not None:
        return Outcome.EDGE_CUT if is_edge else Outcome.SCORED_LOW
    ruled_out = (
        Scope.across_sources if left.source == right.source else Scope.within_source
    )
    return (
        Outcome.OUT_OF_SCOPE
        if Evidence.load(live.run.evidence_folder).scope == ruled_out
        else Outcome.NO_CANDIDATE
    )


def explainer_of(run: Run) -> tuple[ScoredPairs, Explainer]:
    return _load(run.evidence_folder, run.folder)


@lru_cache(RUNS_KEPT_WARM)
def _load(evidence_folder: Path, run_folder: Path) -> tuple[ScoredPairs, Explainer]:
    """A published run's files never change."""
    pairs = ScoredPairs.load(
        evidence_folder, np.load(run_folder / SCORES_FILE, mmap_mode="r")
    )
    return pairs, Explainer(Evidence.load(evidence_folder), pairs.scores)


def as_json(reasons: list[Reason]) -> list[dict[str, Any]]:
    return [
        {
            "text": r.text,
            "supports": r.weight > 0,
            "message": r.message,
            "column": r.column,
            "label": r.label,
        }
        for r in reasons
    ]


def _rough_score(run: Run | None, left: Record, right: Record) -> float | None:
    if run is None:
        return None
    pairs, explainer = explainer_of(run)
    places = pairs.positions.of([left.pk, right.pk])
    if ABSENT in places or not fit_name(run.evidence_folder):
        return None
    judged = judge_pairs(explainer.evidence, pair_keys(places[:1], places[1:]))
    model = model_of(run.model)
    return float(model.score_judged(judged, judged.column("similarity"))[0])


def _by_values(dataset: Dataset, left: Record, right: Record) -> list[tuple[str, bool]]:
    """No model has seen this pair, so one can only say where its values agree."""
    fields = compare(
        dataset, list(records.current_versions([left.pk, right.pk]).values())
    )
    phrases = {"same": _("equal: %(columns)s"), "differs": _("different: %(columns)s")}
    columns = {
        state: ", ".join(found.name for found in fields if found.state == state)
        for state in phrases
    }
    return [
        (phrases[state] % {"columns": names}, state == "same")
        for state, names in columns.items()
        if names
    ]
