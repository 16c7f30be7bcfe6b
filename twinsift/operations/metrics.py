"""Prometheus metrics.

All are read from the database, so any web process gives those of every process and
host.
"""

import shutil
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Count, Max, Min, Q, Sum
from django.utils import timezone
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from annotation import queue
from catalog.models import Dataset, Job
from catalog.runs import overview
from catalog.streams import outbox
from catalog.streams.models import Stream
from evaluation.models import Alert, Watch
from twinsift.operations import heartbeats
from twinsift.operations.reporting import IMPORT_COUNTS

# Name: what it is. One that ends in _total is a counter.
METRICS = {
    "records": "Records that are not withdrawn.",
    "entities": "Distinct entities among them.",
    "records_processed_total": (
        "Records that came by file, API or stream, by what became of them."
    ),
    "unmatched_changes": (
        "Changes, such as a stream's batches, whose records wait to be matched."
    ),
    "last_run_timestamp_seconds": "When the live run was published.",
    "last_report_timestamp_seconds": "When the daily pipeline last reached its report.",
    "jobs_total": "Jobs that have ended.",
    "last_job_failed": "1 if the latest job of a kind to succeed or fail did fail.",
    "stage_seconds": "The time of each stage in the latest finished job of a kind.",
    "open_questions": "Questions that wait for moderators.",
    "answers_total": "Answers and corrections given.",
    "quality": (
        "A figure of the latest audit, from 0 to 1: its estimate, and the ends of its "
        "95% interval."
    ),
    "quality_target": "The least that a lead has asked of a figure, from 0 to 1.",
    "open_alerts": "1 while an alert of this kind is open and not dismissed.",
    "stream_messages_total": "Messages consumed, by what became of them.",
    "stream_published_total": "Messages published.",
    "stream_lag_messages": "Messages that the consumer group has not yet stored.",
    "stream_lag_age_seconds": "The time since that lag was measured.",
    "outbox_items": "Groups, pairs and dead letters that are ready to be published.",
    "outbox_wait_seconds": "The age of the oldest of them, replays apart.",
    "queue_depth": "Jobs that wait for a worker.",
    "queue_wait_seconds": "The age of the oldest of them.",
    "jobs_running": "Jobs that are being done.",
    "processes": "Processes that were heard from lately, on any host.",
    "disk_free_bytes": "Free space where the data folder is.",
    "disk_size_bytes": "The size of that disk.",
}

Sample = tuple[str, dict[str, str], float]


def exposition() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Database())
    return generate_latest(registry)


class _Database(Collector):
    def collect(self) -> Iterable[Metric]:
        families: dict[str, CounterMetricFamily | GaugeMetricFamily] = {}
        for name, labels, value in _samples():
            if name not in families:
                family = (
                    CounterMetricFamily
                    if name.endswith("_total")
                    else GaugeMetricFamily
                )
                families[name] = family(
                    f"twinsift_{name}", METRICS[name], labels=list(labels)
                )
            families[name].add_metric(list(labels.values()), value)
        return families.values()


def _samples() -> Iterator[Sample]:
    yield from _installation()
    for dataset in Dataset.objects.order_by("name"):
        for part in (_records, _jobs, _people, _quality, _stream):
            for name, labels, value in part(dataset):
                yield name, {"dataset": dataset.name, **labels}, value


def _installation() -> Iterator[Sample]:
    for name in heartbeats.WORKERS:
        waiting = Job.objects.filter(queue=name, state=Job.State.QUEUED, attended=False)
        found = waiting.aggregate(count=Count("pk"), oldest=Min("created_at"))
        yield "queue_depth", {"queue": name}, found["count"]
        yield "queue_wait_seconds", {"queue": name}, _age(found["oldest"])
        yield (
            "jobs_running",
            {"queue": name},
            Job.objects.filter(queue=name, state=Job.State.RUNNING).count(),
        )
    running = heartbeats.running()
    for role in heartbeats.ROLES:
        yield "processes", {"role": role}, running[role]
    disk = shutil.disk_usage(settings.HOME)
    yield "disk_free_bytes", {}, disk.free
    yield "disk_size_bytes", {}, disk.total


