from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from annotation import queue
from annotation.models import Purpose
from catalog import datasets
from catalog.datasets import sources
from catalog.models import Job
from evaluation import alerts
from evaluation.alerts import vitals
from evaluation.alerts.watching import look_after
from evaluation.models import Alert, Watch
from tests import support
from tests.evaluation.support import GENERATED, audit, label
from tests.support import load, run


def day(rows):
    dataset = load(rows, name="flats")
    run(dataset)
    look_after(dataset)
    return dataset


def corrupted(source):
    return [
        row | {"address": "", "price": "n/a"} if row["source"] == source else row
        for row in GENERATED.rows
    ]


def test_a_large_source_is_sampled_for_missing_values_and_a_small_one_read_whole(
    db, monkeypatch
):
    monkeypatch.setattr(vitals, "MOST_READ_OF_SOURCE", 100)
    rows = [
        row
        | {
            "source": "small" if at < 30 else "large",
            "address": "" if at % 4 == 0 else row["address"],
        }
        for at, row in enumerate(GENERATED.rows)
    ]
    dataset = day(rows)
    missing = vitals.measure(dataset, dataset.live_run)["missing"]
    assert missing["small"]["address"] == 8
    assert missing["large"]["address"] == pytest.approx(92, abs=25)
    assert missing[""]["address"] == 8 + missing["large"]["address"]
    assert sources.names(dataset) == ["large", "small"]


def test_ordinary_days_raise_nothing_and_a_corrupted_source_one_alert(
    db, settings, mailoutbox, webhook
):
    settings.EMAIL_HOST, settings.ALLOW_PRIVATE_WEBHOOKS = "localhost", True
    for size in (330, 365, 400):
        dataset = day(GENERATED.rows[:size])
    Watch.objects.create(
        dataset=dataset, emails="lead@example.org", webhook=webhook.url
    )
    assert not dataset.alerts.exists()

    source = GENERATED.rows[0]["source"]
    for _day in range(2):
        day(corrupted(source))
    [alert], [mail], [posted] = dataset.alerts.all(), mailoutbox, webhook.posted
    assert f"{source}: “price” is empty in 100% of the records" in mail.body
    assert {
        (one["source"], one["column"])
        for one in posted["findings"]
        if one["name"] == "missing"
    } == {
        (source, "address"),
        (source, "price"),
    }

    day(GENERATED.rows)
    assert dataset.alerts.get().closed_at
    day(corrupted(source))
    alerts.dismiss(dataset.alerts.exclude(pk=alert.pk).get())
    day(corrupted(source))
    assert (dataset.alerts.count(), dataset.alerts.filter(closed_at=None).count()) == (
        2,
        0,
    )


def test_a_failed_channel_is_shown_and_tried_again_and_a_private_webhook_needs_leave(
    shop, pages, settings, webhook
):
    Watch.objects.create(
        dataset=shop, emails="lead@example.org", webhook=webhook.url, queue_days=2
    )
    queue.add(shop, Purpose.TRAIN, [tuple(support.pks(shop, "c1 d1"))])
    look_after(shop)
    assert not shop.alerts.exists()
    shop.tasks.update(created_at=timezone.now() - timedelta(days=3))
    look_after(shop)
    page = pages.get("/datasets/shop/quality/watching/").text
    assert all(
        words in page
        for words in (
            "waited too long: 1.",
            "address is private",
            "TWINSIFT_SMTP_URL is not set",
        )
    )
    assert webhook.posted == []

    settings.ALLOW_PRIVATE_WEBHOOKS = True
    for webhook.status in (500, 204, 204):
        look_after(shop)
    assert (len(webhook.posted), list(shop.alerts.get().unsent)) == (
        2,
        ["lead@example.org"],
    )


def test_audited_quality_alerts_when_it_is_surely_below_target_or_down(flats):
    Watch.objects.create(dataset=flats, precision_target=80)
    audit(flats, 100)
    look_after(flats)
    assert not flats.alerts.exists()
    datasets.configure(
        flats,
        {name: "ignore" for name in flats.kinds if name != "title"},
        threshold=0.05,
    )
    run(flats)
    audit(flats, 100)
    for _round in range(2):
        look_after(flats)
    assert sorted(
        flats.alerts.exclude(kind=Alert.Kind.DRIFT).values_list("kind", flat=True)
    ) == ["fall", "target"]
    assert "against a target of 80%" in " ".join(
        alerts.sentences(flats.alerts.get(kind="target"))
    )


def test_the_audit_is_topped_up_on_its_schedule_and_never_piles_up(flats):
    Watch.objects.create(dataset=flats, audit_days=7, audit_size=30)

    def open_after(days):
        Watch.objects.update(audited_at=F("audited_at") - timedelta(days=days))
        look_after(flats)
        support.work()
        return queue.open_tasks(flats, Purpose.AUDIT).count()

    assert [open_after(0), open_after(7)] == [30, 30]
    label(flats, Purpose.AUDIT, 1)
    assert [open_after(6), open_after(1)] == [0, 30]


@pytest.mark.parametrize("rule", [{"retrain_labels": 40}, {"retrain_days": 3}])
def test_retraining_comes_once_when_it_is_due(flats, rule):
    Watch.objects.create(dataset=flats, **rule)
    label(flats, Purpose.TRAIN, 25)
    look_after(flats)
    assert not flats.jobs.filter(kind=Job.Kind.TRAIN).exists()
    label(flats, Purpose.TRAIN, 25, seed=2)
    flats.created_at -= timedelta(days=3)
    for _round in range(2):
        look_after(flats)
        support.work()
    assert flats.model_versions.get().challenge.unattended


@pytest.mark.parametrize(
    "wrong",
    [{"emails": "a@b.example, nobody"}, {"webhook": "file:///x"}, {"audit_days": "0"}],
)
def test_a_wrong_setting_is_shown_and_nothing_is_saved(pages, shop, wrong):
    address = "/datasets/shop/quality/watching/"
    assert set(
        pages.post(address, {"audit_size": 60, **wrong}).context["form"].errors
    ) == set(wrong)
    assert not Watch.objects.exists()
    pages.post(address, {"audit_size": 60, "emails": "a@b.example;c@d.example"})
    assert Watch.objects.get().emails == "a@b.example, c@d.example"
