"""The Qdrant index that live matching searches. A point's id is its record's.

There is one for each full run, since vectors depend on its statistics. A marker file
says that it is complete, and up to which change.
"""

import logging
import shutil
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings
from filelock import FileLock

from catalog.clusters.pairs import RECORDS_FILE
from catalog.jobs.leases import Lease
from catalog.models import Dataset, Run
from dedup_engine.array_files import replacing
from dedup_engine.candidates.embedded import EmbeddedIndex
from dedup_engine.candidates.qdrant import QdrantIndex
from dedup_engine.errors import IndexUnavailable
from dedup_engine.evidence import FITTED, fit_name
from dedup_engine.matching import Matcher
from dedup_engine.progress import Progress, silent
from dedup_engine.store.records import Store

if TYPE_CHECKING:
    from qdrant_client import QdrantClient

# So many records are looked for when an index is opened.
PROBES = 64
PARSED = ".records"
logger = logging.getLogger(__name__)


def folder_of(dataset: Dataset) -> Path:
    return dataset.folder / "index"


def marker_of(run: Run) -> Path:
    place = "server" if settings.QDRANT_URL else "local"
    return folder_of(run.dataset) / f"{fit_name(run.evidence_folder)}.{place}"


def opened(run: Run, store: Store, progress: Progress = silent) -> QdrantIndex:
    """The index with the run's records, which `store` holds: built if any of it is
    lost, else brought up to date.
    """
    marker, ids = marker_of(run), store.ids
    marker.parent.mkdir(exist_ok=True)
    index = _index(run.dataset, marker)
    with FileLock(marker.parent / "building.lock"):
        keep_parsed(run.dataset, marker.stem, store, progress)
        store.use_parsed(parsed_folder(run.dataset, marker.stem))
        store.parse_the_rest()
        since = marker.read_text() if marker.exists() else ""
        try:
            exists = bool(since) and index.exists()
            if exists and int(since) < run.change:
                changed = run.dataset.records.filter(
                    changed__gt=int(since), changed__lte=run.change
                )
                some = np.array(changed.values_list("pk", flat=True), dtype=np.int64)
                index.delete(some[~store.holds(some)].tolist())
                index.fill(store.vectors, some[store.holds(some)], progress)
            if not (exists and _is_whole(index, run, store)):
                # First, so that a crash leaves it marked as incomplete.
                marker.write_text("")
                index.create(store.queries(ids[:0]).dense.shape[1])
                index.fill(store.vectors, ids, progress)
        except BaseException:
            index.close()
            raise
        with replacing(marker) as file:
            file.write(str(run.change).encode())
    return index


def parsed_folder(dataset: Dataset, fit: str) -> Path:
    return folder_of(dataset) / f"{fit}{PARSED}"


def keep_parsed(dataset: Dataset, fit: str, store: Store, progress: Progress) -> None:
    """Beside the index, so that live matching need not parse its candidates."""
    if not (folder := parsed_folder(dataset, fit)).exists():
        store.write_parsed(draft := folder.with_suffix(".draft"), progress)
        draft.rename(folder)


def _is_whole(index: QdrantIndex, run: Run, store: Store) -> bool:
    later = dict(
        run.dataset.records.filter(changed__gt=run.change).values_list(
            "pk", "withdrawn"
        )
    )
    unchanged = np.setdiff1d(store.ids, list(later))
    probes = store.queries(unchanged[:: len(unchanged) // PROBES + 1])
    try:
        return index.count() + sum(later.values()) >= len(store.ids) and index.answers(
            probes
        )
    except IndexUnavailable:
        if index.is_shared:  # a server that is away has lost nothing
            raise
        return False


def is_complete(marker: Path) -> bool:
    try:
        return marker.stat().st_size > 0
    except FileNotFoundError:
        return False


def prepare_for(lease: Lease, run: Run) -> None:
    """Where live matching is in use, a full run builds its index first, so that
    matching goes on without a pause.
    """
    live = lease.dataset.live_run
    if live and folder_of(lease.dataset).exists() and marker_of(run) != marker_of(live):
        store = Matcher.load(run.evidence_folder / FITTED).store
        store.renumber(np.load(run.evidence_folder / RECORDS_FILE))
        try:
            opened(run, store, lease.progress).close()
        except IndexUnavailable as error:  # no reason to hold back the clusters
            logger.warning(
                "The live matcher will have to build its index itself. %s", error
            )


def prune(dataset: Dataset, keep_live: bool = True) -> None:
    markers = [
        *folder_of(dataset).glob("*.local"),
        *(folder_of(dataset).glob("*.server") if settings.QDRANT_URL else ()),
    ]
    parsed = [
        *folder_of(dataset).glob(f"*{PARSED}"),
        *folder_of(dataset).glob("*.draft"),
    ]
    live = dataset.live_run if keep_live and (markers or parsed) else None
    for folder in parsed:
        if not (live and folder.stem == marker_of(live).stem):
            shutil.rmtree(folder, ignore_errors=True)
    for marker in set(markers) - {live and marker_of(live)}:
        _index(dataset, marker).drop()
        marker.unlink(missing_ok=True)
    if settings.QDRANT_URL and not keep_live:  # what a killed run left
        for queue in set(dataset.jobs.values_list("queue", flat=True)):
            of_full_runs(dataset, queue).drop()


def of_full_runs(dataset: Dataset, queue: str) -> QdrantIndex:
    """The collection on the server that a full run searches.

    A dataset runs one job of each queue at a time.
    """
    return _collection(dataset, f"run-{queue}")


def _collection(dataset: Dataset, name: str) -> QdrantIndex:
    from dedup_engine.candidates.server import ServerIndex

    return ServerIndex(
        client(),
        f"twinsift-{dataset.uid.hex}-{name}",
        settings.QDRANT_SHARDS,
        settings.QDRANT_REPLICAS,
    )


def _index(dataset: Dataset, marker: Path) -> QdrantIndex:
    if marker.suffix == ".server":
        return _collection(dataset, marker.stem)
    return EmbeddedIndex(marker.with_suffix(""))


def client(timeout: int = 60) -> "QdrantClient":
    return _client(settings.QDRANT_URL, settings.QDRANT_API_KEY, timeout)


@cache
def _client(url: str, key: str, timeout: int) -> "QdrantClient":
    from qdrant_client import QdrantClient

    return QdrantClient(
        url=url,
        port=None,
        api_key=key or None,
        timeout=timeout,
        check_compatibility=False,
    )
