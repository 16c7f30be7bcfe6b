"""The report as a page of the app, and as one HTML file that needs nothing else."""

from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.models import Task
from catalog.model_versions import importance
from catalog.models import Dataset
from evaluation import audits, charts, gallery, reports, tuning
from evaluation.audits import Snapshot
from evaluation.projections import Projection

RUNS_IN_TREND = 60
STYLES = ("css/base.css", "css/parts.css", "css/records.css", "css/quality.css", "vendor/plotly/plotly.css")
SCRIPTS = ("vendor/plotly/plotly-basic.min.js", "js/charts.js")


def context(dataset: Dataset, snapshot: Snapshot | None) -> dict[str, Any]:
    report = reports.report(dataset, snapshot)
    if snapshot is None:
        return {"dataset": dataset, "report": report}
    runs = dataset.runs.exclude(published_at=None).order_by("-number").values_list("number", "summary")
    stages = {
        "found": _("Merged"),
        "cut_by_clustering": _("Kept apart by clustering"),
        "scored_low": _("Scored too low"),
        "never_candidates": _("Never candidates"),
    }
    run = snapshot.audit.run
    return {
        "dataset": dataset,
        "report": report,
        "audit": snapshot.audit,
        "funnel": [(title, report["funnel"][name]) for name, title in stages.items()] if report["funnel"] else [],
        "importance": importance(run.model, run.evidence_folder),
        "calibration": charts.calibration(report["calibration"]),
        "trend": charts.trend(report["trend"]),
        "duplicate_share": charts.duplicate_share(list(runs[:RUNS_IN_TREND])[::-1]),
    }


def under_second_look(snapshot: Snapshot) -> set[int]:
    """The records that someone may yet be asked about blind."""
    return {item.task.left_id for item in snapshot.items if item.task.state == Task.State.SECOND}


def as_html(dataset: Dataset, is_lead: bool = True) -> str:
    snapshot = audits.current(dataset)
    facts = context(dataset, snapshot)
    if snapshot:
        run = snapshot.audit.run
        facts["mistakes"] = gallery.mistakes(snapshot, () if is_lead else under_second_look(snapshot))
        if (projection := Projection(snapshot, run.model, run.method)).exists:
            facts["thresholds"] = charts.thresholds(list(map(tuning.describe, projection.points())), run.threshold)
    return standalone("evaluation/report_file.html", facts)


def standalone(template: str, facts: dict[str, Any]) -> str:
    """A template that extends evaluation/standalone.html, with its styles and scripts inside."""
    styles, scripts = (
        [Path(str(finders.find(name))).read_text("utf-8") for name in some] for some in (STYLES, SCRIPTS)
    )
    return render_to_string(template, facts | {"styles": styles, "scripts": scripts, "made_at": timezone.now()})
