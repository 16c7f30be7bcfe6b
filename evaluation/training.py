"""Training a new model version on people's labels."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from django.utils.translation import gettext as _

from annotation.queue import Pair
from catalog import jobs, model_versions
from catalog.errors import Refusal
from catalog.evidence_store import current_evidence
from catalog.folders import written_whole
from catalog.leases import Lease
from catalog.models import Job, ModelVersion
from catalog.pairs import RECORDS_FILE
from catalog.positions import ABSENT, Positions
from dedup_engine import training
from dedup_engine.errors import EngineError
from dedup_engine.evidence import Evidence
from evaluation import gate
from evaluation.training_labels import release_replaced_audits, training_labels

SHOWN_FEATURES = 12


def train(lease: Lease, then_run: bool = False) -> str:
    """Train a version, and activate it unless the gate finds it worse."""
    lease.progress("reading", 0)
    labels = _both_kinds(lease)
    release_replaced_audits(lease.dataset)
    version = _train_version(lease, current_evidence(lease), labels)
    facts = {"number": version.number, "labels": version.same_labels + version.different_labels}
    if version.verdict == ModelVersion.Verdict.WORSE:
        return (
            _("Model %(number)s learnt from %(labels)s labels, but is worse than the active one, which stays.") % facts
        )
    if then_run:
        jobs.submit(lease.dataset, Job.Kind.RUN, lease.job.user)
    facts["verdict"] = version.get_verdict_display().lower()  # type: ignore[assignment]
    return _("Model %(number)s learnt from %(labels)s labels and is now active (%(verdict)s).") % facts


def retrain(lease: Lease, folder: Path, **_signal: object) -> None:
    """Replace a version whose features are gone. If its labels no longer suffice, the run goes on without it."""
    with suppress(Refusal, EngineError):
        _train_version(lease, folder, _both_kinds(lease))


def _both_kinds(lease: Lease) -> dict[Pair, bool]:
    labels = training_labels(lease.dataset)
    missing = [f"“{name}”" for same, name in ((True, "same"), (False, "different")) if same not in labels.values()]
    if missing:
        raise Refusal(
            _("There is no %(kind)s label to learn from yet. Answer more training questions; an audit's do not count.")
            % {"kind": _(" or ").join(missing)}
        )
    return labels


def _train_version(lease: Lease, folder: Path, labels: dict[Pair, bool]) -> ModelVersion:
    dataset, evidence = lease.dataset, Evidence.load(folder)
    ids = np.load(folder / RECORDS_FILE)
    rows = np.array([(*pair, same) for pair, same in sorted(labels.items())], dtype=np.int64)
    positions = np.sort(Positions(ids).of(rows[:, :2]), axis=1)
    present = positions[:, 0] != ABSENT
    rows, (left, right) = rows[present], positions[present].astype(np.int32).T
    model = training.train(evidence, training.Labels(left, right, rows[:, 2] == 1), progress=lease.progress)
    version = ModelVersion(
        dataset=dataset,
        number=dataset.model_versions.count() + 1,
        user=lease.job.user,
        columns=dataset.columns,
        threshold=dataset.threshold,
        review_threshold=dataset.review_threshold,
        same_labels=int(rows[:, 2].sum()),
        different_labels=int((1 - rows[:, 2]).sum()),
        importance=sorted(model.importance().items(), key=lambda item: -item[1])[:SHOWN_FEATURES],
    )

    def store() -> None:
        version.save()
        if version.verdict != ModelVersion.Verdict.WORSE:
            model_versions.activate(dataset, version.number)

    with written_whole(lease, version.folder, then=store) as draft:
        model.save(draft)
        np.save(draft / gate.LABELS_FILE, rows)
        lease.progress("comparing", 0)
        version.verdict, version.comparison = gate.judge(dataset, draft, evidence)
    return version
