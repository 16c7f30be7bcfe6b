"""A new version's verdict, which the answers to its questions can still change."""

from dataclasses import asdict

from django.db import transaction

from annotation import queue
from annotation.answers.judgements import final_answers
from annotation.models import Task
from catalog import jobs
from catalog.models import Dataset, Job, ModelVersion
from evaluation.audits import verdict_on
from evaluation.models import Challenge, ComparedPair
from evaluation.stats.gate import Contest
from evaluation.stats.tallies import SAME, UNSURE, Cell
from evaluation.tuning import switches

Verdict = ModelVersion.Verdict


def broken_pins(challenge: Challenge) -> list[list[int]]:
    """Those that the champion gets right and the challenger wrong."""
    return [pin for pin in challenge.pins if pin[3] and not pin[4]]


def give_verdict(
    version: ModelVersion, challenge: Challenge, contest: Contest | None = None
) -> None:
    """An audit outranks the clearest pairs, since labels rightly overturn some of
    those.

    A pin outranks both.
    """
    contest = contest or (challenge.contest and Contest.from_json(challenge.contest))
    comparison = contest.judge() if contest else None
    version.comparison = asdict(comparison) if comparison else None
    version.verdict = comparison.verdict if comparison else Verdict.UNAUDITED
    if broken_pins(challenge) or (
        challenge.contradicts and version.verdict != Verdict.NO_WORSE
    ):
        version.verdict = Verdict.WORSE


def may_activate(version: ModelVersion, challenge: Challenge) -> bool:
    """A trial of settings always waits for a person."""
    passed = (
        version.verdict == Verdict.NO_WORSE
        if challenge.unattended
        else version.verdict != Verdict.WORSE
    )
    return passed and not challenge.settings


def close_others(challenge: Challenge) -> None:
    """Under the lock.

    A newer version makes their questions pointless, unless it is about the active one.
    """
    dataset = challenge.version.dataset
    others = Challenge.objects.filter(version__dataset=dataset, is_open=True).exclude(
        pk=challenge.pk
    )
    others = others.exclude(pk=dataset.active_model_id or 0)
    queue.retire(
        ComparedPair.objects.filter(challenge__in=others).values_list("task", flat=True)
    )
    others.update(is_open=False)


def answered(challenge: Challenge) -> list[tuple[ComparedPair, int]]:
    """Each question that has left the queue, with its verdict.

    One that was passed over is unsure.
    """
    done = list(
        challenge.questions.filter(task__state=Task.State.ANSWERED).select_related(
            "task"
        )
    )
    given = final_answers(question.task_id for question in done)
    return [
        (question, verdict_on(question.task.pair, given.get(question.task_id)))
        for question in done
    ]


def differences(challenge: Challenge) -> list[list[int]]:
    """[record, record, same, the challenger is right] for the answered pairs that only
    one of the two merges.
    """
    asked = [
        [
            *question.task.pair,
            verdict == SAME,
            question.merged_by_challenger == (verdict == SAME),
        ]
        for question, verdict in answered(challenge)
        if verdict != UNSURE
    ]
    return list(
        {tuple(row[:2]): row for row in (*challenge.differences, *asked)}.values()
    )


def fixes_and_breaks(
    challenge: Challenge, is_lead: bool
) -> tuple[list[list[int]], list[list[int]]]:
    """Seeing which model merges a pair would bias whoever is asked about it next, so
    only a lead sees them early.
    """
    rows = differences(challenge) if is_lead or not challenge.is_open else []
    return [row for row in rows if row[3]], [row for row in rows if not row[3]]


def revisit(dataset: Dataset) -> None:
    """Judge again the versions whose questions are all answered.

    Looking sooner would spend the confidence.
    """
    waiting = ComparedPair.objects.filter(
        challenge__is_open=True, task__state=Task.State.OPEN
    ).values("challenge")
    ready = Challenge.objects.filter(version__dataset=dataset, is_open=True).exclude(
        pk__in=waiting
    )
    if ready.exists():
        with transaction.atomic():
            dataset.lock()
            for challenge in ready.select_related("version"):
                _decide(dataset, challenge)


def _decide(dataset: Dataset, challenge: Challenge) -> None:
    contest, version, answers = (
        Contest.from_json(challenge.contest or {}),
        challenge.version,
        answered(challenge),
    )
    cells = []
    for size, side in ((contest.only_old, False), (contest.only_new, True)):
        verdicts = [
            verdict
            for question, verdict in answers
            if question.merged_by_challenger == side
        ]
        cells.append(
            Cell(size, len(verdicts), verdicts.count(SAME), verdicts.count(UNSURE))
        )
    give_verdict(version, challenge, contest.with_answers(*cells))
    challenge.is_open = False
    version.save(update_fields=["verdict", "comparison"])
    challenge.save(update_fields=["is_open"])
    if (
        challenge.unattended
        and may_activate(version, challenge)
        and dataset.active_model == challenge.champion
    ):
        switches.activate(dataset, version.number, None)
        jobs.submit(dataset, Job.Kind.RUN)
