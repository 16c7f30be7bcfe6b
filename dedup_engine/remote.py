"""A copy of a folder in shared storage, for hosts that cannot open the folder."""

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from dedup_engine.array_files import replacing
from dedup_engine.errors import EngineError

TRANSFERS, BUFFER = 8, 8 * 2**20


@contextmanager
def _failing_clearly() -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        raise EngineError(f"The shared storage cannot be used: {error}") from error


class Remote:
    """Files are named by their paths in the `local` folder, and never change."""

    def __init__(self, address: str, name: str, local: Path) -> None:
        with _failing_clearly():
            self._files, root = fs.FileSystem.from_uri(address)
        self._root, self._local, self._sent = f"{root}/{name}", local, set[Path]()

    def send(self, paths: Iterable[Path]) -> None:
        self._each(self._send, wanted := set(paths) - self._sent)
        self._sent |= wanted

    def fetch(self, path: Path) -> None:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with (
                _failing_clearly(),
                self._files.open_input_stream(self._name(path), None) as source,
                replacing(path) as target,
            ):
                shutil.copyfileobj(source, target, BUFFER)

    def fetch_folder(self, folder: Path, is_wanted: Callable[[Path], bool]) -> None:
        with _failing_clearly():
            listed = self._files.get_file_info(fs.FileSelector(self._name(folder)))
        paths = (folder / one.base_name for one in listed if one.is_file)
        self._each(self.fetch, filter(is_wanted, paths))

    def clear(self) -> None:
        self._sent.clear()
        with _failing_clearly(), suppress(FileNotFoundError):
            self._files.delete_dir(self._root)

    def _send(self, path: Path) -> None:
        name = self._name(path)
        # An object store shows a file only once it is whole.
        is_folder = self._files.type_name == "local"
        draft = f"{name}.{uuid.uuid4().hex}" if is_folder else name
        with path.open("rb") as source, _failing_clearly():
            if is_folder:
                self._files.create_dir(name.rpartition("/")[0])
            with self._files.open_output_stream(draft, None) as target:
                shutil.copyfileobj(source, target, BUFFER)
            if is_folder:
                self._files.move(draft, name)

    def _name(self, path: Path) -> str:
        return f"{self._root}/{path.relative_to(self._local).as_posix()}"

    def _each(self, transfer: Callable[[Path], None], paths: Iterable[Path]) -> None:
        with ThreadPoolExecutor(TRANSFERS) as pool:
            list(pool.map(transfer, paths))
