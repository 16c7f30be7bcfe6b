"""A table as a file for a browser or an API client."""

from collections.abc import Iterable, Sequence
from tempfile import TemporaryFile

from django.conf import settings
from django.http import FileResponse
from django.utils.translation import gettext as _

from catalog.errors import Refusal
from catalog.files.writing import WRITABLE, write_table

FILE_TYPES = [suffix.lstrip(".") for suffix in WRITABLE]


def download(
    stem: str, file_type: str, columns: Sequence[str], rows: Iterable[Sequence[str]], *, raw: bool = False
) -> FileResponse:
    """Written in full first, so that a failure is an error and never a file cut short."""
    if file_type not in FILE_TYPES:
        raise Refusal(_("Choose a file type from: %(types)s.") % {"types": ", ".join(FILE_TYPES)})
    file = TemporaryFile(dir=settings.HOME)  # noqa: SIM115 - the response closes it
    write_table(file, f".{file_type}", columns, rows, raw=raw)
    file.seek(0)
    return FileResponse(
        file, as_attachment=True, filename=f"{stem}.{file_type}", content_type=WRITABLE[f".{file_type}"]
    )
