import pytest
from click.testing import CliRunner

from annotation import queue
from annotation.models import Purpose
from catalog.errors import Refusal
from evaluation import alerts, audits
from evaluation.models import Alert, Watch
from evaluation.simulation.simulated import Moderators
from tests import support
from tests.evaluation.support import audit, entities, label, report, sample
from twinsift.cli import quality, versions

FLATS, SHOP = "/api/v1/datasets/flats/", "/api/v1/datasets/shop/"


def call(command, *words):
    return CliRunner().invoke(command, words, catch_exceptions=False).stdout


def test_the_api_gives_the_whole_report_and_refuses_what_is_no_number(api, flats):
    assert api.get(FLATS + "curve/").json() == []
    audit(flats, 60, 30)
    assert api.get(FLATS + "report/").json() == report(flats)
    assert "are right" in api.get(FLATS + "report/html/").text
    [live] = [
        point
        for point in api.get(FLATS + "curve/").json()
        if point["threshold"] == flats.threshold
    ]
    assert live["precision"] == report(flats)["precision"]
    assert [plan["purpose"] for plan in api.get(FLATS + "plans/").json()] == [
        "audit",
        "record-audit",
    ]
    assert api.get(FLATS + "plans/?points=nan").status_code == 400
    assert api.post(FLATS + "proposals/", {"threshold": "nan"}).status_code == 400
    assert api.post(FLATS + "rollback/").status_code == 400


def test_a_search_through_the_api_counts_as_evidence(api, shop):
    sample(shop, Purpose.RECORD_AUDIT, 8)
    shop.tasks.update(listed=[])
    for task in queue.open_tasks(shop, Purpose.RECORD_AUDIT).select_related("left"):
        address = f"{SHOP}tasks/{task.token}/search/"
        assert api.post(address, {"text": " "}).status_code == 400
        if task.left.key == "a1":
            assert {
                one["id"] for one in api.post(address, {"text": "kettle"}).json()
            } == {"a2", "a3"}
        api.post(SHOP + "labels/", {"task": task.token, "label": "matches"})
    assert audits.Snapshot(shop.audits.get()).searched == 1


def test_a_better_version_passes_and_its_fixes_are_listed(api, bare_flats):
    flats = bare_flats
    label(flats, Purpose.TRAIN, 200)
    audit(flats, 400)
    before, entity = support.cluster_ids(flats), entities(flats)
    call(versions.train, "flats")
    Moderators(flats, entity).work(Purpose.COMPARE)
    call(quality.watch, "flats")
    assert call(versions.models, "flats").startswith("1*\t200 labels\tno worse\tF1 +")
    detail = api.get(FLATS + "models/1/").json()
    assert len(detail["fixes"]) > len(detail["breaks"])
    assert (detail["champion"], detail["settings"]["kinds"]) == (0, dict(flats.columns))
    assert {pair["left"]["id"] for pair in detail["fixes"]} <= before.keys()


def test_pins_are_set_changed_and_removed(api, shop):
    call(versions.pin, "shop", "a2", "a1", "same")
    pin = api.post(
        SHOP + "pins/", {"left": {"id": "a1"}, "right": {"id": "a2"}, "same": False}
    ).json()
    assert api.get(SHOP + "pins/").json()["results"] == [pin]
    assert not shop.pins.get().same
    for right in ("a1", "nobody"):
        assert (
            api.post(
                SHOP + "pins/",
                {"left": {"id": "a1"}, "right": {"id": right}, "same": True},
            ).status_code
            == 400
        )
    assert api.delete(f"{SHOP}pins/{pin['id']}/").status_code == 204
    with pytest.raises(Refusal, match="not pinned"):
        call(versions.pin, "shop", "a1", "a2", "none")


def test_watching_is_set_part_by_part_and_alerts_are_dismissed(api, shop):
    call(quality.watch, "shop", "--retrain-labels", "40", "--queue-days", "3")
    assert (
        api.patch(SHOP + "watching/", {"precision_target": 95}).json()["retrain_labels"]
        == 40
    )
    call(quality.watch, "shop", "--queue-days", "")
    for wrong in (
        {"precision_target": "nan"},
        {"audit_days": 0},
        {"emails": "nobody"},
        {"webhook": "no address"},
    ):
        assert api.patch(SHOP + "watching/", wrong).status_code == 400
    with pytest.raises(Refusal, match="recall_target"):
        call(quality.watch, "shop", "--recall-target", "101", "--retrain-labels", "5")
    watch = Watch.of(shop)
    assert (watch.retrain_labels, watch.precision_target, watch.queue_days) == (
        40,
        95,
        None,
    )

    alerts.follow(shop, Alert.Kind.DRIFT, [("largest", {"before": 3, "now": 90})])
    assert "90 records" in call(quality.watch, "shop")
    assert api.post(f"{SHOP}alerts/{shop.alerts.get().pk}/dismiss/").json()[
        "dismissed_at"
    ]
    assert call(quality.watch, "shop") == ""