def _records(dataset: Dataset) -> Iterator[Sample]:
    totals = overview.totals(dataset)
    yield "records", {}, totals["records"]
    yield "entities", {}, totals["entities"]
    for outcome, count in dataset.imports.aggregate(
        **{name: Sum(name, default=0) for name in IMPORT_COUNTS}
    ).items():
        yield "records_processed_total", {"outcome": outcome}, count
    yield (
        "unmatched_changes",
        {},
        max(dataset.wanted_change - dataset.matched_change, 0),
    )
    if (run := dataset.live_run) and run.published_at:
        yield "last_run_timestamp_seconds", {}, run.published_at.timestamp()
    if reported := dataset.daily_reports.aggregate(last=Max("created_at"))["last"]:
        yield "last_report_timestamp_seconds", {}, reported.timestamp()


def _jobs(dataset: Dataset) -> Iterator[Sample]:
    """Counters start at 0, or the first failure would show as no increase."""
    groups = dataset.jobs.values_list("kind", "state").annotate(Count("pk"), Max("pk"))
    ended = {(kind, state): (count, latest) for kind, state, count, latest in groups}
    for kind in Job.Kind.values:
        done, failed, cancelled = (
            ended.get((kind, state), (0, 0))
            for state in ("done", "failed", "cancelled")
        )
        for state, (count, _latest) in {
            "done": done,
            "failed": failed,
            "cancelled": cancelled,
        }.items():
            yield "jobs_total", {"kind": kind, "state": state}, count
        yield "last_job_failed", {"kind": kind}, failed[1] > done[1]
    latest = [
        job
        for (_kind, state), (_count, job) in ended.items()
        if state == Job.State.DONE
    ]
    for kind, timings in Job.objects.filter(pk__in=latest).values_list(
        "kind", "timings"
    ):
        for stage, seconds in timings.items():
            yield "stage_seconds", {"kind": kind, "stage": stage}, seconds


def _people(dataset: Dataset) -> Iterator[Sample]:
    waiting = dataset.tasks.filter(state__in=queue.WAITING)
    purposes = dataset.tasks.model._meta.get_field("purpose").choices or ()
    for purpose, count in waiting.aggregate(
        **{one: Count("pk", filter=Q(purpose=one)) for one, _ in purposes}
    ).items():
        yield "open_questions", {"purpose": purpose}, count
    yield "answers_total", {}, dataset.judgements.count()
    showing = set(
        dataset.alerts.filter(closed_at=None, dismissed_at=None).values_list(
            "kind", flat=True
        )
    )
    for kind in Alert.Kind.values:
        yield "open_alerts", {"kind": kind}, kind in showing


def _quality(dataset: Dataset) -> Iterator[Sample]:
    """As the scheduler last worked it out, so that a scrape computes no statistics."""
    known = dataset.audits.order_by("-number").values_list("figures", flat=True)
    figures: dict[str, Any] = next(
        (figures for figures in known.iterator() if any(figures.values())), {}
    )
    for name, figure in figures.items():
        for bound in ("estimate", "low", "high") if figure else ():
            yield "quality", {"figure": name, "bound": bound}, figure[bound]
    watch = Watch.of(dataset)
    recall = "recall" if figures.get("recall") else "recall_among_candidates"
    for name, percent in (
        ("precision", watch.precision_target),
        (recall, watch.recall_target),
    ):
        if percent:
            yield "quality_target", {"figure": name}, percent / 100


def _stream(dataset: Dataset) -> Iterator[Sample]:
    if not (stream := Stream.objects.filter(dataset=dataset).first()):
        return
    for outcome in ("applied", "ignored", "rejected"):
        yield "stream_messages_total", {"outcome": outcome}, getattr(stream, outcome)
    yield "stream_published_total", {}, stream.published
    if stream.lag is not None:
        yield "stream_lag_messages", {}, stream.lag
        yield "stream_lag_age_seconds", {}, _age(stream.lag_measured_at)
    unsent = outbox.ready(dataset).aggregate(
        items=Sum("size", default=0),
        oldest=Min("created_at", filter=Q(replay__isnull=True)),
    )
    yield "outbox_items", {}, unsent["items"]
    yield "outbox_wait_seconds", {}, _age(unsent["oldest"])


def _age(moment: datetime | None) -> float:
    return (timezone.now() - moment).total_seconds() if moment else 0
