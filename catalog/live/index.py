"""The Qdrant index that live matching searches. A point's id is its record's.

There is one for each full run, since vectors depend on its statistics. A marker file says that it is complete, and
up to which change.
"""

import logging
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings
from filelock import FileLock

from catalog.leases import Lease
from catalog.models import Dataset, Run
from catalog.pairs import RECORDS_FILE
from catalog.positions import ABSENT, Positions
from dedup_engine.array_files import replacing
from dedup_engine.arrays import Ints
from dedup_engine.errors import IndexUnavailable
from dedup_engine.evidence import Evidence, frozen_name
from dedup_engine.progress import Progress, silent

if TYPE_CHECKING:
    from qdrant_client import QdrantClient

    from dedup_engine.indexes.qdrant import QdrantIndex

BLOCK = 5000
# Each optimising closes a segment of the embedded index. One large segment takes several times the memory.
BLOCKS_PER_SEGMENT = 20

logger = logging.getLogger(__name__)


def folder_of(dataset: Dataset) -> Path:
    return dataset.folder / "index"


def marker_of(run: Run) -> Path:
    return folder_of(run.dataset) / f"{frozen_name(run.evidence_folder)}.{'server' if settings.QDRANT_URL else 'local'}"


def opened(run: Run, progress: Progress = silent) -> "QdrantIndex":
    """The index with the run's records in it: built if any of it is missing, and else brought up to date."""
    marker, evidence = marker_of(run), Evidence.load(run.evidence_folder)
    marker.parent.mkdir(exist_ok=True)
    index, positions = _index(run.dataset, marker), Positions(np.load(run.evidence_folder / RECORDS_FILE))
    with FileLock(marker.parent / "building.lock"):
        since = marker.read_text() if marker.exists() else ""
        try:
            exists = bool(since) and index.exists()
            if exists and int(since) < run.change:
                changed = run.dataset.records.filter(changed__gt=int(since), changed__lte=run.change)
                ids = np.array(changed.values_list("pk", flat=True), dtype=np.int64)
                at = positions.of(ids)
                index.delete(ids[at == ABSENT].tolist())
                _add(index, evidence, positions, at[at != ABSENT], progress)
            withdrawn = run.dataset.records.filter(changed__gt=run.change, withdrawn=True)
            if not exists or index.count() + withdrawn.count() < len(positions):
                marker.write_text("")
                index.create(evidence.points.dense.shape[1])
                _add(index, evidence, positions, np.arange(len(positions)), progress)
        except BaseException:
            index.close()
            raise
        with replacing(marker) as file:
            file.write(str(run.change).encode())
    return index


def is_complete(marker: Path) -> bool:
    try:
        return marker.stat().st_size > 0
    except FileNotFoundError:
        return False


def prepare_for(lease: Lease, run: Run) -> None:
    """Where live matching is in use, a full run builds its index first, so that matching goes on without a pause."""
    live = lease.dataset.live_run
    if live and folder_of(lease.dataset).exists() and marker_of(run) != marker_of(live):
        try:
            opened(run, lease.progress).close()
        except IndexUnavailable as error:  # no reason to hold back the clusters
            logger.warning("The live matcher will have to build its index itself. %s", error)


def prune(dataset: Dataset, keep_live: bool = True) -> None:
    markers = [
        *folder_of(dataset).glob("*.local"),
        *(folder_of(dataset).glob("*.server") if settings.QDRANT_URL else ()),
    ]
    live = dataset.live_run if keep_live and markers else None
    for marker in set(markers) - {live and marker_of(live)}:
        _index(dataset, marker).drop()
        marker.unlink(missing_ok=True)


def _add(index: "QdrantIndex", evidence: Evidence, positions: Positions, rows: Ints, progress: Progress) -> None:
    from dedup_engine.vectors import MOST_HOLDERS

    # No query holds these, and among a million records they are three quarters of the text. The margin is for chance.
    common = evidence.points.text.held_by_over(1.1 * MOST_HOLDERS) if len(rows) > MOST_HOLDERS else rows[:0]
    for number, start in enumerate(range(0, len(rows), BLOCK)):
        if number and number % BLOCKS_PER_SEGMENT == 0:
            index.optimise()
        progress("indexing", start / len(rows))
        part = rows[start : start + BLOCK]
        index.upsert(evidence.points.stored(part, evidence.sources[part], without=common), positions.records[part])
    index.optimise()


def _index(dataset: Dataset, marker: Path) -> "QdrantIndex":
    if marker.suffix == ".server":
        from dedup_engine.indexes.server import ServerIndex

        name = f"twinsift-{dataset.uid.hex}-{marker.stem}"
        client = _client(settings.QDRANT_URL, settings.QDRANT_API_KEY)
        return ServerIndex(client, name, settings.QDRANT_SHARDS, settings.QDRANT_REPLICAS)
    from dedup_engine.indexes.embedded import EmbeddedIndex

    return EmbeddedIndex(marker.with_suffix(""))


@cache
def _client(url: str, key: str) -> "QdrantClient":
    from qdrant_client import QdrantClient

    return QdrantClient(url=url, port=None, api_key=key or None, timeout=60, check_compatibility=False)
