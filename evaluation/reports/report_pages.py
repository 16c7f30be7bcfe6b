"""The report as a page of the app, and as one HTML file that needs nothing else."""

from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog.models import Dataset
from catalog.runs.model_versions import importance
from evaluation import audits, reports, tuning
from evaluation.audits import Snapshot
from evaluation.audits.projections import Projection
from evaluation.reports import charts, gallery

RUNS_IN_TREND = 60
STYLES = (
    "css/base.css",
    "css/parts.css",
    "css/records.css",
    "css/quality.css",
    "vendor/plotly/plotly.css",
)
SCRIPTS = ("vendor/plotly/plotly-basic.min.js", "js/charts.js")


def context(
    dataset: Dataset, snapshot: Snapshot | None, is_lead: bool
) -> dict[str, Any]:
    report = reports.report(dataset, snapshot, is_lead)
    if snapshot is None:
        return {"dataset": dataset, "report": report}
    runs = (
        dataset.runs.exclude(published_at=None)
        .order_by("-number")
        .values_list("number", "summary")
    )
    run = snapshot.audit.run
    return {
        "dataset": dataset,
        "report": report,
        "audit": snapshot.audit,
        "funnel": _waterfall(report["funnel"]) if report["funnel"] else [],
        "slip_notes": reports.slip_notes(report),
        **({} if run.adopted else _of_our_model(dataset, snapshot)),
        "calibration": charts.calibration(report["calibration"]),
        "trend": charts.trend(report["trend"]),
        "duplicate_share": charts.duplicate_share(list(runs[:RUNS_IN_TREND])[::-1]),
    }


def _of_our_model(dataset: Dataset, snapshot: Snapshot) -> dict[str, Any]:
    run = snapshot.audit.run
    curve = tuning.curve(Projection(snapshot, run.model, run.method))
    # A threshold of another model or method means nothing on this curve.
    is_in_use = (run.model, run.method) == (dataset.active_model, dataset.method)
    return {
        "importance": importance(run.model, run.evidence_folder),
        "thresholds": charts.thresholds(curve, dataset.threshold)
        if is_in_use
        else charts.thresholds(curve, run.threshold, _("audited")),
    }


def _waterfall(funnel: dict[str, Any]) -> list[tuple[str, dict[str, Any], float]]:
    """The stages in a pair's order, each with the percentage of true pairs that is left
    for the later ones.
    """
    titles = {
        "never_candidates": _("Never candidates"),
        "scored_low": _("Scored too low"),
        "cut_by_clustering": _("Kept apart by clustering"),
        "found": _("Merged"),
    }
    stages = [funnel[name] for name in titles]
    return [
        (title, stages[at], 100 * sum(later["share"] for later in stages[at + 1 :]))
        for at, title in enumerate(titles.values())
    ]


def as_html(dataset: Dataset, is_lead: bool = True) -> str:
    snapshot = audits.current(dataset)
    facts = context(dataset, snapshot, is_lead)
    if snapshot:
        facts["mistakes"] = gallery.mistakes(snapshot, is_lead)
    return standalone("evaluation/report_file.html", facts)


def standalone(template: str, facts: dict[str, Any]) -> str:
    """A template that extends evaluation/standalone.html, with its styles and scripts
    inside.
    """
    styles, scripts = (
        [Path(str(finders.find(name))).read_text("utf-8") for name in some]
        for some in (STYLES, SCRIPTS)
    )
    return render_to_string(
        template,
        facts | {"styles": styles, "scripts": scripts, "made_at": timezone.now()},
    )
