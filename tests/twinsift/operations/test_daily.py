import re
import sqlite3
from contextlib import closing
from datetime import time, timedelta

import pytest
from django.db.models import F

from catalog import datasets
from catalog.models import Dataset, Job
from evaluation import alerts
from evaluation.models import Watch
from tests.support import SHOP, groups, work
from tests.system.installation import read_csv, wait_for, write_csv
from tests.twinsift.operations.support import obstruct_runs
from twinsift.operations import daily
from twinsift.operations.models import Day

DRILL = [
    {
        "id": "e2",
        "source": "north",
        "title": "Brontek D18 cordless drill",
        "price": "88",
    }
]


@pytest.fixture(autouse=True)
def _at_midnight(settings):
    settings.DAILY_AT = time(0, 0)


def let_days_pass(count=1):
    Dataset.objects.update(created_at=F("created_at") - timedelta(days=count))
    for day in Day.objects.order_by("due_at"):
        Day.objects.filter(pk=day.pk).update(due_at=day.due_at - timedelta(days=count))


def scheduler_and_workers():
    """The jobs that were done until nothing more was due."""
    done = []
    while True:
        for _tick in range(2):
            daily.advance_all()
        if not (queued := list(Job.objects.filter(state=Job.State.QUEUED))):
            return done
        work()
        done += [
            f"{job.kind} {job.state}"
            for job in Job.objects.filter(pk__in=[job.pk for job in queued])
        ]


def test_a_day_loads_matches_and_reports_once_and_runs_only_after_a_change(
    shop, inbox, api
):
    write_csv(inbox / "monday.csv", DRILL)
    assert scheduler_and_workers() == []
    let_days_pass(3)
    assert scheduler_and_workers() == ["load done", "run done", "report done"]
    assert "e1 e2" in groups(shop)
    let_days_pass()
    assert scheduler_and_workers() == ["load done", "report done"]

    second, first = (
        one["content"]
        for one in api.get("/api/v1/datasets/shop/daily-reports/").json()["results"]
    )
    assert (first["run"], first["totals"]["records"], first["imported"]["added"]) == (
        2,
        9,
        9,
    )
    assert (second["run"], second["imported"]["added"], second["alerts"]) == (2, 0, [])
    assert [
        one["name"] for one in api.get("/api/v1/datasets/shop/inbox/").json()["results"]
    ] == ["monday.csv"]


def test_it_can_be_turned_off_and_driven_through_the_api(shop, inbox, api, settings):
    def needs_run():
        return api.get("/api/v1/datasets/shop/pipeline/").json()["needs_run"]

    settings.DAILY_AT = None
    write_csv(inbox / "monday.csv", DRILL)
    let_days_pass()
    assert (scheduler_and_workers(), needs_run()) == ([], False)
    for step, is_run_needed in (
        ("inbox", True),
        ("runs", False),
        ("daily-reports", False),
    ):
        assert api.post(f"/api/v1/datasets/shop/{step}/").status_code == 202
        work()
        assert needs_run() == is_run_needed
    assert shop.daily_reports.get().content["totals"]["records"] == 9


def test_a_failed_run_is_reported_and_mailed_and_a_good_day_closes_the_alert(
    shop, inbox, settings, mailoutbox
):
    settings.EMAIL_HOST, handlers = "localhost", settings.JOB_HANDLERS
    Watch.objects.create(dataset=shop, emails="lead@example.org")
    write_csv(inbox / "monday.csv", DRILL)
    settings.JOB_HANDLERS = handlers | {"run": f"{__name__}.fill_the_disk"}
    let_days_pass()
    assert scheduler_and_workers() == ["load done", "run failed", "report done"]
    [mail] = mailoutbox
    assert "The daily pipeline failed" in mail.subject
    assert "The disk is full" in mail.body

    settings.JOB_HANDLERS = handlers
    let_days_pass()
    assert scheduler_and_workers() == ["load done", "run done", "report done"]
    reported = [
        [alert["kind"] for alert in one.content["alerts"]]
        for one in shop.daily_reports.order_by("pk")
    ]
    assert (reported, alerts.showing(shop)) == ([["daily"], []], [])


def fill_the_disk(lease):
    raise OSError("No space left on device")


def test_a_dataset_with_no_records_yet_still_tells_of_a_bad_file(
    db, inbox, settings, mailoutbox
):
    settings.EMAIL_HOST = "localhost"
    Watch.objects.create(dataset=datasets.create("shop"), emails="lead@example.org")
    (inbox / "monday.csv").write_text("id,title\n")
    let_days_pass()
    assert scheduler_and_workers() == ["load done", "report done"]
    assert "monday.csv" in mailoutbox[0].body


@pytest.mark.slow
def test_the_command_and_celery_beat_each_do_a_day(twinsift, tmp_path):
    inbox = twinsift.home / "inbox" / "shop"
    twinsift.call("import", "shop", write_csv(tmp_path / "in.csv", SHOP[:4]))
    inbox.mkdir(parents=True)
    write_csv(inbox / "monday.csv", SHOP)
    assert "Records: 8. Distinct entities: 5." in twinsift.call("daily", "shop").stderr

    write_csv(inbox / "tuesday.csv", DRILL)
    with (
        closing(sqlite3.connect(twinsift.home / "twinsift.sqlite3")) as database,
        database,
    ):
        database.execute(
            "UPDATE catalog_dataset SET created_at = datetime(created_at, '-1 day')"
        )
    with twinsift.serving("serve") as server:
        ask = server.api(twinsift.call("token", "admin").stdout.strip(), "shop")
        wait_for(lambda: ask("daily-reports/")["count"] == 2)
        assert "Traceback" not in server.output
    twinsift.call("export", "shop", "--out", tmp_path / "out.csv")
    assert (
        len(
            {
                row["cluster_id"]
                for row in read_csv(tmp_path / "out.csv")
                if row["id"] in ("e1", "e2")
            }
        )
        == 1
    )

    write_csv(inbox / "wednesday.csv", [SHOP[0] | {"price": "41"}])
    obstruct_runs(twinsift)
    done = twinsift.attempt("daily", "shop")
    assert done.returncode == 1
    assert re.search(r"1 updated.*Error: Matching: ", done.stderr, re.DOTALL)
