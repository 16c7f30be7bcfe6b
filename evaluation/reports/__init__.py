"""A dataset's quality by its current audit. A figure that no audit supports is None."""

from dataclasses import asdict
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotation.models import Judgement, Verdict
from catalog.models import Dataset, Record
from catalog.runs.model_versions import importance
from dedup_engine.evidence import Evidence
from evaluation import audits
from evaluation.audits import Snapshot
from evaluation.reports import gallery, segments
from evaluation.stats import breakdowns
from evaluation.stats.end_to_end import Figures, funnel
from evaluation.stats.estimates import Figure
from evaluation.stats.shares import complement
from evaluation.stats.slips import Rate
from evaluation.stats.tallies import UNSURE

TITLES = {
    "precision": gettext_lazy("Precision"),
    "recall": gettext_lazy("Recall, end to end"),
    "f1": gettext_lazy("F1"),
    "recall_among_candidates": gettext_lazy("Recall among candidates"),
    "f1_among_candidates": gettext_lazy("F1 among candidates"),
    "candidate_recall": gettext_lazy("Candidate recall"),
    "bcubed_precision": gettext_lazy("B-cubed precision"),
    "bcubed_recall": gettext_lazy("B-cubed recall"),
    "wrongly_assigned": gettext_lazy("Offers assigned wrongly"),
}
# Recall is an upper bound unless this share of the audited records were searched for.
LEAST_SEARCHED = 0.5
AUDITS_IN_TREND, MOST_WEIGHTY = 24, 10


def summary(dataset: Dataset, snapshot: Snapshot | None) -> dict[str, Any]:
    """The figures, and the audit that they rest on."""
    figures, audit = (
        (snapshot.figures, _audit(snapshot)) if snapshot else (Figures(), None)
    )
    wrongly = _wrongly_assigned(snapshot) if snapshot else None
    return {
        "run": snapshot.audit.run.number if snapshot else None,
        "live_run": dataset.generation or None,
        **asdict(figures),
        "slip_rate": _slip_rate(snapshot) if snapshot else None,
        "wrongly_assigned": wrongly and asdict(wrongly),
        "recall_is_upper_bound": bool(
            audit
            and figures.recall
            and audit["records_searched"] < LEAST_SEARCHED * audit["records_answered"]
        ),
        "audit": audit,
    }


def report(
    dataset: Dataset, snapshot: Snapshot | None, is_lead: bool = True
) -> dict[str, Any]:
    """The summary, and where its errors lie."""
    run = snapshot and snapshot.audit.run
    relied_on = (
        importance(run.model, run.evidence_folder) if run and not run.adopted else []
    )
    bins = breakdowns.calibration(snapshot.frame, snapshot.answers) if snapshot else []
    return summary(dataset, snapshot) | {
        "funnel": _funnel(snapshot) if snapshot else None,
        "segments": [asdict(segment) for segment in segments.measured(snapshot)]
        if snapshot
        else [],
        "calibration": [asdict(one) for one in bins],
        "importance": [
            {"of": name, "share": share} for name, share, _part in relied_on
        ],
        "strata": _strata(snapshot) if snapshot else [],
        "weighty_answers": [_weighty(one) for one in weighty_answers(snapshot, is_lead)]
        if snapshot
        else [],
        "trend": [
            {
                "audit": audit.number,
                "run": audit.run.number,
                "drawn_at": audit.created_at.isoformat(),
                **audit.figures,
            }
            for audit in audits.history(dataset, AUDITS_IN_TREND)
        ],
    }


def with_mistakes(dataset: Dataset, is_lead: bool = True) -> dict[str, Any]:
    """All that the report's pages show, for programs."""
    snapshot = audits.current(dataset)
    found = (
        gallery.mistakes(snapshot, is_lead)
        if snapshot
        else {"false_merges": [], "misses": []}
    )
    mistakes = {
        name: [group.as_json() for group in groups] for name, groups in found.items()
    }
    return report(dataset, snapshot, is_lead) | mistakes


def weighty_answers(snapshot: Snapshot, is_lead: bool) -> list[Judgement]:
    """Only a lead sees those that still wait for a blind second look."""
    tasks = [
        task
        for task in snapshot.weighty_tasks
        if is_lead or task.left_id not in snapshot.under_second_look
    ]
    return [snapshot.judgements[task.pk] for task in tasks[:MOST_WEIGHTY]]


def _weighty(judgement: Judgement) -> dict[str, Any]:
    """Of a record audit's answer, the record and the duplicates ticked."""
    about = (
        judgement.groups[0]
        if judgement.verdict == Verdict.MATCHES
        else judgement.record_ids
    )
    found = Record.objects.in_bulk(about)
    names = [gallery.name_of(found[record]) for record in about]
    return {"label_id": str(judgement.pk), "label": judgement.verdict, "records": names}


def _strata(snapshot: Snapshot) -> list[dict[str, Any]]:
    """An item's chance of inclusion is that of its stratum, and grows as more of it are
    served.
    """
    audit, pairs = snapshot.audit, snapshot.answers
    samples = {
        "pairs": (audit.sizes, np.bincount(pairs.stratum, minlength=len(audit.sizes))),
        "records": (audit.record_sizes, snapshot.record_answers.asked),
    }
    return [
        {
            "of": name,
            "stratum": stratum,
            "size": size,
            "served": served,
            "inclusion_probability": served / size,
        }
        for name, (sizes, counts) in samples.items()
        for stratum, (size, served) in enumerate(
            zip(sizes, counts.tolist(), strict=True)
        )
        if size
    ]


