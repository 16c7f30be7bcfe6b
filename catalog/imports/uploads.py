"""Files that arrive over HTTP."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from catalog.accounts.models import User
from catalog.files.reading import read_table
from catalog.files.sheet import Sheet
from catalog.models import Dataset, Upload

KEPT_FOR = timedelta(days=1)


def keep(file: UploadedFile, user: User, dataset: Dataset | None = None) -> Upload:
    upload = Upload.objects.create(
        user=user, dataset=dataset, file_name=file.name or ""
    )
    upload.path.parent.mkdir(exist_ok=True)
    with upload.path.open("wb") as copy:
        shutil.copyfileobj(file, copy)
    return upload


def discard(upload: Upload) -> None:
    upload.path.unlink(missing_ok=True)
    upload.delete()


def discard_old() -> None:
    for upload in Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR):
        discard(upload)


@contextmanager
def on_disk(file: UploadedFile, user: User) -> Iterator[Upload]:
    """A file that is used at once, with no preview."""
    upload = keep(file, user)
    try:
        yield upload
    finally:
        discard(upload)


def read_now(file: UploadedFile, user: User, **reading: Any) -> Sheet:
    with on_disk(file, user) as upload:
        return read_table(upload.path, name=upload.file_name, **reading)
