"""Which records and photos were erased, so that no import or restore brings them back.

A file outside the dataset's folder repeats the list, and a restore leaves that alone.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from django.conf import settings

from catalog import temporary
from catalog.bulk import batches
from catalog.models import Dataset, Erasure

Identity = tuple[str, str]  # source and id


def among(dataset: Dataset, identities: Iterable[Identity]) -> set[Identity]:
    """The dataset need not be saved."""
    if not (dataset.pk and dataset.erasures.exists()):
        return set()
    found: set[Identity] = set()
    for some in batches(identities):
        named = {Erasure.of_record(dataset.uid, *one): one for one in some}
        listed = dataset.erasures.filter(digest__in=named)
        found.update(named[one] for one in listed.values_list("digest", flat=True))
    return found


def allows_photo(dataset: Dataset) -> Callable[[str], bool]:
    gone = {digest for own in _stored(dataset).values() for digest in own}
    return lambda reference: Erasure.of_photo(dataset.uid, reference) not in gone


def add(dataset: Dataset, photos: Mapping[str, list[str]]) -> None:
    """Under the lock. `photos` has the digests of each record's, by its own."""
    Erasure.objects.bulk_create(
        (Erasure(dataset=dataset, digest=one, photos=photos[one]) for one in photos),
        batch_size=1000,
        ignore_conflicts=True,
    )
    _save_copy(dataset)


def remove(dataset: Dataset, identities: Iterable[Identity]) -> None:
    """Under the lock."""
    for some in batches(Erasure.of_record(dataset.uid, *one) for one in identities):
        dataset.erasures.filter(digest__in=some).delete()
    _save_copy(dataset)


def since_backup(dataset: Dataset) -> dict[str, list[str]]:
    """What the file lists and a restored database does not."""
    path, stored = _copy(dataset), _stored(dataset)
    listed = json.loads(path.read_bytes()) if path.exists() else {}
    return {one: photos for one, photos in listed.items() if one not in stored}


def _stored(dataset: Dataset) -> dict[str, list[str]]:
    return dict(dataset.erasures.values_list("digest", "photos"))


def _copy(dataset: Dataset) -> Path:
    return settings.HOME / "erased" / f"{dataset.uid.hex}.json"


def _save_copy(dataset: Dataset) -> None:
    _copy(dataset).parent.mkdir(exist_ok=True)
    with temporary.replacing(_copy(dataset)) as file:
        file.write(json.dumps(_stored(dataset)).encode())
