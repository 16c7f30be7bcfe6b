"""The scheduler's round: audits and retraining when due, open verdicts, and alerts."""

from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation import queue
from annotation.models import Purpose
from catalog import jobs
from catalog.models import Dataset, Job, ModelVersion
from evaluation import alerts, audits, follow_ups
from evaluation.alerts import delivery, vitals
from evaluation.alerts.vitals import Finding
from evaluation.models import Alert, Audit, Challenge, Vitals, Watch
from evaluation.stats.changes import has_fallen
from evaluation.stats.estimates import Figure


def look_after(dataset: Dataset) -> None:
    """Quick when nothing has changed, since it runs every minute."""
    try:
        if dataset.generation:
            _check(dataset)
    finally:
        delivery.deliver(dataset)


def _check(dataset: Dataset) -> None:
    watch = Watch.of(dataset)
    follow_ups.follow(dataset)
    _top_up_audit(dataset, watch)
    _retrain(dataset, watch)
    _check_run(dataset)
    audited = audits.history(dataset, 2)
    alerts.follow(
        dataset,
        Alert.Kind.TARGET,
        list(_below_target(audited[-1], watch)) if audited else [],
    )
    alerts.follow(
        dataset, Alert.Kind.FALL, list(_falls(*audited)) if len(audited) == 2 else []
    )
    alerts.follow(dataset, Alert.Kind.MODEL, list(_worse_model(dataset)))
    alerts.follow(dataset, Alert.Kind.QUEUE, list(_stale_questions(dataset, watch)))


def _top_up_audit(dataset: Dataset, watch: Watch) -> None:
    """To the scheduled number of open questions, so that they never pile up."""
    now = timezone.now()
    if not watch.audit_days or (
        watch.audited_at and now - watch.audited_at < timedelta(days=watch.audit_days)
    ):
        return
    with transaction.atomic():
        if Watch.objects.filter(pk=watch.pk, audited_at=watch.audited_at).update(
            audited_at=now
        ):
            is_live = dataset.audits.filter(run__number=dataset.generation).exists()
            count = watch.audit_size - (
                queue.open_tasks(dataset, Purpose.AUDIT).count() if is_live else 0
            )
            if count > 0:
                jobs.submit(
                    dataset, Job.Kind.SAMPLE, purpose=Purpose.AUDIT, count=count
                )


def _retrain(dataset: Dataset, watch: Watch) -> None:
    """Counted from the last attempt, so that one which fails is not repeated on the
    same labels.
    """
    if not (watch.retrain_labels or watch.retrain_days):
        return
    last = dataset.jobs.filter(kind=Job.Kind.TRAIN).order_by("pk").last()
    since = last.created_at if last else dataset.created_at
    new = (
        dataset.judgements.binding()
        .filter(created_at__gt=since, purpose__in=[Purpose.TRAIN, Purpose.REVIEW])
        .count()
    )
    is_time = watch.retrain_days and timezone.now() - since >= timedelta(
        days=watch.retrain_days
    )
    if (new and is_time) or (watch.retrain_labels and new >= watch.retrain_labels):
        jobs.submit(dataset, Job.Kind.TRAIN, then_run=True, unattended=True)


def _check_run(dataset: Dataset) -> None:
    run, known = dataset.live_run, Vitals.objects.filter(run__dataset=dataset)
    # Records that came since the run are not matched yet, and would read as a fall in
    # the merge rate.
    if (
        run is None
        or known.filter(run=run).exists()
        or dataset.records_changed > run.change
    ):
        return
    measures, usual = (
        vitals.measure(dataset, run),
        known.filter(ordinary=True).order_by("run__number").last(),
    )
    findings = vitals.jumps(usual.measures, measures) if usual else []
    with transaction.atomic():
        if (
            dataset.lock().generation == run.number
            and dataset.records_changed <= run.change
        ):
            Vitals.objects.get_or_create(
                run=run, defaults={"measures": measures, "ordinary": not findings}
            )
            alerts.follow(dataset, Alert.Kind.DRIFT, findings)


def _below_target(audit: Audit, watch: Watch) -> Iterator[Finding]:
    """Only when the whole interval is.

    Recall among candidates, which is never lower, may stand in for recall.
    """
    recall = "recall" if audit.figures["recall"] else "recall_among_candidates"
    for name, percent in (
        ("precision", watch.precision_target),
        (recall, watch.recall_target),
    ):
        if (
            percent
            and (figure := audit.figures[name])
            and figure["high"] < percent / 100
        ):
            facts = {
                "now": f"{figure['estimate']:.1%}",
                "high": f"{figure['high']:.1%}",
                "target": f"{percent:g}%",
            }
            yield "target", {"figure": name, **facts}


def _falls(earlier: Audit, later: Audit) -> Iterator[Finding]:
    recall = (
        "recall"
        if earlier.figures["recall"] and later.figures["recall"]
        else "recall_among_candidates"
    )
    for name in ("precision", recall):
        before, now = earlier.figures[name], later.figures[name]
        if before and now and has_fallen(Figure(**before), Figure(**now)):
            facts = {
                "before": f"{before['estimate']:.1%}",
                "now": f"{now['estimate']:.1%}",
            }
            yield "fall", {"figure": name, "run": later.run.number, **facts}


def _worse_model(dataset: Dataset) -> Iterator[Finding]:
    """One that a lead chose while it was undecided. Whoever chose a worse one knew."""
    asked = Challenge.objects.filter(
        pk=dataset.active_model_id or 0, version__verdict=ModelVersion.Verdict.WORSE
    )
    if challenge := asked.exclude(questions=None).first():
        yield "model", {"number": challenge.version.number}


def _stale_questions(dataset: Dataset, watch: Watch) -> Iterator[Finding]:
    if watch.queue_days:
        waiting = dataset.tasks.filter(state__in=queue.WAITING)
        if count := waiting.filter(
            created_at__lt=timezone.now() - timedelta(days=watch.queue_days)
        ).count():
            yield "queue", {"count": count, "days": watch.queue_days}
