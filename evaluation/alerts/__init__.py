"""Incidents: opening and closing them, and saying what they are.

`watching` looks for them on a schedule, and `delivery` tells people.
"""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog.models import Dataset
from evaluation.alerts.vitals import Finding
from evaluation.models import Alert, Vitals, Watch
from evaluation.reports import TITLES


def follow(dataset: Dataset, kind: Alert.Kind, findings: list[Finding]) -> None:
    """Open an alert if there are findings and none is open.

    Close it once there are none.
    """
    open_one = dataset.alerts.filter(kind=kind, closed_at=None)
    if not findings:
        if open_one.exists():
            open_one.update(closed_at=timezone.now())
        return
    with transaction.atomic():
        dataset.lock()
        if not open_one.update(findings=findings):
            watch = Watch.of(dataset)
            channels = [
                name
                for name, address in (
                    ("email", watch.emails),
                    ("webhook", watch.webhook),
                )
                if address
            ]
            dataset.alerts.create(
                kind=kind, findings=findings, unsent=dict.fromkeys(channels, "")
            )


def showing(dataset: Dataset) -> list[tuple[Alert, list[str]]]:
    return [
        (alert, sentences(alert))
        for alert in dataset.alerts.filter(closed_at=None, dismissed_at=None)
    ]


def dismiss(alert: Alert) -> None:
    """Hide it. After a jump, that accepts the present state as ordinary, so that the
    next jump is noticed.
    """
    with transaction.atomic():
        alert.dataset.lock()
        still_open = Alert.objects.filter(pk=alert.pk, closed_at=None)
        if (
            still_open.update(dismissed_at=timezone.now())
            and alert.kind == Alert.Kind.DRIFT
        ):
            latest = Vitals.objects.filter(run__dataset=alert.dataset).order_by(
                "-run__number"
            )[:1]
            Vitals.objects.filter(
                pk__in=list(latest.values_list("pk", flat=True))
            ).update(ordinary=True)
            still_open.update(closed_at=timezone.now())


def sentences(alert: Alert) -> list[str]:
    wording = {
        "missing": _(
            "%(source)s: “%(column)s” is empty in %(now)s of the records, up from "
            "%(before)s."
        ),
        "merged": _(
            "%(source)s: %(now)s of the records have a duplicate, against %(before)s "
            "before."
        ),
        "largest": _("The largest cluster has %(now)s records, up from %(before)s."),
        "scores": _("The best score of at least %(shift)s of the records has moved."),
        "target": _(
            "%(figure)s is %(now)s, and at most %(high)s, against a target of "
            "%(target)s."
        ),
        "fall": _("%(figure)s is %(now)s in run %(run)s, down from %(before)s."),
        "model": _(
            "Model %(number)s is in use, but its questions show it to be worse. Roll "
            "it back on the Model page."
        ),
        "queue": _(
            "Questions that have waited too long: %(count)s. The limit in days is "
            "%(days)s."
        ),
        "failed": "%(subject)s: %(cause)s",
    }
    return [
        wording[name]
        % {
            **facts,
            "source": facts.get("source") or _("All sources"),
            "figure": TITLES.get(facts.get("figure")),
        }
        for name, facts in alert.findings
    ]
