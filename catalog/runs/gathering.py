"""New evidence: a full run, alone or with its chunks shared out, or an update of
earlier evidence.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings

from catalog import errors
from catalog.clusters.pairs import RECORDS_FILE
from catalog.jobs.folders import put_in_place, scratch_folder, written_whole
from catalog.jobs.leases import Lease
from catalog.runs import chunks, enrichment, index
from catalog.runs.enrichment import Inputs
from catalog.runs.evidence_store import (
    SELF_TRAINED,
    digest,
    evidence_folder,
    newest_first,
    recipe_of,
)
from dedup_engine.array_files import Bundle
from dedup_engine.candidates.qdrant import QdrantIndex
from dedup_engine.chunks import Chunks, table_arrays, table_from
from dedup_engine.errors import IndexUnavailable
from dedup_engine.evidence import FITTED, Evidence, fit_name
from dedup_engine.features.notation import doubtful_columns, shown_notations
from dedup_engine.matching import Matcher
from dedup_engine.pipeline import ONE_PROCESS, embedded_index, fit, match_all
from dedup_engine.schema import column_warnings
from dedup_engine.settings import Settings
from dedup_engine.sharing import SharedChunks
from dedup_engine.store.fitted import Fitted
from dedup_engine.table import Table
from dedup_engine.training import self_train
from dedup_engine.updating import Update, save_digests

# A smaller dataset is matched in full within seconds. Past this share of changes, the
# statistics have drifted.
LEAST_FOR_UPDATE, MOST_CHANGED = 1000, 0.02
RECIPE_FILE, TABLE_FILE, PLAN_FILE = "recipe", "table.arrow", "plan.json"


def current_evidence(lease: Lease, retry_lookups: bool = False) -> Path:
    """The folder of evidence for the dataset as it was last loaded, gathered now if no
    earlier job did.
    """
    # A copy, so that the folder's name still describes its content if the settings
    # change meanwhile.
    dataset = copy(lease.dataset)
    inputs = cache(lambda: Inputs(dataset, lease.progress))

    def note(**facts: object) -> None:
        dataset.other_inputs = dataset.other_inputs | facts
        with lease.writing():
            lease.dataset.note_inputs(**facts)

    if enrichment.learns_aliases(dataset):
        note(aliases=digest(inputs().learn_aliases()))
    if retry_lookups and evidence_folder(dataset).exists():
        earlier = Evidence.load(evidence_folder(dataset)).notes
        if enrichment.may_find_more(dataset, earlier):
            inputs().look_up()
            if (outcomes := enrichment.outcomes(inputs().notes)) != enrichment.outcomes(
                earlier
            ):
                note(lookups=outcomes)
    folder = evidence_folder(dataset)
    if not folder.exists():
        _finish_interrupted(lease, recipe_of(dataset))
        if not folder.exists():
            _gather(lease, inputs(), folder, recipe_of(dataset))
    return folder


def private_evidence(lease: Lease) -> Path:
    """Evidence gathered now in the job's scratch folder, for a job that may run beside
    those that keep evidence.
    """
    folder = scratch_folder(lease) / "evidence"
    inputs = Inputs(copy(lease.dataset), lease.progress)
    if enrichment.learns_aliases(lease.dataset):
        inputs.learn_aliases()
    _gather(lease, inputs, folder)
    return folder


def forget_evidence(lease: Lease) -> None:
    """Make the job gather all evidence anew.

    Another attempt at the same job goes on with what this one began.
    """
    with lease.writing():
        lease.dataset.note_inputs(full=lease.job.pk)


def _gather(
    lease: Lease, inputs: Inputs, folder: Path, recipe: str | None = None
) -> None:
    """Evidence with no `recipe` is the job's own: it builds on no other, and no other
    job resumes it.
    """
    inputs.look_up()
    inputs.notes["notations"] = shown = shown_notations(
        inputs.table, inputs.settings.kinds
    )
    doubtful = dict.fromkeys(
        doubtful_columns(inputs.table, inputs.settings.kinds, shown), "doubtful"
    )
    inputs.notes["columns"] = doubtful | column_warnings(
        inputs.table.columns, inputs.settings.kinds
    )
    inputs.embed()
    update = _update(lease, inputs, recipe) if recipe else None
    if update is None and len(inputs.table) >= settings.CHUNKED_FROM:
        work = (
            lease.dataset.folder / "work" / folder.name
            if recipe
            else folder.with_name("work")
        )
        with written_whole(lease, work) as draft:
            _describe(draft / "evidence", inputs, recipe)
            Bundle.of(table_arrays(inputs.table)).save(draft / TABLE_FILE)
            plan = {"settings": asdict(inputs.settings), "notes": inputs.notes}
            (draft / PLAN_FILE).write_text(json.dumps(plan), encoding="utf-8")
        inputs.table = Table([], [], {})
        _work_through(lease, work, folder)
        return
    with written_whole(lease, folder) as draft:
        _describe(draft, inputs, recipe)
        if update:
            evidence = update.evidence(lease.progress)
        else:
            evidence = _match_all(
                lease,
                fit(inputs.table, inputs.settings, progress=lease.progress),
                ONE_PROCESS,
            )
        _save(lease, draft, evidence, inputs.notes)


def _finish_interrupted(lease: Lease, recipe: str) -> None:
    """Finish the shared work that an earlier job began, even if records have changed
    since, or else discard it.
    """
    for work in lease.dataset.folder.glob("work/*"):
        if _stored_recipe(work / "evidence") == recipe:
            _work_through(lease, work, lease.dataset.folder / "evidence" / work.name)
        else:
            shutil.rmtree(work, ignore_errors=True)


def _update(lease: Lease, inputs: Inputs, recipe: str) -> Update | None:
    table = inputs.table
    for earlier in (
        newest_first(lease.dataset) if len(table) >= LEAST_FOR_UPDATE else ()
    ):
        if _stored_recipe(earlier) == recipe and fit_name(earlier):
            if not Fitted.load(earlier / FITTED).fits(table, inputs.settings):
                return None
            update = Update(earlier, table)
            return (
                update
                if update.changed_since_full <= MOST_CHANGED * len(table)
                else None
            )
    return None


def _work_through(lease: Lease, work: Path, folder: Path) -> None:
    plan = json.loads((work / PLAN_FILE).read_bytes())
    shared = SharedChunks(settings.CHUNK_SIZE, work, partial(chunks.spread, lease))
    try:
        chosen = Settings.from_json(plan["settings"])
        matcher = fit(
            table_from(Bundle.load(work / TABLE_FILE)), chosen, shared, lease.progress
        )
        _save(
            lease, work / "evidence", _match_all(lease, matcher, shared), plan["notes"]
        )
    except Exception as error:
        if errors.is_full_disk(error):  # people's answers need the room more
            shutil.rmtree(work, ignore_errors=True)
        raise
    put_in_place(lease, work / "evidence", folder)
    shutil.rmtree(work, ignore_errors=True)


def _match_all(lease: Lease, matcher: Matcher, how: Chunks) -> Evidence:
    with _qdrant(lease, matcher.fitted.settings.always_index) as qdrant:
        return match_all(matcher, qdrant, how, lease.progress)


@contextmanager
def _qdrant(lease: Lease, always: bool) -> Iterator[QdrantIndex | None]:
    if not settings.QDRANT_URL:
        with embedded_index(scratch_folder(lease), always) as embedded:
            yield embedded
        return
    collection = index.of_full_runs(lease.dataset, lease.job.queue)
    try:
        yield collection
    finally:
        with suppress(IndexUnavailable):  # the next run replaces it
            collection.drop()


def _describe(draft: Path, inputs: Inputs, recipe: str | None) -> None:
    draft.mkdir(exist_ok=True)
    np.save(draft / RECORDS_FILE, inputs.ids)
    save_digests(draft, inputs.table)
    inputs.album.save(draft)
    (draft / RECIPE_FILE).write_text(json.dumps(recipe), encoding="utf-8")


def _stored_recipe(folder: Path) -> str | None:
    return (
        json.loads(path.read_bytes())
        if (path := folder / RECIPE_FILE).exists()
        else None
    )


def _save(lease: Lease, draft: Path, evidence: Evidence, notes: dict[str, Any]) -> None:
    evidence.notes |= notes
    evidence.save(draft)
    self_train(evidence, progress=lease.progress).save(draft / SELF_TRAINED)
