"""Second opinions, the lead's queue, tests, and the team's figures."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from annotation import queue, team
from annotation.answers import adjudication, judgements, undoing
from annotation.models import Policy
from annotation.queue import leases
from annotation.team import krippendorff_alpha
from catalog.errors import Refusal
from tests.annotation.asking import LABELS, as_moderator, ask, give, troubles
from tests.support import author, groups, load, pks, say

pytestmark = pytest.mark.django_db


def test_a_second_person_is_asked_blind_and_never_the_first_again(
    dataset, client, alice, bob, carol
):
    [task] = ask(dataset, "c1 d1", overlap_share=1)
    give(dataset, alice, task, "same", comment="one table")
    assert (
        leases.lease(dataset, alice, 5),
        leases.work_for(dataset, alice).open["train"],
    ) == ([], 0)
    assert leases.lease(dataset, bob, 5) == [task]
    assert leases.lease(dataset, carol, 5) == []
    as_moderator(client, dataset, bob)
    assert client.get(LABELS).json()["results"] == []
    assert "one table" not in client.get("/datasets/shop/answers/").text
    give(dataset, bob, task, "same")
    assert "one table" not in client.get("/datasets/shop/answers/").text, (
        "or its absence would betray a disagreement"
    )
    as_moderator(client, dataset, carol)
    assert "one table" in client.get("/datasets/shop/answers/").text
    assert (leases.lease(dataset, carol, 5), troubles(dataset)) == ([], [])


def test_about_the_chosen_share_goes_to_a_second_person(alice, monkeypatch):
    rng = random.Random(0)
    monkeypatch.setattr("secrets.token_hex", lambda size: rng.randbytes(size).hex())
    dataset = load([{"id": str(n), "title": f"Thing {n}"} for n in range(400)])
    tasks = ask(
        dataset, *(f"{n} {n + 1}" for n in range(0, 400, 2)), overlap_share=0.25
    )
    judgements.answer_all(
        dataset, author(alice), [judgements.Answer(task, "different") for task in tasks]
    )
    assert 35 <= dataset.tasks.filter(state="second").count() <= 65


def test_a_disagreement_goes_to_a_lead_whose_ruling_binds_and_can_be_undone(
    dataset, alice, bob, carol
):
    [task] = ask(dataset, "c1 d1", overlap_share=1)
    first, second = (
        give(dataset, bob, task, "same"),
        give(dataset, carol, task, "different"),
    )
    assert (troubles(dataset), groups(dataset)) == (["disagreement"], {"c1 d1"})
    ruling = adjudication.rule(dataset, author(alice), second.pk, "different")
    assert (troubles(dataset), groups(dataset)) == ([], set())
    assert judgements.final_answers([task.pk]) == {task.pk: ruling}
    assert dataset.judgements.standing().count() == 3
    with pytest.raises(Refusal, match="decided meanwhile"):
        adjudication.rule(dataset, author(alice), second.pk, "same")
    with pytest.raises(Refusal, match="decided again"):
        judgements.change(dataset, author(bob), judgements.Answer(task, "unsure"))
    undoing.undo(dataset, ruling, alice)
    assert (troubles(dataset), groups(dataset)) == (["disagreement"], {"c1 d1"})
    assert judgements.final_answers([task.pk]) == {task.pk: first}


def test_a_skip_goes_to_someone_else_and_a_flag_to_a_lead_and_neither_is_different(
    dataset, alice, bob, carol
):
    skipped, flagged = ask(dataset, "a1 a2", "b1 b2")
    give(dataset, bob, skipped, "skip")
    give(dataset, bob, flagged, "flag", comment="no price")
    assert (leases.lease(dataset, bob, 5), leases.lease(dataset, carol, 5)) == (
        [],
        [skipped],
    )
    assert troubles(dataset) == ["flag"]
    give(dataset, carol, skipped, "skip")
    assert (troubles(dataset), leases.lease(dataset, alice, 5)) == (
        ["flag", "skip"],
        [],
    )
    assert not dataset.decisions.exists()


def test_a_lead_works_through_the_cases_from_the_page(dataset, pages, bob):
    pair, group = ask(dataset, "b1 b2", "a1 a2 a3")
    give(dataset, bob, pair, "unsure")
    give(dataset, bob, group, "flag")
    chain = [say(dataset, "c1 d1", "same", bob), say(dataset, "d1 e1", "same", bob)]
    say(dataset, "c1 e1", "different", bob)

    def rule(page, **data):
        return pages.post(
            f"/datasets/shop/adjudicate/{page.context['case'].judgement.pk}/rule/",
            data,
            follow=True,
        )

    page = rule(pages.get("/datasets/shop/adjudicate/"), verdict="same")
    page = rule(page, verdict="split", **{f"group-{pks(dataset, 'a3')[0]}": "2"})
    assert groups(dataset) == {"b1 b2", "a1 a2", "c1 d1 e1"}
    assert (page.context["case"].trouble, page.context["case"].chain) == (
        "contradiction",
        chain,
    )
    page = rule(page, verdict="different")
    assert (page.context["case"].chain, "c1 d1 e1" in groups(dataset)) == (chain, True)
    pages.post(f"/datasets/shop/answers/{chain[1].pk}/undo/")
    assert "Nothing waits for a lead" in pages.get("/datasets/shop/adjudicate/").text
    assert "c1 d1" in groups(dataset)


def test_a_lead_rules_on_the_duplicates_of_one_record(dataset, alice, bob):
    subject, *listed = pks(dataset, "a1 a2 a3 b1")
    [task] = queue.add_records(dataset, [(subject, listed)])
    unsure = give(dataset, bob, task, "unsure")
    adjudication.rule(
        dataset, author(alice), unsure.pk, "split", [[subject, listed[0]], listed[1:]]
    )
    assert (groups(dataset), troubles(dataset)) == ({"a1 a2"}, [])


def test_a_person_changes_their_own_answer_and_a_retry_of_that_counts_once(
    dataset, client, bob
):
    [task] = ask(dataset, "a1 a2 a3")
    as_moderator(client, dataset, bob)

    def send(**given):
        return client.post(
            LABELS, {"task": task.token, **given}, content_type="application/json"
        )

    send(label="same", request_id="1")
    changed = {
        "label": "split",
        "grouping": [5, 2, 5],
        "change": True,
        "request_id": "2",
    }
    assert [send(**changed).status_code for _retry in range(2)] == [201, 200]
    assert (groups(dataset), dataset.judgements.count()) == ({"a1 a3"}, 2)
    [earlier] = client.get("/datasets/shop/label/earlier/").json()["answers"]
    assert (earlier["card"]["task"], earlier["answer"]["grouping"]) == (
        task.token,
        [1, 2, 1],
    )
    assert (
        "each of the 3 records"
        in send(label="split", grouping=[1, 2], change=True).text
    )
    assert send(label="same", ruling=True).status_code == 403
    assert groups(dataset) == {"a1 a3"}


def test_only_a_lead_undoes_what_someone_else_said(dataset, client, bob, carol):
    label = say(dataset, "c1 d1", "same", carol)
    as_moderator(client, dataset, bob)
    for route in (
        f"{LABELS}{label.pk}/undo/",
        f"/datasets/shop/answers/{label.pk}/undo/",
    ):
        assert client.post(route).status_code == 403
    assert groups(dataset) == {"c1 d1"}


def test_tests_are_mixed_in_from_settled_questions_and_bind_nothing(
    dataset, alice, bob, carol
):
    known, fresh = ask(dataset, "a1 a2", "c1 d1", overlap_share=1, test_share=1)
    for person in (alice, bob):
        give(dataset, person, known, "same")
    assert leases.lease(dataset, bob, 5) == [fresh], (
        "he has answered the only known question"
    )
    leases.release(dataset, bob)
    test, task = leases.lease(dataset, carol, 5)
    assert (test.pair, task) == (known.pair, fresh)
    give(dataset, carol, test, "different")
    assert (groups(dataset), troubles(dataset)) == ({"a1 a2"}, [])
    assert team.report(dataset).people[-1].tests == team.Tally(0, 1)


def test_alpha_matches_krippendorffs_worked_example():
    """Four observers and twelve units, from "Computing Krippendorff's
    Alpha-Reliability" (2011).
    """
    units = [
        "111",
        "2232",
        "3333",
        "3333",
        "2222",
        "1234",
        "4444",
        "1121",
        "2222",
        "555",
        "11",
        "3",
    ]
    assert krippendorff_alpha(units) == pytest.approx(0.743, abs=5e-4)
    assert krippendorff_alpha(["ss", "dd"]) == 1
    assert krippendorff_alpha(["ss", "ss", "d"]) is None


def test_the_team_page_counts_pace_agreement_and_overrulings(
    dataset, pages, alice, bob, carol
):
    tasks = ask(dataset, "a1 a2", "b1 b2", "c1 d1", "c1 e1", overlap_share=1)
    for task, his, hers in zip(
        tasks,
        ["same", "same", "different", "same"],
        ["same", "same", "different", "different"],
        strict=True,
    ):
        give(dataset, bob, task, his, seconds=2)
        last = give(dataset, carol, task, hers, seconds=6)
    adjudication.rule(dataset, author(alice), last.pk, "different")
    report = pages.get("/datasets/shop/team/").context["report"]
    _lead, his, hers = report.people
    assert (report.alpha, report.answered_twice) == (pytest.approx(1 - 2 * 7 / 30), 4)
    assert (his.seconds, his.agreement, his.overruled) == (2, team.Tally(3, 4), 1)
    assert (hers.seconds, hers.agreement, hers.overruled) == (6, team.Tally(3, 4), 0)


def test_a_lead_retracts_one_persons_answers_over_a_period_and_only_those_shown(
    dataset, pages, bob, carol
):
    [task] = ask(dataset, "c1 d1")
    old = say(dataset, "a1 a2", "same", bob)
    dataset.judgements.filter(pk=old.pk).update(
        created_at=timezone.now() - timedelta(days=3)
    )
    give(dataset, bob, task, "same")
    say(dataset, "b1 b2", "same", carol)
    today = timezone.localdate()
    period = {
        "person": "bob",
        "first": today - timedelta(days=1),
        "last": today + timedelta(days=1),
    }
    shown = pages.get("/datasets/shop/team/retract/", period).context
    say(dataset, "a2 a3", "same", bob)
    pages.post(
        "/datasets/shop/team/retract/",
        {**period, "newest": shown["entries"][0].judgement.pk},
    )
    assert (shown["count"], groups(dataset)) == (1, {"a1 a2 a3", "b1 b2"})
    assert list(queue.open_tasks(dataset)) == [task]


def test_the_policy_is_typed_in_percent_and_its_guidelines_reach_the_labelling_page(
    dataset, pages
):
    policy = {
        "overlap_share": "12.5",
        "test_share": "5",
        "guidelines": "Rent is <b>never</b> sale",
    }
    assert (
        pages.post("/datasets/shop/team/", {**policy, "overlap_share": "101"})
        .context["policy"]
        .errors
    )
    assert (
        'value="12.5"' in pages.post("/datasets/shop/team/", policy, follow=True).text
    )
    assert (Policy.of(dataset).overlap_share, Policy.of(dataset).test_share) == (
        0.125,
        0.05,
    )
    assert "Rent is &lt;b&gt;never" in pages.get("/datasets/shop/label/").text
