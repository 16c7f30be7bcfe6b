"""Training a model version on people's labels, and whether it may go live.

It trains on stored evidence, under the settings in use or under others on trial. `gate`
compares it with the active one, and `challenges` keeps the verdict.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from annotation.queue import Pair
from annotation.team import doubts
from catalog import jobs
from catalog.clusters.pairs import RECORDS_FILE
from catalog.clusters.positions import ABSENT, Positions
from catalog.datasets import columns
from catalog.errors import Refusal
from catalog.jobs.folders import written_whole
from catalog.jobs.leases import Lease
from catalog.models import Job, ModelVersion
from catalog.runs.gathering import current_evidence
from dedup_engine import training
from dedup_engine.errors import EngineError
from dedup_engine.evidence import Evidence
from dedup_engine.model import Model
from evaluation import audits
from evaluation.models import Challenge
from evaluation.training import challenges, examples, gate
from evaluation.training.training_labels import release_replaced_audits, training_labels
from evaluation.tuning import switches


def train(
    lease: Lease,
    then_run: bool = False,
    unattended: bool = False,
    trial: dict[str, Any] | None = None,
) -> str:
    """Train a version, and activate it if the gate lets it through.

    `trial` holds changed settings to try.
    """
    lease.progress("reading", 0)
    dataset, challenge = (
        lease.dataset,
        Challenge(unattended=unattended, then_run=then_run, settings=trial or {}),
    )
    if trial and not audits.current(dataset):
        raise Refusal(
            _(
                "Trying settings needs an audit's answers. Draw an audit and answer "
                "its questions first."
            )
        )
    labels = training_labels(dataset) if trial else _both_kinds(lease)
    release_replaced_audits(dataset)
    examples.keep(lease)
    on_trial = _evidence_under(lease, trial) if trial else None
    present = current_evidence(lease)
    version = _train_version(lease, challenge, labels, on_trial or present, present)
    if then_run and dataset.active_model == version:
        jobs.submit(dataset, Job.Kind.RUN, lease.job.user)
    message = challenges.describe(dataset, challenge)
    with lease.writing():
        suspects = 0 if trial else doubts.ask_again(dataset)
    if suspects:
        message += " " + _("Doubted labels, queued for review: %(count)s.") % {
            "count": suspects
        }
    return message


def retrain(lease: Lease, folder: Path) -> None:
    """Replace a version whose features are gone.

    If its labels no longer suffice, the run goes on without it.
    """
    versions = lease.dataset.model_versions.filter(challenge__settings={})
    newest = versions.order_by("number").last()
    if newest and Model.load(newest.folder).fits(Evidence.load(folder)):
        return  # the gate has held it back, and would hold back its like
    with suppress(Refusal, EngineError):
        _train_version(
            lease,
            Challenge(then_run=not lease.job.attended),
            _both_kinds(lease),
            folder,
            folder,
        )


def _both_kinds(lease: Lease) -> dict[Pair, bool]:
    labels = training_labels(lease.dataset)
    missing = [
        f"“{name}”"
        for same, name in ((True, "same"), (False, "different"))
        if same not in labels.values()
    ]
    if missing:
        raise Refusal(
            _(
                "There is no %(kind)s label to learn from yet. Answer more training "
                "questions; an audit's do not count."
            )
            % {"kind": _(" or ").join(missing)}
        )
    return labels


def _evidence_under(lease: Lease, settings: dict[str, Any]) -> Path:
    """The settings are changed only in memory, and only until the evidence has taken
    its copy of them.
    """
    dataset = lease.dataset
    dataset.columns = columns.with_kinds(dataset.columns, settings.get("kinds", {}))
    vars(dataset).update(
        {name: value for name, value in settings.items() if name != "kinds"}
    )
    try:
        return current_evidence(lease)
    finally:
        dataset.refresh_from_db()


def _train_version(
    lease: Lease,
    challenge: Challenge,
    labels: dict[Pair, bool],
    folder: Path,
    present: Path,
) -> ModelVersion:
    dataset, evidence = lease.dataset, Evidence.load(folder)
    rows = np.array(
        [(*pair, same) for pair, same in sorted(labels.items())], dtype=np.int64
    ).reshape(-1, 3)
    positions = np.sort(
        Positions(np.load(folder / RECORDS_FILE)).of(rows[:, :2]), axis=1
    )
    usable = positions[:, 0] != ABSENT
    gone = {
        (first, second): bool(same) for first, second, same in rows[~usable].tolist()
    }
    earlier = examples.recall(dataset, gone, evidence)
    rows, (left, right) = rows[usable], positions[usable].astype(np.int32).T
    answers = np.r_[rows[:, 2] == 1, earlier[1]]
    taught = training.Labels(left, right, rows[:, 2] == 1)
    if challenge.settings and len(set(answers)) < 2:
        rows, answers = rows[:0], answers[:0]
        model = training.self_train(evidence, progress=lease.progress)
    else:
        model = training.train(evidence, taught, lease.progress, [earlier])
    version = ModelVersion(
        dataset=dataset,
        number=dataset.model_versions.count() + 1,
        user=lease.job.user,
        columns=columns.with_kinds(
            dataset.columns, challenge.settings.get("kinds", {})
        ),
        threshold=dataset.threshold,
        review_threshold=dataset.review_threshold,
        same_labels=int(answers.sum()),
        different_labels=int((~answers).sum()),
        importance=list(model.importance().items()),
    )
    challenge.trained_under = {
        name: challenge.settings.get(name, getattr(dataset, name))
        for name in ("preset", "neighbours", "options")
    }

    def store() -> None:
        version.save()
        challenge.version = version
        challenge.save()
        if challenges.may_activate(version, challenge):
            switches.activate(dataset, version.number, lease.job.user, by_hand=False)
        check.ask(challenge)

    with written_whole(lease, version.folder, then=store) as draft:
        model.save(draft)
        np.save(draft / gate.LABELS_FILE, rows)
        if len(rows) and not challenge.settings:
            scores = training.held_out_scores(evidence, taught)
            np.savez(draft / doubts.HELD_OUT_FILE, pairs=rows[:, :2], scores=scores)
        lease.progress("comparing", 0)
        check = gate.Gate(dataset, draft, folder, present)
        check.judge(version, challenge)
    return version
