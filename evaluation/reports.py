"""A dataset's quality by its current audit. A figure that no audit supports is None."""

from dataclasses import asdict
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotation.models import Judgement
from catalog.models import Dataset
from evaluation.audits import Snapshot
from evaluation.stats.estimates import Quality
from evaluation.stats.tallies import UNSURE


def report(dataset: Dataset, snapshot: Snapshot | None) -> dict[str, Any]:
    return {
        "run": snapshot.audit.run.number if snapshot else None,
        "live_run": dataset.generation or None,
        **asdict(snapshot.quality if snapshot else Quality(None, None, None)),
        # These count the duplicates that were never candidates, which a sample of pairs cannot see.
        "recall": None,
        "candidate_recall": None,
        "f1": None,
        "recall_is_upper_bound": False,
        "audit": _audit(snapshot) if snapshot else None,
    }


def _audit(snapshot: Snapshot) -> dict[str, Any]:
    given = snapshot.judgements.values()
    return {
        "number": snapshot.audit.number,
        "drawn_at": snapshot.audit.created_at.isoformat(),
        "questions": len(snapshot.items),
        "answered": len(given),
        "unsure_or_skipped": int(np.count_nonzero(snapshot.answers.verdict == UNSURE)),
        "simulated": sum(judgement.channel == Judgement.Channel.SIMULATED for judgement in given),
    }


def figure_lines(figures: dict[str, Any]) -> list[str]:
    """A line for each figure that `figures` has a place for."""
    titles = {
        "precision": _("Precision"),
        "recall_among_candidates": _("Recall among candidates"),
        "f1_among_candidates": _("F1 of those two"),
        "recall": _("Recall, end to end"),
        "candidate_recall": _("Candidate recall"),
    }
    return [f"{title:<25}{_in_words(figures[name])}" for name, title in titles.items() if name in figures]


def _in_words(figure: dict[str, Any] | None) -> str:
    if figure is None:
        return _("not measured")
    return _("{estimate:.1%}, between {low:.1%} and {high:.1%} ({labels} answers)").format(**figure)


def as_text(report: dict[str, Any]) -> str:
    audit = report["audit"]
    if audit is None:
        notes = [_("No audit has enough answers yet. Draw one with: twinsift sample DATASET --purpose audit -n 300")]
    else:
        notes = [_("Run %(run)s, with 95%% intervals. True recall may be lower than recall among candidates.") % report]
        if audit["simulated"]:
            notes.append(_("%(simulated)s of the %(answered)s answers were simulated.") % audit)
        if report["run"] != report["live_run"]:
            notes.append(_("Run %(live_run)s is live now. Draw a fresh audit to measure it.") % report)
    return "\n".join([*figure_lines(report), "", *notes])
