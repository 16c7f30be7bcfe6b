"""Health, readiness, metrics and logs."""

import json
import os
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from annotation.models import Purpose
from catalog import jobs
from catalog.models import Job
from evaluation.alerts.watching import look_after
from evaluation.models import Watch
from evaluation.simulation.simulated import Moderators
from tests.evaluation.support import report
from tests.support import SHOP, load, pks, run, work
from tests.system.installation import wait_for, write_csv
from tests.twinsift.operations.support import Metrics
from tests.twinsift.streaming.conftest import Topic
from twinsift.operations import heartbeats
from twinsift.operations.models import Heartbeat
from twinsift.streaming import streams


def test_health_needs_no_database(client):
    assert client.get("/health/").json() == {"status": "ok"}


def test_readiness_needs_an_upgraded_database_and_the_data_folder(
    db, client, settings, tmp_path
):
    def asked():
        reply = client.get("/ready/")
        return reply.status_code, reply.json()["database"], reply.json()["data_folder"]

    assert asked() == (200, True, True)
    MigrationRecorder.Migration.objects.filter(app="operations").delete()
    assert asked() == (503, False, True)
    settings.HOME = tmp_path / "unmounted"
    assert asked() == (503, False, False)


def test_metrics_need_their_own_token(pages, settings):
    for settings.METRICS_TOKEN, given in (
        ("", ""),
        ("", "Bearer "),
        ("right", ""),
        ("right", "Bearer wróng"),
    ):
        assert (
            pages.get("/metrics/", headers={"Authorization": given}).status_code == 401
        )
    assert (
        pages.get("/metrics/", headers={"Authorization": "Bearer right"}).status_code
        == 200
    )


def test_metrics_follow_records_queues_and_stages(shop, scrape):
    load([SHOP[0], SHOP[1] | {"price": "41"}])
    jobs.cancel(jobs.submit(shop, Job.Kind.TRAIN))
    job = jobs.submit(shop, Job.Kind.RUN)
    metric = scrape()
    assert (metric("records", dataset="shop"), metric("entities")) == (8, 5)
    assert [
        metric("records_processed_total", outcome=one)
        for one in ("added", "updated", "unchanged")
    ] == [8, 1, 1]
    assert (
        metric("queue_depth", queue="long"),
        metric("queue_depth", queue="short"),
    ) == (1, 0)
    work()
    job.refresh_from_db()
    metric = scrape()
    assert (
        metric("queue_depth"),
        metric("jobs_total", kind="run"),
        metric("jobs_total", state="cancelled"),
    ) == (
        0,
        2,
        1,
    )
    assert "scoring" in job.timings
    assert {
        stage: metric("stage_seconds", kind="run", stage=stage) for stage in job.timings
    } == job.timings


def test_metrics_give_the_audit_as_the_report_does(shop, scrape):
    assert scrape()("quality") is None
    Watch.objects.create(dataset=shop, precision_target=95)
    jobs.perform_here(shop, Job.Kind.SAMPLE, purpose=Purpose.AUDIT, count=20, seed=1)
    assert scrape()("open_questions", purpose="audit") == shop.tasks.count() > 0
    truth = {pks(shop, row["id"])[0]: row["id"][0] for row in SHOP}
    Moderators(shop, truth, 0).work(Purpose.AUDIT)
    look_after(shop)
    metric, precision = scrape(), report(shop)["precision"]
    for bound in ("estimate", "low", "high"):
        assert metric("quality", figure="precision", bound=bound) == pytest.approx(
            precision[bound]
        )
    assert (metric("quality_target", figure="precision"), metric("answers_total")) == (
        0.95,
        shop.judgements.count(),
    )


def test_metrics_follow_a_stream(shop, scrape):
    streams.turn_on(shop)
    topic = Topic(shop)
    for version in (2, 1, "x"):
        topic.send(
            {"id": "f1", "source": "north", "title": "Lamp"}, version=str(version)
        )
    metric = scrape()
    assert [
        metric("stream_messages_total", outcome=one)
        for one in ("applied", "ignored", "rejected")
    ] == [1, 1, 1]
    assert (metric("unmatched_changes"), metric("outbox_items")) == (1, 5 + 1)
    run(shop)
    assert (scrape()("unmatched_changes"), scrape()("outbox_items")) == (0, 5 + 1 + 1)


def test_a_process_of_another_host_counts_until_it_is_silent(db, scrape):
    now = timezone.now()
    heartbeats.note("scheduler")
    for host, heard_at in (("near", now), ("far", now - 2 * heartbeats.SILENCE)):
        Heartbeat.objects.create(
            role="scheduler", host=host, pid=os.getpid(), heard_at=heard_at
        )
    assert (
        scrape()("processes", role="scheduler"),
        scrape()("processes", role="web"),
    ) == (2, 0)


@pytest.mark.slow
def test_every_web_process_counts_the_work_of_all_and_logs_json(twinsift, tmp_path):
    twinsift.environment |= {
        "TWINSIFT_LOG_FORMAT": "json",
        "TWINSIFT_LOG_LEVEL": "info",
    }
    twinsift.call("import", "shop", write_csv(tmp_path / "in.csv", SHOP))
    with twinsift.serving("serve") as server:
        url, link, token = (
            server.url,
            server.printed("this link:"),
            twinsift.call("token", "admin").stdout.strip(),
        )
        server.api(token, "shop")("runs/", {})
        wait_for(
            lambda: (
                "Job 1 is done" in server.output and Metrics.of(url)("processes") == 5
            )
        )
        with pytest.raises(HTTPError):
            urlopen(f"{url}/api/v1/datasets/shop/records/?q=private")
        urlopen(link).close()
        logged = [line for line in server.output.splitlines() if line.startswith("{")]
        with twinsift.serving("serve", "--web-only") as second:
            assert second.helpers() == []
            wait_for(lambda: Metrics.of(second.url)("processes", role="web") == 2)
            for metric in (Metrics.of(url), Metrics.of(second.url)):
                assert (
                    metric("jobs_total", kind="run", state="done"),
                    metric("records_processed_total"),
                ) == (1, 8)

    assert [
        line
        for line in logged
        if any(word in line for word in ("private", token, link.split("/")[-2]))
    ] == []
    entries = [json.loads(line) for line in logged]
    assert all(
        {"time", "level", "logger", "process", "message"} <= entry.keys()
        for entry in entries
    )
    [job] = (entry for entry in entries if entry.get("job") == 1)
    [request] = (entry for entry in entries if entry.get("status") == 202)
    assert (job["state"], job["dataset"], "scoring" in job["seconds"]) == (
        "done",
        "shop",
        True,
    )
    assert (
        request["method"],
        request["dataset"],
        request["process"] != job["process"],
    ) == ("POST", "shop", True)
