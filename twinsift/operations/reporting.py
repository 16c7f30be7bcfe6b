"""The pipeline's last step: look for incidents, tell people, and keep the day's
figures.
"""

from datetime import timedelta
from typing import Any

from django.db.models import Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from catalog.jobs.leases import Lease
from catalog.runs import overview
from evaluation import alerts, audits, reports
from evaluation.alerts import watching

IMPORT_COUNTS = ("added", "updated", "unchanged", "withdrawn")
KEPT_FOR = timedelta(days=400)


def report(lease: Lease) -> str:
    dataset = lease.dataset
    watching.look_after(dataset)
    last = dataset.daily_reports.order_by("pk").last()
    imported = dataset.imports.aggregate(
        **{name: Sum(name, default=0) for name in IMPORT_COUNTS}
    )
    before = last.content["imported_in_all"] if last else {}
    content: dict[str, Any] = {
        "run": dataset.generation or None,
        "totals": overview.totals(dataset),
        "imported": {
            name: count - before.get(name, 0) for name, count in imported.items()
        },
        "imported_in_all": imported,
        "quality": reports.summary(dataset, audits.current(dataset)),
        "alerts": [
            {"kind": alert.kind, "findings": sentences}
            for alert, sentences in alerts.showing(dataset)
        ],
    }
    with lease.writing():
        dataset.daily_reports.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
        dataset.daily_reports.create(content=content)
    message = _(
        "Records: %(records)s. Distinct entities: %(entities)s. Since the last report: "
        "%(added)s added, %(updated)s updated, %(withdrawn)s withdrawn. Open alerts: "
        "%(alerts)s."
    )
    counts = (
        content["totals"] | content["imported"] | {"alerts": len(content["alerts"])}
    )
    return message % {name: f"{count:,}" for name, count in counts.items()}
