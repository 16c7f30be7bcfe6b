import random

import pytest

from annotation import queue
from annotation.models import Purpose
from annotation.team import doubts
from catalog import datasets, jobs
from catalog.clusters.pairs import ScoredPairs
from catalog.errors import Refusal
from catalog.models import Job, Record
from evaluation.simulation.simulated import Moderators
from evaluation.training import challenges, pins, trials
from evaluation.training.training_labels import training_labels
from evaluation.tuning import switches
from tests import support
from tests.evaluation.support import GENERATED, audit, entities, label
from tests.support import run


def train(dataset, **options):
    jobs.perform_here(dataset, Job.Kind.TRAIN, **options)
    return dataset.model_versions.latest("number")


def teach_nonsense(dataset, monkeypatch):
    """Shuffled labels on the best-scored pairs.

    As judgements they would contradict each other, and bind clusters.
    """
    pairs, entity = ScoredPairs.of(dataset.live_run), entities(dataset)
    ends = [
        (min(pair), max(pair))
        for pair in pairs.records_of((-pairs.scores).argsort()[:900])
    ]
    same = [entity[left] == entity[right] for left, right in ends]
    random.Random(1).shuffle(same)
    monkeypatch.setattr(
        "evaluation.training.training_labels",
        lambda _dataset: dict(zip(ends, same, strict=True)),
    )


def test_a_model_trained_on_shuffled_labels_is_stopped(flats, monkeypatch):
    audit(flats)
    teach_nonsense(flats, monkeypatch)
    assert (train(flats).verdict, flats.active_model) == ("worse", None)


@pytest.mark.parametrize("unattended", [False, True])
def test_a_version_waits_for_its_questions_and_is_used_if_no_worse(
    bare_flats, pages, unattended
):
    flats = bare_flats
    label(flats, Purpose.TRAIN, 150)
    assert (train(flats, unattended=True).verdict, flats.active_model) == (
        "unaudited",
        None,
    )
    audit(flats, 24)
    version = train(flats, unattended=unattended, then_run=True)
    asked = {task.pair for task in queue.open_tasks(flats, Purpose.COMPARE)}
    assert (version.verdict, flats.active_model, bool(asked)) == (
        "undecided",
        None,
        True,
    )
    assert not asked & training_labels(flats).keys()

    moderators = Moderators(flats, entities(flats))
    moderators.work(Purpose.COMPARE, len(asked) - 1)
    assert (flats.active_model, challenges.questions_left(version)) == (None, 1)
    assert "left in this round: 1." in pages.get("/datasets/flats/model/").text
    while moderators.work(Purpose.COMPARE):
        pass
    support.work()
    flats.refresh_from_db()
    assert (flats.live_run.model, flats.active_model.verdict) == (version, "no worse")
    right = [row[3] for row in challenges.differences(version.challenge)]
    assert right.count(True) > right.count(False)
    assert "What it fixes" in pages.get(f"/datasets/flats/model/{version.number}/").text

    assert switches.chosen_by_hand(version) is None

    switches.roll_back(flats)
    assert flats.active_model is None


def test_a_lead_can_overrule_the_gate_on_the_record(flats, pages, alice, monkeypatch):
    audit(flats)
    teach_nonsense(flats, monkeypatch)
    version = train(flats)
    pages.post("/datasets/flats/model/1/activate/")
    assert switches.chosen_by_hand(version).user == alice
    assert "Activated by hand" in pages.get("/datasets/flats/model/").text


def test_training_asks_again_about_slips_that_its_own_scores_follow(bare_flats):
    flats, entity = bare_flats, entities(bare_flats)
    label(flats, Purpose.TRAIN, 250, error_rate=0.06)

    def wrong():
        labels = training_labels(flats).items()
        return sum(
            (entity[one] == entity[other]) != same for (one, other), same in labels
        )

    before = wrong()
    assert "Doubted labels, queued" in jobs.perform_here(flats, Job.Kind.TRAIN)
    asked = list(queue.open_tasks(flats, Purpose.REVIEW).exclude(earlier=None))
    assert len(doubts.doubted(flats)) == len(asked) < 40
    for task in asked:
        same = entity[task.left_id] == entity[task.right_id]
        support.answer(flats, support.author(), task, "same" if same else "different")
    assert wrong() < before and doubts.doubted(flats) == []


def test_a_version_that_breaks_a_pin_is_not_used(flats):
    label(flats, Purpose.TRAIN, 100)
    old = ScoredPairs.of(flats.live_run)
    overturned = next(
        pair
        for pair, same in training_labels(flats).items()
        if not same and old.scores[old.index(*pair)] > 0.5
    )
    pins.pin(flats, *Record.objects.filter(pk__in=overturned), same=True)
    assert "pinned pair" in jobs.perform_here(flats, Job.Kind.TRAIN)
    assert flats.active_model is None
    pins.pin(flats, *Record.objects.filter(pk__in=overturned), same=False)
    assert train(flats).challenge.pins == [[*overturned, False, False, True]]
    assert flats.active_model.number == 2


def test_settings_on_trial_change_nothing_until_they_are_used_and_can_be_rolled_back(
    flats,
):
    columns = flats.columns
    blind = trials.changes(
        flats,
        {name: "ignore" for name in flats.kinds if name != "price"},
        neighbours=20,
    )
    with pytest.raises(Refusal, match="needs an audit"):
        train(flats, trial=blind)
    with pytest.raises(Refusal, match="nothing to try"):
        trials.changes(flats, {"price": "money"}, neighbours=flats.neighbours)
    audit(flats)
    version = train(flats, trial=blind)
    assert (version.verdict, flats.columns, flats.neighbours, flats.active_model) == (
        "worse",
        columns,
        100,
        None,
    )

    switches.activate(flats, version.number, None)
    run(flats)
    assert (flats.live_run.model, flats.columns, flats.neighbours) == (
        version,
        version.columns,
        20,
    )
    switches.roll_back(flats)
    assert (flats.columns, flats.neighbours, flats.active_model) == (columns, 100, None)


def test_weights_on_trial_choose_other_candidates(db):
    dataset = support.load(GENERATED.rows[:200], name="flats", preset="listings")
    datasets.configure(dataset, neighbours=4)
    run(dataset)
    audit(dataset, 40)
    for wrong in (
        {"weights": {"price": -1}},
        {"weights": {"colour": 2}},
        {"weights": {"price": 1}},
        {"stop_words": []},
    ):
        with pytest.raises(Refusal):
            trials.changes(dataset, **wrong)
    before = ScoredPairs.of(dataset.live_run).right.tolist()
    version = train(
        dataset, trial=trials.changes(dataset, weights={"position": 0, "price": 50})
    )
    assert dataset.options == {}
    switches.activate(dataset, version.number, None)
    run(dataset)
    assert ScoredPairs.of(dataset.live_run).right.tolist() != before
    switches.roll_back(dataset)
    assert dataset.options == {}
