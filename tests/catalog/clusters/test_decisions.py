"""Answers and corrections: they bind at once, through third records and through every
later run.
"""

import random
from itertools import combinations, pairwise

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation import corrections, queue
from annotation.answers import adjudication, binding, judgements, undoing
from annotation.models import Purpose
from catalog.clusters import events, settled
from catalog.errors import Refusal
from dedup_engine.constraints import Constraints, contradicted
from tests.support import SHOP, author, cluster_ids, groups, load, pks, run, say

pytestmark = pytest.mark.django_db


def test_answers_bind_at_once_and_in_later_runs(shop):
    say(shop, "b1 b2", "different")
    say(shop, "c1 d1", "same")
    say(shop, "d1 e1", "same")
    at_once = cluster_ids(shop)
    assert groups(shop) == {"a1 a2 a3", "c1 d1 e1"}
    run(shop)
    assert cluster_ids(shop) == at_once


def test_answers_bind_before_any_run():
    dataset = load(SHOP)
    say(dataset, "c1 d1", "same")
    assert groups(dataset) == {"c1 d1"}


def test_unsure_settles_nothing(shop):
    say(shop, "b1 b2", "unsure")
    say(shop, "c1 d1", "unsure")
    assert groups(shop) == {"a1 a2 a3", "b1 b2"}
    assert not say(shop, "c1 d1", "same").is_held


def test_a_contradiction_is_held_with_its_chain_until_someone_chooses(shop):
    chain = [say(shop, "c1 d1", "same"), say(shop, "d1 e1", "same")]
    say(shop, "a1 e1", "different")
    held = say(shop, "c1 e1", "different")
    assert held.is_held
    assert binding.standing_against(held) == chain
    assert "c1 d1 e1" in groups(shop)

    undoing.undo(shop, chain[1], None)
    held.refresh_from_db()
    assert not held.is_held
    assert "c1 d1" in groups(shop)


def test_same_cannot_join_records_that_others_keep_apart(shop):
    chain = {say(shop, "c1 d1", "same"), say(shop, "d1 e1", "different")}
    assert set(binding.standing_against(say(shop, "c1 e1", "same"))) == chain


def test_a_split_keeps_the_id_on_the_larger_part_and_a_new_record_may_still_join(shop):
    number = cluster_ids(shop)["a1"]
    corrections.split(shop, author(), number, [pks(shop, "a1"), pks(shop, "a2 a3")])
    assert groups(shop) == {"a2 a3", "b1 b2"}
    assert cluster_ids(shop)["a2"] == number
    corrections.confirm(shop, author(), cluster_ids(shop)["b1"])
    load([{**SHOP[3], "id": "b3", "source": "west"}])
    run(shop)
    assert groups(shop) == {"a2 a3", "b1 b2 b3"}
    assert dict(shop.live_clusters.values_list("size", "confirmed")) == {
        2: True,
        3: False,
    }


def test_undoing_a_merge_restores_members_ids_and_open_tasks(shop):
    [task] = queue.add(shop, Purpose.TRAIN, [tuple(pks(shop, "a1 b1"))])
    before = cluster_ids(shop)
    merge = corrections.merge(shop, author(), before["a1"], before["b1"])
    assert groups(shop) == {"a1 a2 a3 b1 b2"}
    assert events.resolve(shop, before["b1"]) == before["a1"]
    assert task not in queue.open_tasks(shop)

    undoing.undo(shop, merge, None)
    assert cluster_ids(shop) == before
    assert events.resolve(shop, before["b1"]) == before["b1"]
    assert task in queue.open_tasks(shop)
    assert list(
        shop.events.filter(decision=merge.decision).values_list("kind", flat=True)
    ) == ["merge", "split"]


@pytest.mark.parametrize(
    "parts", [["a1 a2 a3"], ["a1", "a2"], ["a1 a2", "a2 a3"], ["a1 a2", "a3 b1"]]
)
def test_a_split_must_divide_exactly_the_members(shop, parts):
    with pytest.raises(Refusal):
        corrections.split(
            shop, author(), cluster_ids(shop)["a1"], [pks(shop, part) for part in parts]
        )
    assert not shop.judgements.exists()


