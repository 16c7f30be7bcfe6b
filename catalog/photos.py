"""A dataset's photos: the files that were given to it, and the display copies of those and of fetched ones."""

from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import transaction

from catalog.models import Dataset
from dedup_engine.photos.problems import PhotoError
from dedup_engine.photos.references import is_url
from dedup_engine.photos.store import PhotoStore


def store(dataset: Dataset) -> PhotoStore:
    return PhotoStore(
        cache=dataset.cache_folder / "photos",
        folders=[dataset.photo_folder],
        fetch=dataset.fetch_photos,
        allow_private=settings.ALLOW_PRIVATE_PHOTOS,
    )


def add(dataset: Dataset, source: Path, name: str | None = None) -> int:
    """Copy in the pictures of a folder or an archive, for the next run, and count them."""
    from dedup_engine.photos.copying import copy_photos

    count = copy_photos(source, dataset.photo_folder, name)
    with transaction.atomic():
        dataset.lock().note_inputs(photos=dataset.next_change())
    return count


def can_show(dataset: Dataset, reference: str) -> bool:
    with suppress(PhotoError):
        return store(dataset).cached_at(reference).is_file() or not is_url(reference)
    return False


def picture(dataset: Dataset, reference: str) -> Path | None:
    """A photo's display copy. A file is read now if no run has read it; only workers fetch."""
    from dedup_engine.photos.reading import read_hashes

    photos = store(dataset)
    if not is_url(reference) and not photos.picture(reference):
        with suppress(PhotoError):
            read_hashes(photos, reference)
    return photos.picture(reference)
