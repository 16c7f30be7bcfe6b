"""Labelling in a spreadsheet: open tasks go out as a table, and labels come back as
one.
"""

import hashlib
import json
import re
from dataclasses import dataclass, field, replace
from functools import cache

from django.utils.translation import gettext as _

from annotation import queue
from annotation.answers import judgements
from annotation.models import ANSWERS, BLIND, Judgement, Task, Verdict
from catalog import records
from catalog.accounts.models import User
from catalog.errors import Refusal
from catalog.files.sheet import Sheet
from catalog.models import Dataset, Record, RecordVersion
from dedup_engine.schema import Kind

HEADER = (
    "task",
    "purpose",
    "left_id",
    "left_source",
    "right_id",
    "right_source",
    "label",
)
REQUIRED = ("left_id", "right_id", "label")
SIDES = ("left", "right")


def task_table(dataset: Dataset) -> tuple[list[str], list[list[str]]]:
    """The open tasks, each column of the two records side by side.

    Nothing in it shows what the matcher thinks.

    A record audit has a row for each record offered, or a single row with no right
    side.
    """
    tasks = list(queue.open_tasks(dataset).exclude(kind=Task.Kind.GROUP))
    versions = records.current_versions(
        record for task in tasks for record in task.record_ids
    )
    shown = [name for name, kind in dataset.kinds.items() if kind != Kind.ignore]
    nothing = RecordVersion(record=Record(key="", source=""), values={})
    rows = []
    for task in tasks:
        first, *others = (versions[record] for record in task.record_ids)
        for both in ((first, other) for other in others or [nothing]):
            names = [
                text
                for version in both
                for text in (version.record.key, version.record.source)
            ]
            values = [
                version.values.get(name, "") for name in shown for version in both
            ]
            rows.append([task.token, task.purpose, *names, "", *values])
    return [*HEADER, *(f"{name} ({side})" for name in shown for side in SIDES)], rows


@dataclass
class Outcome:
    stored: int = 0
    repeated: int = 0
    undone: int = 0
    blank: int = 0
    unfinished: int = 0
    contradictions: list[str] = field(default_factory=list)
    follow_ups: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        message = _(
            "Labels stored: %(stored)s. Known already: %(repeated)s. Rows left blank: "
            "%(blank)s."
        ) % vars(self)
        if self.unfinished:
            unfinished = _(
                "Record audits that stay open, since some of their rows have no "
                "label: %(unfinished)s."
            )
            message += " " + unfinished % vars(self)
        if self.undone:
            message += " " + _(
                "Undone since this file was last imported, and left so: %(undone)s."
            ) % vars(self)
        if self.contradictions:
            held = _(
                "Contradicting earlier decisions, and waiting on the Answers page: "
                "%(count)s."
            )
            message += " " + held % {"count": len(self.contradictions)}
        return " ".join([message, *self.follow_ups])


def import_labels(dataset: Dataset, sheet: Sheet, user: User | None = None) -> Outcome:
    """Store every label of a file, or none if any row is wrong."""
    header = [re.sub(r"[\s-]+", "_", name.strip().casefold()) for name in sheet.columns]
    if missing := [name for name in REQUIRED if name not in header]:
        raise Refusal(
            _("The file has no column %(names)s.") % {"names": ", ".join(missing)}
        )
    outcome = Outcome()
    # The same file again is the same request, so it brings back none of its rows that
    # were undone since.
    digest = hashlib.blake2b(
        json.dumps(sheet.rows).encode(), digest_size=12
    ).hexdigest()
    questions = _Questions(dataset)
    # For each answer: what it says, and how to name it. The rows of a record audit come
    # together in one.
    answers: list[tuple[judgements.Answer, str]] = []
    for line, cells in zip(sheet.lines, sheet.rows, strict=True):
        row = dict.fromkeys(HEADER, "") | {
            name: cell.strip() for name, cell in zip(header, cells, strict=True)
        }
        if not row["label"]:
            outcome.blank += 1
            continue
        try:
            verdict = _verdict(row["label"])
            if question := questions.read(row, verdict):
                named = _("Row %(line)s: %(left_id)s and %(right_id)s, “%(label)s”") % {
                    **row,
                    "line": line,
                }
                answers.append((judgements.Answer(question, verdict), named))
        except Refusal as refusal:
            raise Refusal(
                _("Row %(line)s: %(cause)s") % {"line": line, "cause": refusal}
            ) from None
    for task, verdicts in questions.on_records.items():
        if verdicts.keys() >= set(task.listed):
            answers.append(
                (
                    _record_answer(task, verdicts),
                    _("The duplicates of %(id)s") % {"id": task.left},
                )
            )
        else:
            outcome.unfinished += 1
    given = [
        replace(answer, request_id=f"{digest}-{place}")
        for place, (answer, _name) in enumerate(answers)
    ]
    listed = [name for _answer, name in answers]
    stored = judgements.answer_all(
        dataset, judgements.Author(user, Judgement.Channel.FILE), given
    )
    for described, (judgement, is_new) in zip(listed, stored, strict=True):
        outcome.stored += is_new
        outcome.repeated += not is_new
        outcome.undone += bool(judgement.retracted_at)
        if is_new and judgement.is_contradiction:
            outcome.contradictions.append(described)
    if any(judgement.purpose in BLIND for judgement, _is_new in stored):
        outcome.follow_ups = judgements.follow_up(dataset)
    return outcome


