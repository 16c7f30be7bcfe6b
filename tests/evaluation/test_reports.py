import re

import pytest
from django.template.loader import render_to_string

from annotation.models import Purpose, Task
from catalog import datasets, jobs
from catalog.errors import Refusal
from catalog.models import Job
from evaluation import audits, reports, tuning
from evaluation.audits import planner
from evaluation.reports import gallery, report_pages
from evaluation.simulation.simulated import Moderators
from evaluation.tuning import switches
from tests import support
from tests.evaluation.support import GENERATED, audit, entities, label, report, sample
from tests.support import cluster_ids, load, run
from twinsift.demo.hotels import MASTER, generate_hotels


def test_the_gallery_shows_each_wrong_pair_on_its_own_side(flats):
    audit(flats, 300, 100)
    found, entity = gallery.mistakes(audits.current(flats)), entities(flats)
    for name, same in (("false_merges", False), ("misses", True)):
        shown = [pair for group in found[name] for pair in group.examples]
        assert {
            len({entity[one.record_id] for one in pair.members}) == 1 for pair in shown
        } == {same}
        counts = [group.count for group in found[name]]
        assert counts == sorted(counts, reverse=True)
    flats.tasks.update(state=Task.State.SECOND)
    assert gallery.mistakes(audits.current(flats)) == found
    for_others = reports.with_mistakes(flats, is_lead=False)
    assert (
        for_others["false_merges"]
        == for_others["misses"]
        == for_others["weighty_answers"]
        == []
    )


def test_a_slip_that_stands_for_many_pairs_is_named(flats, alice):
    tasks = sample(flats, Purpose.AUDIT, 200)
    deepest = flats.audits.get().items.order_by("stratum").last().task
    support.answer(flats, support.author(alice), deepest, "same")
    Moderators(flats, entities(flats)).work(Purpose.AUDIT, second_look=False)
    found = report(flats)
    assert {one["id"] for one in found["weighty_answers"][0]["records"]} == {
        deepest.left.key,
        deepest.right.key,
    }
    assert deepest.left.key in reports.as_text(found)
    assert (
        deepest.left.key
        in report_pages.as_html(flats)
        .partition("Answers that weigh most")[2]
        .partition("</section")[0]
    )
    pairs = [one for one in found["strata"] if one["of"] == "pairs"]
    assert sum(
        one["size"] * one["inclusion_probability"] for one in pairs
    ) == pytest.approx(len(tasks))


def test_the_report_file_loads_nothing_and_keeps_text_as_text(pages, db):
    hostile = "</script><img src=//elsewhere.example>"
    dataset = load(
        [row | {"source": hostile + row["source"]} for row in GENERATED.rows],
        name="flats",
    )
    run(dataset)
    audit(dataset, 200, 60)
    response = pages.get("/datasets/flats/quality/report.html")
    body = re.sub(
        r"<script.*?</script>|<style.*?</style>", "", response.text, flags=re.DOTALL
    )
    assert "attachment" in response["Content-Disposition"]
    assert "&lt;/script&gt;" in body
    assert not re.search(r"<(img|link|form)\b", body)
    assert pages.get("/datasets/flats/quality/report.json").json() == report(dataset)


def test_with_a_master_list_the_report_gives_the_share_of_offers_assigned_wrongly(db):
    hotels = generate_hotels(300, seed=2)
    dataset = load(hotels.rows, preset="places", reference=MASTER)
    datasets.configure(dataset, threshold=0.01)
    run(dataset)
    ids = cluster_ids(dataset)
    masters = {
        ids[row["id"]]: row["id"] for row in hotels.rows if row["source"] == MASTER
    }
    offers = [key for key in ids if ids[key] in masters and masters[ids[key]] != key]
    wrong = sum(hotels.truth[key] != hotels.truth[masters[ids[key]]] for key in offers)
    sample(dataset, Purpose.AUDIT, 1500)
    Moderators(
        dataset,
        {pk: hotels.truth[key] for pk, key in dataset.records.values_list("pk", "key")},
    ).work("audit")
    figure = report(dataset)["wrongly_assigned"]
    assert (figure["estimate"], figure["labels"]) == (
        pytest.approx(wrong / len(offers)),
        len(offers),
    )


