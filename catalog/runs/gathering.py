"""New evidence: a full run, alone or with its chunks shared out, or an update of
earlier evidence.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from django.conf import settings

from catalog import errors
from catalog.clusters.pairs import RECORDS_FILE
from catalog.jobs.folders import put_in_place, scratch_folder, written_whole
from catalog.jobs.leases import Lease
from catalog.runs import chunks, enrichment, index, updates
from catalog.runs.enrichment import Inputs
from catalog.runs.evidence_store import (
    basis_of,
    digest,
    evidence_folder,
    recipe_of,
    save_basis,
)
from dedup_engine import fitting
from dedup_engine.array_files import release_memory
from dedup_engine.arrays import Ints
from dedup_engine.candidates.qdrant import QdrantIndex
from dedup_engine.chunks import ONE_PROCESS, Chunks
from dedup_engine.errors import IndexUnavailable
from dedup_engine.evidence import Evidence
from dedup_engine.matching import Matcher
from dedup_engine.pipeline import embedded_index, match_all
from dedup_engine.sharing import SharedChunks
from dedup_engine.table import Table

BEGUN, NOTES_FILE = "begun", "notes.json"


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
    if folder.exists():
        return folder
    if plan := updates.plan(dataset, lambda: inputs().complete(), lease.progress):
        with written_whole(lease, folder) as draft:
            _describe(draft, plan.inputs, plan.ids, True)
            evidence = plan.update.evidence(lease.progress)
            _save(lease, draft, evidence, plan.inputs.notes, False)
    else:
        _gather(lease, inputs(), folder, True)
    return folder


def private_evidence(lease: Lease) -> Path:
    """Evidence gathered now in the job's scratch folder, for a job that may run beside
    those that keep evidence.
    """
    folder = scratch_folder(lease) / "evidence"
    inputs = Inputs(copy(lease.dataset), lease.progress)
    if enrichment.learns_aliases(lease.dataset):
        inputs.learn_aliases()
    _gather(lease, inputs, folder, False)
    return folder


def forget_evidence(lease: Lease) -> None:
    """Make the job gather all evidence anew.

    Another attempt at the same job goes on with what this one began.
    """
    with lease.writing():
        lease.dataset.note_inputs(full=lease.job.pk)


def _gather(lease: Lease, inputs: Inputs, folder: Path, is_kept: bool) -> None:
    """Evidence that is not kept is the job's own: no other job resumes it."""
    fitting.idle_columns(inputs.table, inputs.settings)  # to refuse before any lookup
    inputs.complete()
    matcher = fitting.begin(inputs.table, inputs.settings)
    if len(inputs.table) < settings.CHUNKED_FROM:
        with written_whole(lease, folder) as draft:
            _describe(draft, inputs, inputs.ids, is_kept)
            _save(
                lease,
                draft,
                _match_all(lease, matcher, ONE_PROCESS),
                inputs.notes,
                is_kept,
            )
        return
    work = (
        lease.dataset.folder / "work" / folder.name
        if is_kept
        else folder.with_name("work")
    )
    with written_whole(lease, work) as draft:
        _describe(draft / "evidence", inputs, inputs.ids, is_kept)
        matcher.save(draft / BEGUN)
        (draft / NOTES_FILE).write_text(json.dumps(inputs.notes), encoding="utf-8")
    inputs.table = Table([], [], {})
    del matcher
    release_memory()
    _work_through(lease, work, folder, is_kept)


def _finish_interrupted(lease: Lease, recipe: str) -> None:
    """Finish the shared work that an earlier job began, even if records have changed
    since, or else discard it.
    """
    for work in lease.dataset.folder.glob("work/*"):
        if basis_of(work / "evidence").get("recipe") == recipe:
            _work_through(
                lease, work, lease.dataset.folder / "evidence" / work.name, True
            )
        else:
            shutil.rmtree(work, ignore_errors=True)


def _work_through(lease: Lease, work: Path, folder: Path, is_kept: bool) -> None:
    notes = json.loads((work / NOTES_FILE).read_bytes())
    try:
        with chunks.storage_of(lease.job) as remote:
            spread = partial(chunks.spread, lease, remote)
            shared = SharedChunks(settings.CHUNK_SIZE, work, spread)
            evidence = _match_all(lease, Matcher.load(work / BEGUN), shared)
        _save(lease, work / "evidence", evidence, notes, is_kept)
    except Exception as error:
        if errors.is_full_disk(error):  # people's answers need the room more
            shutil.rmtree(work, ignore_errors=True)
        raise
    put_in_place(lease, work / "evidence", folder)
    shutil.rmtree(work, ignore_errors=True)


def _match_all(lease: Lease, matcher: Matcher, how: Chunks) -> Evidence:
    fitting.complete(matcher, how, lease.progress)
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


def _describe(draft: Path, inputs: Inputs, ids: Ints, is_kept: bool) -> None:
    draft.mkdir(exist_ok=True)
    np.save(draft / RECORDS_FILE, ids)
    inputs.album.save(draft)
    save_basis(draft, inputs.dataset, is_kept)


def _save(
    lease: Lease, draft: Path, evidence: Evidence, notes: dict[str, Any], is_fit: bool
) -> None:
    """`is_fit` if it is a full run's that live matching may come to use."""
    evidence.notes |= notes
    evidence.save(draft)
    if is_fit and index.folder_of(lease.dataset).exists():
        name, store = evidence.matcher.fitted.name, evidence.matcher.store
        index.keep_parsed(lease.dataset, name, store, lease.progress)
