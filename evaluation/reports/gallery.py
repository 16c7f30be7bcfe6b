"""The false merges and misses that an audit met, grouped by their leading reason."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from catalog import records
from catalog.display.comparison import Field, compare
from catalog.models import Dataset, Record, RecordVersion
from dedup_engine.evidence import Evidence
from dedup_engine.explain import Explainer, Reason, phrase
from evaluation.audits import Snapshot
from evaluation.stats.frame import OUTSIDE, together
from evaluation.stats.tallies import SAME, UNSURE

EXAMPLES_PER_REASON, MOST_REASONS = 4, 10


@dataclass(frozen=True)
class Shown:
    """A pair side by side, and whether people call it the same."""

    members: list[RecordVersion]
    titles: list[str]
    fields: list[Field]
    same: bool

    def as_json(self) -> dict[str, Any]:
        left, right = (name_of(member.record) for member in self.members)
        return {"left": left, "right": right, "same": self.same}


@dataclass(frozen=True)
class Group:
    reason: str
    count: int
    share: float
    examples: list[Shown]

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"examples": [pair.as_json() for pair in self.examples]}


def name_of(record: Record) -> dict[str, str]:
    return {"id": record.key, "source": record.source}


def show(dataset: Dataset, pairs: Iterable[Sequence[int]]) -> list[Shown]:
    """Of rows that start with (record, record, same)."""
    pairs, column = list(pairs), records.title_column(dataset)
    versions = records.current_versions(record for pair in pairs for record in pair[:2])
    return [
        Shown(
            both,
            [records.title(one, column) for one in both],
            compare(dataset, both),
            bool(pair[2]),
        )
        for pair in pairs
        for both in [[versions[pair[0]], versions[pair[1]]]]
    ]


def mistakes(snapshot: Snapshot, is_lead: bool = True) -> dict[str, list[Group]]:
    """The commonest reason first.

    Only a lead sees the answers that still wait for a blind second look.
    """
    hidden = set() if is_lead else snapshot.under_second_look
    frame, run, ids = (
        snapshot.frame,
        snapshot.audit.run,
        snapshot.pairs.positions.records,
    )
    left, right, verdict = snapshot.answered_pairs
    wrong = (verdict != UNSURE) & (
        together(frame.clusters, left, right) != (verdict == SAME)
    )
    left, right, same = left[wrong], right[wrong], verdict[wrong] == SAME
    rows = frame.find(left, right)
    explainer = Explainer(Evidence.load(run.evidence_folder), frame.scores)
    found: dict[bool, dict[str, list[list[int]]]] = {
        False: defaultdict(list),
        True: defaultdict(list),
    }
    for one, other, missed, row in np.c_[ids[left], ids[right], same, rows].tolist():
        is_edge = row != OUTSIDE and frame.scores[row] >= np.float32(run.threshold)
        reason = _leading_reason(
            missed, is_edge, None if row == OUTSIDE else explainer.reasons(row)
        )
        if run.adopted:
            reason = _our_view(row != OUTSIDE, is_edge)
        if one not in hidden and other not in hidden:
            found[missed][reason].append([one, other, missed])
    return {
        "false_merges": _groups(run.dataset, found[False]),
        "misses": _groups(run.dataset, found[True]),
    }


def _our_view(is_candidate: bool, is_edge: bool) -> str:
    """Another tool's reasons are not known."""
    if is_edge:
        return _("Twinsift scores them as duplicates")
    if is_candidate:
        return _("Twinsift scores them as different")
    return _("never a candidate pair")


def _leading_reason(missed: bool, is_edge: bool, reasons: list[Reason] | None) -> str:
    """What led the matcher astray."""
    if not missed and not is_edge:
        return _("joined only through other records")
    if missed and is_edge:
        return _("scored enough, but their clusters as wholes did not fit")
    if reasons is None:
        return _("never a candidate pair")
    misleading = [reason for reason in reasons if (reason.weight < 0) == missed]
    # One about a column can be checked by eye, and mended in the data.
    leading = min(misleading, key=lambda reason: not reason.column, default=None)
    return (
        phrase(leading.message, leading.column, leading.label, _)
        if leading
        else _("no single reason stands out")
    )


def _groups(dataset: Dataset, by_reason: dict[str, list[list[int]]]) -> list[Group]:
    total = sum(map(len, by_reason.values()))
    commonest = sorted(by_reason.items(), key=lambda item: -len(item[1]))[:MOST_REASONS]
    return [
        Group(
            reason,
            len(pairs),
            len(pairs) / total,
            show(dataset, pairs[:EXAMPLES_PER_REASON]),
        )
        for reason, pairs in commonest
    ]
