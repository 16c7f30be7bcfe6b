"""The step before matching: photos that show the same picture get the same name."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import Any

import numpy as np

from dedup_engine.arrays import THREADS
from dedup_engine.photos.album import Album
from dedup_engine.photos.hashing import VIEWS, WORDS, Hashes
from dedup_engine.photos.reading import read_hashes
from dedup_engine.photos.references import references_by_cell, rename_photos
from dedup_engine.photos.search import group_pictures
from dedup_engine.photos.store import PhotoError, PhotoStore, Problem
from dedup_engine.progress import Progress, silent, within
from dedup_engine.settings import Settings
from dedup_engine.table import Table

FETCHING_THREADS = 8
BATCH = 256


def add_photos(
    table: Table,
    settings: Settings,
    store: PhotoStore,
    progress: Progress = silent,
    album: Album | None = None,
) -> tuple[Table, dict[str, Any]]:
    """The table to match, and counts of what became of its photos (none if it names no
    photo).

    Copies of a picture all take the reference of the first, so the matcher sees equal
    entries and weighs them by their rarity. A photo that could not be read keeps its
    reference, and still matches that same reference. A picture that is in `album` takes
    its name from there, and the others are added to it.
    """
    listed = references_by_cell(table, settings.kinds)
    references = sorted(set(chain.from_iterable(listed.values())))
    if not references:
        return table, {}
    hashes = np.empty((len(references), VIEWS, WORDS), dtype=np.uint64)
    read: list[str] = []
    problems = dict.fromkeys((problem.value for problem in Problem), 0)
    for reference, outcome in _read_all(store, references, within(progress, 0, 0.9)):
        if isinstance(outcome, PhotoError):
            problems[outcome.problem] += 1
        else:
            hashes[len(read)] = outcome
            read.append(reference)
    firsts = (
        group_pictures(hashes[: len(read)], within(progress, 0.9, 1)).tolist()
        if read
        else []
    )
    names = {
        reference: read[first] for reference, first in zip(read, firsts, strict=True)
    }
    names = album.file(names, hashes) if album else names
    counts = {
        "photos": len(references),
        "read": len(read),
        "pictures": len(set(firsts)),
        **problems,
    }
    return rename_photos(table, settings.kinds, listed, names), counts


def _read_all(
    store: PhotoStore, references: Sequence[str], progress: Progress
) -> Iterator[tuple[str, Hashes | PhotoError]]:
    def attempt(reference: str) -> Hashes | PhotoError:
        try:
            return read_hashes(store, reference)
        except PhotoError as error:
            return error

    def refusal(reference: str) -> PhotoError | None:
        """One that takes no reading, and so is not worth a thread."""
        try:
            store.cached_at(reference)
        except PhotoError as error:
            return error.with_traceback(None)
        return None

    pool = ThreadPoolExecutor(FETCHING_THREADS if store.fetch else THREADS)
    try:
        for start in range(0, len(references), BATCH):
            some = references[start : start + BATCH]
            outcomes = [refusal(one) or pool.submit(attempt, one) for one in some]
            for done, outcome in enumerate(outcomes, start):
                # A slow server can hold each photo for many seconds, so a fetching run
                # reports after every one.
                if store.fetch or done == start:
                    progress("photos", done / len(references))
                yield (
                    references[done],
                    outcome.result() if isinstance(outcome, Future) else outcome,
                )
    finally:
        pool.shutdown(cancel_futures=True)