def test_answering_what_the_planner_asks_for_brings_about_its_margin(flats):
    audit(flats, 60)
    plan = planner.plans(flats, 0.04)[0]
    assert f"about {plan.answers} more answers" in plan.sentence
    assert not plan.is_timed
    sample(flats, Purpose.AUDIT, plan.to_queue)
    assert planner.plans(flats, 0.04)[0].to_queue == 0
    Moderators(flats, entities(flats)).work(Purpose.AUDIT)
    figure = report(flats)["precision"]
    assert 0.02 < (figure["high"] - figure["low"]) / 2 < 0.06

    flats.judgements.update(seconds=30)
    plan = planner.plans(flats, 0.01)[0]
    assert (plan.is_timed, plan.minutes) == (True, -(-plan.answers // 2))


def test_the_trend_has_each_audit_and_follows_later_answers(flats):
    audit(flats, 60)
    run(flats)
    audit(flats, 60)
    assert [
        (one["run"], one["precision"]["labels"]) for one in report(flats)["trend"]
    ] == [(1, 30), (2, 30)]
    label(flats, Purpose.AUDIT, 20)
    assert report(flats)["trend"][-1]["precision"]["labels"] == 40


def test_a_proposal_foretells_the_clusters_that_split_and_rollback_restores_them(flats):
    audit(flats, 100)
    run(flats)
    before = cluster_ids(flats)
    jobs.perform_here(flats, Job.Kind.TUNE, threshold=0.97, method="binomial")
    proposal = flats.proposals.get()
    tuning.apply(flats, proposal)
    run(flats)
    after = cluster_ids(flats)
    split = {
        old
        for old in before.values()
        if len({after[key] for key in before if before[key] == old}) > 1
    }
    assert (flats.live_run.method, proposal.effects["splits"]) == (
        "binomial",
        len(split),
    )
    assert split
    assert proposal.effects["review_load"] > 0

    grouped = support.groups(flats)
    switch = switches.roll_back(flats)
    run(flats)
    assert (flats.threshold, flats.review_threshold, flats.method) == (
        0.5,
        0.25,
        "average",
    )
    assert len(set(cluster_ids(flats).values())) == len(set(before.values()))
    assert support.groups(flats) != grouped
    with pytest.raises(Refusal, match="no change"):
        switches.roll_back(flats, switch.pk)


def test_a_dearer_false_merge_gives_a_stricter_threshold(flats):
    audit(flats, 500)
    for cost in (0.05, 50):
        jobs.perform_here(flats, Job.Kind.TUNE, false_merge_cost=cost)
    cheap, dear = flats.proposals.order_by("pk")
    assert cheap.threshold <= 0.5 < dear.threshold
    with pytest.raises(Refusal, match="one goal"):
        jobs.perform_here(flats, Job.Kind.TUNE, false_merge_cost=2, min_precision=0.9)


@pytest.mark.parametrize("part", ["segment", "projected", "range", "figure"])
def test_an_estimate_is_shown_inside_its_interval(part):
    figure = {"estimate": 0.993, "low": 0.9712, "high": 0.9988, "labels": 140}
    shown = render_to_string(f"evaluation/{part}.html", {"figure": figure})
    assert re.findall(r'(?<![\d"])[\d.]+%', shown) == ["99.3%", "97.1%", "99.9%"]


def test_the_planner_remembers_its_margin(flats, pages):
    pages.get("/datasets/flats/quality/?points=7.5")
    assert "within 7.5 points" in pages.get("/datasets/flats/quality/").text


def test_tuning_keeps_its_goal_lists_every_change_and_moves_the_mark(flats, pages, api):
    audit(flats)
    for goal in (
        {"goal": "cost", "cost": 7},
        {"goal": "precision", "percent": 99.9},
        {"goal": "threshold", "threshold": 0.99},
    ):
        pages.post("/datasets/flats/quality/tune/", goal)
        support.work()
    page, proposal = (
        pages.get("/datasets/flats/quality/tuning/").text,
        flats.proposals.last(),
    )
    for kept in ('value="precision" checked', 'value="99.9"', 'name="cost" value="7"'):
        assert kept in page
    address = f"/datasets/flats/quality/proposals/{proposal.pk}/splits/"
    count = proposal.effects["splits"]
    assert address in page and count > 10
    listed = [pages.get(address, {"page": n + 1}).text for n in range(-(-count // 30))]
    assert "".join(listed).count('<td class="fill">') == count
    call = f"/api/v1/datasets/flats/proposals/{proposal.pk}/regroupings/?kind=splits"
    assert api.get(call).json()["count"] == count

    tuning.apply(flats, proposal)
    chart = pages.get("/datasets/flats/quality/").context["thresholds"]
    assert chart["mark"] == {"x": 0.99, "text": "in use"}
