"""Chunks shared out through a folder, to any process that can open it.

A file appears whole, so what exists is done.
"""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from xxhash import xxh3_64

from dedup_engine.array_files import Bundle, Unopened, release_memory, save
from dedup_engine.candidates.index import Index
from dedup_engine.candidates.matrix import MatrixIndex
from dedup_engine.chunks import SHOWN_AS, STAGES, Chunk, Chunks
from dedup_engine.matching import Matcher
from dedup_engine.progress import Progress, silent

if TYPE_CHECKING:
    from dedup_engine.remote import Remote

# Has some chunks done, by `open_stage`: given the stage's folder and name, their
# numbers, and where to report.
Spread = Callable[[Path, str, list[int], Callable[[float], None]], None]
MATCHER, GIVEN, INDEX = "matcher", "given", "index.arrow"
MATCHING = ("search", "compare", "measure")


class SharedChunks(Chunks):
    """A run that starts again in the same folder goes on from the unfinished chunks."""

    def __init__(self, size: int, folder: Path, spread: Spread) -> None:
        super().__init__(size)
        self._folder, self._spread, self._saved = folder, spread, set[Path]()

    def map(
        self, stage: str, matcher: Matcher, chunks: Sequence[Chunk], progress: Progress
    ) -> Sequence[Bundle | Unopened]:
        if stage == "search" and not getattr(matcher.index, "is_shared", True):
            return super().map(stage, matcher, chunks, progress)
        # Named by what is asked, since a server may answer a second attempt's searches
        # in another way.
        is_matching = stage in MATCHING
        folder = self._folder / (f"{stage}-{_digest(chunks)}" if is_matching else stage)
        results = [Unopened(result_of(folder, n)) for n in range(len(chunks))]
        if wanted := [n for n, one in enumerate(results) if not one.path.exists()]:
            folder.mkdir(exist_ok=True)
            progress(SHOWN_AS[stage], 1 - len(wanted) / len(chunks))
            self._save(matcher, _matcher_of(folder, stage))
            for number in wanted:
                save(chunks[number], _given(folder, number))
            release_memory()
            self._spread(
                folder,
                stage,
                wanted,
                lambda left: progress(SHOWN_AS[stage], 1 - left / len(chunks)),
            )
            shutil.rmtree(folder / GIVEN, ignore_errors=True)
            release_memory()
        return results

    def _save(self, matcher: Matcher, folder: Path) -> None:
        if folder not in self._saved:
            shutil.rmtree(folder, ignore_errors=True)
            matcher.save(folder, with_parsed=True)
            if isinstance(matcher.index, MatrixIndex):
                save(matcher.index.arrays(), folder / INDEX)
                # Mapped, so that all processes share one copy.
                matcher.index = MatrixIndex.from_arrays(Bundle.load(folder / INDEX))
            self._saved.add(folder)


def open_stage(
    folder: Path,
    stage: str,
    server: Callable[[], Index],
    remote: "Remote | None" = None,
) -> Callable[[int], None]:
    """What does any chunk of a stage.

    `server` opens the run's index if that is not in the folder. With `remote`, the
    folder is a copy, which is filled as far as the chunks need.
    """
    saved = _matcher_of(folder, stage)
    if remote:
        unwanted = ("parsed-", "postings-", *([] if stage == "search" else [INDEX]))
        remote.fetch_folder(saved, lambda path: not path.name.startswith(unwanted))
    fetch = remote.fetch if remote else None
    matcher = Matcher.load(saved, fetch)
    if stage == "search":
        matcher.index = (
            MatrixIndex.from_arrays(Bundle.load(saved / INDEX))
            if (saved / INDEX).exists()
            else server()
        )

    def do(number: int) -> None:
        given = Bundle.of(Unopened(_given(folder, number), fetch))
        save(STAGES[stage](matcher, given, silent), result_of(folder, number))
        if remote:
            remote.send([result_of(folder, number)])

    return do


def inputs_of(folder: Path, stage: str, numbers: Sequence[int]) -> list[Path]:
    return [
        *_matcher_of(folder, stage).iterdir(),
        *(_given(folder, n) for n in numbers),
    ]


def _given(folder: Path, number: int) -> Path:
    return folder / GIVEN / f"{number}.arrow"


def _matcher_of(folder: Path, stage: str) -> Path:
    return folder.with_name(MATCHER) if stage in MATCHING else folder / GIVEN / MATCHER


def result_of(folder: Path, number: int) -> Path:
    return folder / f"{number}.arrow"


def _digest(chunks: Sequence[Chunk]) -> str:
    digest = xxh3_64()
    for arrays in map(Bundle.of, chunks):
        for array in arrays.values():
            digest.update(array.tobytes() + b"|")
    return digest.hexdigest()