def _verdict(label: str) -> str:
    if label.casefold() not in ANSWERS:
        raise Refusal(
            _("the label “%(label)s” is not same, different or unsure.")
            % {"label": label}
        )
    return label.casefold()


def _record_answer(task: Task, verdicts: dict[int | None, str]) -> judgements.Answer:
    if verdicts.get(None) == Verdict.UNSURE and Verdict.SAME not in verdicts.values():
        return judgements.Answer(task, Verdict.UNSURE)
    same, unsure = (
        [record for record, verdict in verdicts.items() if record and verdict == wanted]
        for wanted in (Verdict.SAME, Verdict.UNSURE)
    )
    return judgements.Answer(task, Verdict.MATCHES, matches=same, doubtful=unsure)


class _Questions:
    """What a file's rows are about."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._task = cache(
            lambda token: (
                dataset.tasks.select_related("left", "right")
                .filter(token=token)
                .first()
            )
        )
        self._listed = cache(
            lambda task: list(Record.objects.filter(pk__in=task.listed))
        )
        # For each record audit, the verdict on each other record; on None, for the row
        # with no right side.
        self.on_records: dict[Task, dict[int | None, str]] = {}

    def read(self, row: dict[str, str], verdict: str) -> Task | queue.Pair | None:
        """The row's pair. A row of a record audit is put aside instead."""
        named = [(row[f"{side}_id"], row[f"{side}_source"]) for side in SIDES]
        if not row["task"]:
            left, right = (records.find(self._dataset, *name) for name in named)
            return left.pk, _other_than(left, right)
        task = self._task(row["task"])
        if task is None:
            raise Refusal(
                _("this dataset has no task “%(task)s”.") % {"task": row["task"]}
            )
        if task.kind == Task.Kind.RECORD:
            _check_name(task.left, *named[0])
            self._put_aside(task, *named[1], verdict)
            return None
        if task.right is None:
            raise Refusal(
                _("the task “%(task)s” is not about a pair.") % {"task": row["task"]}
            )
        if not (
            records.is_named(task.right, *named[0])
            and records.is_named(task.left, *named[1])
        ):
            _check_name(task.left, *named[0])
            _check_name(task.right, *named[1])
        return task

    def _put_aside(self, task: Task, key: str, source: str, verdict: str) -> None:
        other = None
        if key:
            listed = [
                record
                for record in self._listed(task)
                if (record.key, record.source) == (key, source)
            ]
            other = _other_than(
                task.left,
                listed[0] if listed else records.find(self._dataset, key, source),
            )
        elif verdict == Verdict.SAME:
            raise Refusal(_("it says “same”, but has no right_id."))
        if self.on_records.setdefault(task, {}).setdefault(other, verdict) != verdict:
            raise Refusal(
                _("an earlier row gives this task’s “%(id)s” another label.")
                % {"id": key}
            )


def _other_than(left: Record, right: Record) -> int:
    if left == right:
        raise Refusal(_("the id “%(id)s” is on both sides.") % {"id": left.key})
    return right.pk


def _check_name(record: Record, key: str, source: str) -> None:
    if not records.is_named(record, key, source):
        raise Refusal(
            _(
                "the id “%(id)s” is not its task's, which is %(right)s. A spreadsheet "
                "may have changed it."
            )
            % {"id": key, "right": record}
        )