def random_action(dataset, rng):
    ids = cluster_ids(dataset)
    first, second = rng.sample(sorted(ids), 2)
    members = [pks(dataset, key)[0] for key in ids if ids[key] == ids[first]]
    rng.shuffle(members)
    match rng.choice(
        [
            "same",
            "different",
            "different",
            "confirm",
            "split",
            "merge",
            "take out",
            "move",
            "rule",
        ]
    ):
        case "confirm" if len(members) > 1:
            return corrections.confirm(dataset, author(), ids[first])
        case "split" if len(members) > 1:
            return corrections.split(
                dataset, author(), ids[first], [members[:1], members[1:]]
            )
        case "merge" if ids[first] != ids[second]:
            return corrections.merge(dataset, author(), ids[first], ids[second])
        case "take out" if len(members) > 1:
            return corrections.take_out(dataset, author(), ids[first], members[0])
        case "move" if ids[first] != ids[second]:
            return corrections.move(
                dataset, author(), ids[first], members[0], ids[second]
            )
        case "rule" if (
            held := dataset.judgements.held()
            .filter(verdict__in=("same", "different"))
            .first()
        ):
            return adjudication.rule(
                dataset, author(), held.pk, rng.choice(["same", "different", "unsure"])
            )
        case verdict:
            return say(
                dataset,
                f"{first} {second}",
                "same" if verdict == "same" else "different",
            )


@pytest.mark.parametrize("seed", range(4))
def test_no_settled_decision_is_ever_broken_and_undo_restores_the_state_before(
    shop, seed
):
    rng = random.Random(seed)
    key_of = dict(shop.records.values_list("pk", "key"))
    for _step in range(30):
        before, known = cluster_ids(shop), shop.judgements.count()
        judgement = random_action(shop, rng)
        chance = rng.random()
        if chance < 0.4 and shop.judgements.count() > known:
            undoing.undo(shop, judgement, None)
            assert cluster_ids(shop) == before
        elif chance < 0.7:
            undoing.undo(shop, rng.choice(list(shop.judgements.order_by("pk"))), None)
        elif chance < 0.8:
            run(shop)
        ids, constraints = (
            cluster_ids(shop),
            Constraints(settled.as_of(shop, shop.last_change).values()),
        )
        for left, right in combinations(key_of, 2):
            assert constraints.verdict(left, right) in (
                None,
                ids[key_of[left]] == ids[key_of[right]],
            )
        for label in shop.judgements.binding():
            for statement in label.statements:
                clusters = [
                    {ids[key_of[record]] for record in group} for group in statement
                ]
                assert (
                    len(set().union(*clusters))
                    == sum(map(len, clusters))
                    == len(statement)
                )
        assert all(binding.standing_against(held) for held in shop.judgements.held())
        assert all(
            events.resolve(shop, number) for number in range(1, shop.last_cluster + 1)
        )


def test_an_id_whose_merge_was_undone_does_not_redirect_when_its_record_goes(shop):
    number = cluster_ids(shop)["d1"]
    undoing.undo(shop, say(shop, "c1 d1", "same"), None)
    load([row for row in SHOP if row["id"] != "d1"], replace_source=True)
    assert events.resolve(shop, number) is None


def test_undoing_in_the_order_of_making_restores_the_ids_too(shop):
    before = cluster_ids(shop)
    for judgement in [say(shop, "c1 d1", "same"), say(shop, "d1 e1", "same")]:
        undoing.undo(shop, judgement, None)
    assert cluster_ids(shop) == before


def test_a_long_chain_of_answers_takes_no_more_queries_than_a_short_one():
    def queries(length):
        dataset = load(
            [{"id": str(n), "title": f"Thing {n}"} for n in range(length)],
            name=f"chain{length}",
        )
        chain = [
            judgements.Answer(pair, "same")
            for pair in pairwise(dataset.records.values_list("pk", flat=True))
        ]
        with CaptureQueriesContext(connection) as captured:
            judgements.answer_all(dataset, author(), chain)
            assert say(dataset, f"0 {length - 1}", "different").is_held
        assert len(groups(dataset)) == 1
        return len(captured)

    assert queries(40) == queries(6)


@pytest.mark.parametrize("seed", range(20))
def test_constraints_admit_exactly_the_decisions_that_no_chain_contradicts(seed):
    rng, constraints, admitted = random.Random(seed), Constraints(), {}
    for key in range(25):
        records = rng.sample(range(14), rng.randint(2, 4))
        cut = rng.randint(1, len(records))
        proposed = [group for group in (records[:cut], records[cut:]) if group]
        assert constraints.add(proposed) == (not contradicted(admitted, proposed))
        if not contradicted(admitted, proposed):
            admitted[key] = proposed
    assert 0 < len(admitted) < 25
