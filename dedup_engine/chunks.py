"""The stages that work in chunks, and how to do the chunks in this process."""

import json
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any

from dedup_engine.array_files import Arrays
from dedup_engine.matching import Matcher
from dedup_engine.presets.prepared import Prepared
from dedup_engine.progress import Progress, within
from dedup_engine.store.fitted import Fitted
from dedup_engine.table import Table

PAIRS_PER_RECORD = 20


def table_arrays(table: Table) -> Arrays:
    return {"ids": table.ids, "sources": table.sources} | {
        f".{name}": cells for name, cells in table.columns.items()
    }


def table_from(arrays: Arrays) -> Table:
    ids, sources, *columns = map(list, arrays.values())
    return Table(
        ids,
        sources,
        {
            name[1:]: cells
            for name, cells in zip(list(arrays)[2:], columns, strict=True)
        },
    )


def _count(fitted: Fitted, chunk: Arrays, _progress: Progress) -> Arrays:
    statistics = copy(fitted.statistics)
    statistics.tables, statistics.tallies = {}, {}
    Prepared(table_from(chunk), fitted.settings, statistics)
    tallies = statistics.tallies.items()
    return {
        json.dumps([name, t.kind, at]): array
        for name, t in tallies
        for at, array in enumerate(t.arrays)
    }


def _parse(fitted: Fitted, chunk: Arrays, _progress: Progress) -> Arrays:
    return fitted.packer.pack(fitted.prepare(table_from(chunk)))


def _search(matcher: Matcher, chunk: Arrays, _progress: Progress) -> Arrays:
    return matcher.search(chunk["ids"])


def _compare(matcher: Matcher, chunk: Arrays, progress: Progress) -> Arrays:
    return matcher.compare(chunk["keys"], chunk["wanted"], progress)


# The first two are given a `Fitted`, the others a `Matcher`.
STAGES: dict[str, Callable[[Any, Arrays, Progress], Arrays]] = {
    "count": _count,
    "parse": _parse,
    "search": _search,
    "compare": _compare,
}
SHOWN_AS = {
    "count": "preparing",
    "parse": "preparing",
    "search": "candidates",
    "compare": "features",
}


@dataclass
class Chunks:
    """Does them one after another.

    The size bounds the memory that a step takes, and changes no result.
    """

    size: int = 5000  # in records

    @property
    def pairs(self) -> int:
        return PAIRS_PER_RECORD * self.size

    def map(
        self,
        stage: str,
        given: Fitted | Matcher,
        chunk: Callable[[int], Arrays],
        count: int,
        progress: Progress,
    ) -> Iterator[Arrays]:
        """The results of so many chunks, in order."""
        for number in range(count):
            progress(SHOWN_AS[stage], number / count)
            yield STAGES[stage](
                given,
                chunk(number),
                within(progress, number / count, (number + 1) / count),
            )
        progress(SHOWN_AS[stage], 1)
