"""Audits, reports, tuning and training, on generated listings whose truth is known."""

import random
import sys
from collections import Counter

import numpy as np
import pytest

from annotation import corrections, queue
from annotation.models import Purpose
from annotation.queue import leases
from catalog import datasets, jobs
from catalog.errors import Refusal
from catalog.models import Job
from catalog.runs import model_versions
from evaluation import audits, reports, tuning
from evaluation.audits import Snapshot
from evaluation.audits.projections import Projection
from evaluation.training.training_labels import training_labels
from tests import support
from tests.support import author, cluster_ids, groups, load, pks, run, say, work
from twinsift.demo.listings import generate_listings

GENERATED = generate_listings(400, seed=3)
TRUTH = GENERATED.truth


@pytest.fixture
def flats(db):
    dataset = load(GENERATED.rows, name="flats")
    run(dataset)
    return dataset


def sample(dataset, purpose, count, seed=1):
    jobs.perform_here(dataset, Job.Kind.SAMPLE, purpose=purpose, count=count, seed=seed)
    return list(queue.open_tasks(dataset, purpose).select_related("left", "right"))


def answer(dataset, tasks):
    for task in tasks:
        same = TRUTH[task.left.key] == TRUTH[task.right.key]
        support.answer(dataset, author(), task, "same" if same else "different")


def report(dataset):
    dataset.refresh_from_db()
    return reports.report(dataset, audits.current(dataset))


