"""What static/js/charts.js draws.

Every y is a share; a point is (x, y), or (x, y, low, high) with an interval.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from evaluation.reports import TITLES

Chart = dict[str, Any]
COLOURS = {
    "precision": "accent",
    "recall": "good",
    "recall_among_candidates": "group-1",
}


def chart(x_title: str, *lines: Chart, **layout: Any) -> Chart | None:
    drawn = [line for line in lines if line["points"]]
    return {"x_title": x_title, "lines": drawn, **layout} if drawn else None


def line(
    name: object, colour: str, points: Iterable[Sequence[float]], style: str = "line"
) -> Chart:
    """The style is line, band, bars (a line with error bars), dots (error bars alone)
    or dashed.
    """
    return {"name": str(name), "colour": colour, "points": list(points), "style": style}


def figure_line(
    rows: Iterable[Mapping[str, Any]], x: str, name: str, style: str
) -> Chart:
    return line(
        TITLES[name],
        COLOURS[name],
        [(row[x], *_interval(row[name])) for row in rows if row[name]],
        style,
    )


def _interval(figure: Mapping[str, float]) -> tuple[float, float, float]:
    return figure["estimate"], figure["low"], figure["high"]


def thresholds(
    curve: list[dict[str, Any]], marked: float, text: str = ""
) -> Chart | None:
    lines = (
        figure_line(curve, "threshold", name, "band")
        for name in ("precision", "recall_among_candidates")
    )
    return chart(
        _("Threshold"),
        *lines,
        mark={"x": marked, "text": text or _("in use")},
        x_step=0.1,
    )


def calibration(bins: list[dict[str, Any]]) -> Chart | None:
    seen = line(
        _("True duplicates"),
        "accent",
        [(one["score"], *_interval(one["share"])) for one in bins],
        "dots",
    )
    ideal = line(_("If scores were exact chances"), "muted", [(0, 0), (1, 1)], "dashed")
    return chart(_("Score"), seen, ideal, x_step=0.2) if bins else None


def trend(audits: list[dict[str, Any]]) -> Chart | None:
    lines = (figure_line(audits, "run", name, "bars") for name in COLOURS)
    return chart(_("Run"), *lines, x_whole=True) if len(audits) > 1 else None


def duplicate_share(runs: Sequence[tuple[int, Mapping[str, int]]]) -> Chart | None:
    shares = [
        (number, counts["duplicates"] / max(counts["records"], 1))
        for number, counts in runs
    ]
    return (
        chart(
            _("Run"),
            line(_("Duplicates among the records"), "accent", shares),
            x_whole=True,
            from_zero=True,
        )
        if runs[1:]
        else None
    )
