"""Labelling in a spreadsheet: open tasks go out as a table, and labels come back as one."""

import hashlib
import json
import re
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from accounts.models import User
from annotation import judgements, queue
from annotation.models import ANSWERS, Judgement, Task
from catalog import records
from catalog.errors import Refusal
from catalog.files.reading import Sheet
from catalog.models import Dataset
from dedup_engine.schema import Kind

HEADER = ("task", "purpose", "left_id", "left_source", "right_id", "right_source", "label")
REQUIRED = ("left_id", "right_id", "label")
SIDES = ("left", "right")


def task_table(dataset: Dataset) -> tuple[list[str], list[list[str]]]:
    """The open tasks, each column of the two records side by side. Nothing in it shows what the matcher thinks."""
    tasks = list(queue.open_tasks(dataset).filter(kind=Task.Kind.PAIR))
    versions = records.current_versions(record for task in tasks for record in task.pair)
    shown = [name for name, kind in dataset.kinds.items() if kind != Kind.ignore]
    rows = []
    for task in tasks:
        both = [versions[record] for record in task.record_ids]
        names = [text for version in both for text in (version.record.key, version.record.source)]
        values = [version.values.get(name, "") for name in shown for version in both]
        rows.append([task.token, task.purpose, *names, "", *values])
    return [*HEADER, *(f"{name} ({side})" for name in shown for side in SIDES)], rows


@dataclass
class Outcome:
    stored: int = 0
    repeated: int = 0
    undone: int = 0
    blank: int = 0
    contradictions: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        message = _("%(stored)s labels stored, %(repeated)s known already, %(blank)s rows left blank.") % vars(self)
        if self.undone:
            message += " " + _("%(undone)s were undone after this file was last imported, and stay so.") % vars(self)
        if self.contradictions:
            held = _("%(count)s contradict earlier decisions, and wait on the Answers page for someone to choose.")
            message += " " + held % {"count": len(self.contradictions)}
        return message


def import_labels(dataset: Dataset, sheet: Sheet, user: User | None = None) -> Outcome:
    """Store every label of a file, or none if any row is wrong."""
    header = [re.sub(r"[\s-]+", "_", name.strip().casefold()) for name in sheet.columns]
    if missing := [name for name in REQUIRED if name not in header]:
        raise Refusal(_("The file has no column %(names)s.") % {"names": ", ".join(missing)})
    outcome = Outcome()
    # The same file again is the same request, so it brings back none of its rows that were undone since.
    digest = hashlib.blake2b(json.dumps(sheet.rows).encode(), digest_size=12).hexdigest()
    answers: list[judgements.Answer] = []
    listed = []
    for line, cells in zip(sheet.lines, sheet.rows, strict=True):
        row = dict.fromkeys(HEADER, "") | {name: cell.strip() for name, cell in zip(header, cells, strict=True)}
        if not row["label"]:
            outcome.blank += 1
            continue
        try:
            answers.append(
                judgements.Answer(_question(dataset, row), _verdict(row["label"]), f"{digest}-{len(answers)}")
            )
        except Refusal as refusal:
            raise Refusal(_("Row %(line)s: %(cause)s") % {"line": line, "cause": refusal}) from None
        listed.append(_("Row %(line)s: %(left_id)s and %(right_id)s, “%(label)s”") % {**row, "line": line})
    stored = judgements.answer_all(dataset, judgements.Author(user, Judgement.Channel.FILE), answers)
    for described, (judgement, is_new) in zip(listed, stored, strict=True):
        outcome.stored += is_new
        outcome.repeated += not is_new
        outcome.undone += bool(judgement.retracted_at)
        if is_new and judgement.is_held:
            outcome.contradictions.append(described)
    return outcome


def _verdict(label: str) -> str:
    if label.casefold() not in ANSWERS:
        raise Refusal(_("the label “%(label)s” is not same, different or unsure.") % {"label": label})
    return label.casefold()


def _question(dataset: Dataset, row: dict[str, str]) -> Task | queue.Pair:
    named = [(row[f"{side}_id"], row[f"{side}_source"]) for side in SIDES]
    if not row["task"]:
        left, right = (records.find(dataset, *name).pk for name in named)
        if left == right:
            raise Refusal(_("the id “%(id)s” is on both sides.") % {"id": named[0][0]})
        return left, right
    task = dataset.tasks.select_related("left", "right").filter(token=row["task"]).first()
    if task is None:
        raise Refusal(_("this dataset has no task “%(task)s”.") % {"task": row["task"]})
    if task.right is None:
        raise Refusal(_("the task “%(task)s” is not about a pair.") % {"task": row["task"]})
    if records.is_named(task.right, *named[0]) and records.is_named(task.left, *named[1]):
        return task
    for record, (key, source) in zip((task.left, task.right), named, strict=True):
        if not records.is_named(record, key, source):
            raise Refusal(
                _("the id “%(id)s” is not its task's, which is %(right)s. A spreadsheet may have changed it.")
                % {"id": key, "right": record}
            )
    return task