def _audit(snapshot: Snapshot) -> dict[str, Any]:
    given, records = snapshot.judgements, snapshot.record_answers
    return {
        "number": snapshot.audit.number,
        "drawn_at": snapshot.audit.created_at.isoformat(),
        "seeds": [str(seed) for seed in snapshot.audit.seeds],
        "uniform": snapshot.audit.uniform,
        "questions": len(snapshot.items),
        "answered": len(given),
        "unsure_or_skipped": int(
            np.count_nonzero(snapshot.answers.verdict == UNSURE)
            + (~records.decided).sum()
        ),
        "records": len(snapshot.record_tasks),
        "records_answered": sum(task.pk in given for task in snapshot.record_tasks),
        "records_searched": snapshot.searched,
        "awaiting_second_look": len(snapshot.awaited),
        "second_looks": sum(task.pk in snapshot.opinions for task in snapshot.repeats),
        "left_open": snapshot.left_open,
        "simulated": sum(
            first.channel == Judgement.Channel.SIMULATED
            for task in given
            for first in snapshot.opinions[task][:1]
        ),
    }


def _slip_rate(snapshot: Snapshot) -> dict[str, float] | None:
    rate = snapshot.looks.rate
    return (
        rate.range._asdict() | {"labels": round(rate.verdicts)}
        if rate.verdicts
        else None
    )


def slip_notes(report: dict[str, Any]) -> list[str]:
    """What the figures allow for, and what they cannot."""
    if rate := report["slip_rate"]:
        notes = [
            _(
                "By second looks, {estimate:.1%} of verdicts are slips (between "
                "{low:.1%} and {high:.1%}). Every interval allows for that."
            ).format(**rate)
        ]
    else:
        notes = [
            _(
                "No answer has had a second look yet, so the intervals allow for up to "
                "{high:.0%} of slips."
            ).format(high=Rate().range.high)
        ]
    if waiting := report["audit"]["awaiting_second_look"]:
        text = _("Second looks that wait, and would narrow the intervals: %(count)s.")
        notes.append(text % {"count": waiting})
    notes.append(_("An error that everyone repeats cannot be seen."))
    if report["audit"]["left_open"]:
        text = _(
            "Questions left open before the last answered one: %(left_open)s. If they "
            "are the hard ones, the figures flatter."
        )
        notes.append(text % report["audit"])
    return notes


def _wrongly_assigned(snapshot: Snapshot) -> Figure | None:
    """An assigned offer is merged with one master record, so those pairs stand for the
    offers.
    """
    is_master, answers = (
        Evidence.load(snapshot.audit.run.evidence_folder).apart,
        snapshot.answers,
    )
    assignments = is_master[answers.left] != is_master[answers.right]
    return complement(breakdowns.precision_among(snapshot.frame, answers, assignments))


def _funnel(snapshot: Snapshot) -> dict[str, Any] | None:
    counts = funnel(
        snapshot.answers, snapshot.record_answers, snapshot.audit.run.threshold
    )
    if counts is None or snapshot.figures.recall is None or snapshot.audit.run.adopted:
        return None
    true = sum(count.estimate for count in vars(counts).values())
    return {
        stage: {
            "pairs": round(estimate),
            "low": round(max(low, 0)),
            "high": round(high),
            "share": estimate / true,
        }
        for stage, (low, _least, estimate, _most, high) in vars(counts).items()
    }


def figure_lines(figures: dict[str, Any]) -> list[str]:
    """A line for each figure that `figures` has a place for.

    Only a dataset with a master list has offers.
    """
    names = [
        name
        for name in TITLES
        if name in figures and (figures[name] or name != "wrongly_assigned")
    ]
    return [f"{TITLES[name]!s:<25}{_in_words(figures[name])}" for name in names]


def _in_words(figure: dict[str, Any] | None) -> str:
    if figure is None:
        return _("not measured")
    return _(
        "{estimate:.1%}, between {low:.1%} and {high:.1%} ({labels} answers)"
    ).format(**figure)


def as_text(report: dict[str, Any]) -> str:
    audit = report["audit"]
    if audit is None:
        notes = [
            _(
                "No audit has enough answers yet. Draw one with: twinsift sample "
                "DATASET --purpose audit -n 300"
            )
        ]
    else:
        notes = [_("Run %(run)s, with 95%% intervals.") % report, *slip_notes(report)]
        if report["recall"] is None:
            notes.append(
                _(
                    "True recall may be lower than recall among candidates. A record "
                    "audit measures it."
                )
            )
        if report["recall_is_upper_bound"]:
            notes.append(
                _(
                    "Recall is an upper bound: there is little sign that moderators "
                    "searched for duplicates."
                )
            )
        if audit["simulated"]:
            notes.append(
                _("%(simulated)s of the %(answered)s answers were simulated.") % audit
            )
        for answer in report["weighty_answers"]:
            ids = ", ".join(record["id"] for record in answer["records"])
            notes.append(
                _("The answer on %(ids)s alone moves a figure by two points or more.")
                % {"ids": ids}
            )
        if report["run"] != report["live_run"]:
            notes.append(
                _("Run %(live_run)s is live now. Draw a fresh audit to measure it.")
                % report
            )
    return "\n".join([*figure_lines(report), "", *notes])