def true_scores(dataset):
    def pairs(labels):
        return sum(size * (size - 1) // 2 for size in Counter(labels).values())

    found = cluster_ids(dataset)
    right, merged = (
        pairs((found[key], TRUTH[key]) for key in found),
        pairs(found.values()),
    )
    return {
        "precision": right / merged,
        "f1": 2 * right / (merged + pairs(TRUTH.values())),
    }


def teach(dataset, rounds=1):
    for seed in range(rounds):
        answer(dataset, sample(dataset, Purpose.TRAIN, 60, seed))
        jobs.perform_here(dataset, Job.Kind.TRAIN)
        run(dataset)


def test_training_labels_alone_measure_nothing(flats):
    answer(flats, sample(flats, Purpose.TRAIN, 40))
    figures = report(flats)
    names = (
        "run",
        "precision",
        "recall",
        "recall_among_candidates",
        "candidate_recall",
        "f1",
    )
    assert [figures[name] for name in names] == [None] * len(names)
    assert "not measured" in reports.as_text(figures)
    with pytest.raises(Refusal, match="needs an audit"):
        jobs.perform_here(flats, Job.Kind.TUNE)


def test_an_audit_of_every_merged_pair_gives_the_true_precision_of_the_frozen_clusters(
    flats,
):
    frozen = true_scores(flats)["precision"]
    merged = sum(
        size * (size - 1) // 2 for size in Counter(cluster_ids(flats).values()).values()
    )
    answer(flats, sample(flats, Purpose.AUDIT, 2 * merged))
    figures = report(flats)
    assert figures["precision"]["labels"] == merged
    assert figures["precision"]["estimate"] == pytest.approx(frozen)
    assert true_scores(flats)["precision"] > frozen, (
        "its answers correct the live clusters"
    )
    assert (figures["recall"], figures["candidate_recall"]) == (None, None)

    snapshot = audits.current(flats)
    curve = {
        point.threshold: point
        for point in Projection(snapshot, None, flats.method).points()
    }
    assert vars(curve[0.5].quality).items() <= vars(snapshot.figures).items()
    assert curve[0.1].merged_pairs > curve[0.5].merged_pairs > curve[0.98].merged_pairs


def test_sampling_again_tops_up(flats):
    first = sample(flats, Purpose.AUDIT, 40)
    both = sample(flats, Purpose.AUDIT, 40)
    assert (both[:40], len({task.pair for task in both}), flats.audits.count()) == (
        first,
        80,
        1,
    )
    answer(flats, both[:20] + both[23:50])
    assert (
        report(flats)["audit"].items()
        >= {"questions": 80, "answered": 47, "left_open": 3}.items()
    )


def test_questions_are_queued_before_the_curve_and_not_again_by_a_retry(
    flats, monkeypatch
):
    job = jobs.submit(flats, Job.Kind.SAMPLE, purpose=Purpose.AUDIT, count=40)
    with monkeypatch.context() as dying, pytest.raises(SystemExit):
        dying.setattr(Projection, "prepare", lambda *_: sys.exit())
        work()
    assert flats.tasks.filter(purpose=Purpose.AUDIT).count() == 40
    flats.jobs.filter(pk=job.pk).update(state=Job.State.QUEUED, holder=None)
    work()
    job.refresh_from_db()
    assert (job.message[:19], flats.tasks.filter(purpose=Purpose.AUDIT).count()) == (
        "40 questions queued",
        40,
    )
    assert Projection(Snapshot(flats.audits.get()), None, flats.method).exists


def test_an_audit_stays_current_and_trains_nothing_until_a_newer_one_supports_figures(
    flats,
):
    old = sample(flats, Purpose.AUDIT, 60)
    answer(flats, old[:50])
    before = report(flats)["precision"]
    for _ in range(3):
        run(flats)
    new = sample(flats, Purpose.AUDIT, 60)
    assert not set(old) & set(new)
    answer(flats, new[:2])
    figures = report(flats)
    assert (figures["run"], figures["live_run"], figures["precision"]) == (1, 4, before)
    assert "Run 4 is live now" in reports.as_text(figures)
    assert training_labels(flats) == {}

    answer(flats, new[2:])
    assert report(flats)["run"] == 4
    assert set(training_labels(flats)) == {task.pair for task in old[:50]}


def test_tuning_proposes_and_only_applying_changes_the_threshold(flats):
    datasets.configure(flats, threshold=0.02)
    run(flats)
    before = true_scores(flats)["f1"]
    answer(flats, sample(flats, Purpose.AUDIT, 300))
    jobs.perform_here(flats, Job.Kind.TUNE)
    proposal = flats.proposals.get()
    assert flats.threshold == 0.02 < proposal.threshold
    tuning.apply(flats, proposal)
    run(flats)
    assert flats.live_run.threshold == proposal.threshold
    assert true_scores(flats)["f1"] > before


def test_a_target_that_the_answers_cannot_support_is_refused(flats):
    answer(flats, sample(flats, Purpose.AUDIT, 40))
    with pytest.raises(Refusal, match=r"precision of 99\.9%"):
        jobs.perform_here(flats, Job.Kind.TUNE, min_precision=0.999)
    assert not flats.proposals.exists()


def test_training_makes_a_better_version_and_going_back_restores_its_thresholds(flats):
    before = true_scores(flats)["f1"]
    teach(flats, rounds=2)
    assert (flats.active_model.number, flats.active_model.verdict) == (2, "unaudited")
    assert flats.live_run.model == flats.active_model
    assert true_scores(flats)["f1"] > before

    datasets.configure(flats, threshold=0.8)
    model_versions.activate(flats, 1)
    assert flats.threshold == 0.5
    model_versions.activate(flats, 2)
    assert flats.threshold == 0.8


def test_a_version_for_other_columns_is_kept_flagged_and_retrained(flats):
    teach(flats)
    datasets.configure(flats, {"price": "ignore", "address": "ignore"})
    run(flats)
    assert dict(flats.model_versions.values_list("number", "outdated")) == {
        1: True,
        2: False,
    }
    assert flats.live_run.model.number == 2


@pytest.mark.parametrize("audited", [False, True])
def test_a_worse_model_is_kept_but_the_old_one_stays_active(
    flats, audited, monkeypatch
):
    from dedup_engine.model import Model

    teach(flats)
    if audited:
        answer(flats, sample(flats, Purpose.AUDIT, 200))
    # The engine resists bad labels too well to give a bad model on demand, so the
    # challenger's scores are spoilt.
    load_model = Model.load

    def spoilt(folder):
        model = load_model(folder)
        if folder.name == "draft":
            honest = model.score
            model.score = lambda evidence: np.random.default_rng(1).permutation(
                honest(evidence)
            )
        return model

    monkeypatch.setattr(Model, "load", spoilt)
    assert "is worse" in jobs.perform_here(flats, Job.Kind.TRAIN)
    challenger = flats.model_versions.get(number=2)
    assert (
        flats.active_model.number,
        challenger.verdict,
        bool(challenger.comparison),
    ) == (1, "worse", audited)


def test_training_on_one_kind_of_label_is_refused(shop):
    say(shop, "c1 d1", "different")
    with pytest.raises(Refusal, match="no “same” label"):
        jobs.perform_here(shop, Job.Kind.TRAIN)
    assert not shop.model_versions.exists()


def test_a_correction_gives_training_a_small_sample_of_its_pairs(db):
    keys = [f"r{n}" for n in range(40)]
    dataset = load([{"id": key, "title": key} for key in keys])
    parts = [pks(dataset, " ".join(keys[:25])), pks(dataset, " ".join(keys[25:]))]
    corrections.correct(dataset, author(), "split", parts)
    labels = training_labels(dataset)
    assert Counter(labels.values()) == {True: 5, False: 4}
    assert all(
        same == ((left in parts[0]) == (right in parts[0]))
        for (left, right), same in labels.items()
    )


def test_when_every_pair_is_settled_sampling_says_so(shop):
    lone = cluster_ids(shop)
    for key in ("b1", "c1", "d1", "e1"):
        corrections.merge(shop, author(), cluster_ids(shop)["a1"], lone[key])
    assert len(groups(shop)) == 1
    assert (
        jobs.perform_here(shop, Job.Kind.SAMPLE, purpose="train", count=5)
        == "No pair is left to ask about."
    )


def test_a_withdrawn_record_is_never_asked_about(flats):
    kept = random.Random(1).sample(GENERATED.rows, 300)
    load(kept, name="flats", replace_source=True)
    tasks = sample(flats, Purpose.TRAIN, 50) + sample(flats, Purpose.AUDIT, 50)
    assert len(tasks) == 100
    assert {record.key for task in tasks for record in (task.left, task.right)} <= {
        row["id"] for row in kept
    }


def test_one_late_row_of_a_new_audit_does_not_replace_a_good_one(flats):
    answer(flats, sample(flats, Purpose.AUDIT, 60))
    run(flats)
    answer(flats, sample(flats, Purpose.AUDIT, 60)[-2:])
    assert report(flats)["run"] == 1


def test_questions_that_a_colleague_holds_were_not_passed_over(flats, alice):
    tasks = sample(flats, Purpose.AUDIT, 60)
    leases.lease(flats, alice, 12, Purpose.AUDIT)
    answer(flats, tasks[12:])
    assert report(flats)["audit"]["unsure_or_skipped"] == 0


def test_confirming_a_cluster_does_not_bring_its_audited_pairs_into_training(flats):
    tasks = sample(flats, Purpose.AUDIT, 60)
    answer(flats, tasks)
    for number in flats.clusters.filter(generation=1).values_list("number", flat=True):
        corrections.confirm(flats, author(), number)
    labels = training_labels(flats)
    assert labels
    assert not labels.keys() & {task.pair for task in tasks}
