"""Chunks shared out through a folder, to any process that can open it.

A file appears whole, so what exists is done.
"""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from xxhash import xxh3_64

from dedup_engine.array_files import Arrays, Bundle
from dedup_engine.candidates.index import Index
from dedup_engine.candidates.matrix import MatrixIndex
from dedup_engine.chunks import SHOWN_AS, STAGES, Chunks
from dedup_engine.matching import Matcher
from dedup_engine.progress import Progress, silent
from dedup_engine.store.fitted import Fitted

# Has some chunks done, by `open_stage`: given the stage's folder and name, their
# numbers, and where to report.
Spread = Callable[[Path, str, list[int], Callable[[float], None]], None]
MATCHER, INDEX = "matcher", "index.arrow"


class SharedChunks(Chunks):
    """A run that starts again in the same folder goes on from the unfinished chunks."""

    def __init__(self, size: int, folder: Path, spread: Spread) -> None:
        super().__init__(size)
        self._folder, self._spread, self._is_saved = folder, spread, False

    def map(
        self,
        stage: str,
        given: Fitted | Matcher,
        chunk: Callable[[int], Arrays],
        count: int,
        progress: Progress,
    ) -> Iterator[Arrays]:
        is_matching = isinstance(given, Matcher)
        if stage == "search" and not getattr(
            getattr(given, "index", None), "is_shared", True
        ):
            return super().map(stage, given, chunk, count, progress)
        # Named by what is asked, since a server may answer a second attempt's searches
        # in another way.
        folder = self._folder / (
            f"{stage}-{_digest(map(chunk, range(count)))}" if is_matching else stage
        )
        if wanted := [
            number for number in range(count) if not _result(folder, number).exists()
        ]:
            folder.mkdir(exist_ok=True)
            self._save(given, folder)
            for number in wanted:
                progress(SHOWN_AS[stage], 0)
                Bundle.of(chunk(number)).save(folder / "given" / f"{number}.arrow")
            self._spread(
                folder,
                stage,
                wanted,
                lambda left: progress(SHOWN_AS[stage], 1 - left / count),
            )
            shutil.rmtree(folder / "given", ignore_errors=True)
        return (Bundle.load(_result(folder, number)) for number in range(count))

    def _save(self, given: Fitted | Matcher, folder: Path) -> None:
        if isinstance(given, Fitted):
            given.save(folder / "given")
        elif not self._is_saved:
            given.save(self._folder / MATCHER)
            (self._folder / INDEX).unlink(missing_ok=True)
            if isinstance(given.index, MatrixIndex):
                Bundle.of(given.index.arrays()).save(self._folder / INDEX)
            self._is_saved = True


def open_stage(
    folder: Path, stage: str, server: Callable[[], Index]
) -> Callable[[int], None]:
    """What does any chunk of a stage.

    `server` opens the run's index if that is not in the folder.
    """
    given: Fitted | Matcher
    if stage in ("count", "parse"):
        given = Fitted.load(folder / "given")
    else:
        given, index = Matcher.load(folder.with_name(MATCHER)), folder.with_name(INDEX)
        if stage == "search":
            given.index = (
                MatrixIndex.from_arrays(Bundle.load(index))
                if index.exists()
                else server()
            )

    def do(number: int) -> None:
        result = STAGES[stage](
            given, Bundle.load(folder / "given" / f"{number}.arrow"), silent
        )
        Bundle.of(result).save(_result(folder, number))

    return do


def _result(folder: Path, number: int) -> Path:
    return folder / f"{number}.arrow"


def _digest(chunks: Iterator[Arrays]) -> str:
    digest = xxh3_64()
    for arrays in chunks:
        for array in arrays.values():
            digest.update(array.tobytes() + b"|")
    return digest.hexdigest()
