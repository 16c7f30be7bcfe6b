"""A new version's verdict, which the answers to its questions can still change."""

from dataclasses import asdict

from django.db import transaction
from django.utils.translation import gettext as _

from annotation import queue
from catalog import jobs
from catalog.models import Dataset, Job, ModelVersion
from evaluation import audits
from evaluation.comparisons import rounds
from evaluation.models import Challenge, ComparedPair
from evaluation.stats.gate import Comparison, Contest
from evaluation.stats.slips import Range
from evaluation.stats.tallies import SAME, UNSURE
from evaluation.tuning import switches

Verdict = ModelVersion.Verdict


def broken_pins(challenge: Challenge) -> list[list[int]]:
    """Those that the champion gets right and the challenger wrong."""
    return [pin for pin in challenge.pins if pin[3] and not pin[4]]


def give_verdict(
    version: ModelVersion, challenge: Challenge, comparison: Comparison | None = None
) -> None:
    """An audit outranks the clearest pairs, since labels rightly overturn some of
    those.

    A pin outranks both.
    """
    if comparison is None and challenge.contest:
        comparison = Contest.from_json(challenge.contest).judge()
    version.comparison = asdict(comparison) if comparison else None
    version.verdict = comparison.verdict if comparison else Verdict.UNAUDITED
    if broken_pins(challenge) or (
        challenge.contradicts and version.verdict != Verdict.NO_WORSE
    ):
        version.verdict = Verdict.WORSE


def may_activate(version: ModelVersion, challenge: Challenge) -> bool:
    """With no audit to go by, only a person's training does. A trial of settings always
    waits for a person.
    """
    is_trusted = version.verdict == Verdict.UNAUDITED and not challenge.unattended
    return (
        version.verdict == Verdict.NO_WORSE or is_trusted
    ) and not challenge.settings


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
    others.update(is_open=False, reserve=[])


def questions_left(version: ModelVersion) -> int:
    challenge = Challenge.objects.filter(version=version).first()
    return rounds.left(challenge) if challenge else 0


def differences(challenge: Challenge) -> list[list[int]]:
    """[record, record, same, the challenger is right] for the answered pairs that only
    one of the two merges.
    """
    asked = [
        [
            *question.task.pair,
            verdict == SAME,
            question.merged_by_second == (verdict == SAME),
        ]
        for question, verdict in rounds.answered(challenge)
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


def revisit(dataset: Dataset) -> list[str]:
    """Judge again the versions whose round of questions is answered, and say what came
    of each. Looking sooner would spend the confidence.
    """
    own = Challenge.objects.filter(version__dataset=dataset)
    ready = rounds.answered_in_full(own, "challenge").select_related("version")
    if not ready.exists():
        return []
    slips, outcomes = audits.slips(dataset), []
    with transaction.atomic():
        dataset.lock()
        for challenge in ready:
            go_on(dataset, challenge, slips)
            version, active = challenge.version, dataset.active_model
            # It was not compared with a model that someone has chosen since.
            is_due = active == challenge.champion or bool(active and active.outdated)
            if is_due and may_activate(version, challenge):
                switches.activate(dataset, version.number, None, by_hand=False)
                if challenge.then_run or challenge.unattended:
                    jobs.submit(dataset, Job.Kind.RUN)
            outcomes.append(describe(dataset, challenge))
    return outcomes


def go_on(dataset: Dataset, challenge: Challenge, slips: Range) -> None:
    """Under the lock: give the verdict of the answers so far, or ask further."""
    contest, version = Contest.from_json(challenge.contest or {}), challenge.version
    sides = rounds.sides(challenge, (contest.only_old, contest.only_new))
    give_verdict(version, challenge, contest.judge(sides, slips))
    version.save(update_fields=["verdict", "comparison"])
    is_undecided = version.verdict == Verdict.UNDECIDED
    counts = contest.next_round(sides, slips) if is_undecided else [0, 0]
    rounds.ask(dataset, challenge, counts)


def describe(dataset: Dataset, challenge: Challenge) -> str:
    version = challenge.version
    if challenge.settings:
        message = _(
            "Model %(number)s tried the new settings (%(verdict)s). Nothing changes "
            "until you use it."
        )
    elif dataset.active_model == version:
        message = _(
            "Model %(number)s is now active (%(verdict)s). Labels learnt from: "
            "%(labels)s."
        )
    elif broken_pins(challenge):
        message = _(
            "Model %(number)s gets a pinned pair wrong, so the active one stays."
        )
    elif version.verdict == Verdict.WORSE:
        message = _(
            "Model %(number)s is worse than the active one, which stays. Labels "
            "learnt from: %(labels)s."
        )
    elif version.verdict == Verdict.NO_WORSE:
        message = _(
            "Model %(number)s is no worse than the one it was compared with, but "
            "another has been chosen since."
        )
    else:
        message = _(
            "Model %(number)s is not shown to be as good (%(verdict)s), so the active "
            "one stays."
        )
    if challenge.is_open:
        message += " " + _("Questions queued to decide it: %(questions)s.")
    return message % {
        "number": version.number,
        "labels": version.same_labels + version.different_labels,
        "verdict": version.get_verdict_display().lower(),
        "questions": rounds.left(challenge),
    }
