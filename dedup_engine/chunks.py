"""The stages that work in chunks, and how to do the chunks in this process."""

import json
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

from dedup_engine.array_files import Arrays, Bundle, Unopened, prefixed
from dedup_engine.candidates.matrix import MatrixIndex
from dedup_engine.matching import Matcher
from dedup_engine.presets.prepared import Prepared
from dedup_engine.progress import Progress, within

PAIRS_PER_RECORD = {"compare": 20, "measure": 4}
Chunk = Arrays | Unopened


def listed(arrays: Bundle) -> dict[str, Any]:
    """Lists of arrays by name, from a bundle of `_flat`."""
    lists: dict[str, list] = {}
    for key, array in arrays.items():
        lists.setdefault(key.rpartition(" ")[0], []).append(array)
    return lists


def _flat(lists: Mapping[str, Sequence]) -> Arrays:
    return {f"{name} {n}": one for name in lists for n, one in enumerate(lists[name])}


def _count(matcher: Matcher, chunk: Bundle, _progress: Progress) -> Arrays:
    statistics = copy(matcher.fitted.statistics)
    statistics.tallies, statistics.readings = {}, {}
    Prepared(matcher.store.table(chunk["ids"]), matcher.fitted.settings, statistics)
    tallies = {
        json.dumps([name, one.kind]): one.arrays
        for name, one in statistics.tallies.items()
    }
    return (
        {"ids": chunk["ids"]}
        | prefixed("tallies", _flat(tallies))
        | prefixed("readings", _flat(statistics.readings))
    )


def _parse(matcher: Matcher, chunk: Bundle, progress: Progress) -> Arrays:
    """Given what `_count` gave."""
    fitted, ids = matcher.fitted, chunk["ids"]
    statistics = copy(fitted.statistics)
    statistics.readings = listed(chunk.under("readings"))
    prepared = Prepared(matcher.store.table(ids), fitted.settings, statistics, progress)
    index = MatrixIndex.of(prepared.vectorise(), ids)
    return fitted.packer.pack(prepared) | prefixed("index", index.arrays())


def _search(matcher: Matcher, chunk: Bundle, _progress: Progress) -> Arrays:
    return matcher.search(chunk["ids"])


def _compare(matcher: Matcher, chunk: Bundle, progress: Progress) -> Arrays:
    return matcher.compare(chunk["keys"], chunk["wanted"], progress)


def _measure(matcher: Matcher, chunk: Bundle, progress: Progress) -> Arrays:
    return matcher.measure(chunk["keys"], progress)


STAGES: dict[str, Callable[[Matcher, Bundle, Progress], Arrays]] = {
    "count": _count,
    "parse": _parse,
    "search": _search,
    "compare": _compare,
    "measure": _measure,
}
SHOWN_AS = {
    "count": "preparing",
    "parse": "preparing",
    "search": "candidates",
    "compare": "features",
    "measure": "features",
}


@dataclass
class Chunks:
    """Does them one after another.

    The size bounds the memory that a step takes, and changes no result.
    """

    size: int = 5000  # in records

    def pairs(self, stage: str) -> int:
        return PAIRS_PER_RECORD[stage] * self.size

    def map(
        self, stage: str, matcher: Matcher, chunks: Sequence[Chunk], progress: Progress
    ) -> Sequence[Bundle | Unopened]:
        """Each chunk's result."""
        results, count = [], len(chunks)
        for number, chunk in enumerate(chunks):
            progress(SHOWN_AS[stage], number / count)
            own = within(progress, number / count, (number + 1) / count)
            results.append(Bundle.of(STAGES[stage](matcher, Bundle.of(chunk), own)))
        progress(SHOWN_AS[stage], 1)
        return results


ONE_PROCESS = Chunks(size=20_000)
