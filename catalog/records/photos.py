"""A dataset's photos: the files that were given to it, and the display copies of those
and of fetched ones.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import transaction

from catalog.models import Dataset
from catalog.records import erased
from dedup_engine.photos.copying import copy_photos
from dedup_engine.photos.hashing import distance
from dedup_engine.photos.reading import read_hashes
from dedup_engine.photos.references import is_url
from dedup_engine.photos.search import MOST_DISTANCE
from dedup_engine.photos.store import PhotoError, PhotoStore

MOST_PAIRED = 600


@dataclass(frozen=True)
class Photo:
    reference: str
    twin: int = 0  # copies of one picture in several records share a number


def store(dataset: Dataset) -> PhotoStore:
    return PhotoStore(
        cache=dataset.cache_folder / "photos",
        folders=[dataset.photo_folder],
        fetch=dataset.fetch_photos,
        allow_private=settings.ALLOW_PRIVATE_PHOTOS,
    )


def add(dataset: Dataset, source: Path, name: str | None = None) -> int:
    """Copy in the pictures of a folder or archive for the next run, and count them."""
    count = copy_photos(
        source, dataset.photo_folder, name, erased.allows_photo(dataset)
    )
    with transaction.atomic():
        dataset.lock().note_inputs(photos=dataset.next_change())
    return count


def can_show(dataset: Dataset, reference: str) -> bool:
    with suppress(PhotoError):
        return store(dataset).cached_at(reference).is_file() or not is_url(reference)
    return False


def albums(dataset: Dataset, listed: Sequence[Sequence[str]]) -> list[list[Photo]]:
    """The photos at hand of each record.

    Those that records share come first, in one order.
    """
    shown = [
        [reference for reference in references if can_show(dataset, reference)]
        for references in listed
    ]
    twins = _twins(store(dataset), shown)
    found = [
        [Photo(one, twins.get((at, one), 0)) for one in album]
        for at, album in enumerate(shown)
    ]
    return [
        sorted(album, key=lambda photo: photo.twin or MOST_PAIRED) for album in found
    ]


def _twins(
    photos: PhotoStore, albums: Sequence[Sequence[str]]
) -> dict[tuple[int, str], int]:
    """A number for each (album, photo) that another album has a copy of, as far as a
    run has read them.
    """
    listed = ((at, one) for at, album in enumerate(albums) for one in album)
    hashes = {}
    for at, reference in islice(listed, MOST_PAIRED):
        with suppress(PhotoError):
            if (
                photos.picture(reference)
                and (views := read_hashes(photos, reference)).any()
            ):
                hashes[at, reference] = views
    twins: dict[tuple[int, str], int] = {}
    if not hashes:
        return twins
    keys, stacked = list(hashes), np.array(list(hashes.values()))
    apart = np.array([distance(stacked, own[0]).min(axis=1) for own in stacked])
    # Either may be a crop of the other.
    for one, other in np.argwhere(np.triu(np.minimum(apart, apart.T) <= MOST_DISTANCE)):
        first, second = keys[one], keys[other]
        if first[0] != second[0]:
            number = (
                twins.get(first)
                or twins.get(second)
                or max(twins.values(), default=0) + 1
            )
            twins.setdefault(first, number)
            twins.setdefault(second, number)
    return twins


def picture(dataset: Dataset, reference: str) -> Path | None:
    """A photo's display copy.

    A file is read now if no run has read it; only workers fetch.
    """
    photos = store(dataset)
    if not is_url(reference) and not photos.picture(reference):
        with suppress(PhotoError):
            read_hashes(photos, reference)
    return photos.picture(reference)
