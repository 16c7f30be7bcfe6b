"""The three ways to new evidence: from earlier evidence, in memory, and in chunks."""

import json
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from django.conf import settings

from catalog import chunks, outages
from catalog.enrichment import Inputs
from catalog.evidence_store import SELF_TRAINED, newest_first
from catalog.folders import put_in_place, written_whole
from catalog.leases import Lease
from catalog.pairs import RECORDS_FILE
from dedup_engine.census import Census
from dedup_engine.chunked.gathering import gather_in_chunks
from dedup_engine.chunked.work import Sizes, Work
from dedup_engine.evidence import FROZEN, Evidence
from dedup_engine.frozen import Frozen
from dedup_engine.notation import doubtful_columns
from dedup_engine.pipeline import evidence_about
from dedup_engine.prepared import Prepared
from dedup_engine.schema import column_warnings
from dedup_engine.stock import lay_in
from dedup_engine.table import Table
from dedup_engine.training import self_train
from dedup_engine.updating import Update

# A smaller dataset is matched in full within seconds. Past this share of changes, the frozen statistics are too old.
LEAST_FOR_UPDATE, MOST_CHANGED = 1000, 0.1
RECIPE_FILE = "recipe"
PAIRS_PER_RECORD = 20


def gather(lease: Lease, inputs: Inputs, folder: Path, recipe: str | None = None) -> None:
    """Evidence with no `recipe` is the job's own: it builds on no other, and no other job resumes it."""
    inputs.look_up()
    doubtful = dict.fromkeys(doubtful_columns(inputs.table, inputs.settings.kinds), "doubtful")
    inputs.notes["columns"] = doubtful | column_warnings(inputs.table.columns, inputs.settings.kinds)
    inputs.embed()
    update = _update(lease, inputs, recipe) if recipe else None
    if update is None and len(inputs.table) >= settings.CHUNKED_FROM:
        work = lease.dataset.folder / "work" / folder.name if recipe else folder.with_name("work")
        with written_whole(lease, work) as draft:
            sizes = Sizes(settings.CHUNK_SIZE, PAIRS_PER_RECORD * settings.CHUNK_SIZE)
            begun = Work.begin(draft, inputs.table, inputs.settings, sizes, inputs.notes)
            _describe(begun.evidence, inputs, recipe)
        inputs.table = Table([], [], {})
        _work_through(lease, work, folder)
        return
    with written_whole(lease, folder) as draft:
        if update:
            update.write(draft, inputs.notes, lease.progress)
        else:
            _in_memory(lease, inputs, draft)
        _describe(draft, inputs, recipe)
        _self_train(lease, draft)


def finish_interrupted(lease: Lease, recipe: str) -> None:
    """Finish the chunked work that an earlier job began, even if records have changed since, or else discard it."""
    for work in lease.dataset.folder.glob("work/*"):
        if _recipe_of(work / "evidence") == recipe:
            _work_through(lease, work, lease.dataset.folder / "evidence" / work.name)
        else:
            shutil.rmtree(work, ignore_errors=True)


def _update(lease: Lease, inputs: Inputs, recipe: str) -> Update | None:
    table = inputs.table
    for earlier in newest_first(lease.dataset) if len(table) >= LEAST_FOR_UPDATE else ():
        if _recipe_of(earlier) == recipe and (earlier / FROZEN).exists():
            if not Frozen(earlier / FROZEN).fits(table, inputs.settings):
                return None
            update = Update(earlier, table)
            return update if update.changed_since_full <= MOST_CHANGED * len(table) else None
    return None


def _in_memory(lease: Lease, inputs: Inputs, draft: Path) -> None:
    prepared = Prepared(inputs.table, inputs.settings, Census.of(inputs.table.sources), lease.progress)
    with TemporaryDirectory(dir=draft.parent) as workspace:
        evidence = evidence_about(prepared, Path(workspace), lease.progress)
    evidence.notes |= inputs.notes
    evidence.save(draft)
    lay_in(draft, inputs.table, inputs.settings, prepared)


def _work_through(lease: Lease, work: Path, folder: Path) -> None:
    try:
        draft = gather_in_chunks(Work(work), partial(chunks.spread, lease), lease.progress)
        _self_train(lease, draft)
    except Exception as error:
        if outages.is_full_disk(error):  # people's answers need the room more
            shutil.rmtree(work, ignore_errors=True)
        raise
    put_in_place(lease, draft, folder)
    shutil.rmtree(work, ignore_errors=True)


def _describe(draft: Path, inputs: Inputs, recipe: str | None) -> None:
    np.save(draft / RECORDS_FILE, inputs.ids)
    inputs.album.save(draft)
    (draft / RECIPE_FILE).write_text(json.dumps(recipe), encoding="utf-8")


def _recipe_of(folder: Path) -> str | None:
    return json.loads(path.read_bytes()) if (path := folder / RECIPE_FILE).exists() else None


def _self_train(lease: Lease, draft: Path) -> None:
    self_train(Evidence.load(draft), progress=lease.progress).save(draft / SELF_TRAINED)
