"""Files that arrive over HTTP."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db.models import Q, QuerySet
from django.utils import timezone

from catalog import temporary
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
    _copy(file, upload.path)
    return upload


def discard_old() -> None:
    _discard(Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR))


def discard_of(dataset: Dataset) -> None:
    """Also those for a new dataset that are named like one of this one's files."""
    same = Q(dataset=None, file_name__in=dataset.imports.values("file_name"))
    _discard(Upload.objects.filter(Q(dataset=dataset) | same))


def _discard(unwanted: QuerySet[Upload]) -> None:
    """With any file that has lost its row. A row is made before its file."""
    files = set(settings.HOME.glob("uploads/*"))
    unwanted.delete()
    for path in files - {upload.path for upload in Upload.objects.all()}:
        path.unlink(missing_ok=True)


@contextmanager
def on_disk(file: UploadedFile) -> Iterator[Path]:
    """A file that is used at once, with no preview."""
    with temporary.folder() as folder:
        _copy(file, folder / "upload")
        yield folder / "upload"


def _copy(file: UploadedFile, path: Path) -> None:
    with path.open("wb") as copy:
        shutil.copyfileobj(file, copy)


def read_now(file: UploadedFile, **reading: Any) -> Sheet:
    with on_disk(file) as path:
        return read_table(path, name=file.name, **reading)
