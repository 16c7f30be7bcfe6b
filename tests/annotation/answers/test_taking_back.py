"""Taking work back takes back its effects, and no disagreement."""

import random
from itertools import combinations

import pytest

from annotation import corrections, team
from annotation.answers import adjudication, judgements, undoing
from annotation.team import doubts
from catalog.clusters.pairs import ScoredPairs
from dedup_engine.model import Model
from tests.annotation.asking import LABELS, as_moderator, ask, give, troubles
from tests.annotation.scored import among, scored
from tests.support import author, cluster_ids, groups, load, pks, run, say

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("seed", range(5))
def test_undoing_answers_after_a_run_restores_the_clusters(seed, monkeypatch):
    rng, keys = random.Random(seed), "abcdefghijkl"
    near = [pair for pair in combinations(keys, 2) if ord(pair[1]) - ord(pair[0]) < 3]
    dataset = scored({" ".join(pair): rng.uniform(0.3, 1) for pair in near})
    scores = ScoredPairs.of(dataset.live_run).scores.copy()
    monkeypatch.setattr(Model, "score", lambda *_: scores)
    before = groups(dataset)
    for _round in range(4):
        pair = " ".join(rng.choice(near))
        said = say(dataset, pair, rng.choice(["same", "different"]))
        run(dataset)
        undoing.undo(dataset, said, None)
        assert groups(dataset) == before, pair


@pytest.fixture
def four(alice):
    """A cluster of a, b, c and d, from which Alice has split d."""
    dataset = scored(among("a b c d", 0.99), alone=1)
    parts = [pks(dataset, "a b c"), pks(dataset, "d")]
    corrections.split(dataset, author(alice), cluster_ids(dataset)["a"], parts)
    return dataset


@pytest.mark.parametrize(
    ("step", "after"),
    [
        ("split", {"a b"}),
        ("take-out", {"a b"}),
        ("d", {"a b", "c d"}),
        ("z0", {"a b", "c z0"}),
    ],
)
def test_a_second_step_continues_ones_own_split_and_is_undone_alone(
    four, alice, step, after
):
    ids, [c], by = cluster_ids(four), pks(four, "c"), author(alice)
    if step == "split":
        second = corrections.split(four, by, ids["a"], [pks(four, "a b"), [c]])
    elif step == "take-out":
        second = corrections.take_out(four, by, ids["a"], c)
    else:
        second = corrections.move(four, by, ids["a"], c, ids[step])
    assert (second.is_held, groups(four), troubles(four)) == (False, after, [])
    assert say(four, "a d", "same").is_held, "the first step still binds"
    undoing.undo(four, second, alice)
    assert groups(four) == {"a b c"}


def test_a_second_step_keeps_what_the_first_said_of_a_withdrawn_record(four, alice):
    rows = [{"id": key, "title": f"Vortex steel kettle model {key}"} for key in "abcd"]
    load([rows[0], *rows[2:]], replace_source=True, force=True)
    corrections.take_out(four, author(alice), cluster_ids(four)["a"], *pks(four, "c"))
    load(rows)
    assert groups(four) == {"a b"}


@pytest.mark.parametrize("giving_way", ["second", "first", "both"])
def test_a_disagreement_reaches_a_lead_whoever_gives_way(
    dataset, alice, bob, carol, giving_way
):
    [task] = ask(dataset, "c1 d1", overlap_share=1)
    first, second = (
        give(dataset, bob, task, "same"),
        give(dataset, carol, task, "different"),
    )
    if giving_way == "both":
        for one in (first, second):
            one.refresh_from_db()
            undoing.undo(dataset, one, one.user)
        give(dataset, bob, task, "same")
        give(dataset, carol, task, "same")
    else:
        user, verdict = (
            (carol, "same") if giving_way == "second" else (bob, "different")
        )
        judgements.change(dataset, author(user), judgements.Answer(task, verdict))
    assert troubles(dataset) == ["disagreement"]
    assert [one.agreement.hits for one in team.report(dataset).people] == [0, 0]
    waiting = dataset.judgements.for_lead().get()
    case = adjudication.case_of(waiting)
    assert {one.verdict for one in case.answers + case.recanted} == {
        "same",
        "different",
    }
    adjudication.rule(dataset, author(alice), waiting.pk, "same")
    assert (troubles(dataset), groups(dataset)) == ([], {"c1 d1"})


def test_a_disagreement_ends_when_a_lead_retracts_one_side(dataset, alice, bob, carol):
    [task] = ask(dataset, "c1 d1", overlap_share=1)
    careless = give(dataset, bob, task, "same")
    give(dataset, carol, task, "different")
    undoing.undo(dataset, careless, alice)
    assert (troubles(dataset), groups(dataset)) == ([], set())


@pytest.mark.parametrize("asked_by", ["overlap", "doubt"])
def test_a_second_opinion_is_not_told_that_it_disagrees(
    client, api, bob, carol, asked_by
):
    dataset = scored({"a b": 0.99})
    if asked_by == "overlap":
        [task] = ask(dataset, "a b", overlap_share=1)
        give(dataset, bob, task, "different")
    else:
        say(dataset, "a b", "different", bob)
        doubts.ask_again(dataset)
        task = dataset.tasks.get(cause="doubted")
    as_moderator(client, dataset, carol)
    reply = client.post(
        LABELS, {"task": task.token, "label": "same"}, "application/json"
    )
    assert reply.json()["held"] is False
    listed = client.get(LABELS).json()["results"]
    assert [(one["user"], one["held"]) for one in listed] == [("carol", False)]
    page = client.get("/datasets/shop/answers/").text
    assert not any(word in page for word in ("Held", "bob", "cannot all be right"))
    assert [one["held"] for one in api.get(LABELS).json()["results"]] == [False, True]
