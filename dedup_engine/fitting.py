"""From a table to a matcher: its statistics, its records as read under them, and their
index.
"""

import json
from collections.abc import Sequence
from itertools import filterfalse, islice

import numpy as np

from dedup_engine.array_files import Bundle, Unopened
from dedup_engine.arrays import Ints, in_blocks, split
from dedup_engine.candidates.matrix import MatrixIndex
from dedup_engine.chunks import ONE_PROCESS, Chunks, listed
from dedup_engine.compressed import TextRows
from dedup_engine.errors import EngineError
from dedup_engine.matching import Matcher
from dedup_engine.phrases import _
from dedup_engine.presets.prepared import IDLE
from dedup_engine.progress import Progress, reporting, silent, within
from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from dedup_engine.statistics.counts import Tally
from dedup_engine.statistics.table import Statistics
from dedup_engine.store.fitted import Fitted
from dedup_engine.store.records import Store, lines_of
from dedup_engine.table import Table
from dedup_engine.values.text import is_missing

# A larger table is read in chunks, after a sample has settled the choices that need no
# counting.
MOST_AT_ONCE, SAMPLE = 50_000, 10_000
SUMMED_AT_ONCE = 16
MOST_FOR_ALL_COLUMNS, MOST_COLUMNS = 50, 500


def fit(
    table: Table,
    settings: Settings,
    chunks: Chunks = ONE_PROCESS,
    progress: Progress = silent,
) -> Matcher:
    """A record's id is its position."""
    return complete(begin(table, settings), chunks, progress)


def begin(table: Table, settings: Settings) -> Matcher:
    """One that has only the cells, from which `complete` goes on."""
    fitted = Fitted(settings, list(table.columns), Statistics.of(table.sources))
    fitted.statistics.choices[IDLE] = idle_columns(table, settings)
    return Matcher(fitted, Store(fitted, TextRows.of(lines_of(table, fitted.columns))))


def idle_columns(table: Table, settings: Settings) -> list[str]:
    """Those of a wide table in which no two records can differ.

    It refuses a table with too many others.
    """
    kinds = settings.kinds
    named = [one for one in table.columns if kinds.get(one, Kind.ignore) != Kind.ignore]
    if len(named) <= MOST_FOR_ALL_COLUMNS:
        return []
    is_constant = {
        name: len(list(islice(filterfalse(is_missing, set(table.columns[name])), 2)))
        < 2
        for name in named
    }
    idle = [name for name in named if is_constant[name]]
    # Where all rows say the same, that is the evidence.
    idle = idle if len(idle) < len(named) else idle[MOST_FOR_ALL_COLUMNS:]
    if (count := len(named) - len(idle)) > MOST_COLUMNS:
        message = _(
            "%(count)s columns have values to compare, and the limit is %(limit)s. "
            "Give the least telling ones the kind “ignore”."
        )
        raise EngineError(message, count=f"{count:,}", limit=MOST_COLUMNS)
    return idle


def complete(
    matcher: Matcher, chunks: Chunks = ONE_PROCESS, progress: Progress = silent
) -> Matcher:
    fitted, store, ids = (
        matcher.fitted,
        matcher.store,
        np.arange(len(matcher.store.cells)),
    )
    if len(ids) <= MOST_AT_ONCE:
        prepared = fitted.prepare(store.table(ids), progress)
        vectors = reporting(progress, "preparing", 1, prepared.vectorise)
        store.add(ids, fitted.packer.pack(prepared))
        parts = [MatrixIndex.of(vectors, ids)]
    else:
        results = _parse_in_chunks(matcher, ids, chunks, progress)
        store.add_parts(split(ids, chunks.size), results)
        parts = [MatrixIndex.from_arrays(Bundle.of(r).under("index")) for r in results]

    def join() -> None:
        matcher.index = index = MatrixIndex.joined(parts)
        matcher.postings = [Bundle.of(index.arrays(compressed=True))]

    reporting(progress, "candidates", 0, join)
    return matcher


def _parse_in_chunks(
    matcher: Matcher, ids: Ints, chunks: Chunks, progress: Progress
) -> Sequence[Bundle | Unopened]:
    fitted, sample = (
        matcher.fitted,
        matcher.store.table(ids[:SAMPLE] * len(ids) // SAMPLE),
    )
    reporting(progress, "preparing", 0, lambda: fitted.prepare(sample).vectorise())
    fitted.statistics.forget_counts()
    given = [{"ids": part} for part in split(ids, chunks.size)]
    counts = chunks.map("count", matcher, given, within(progress, 0, 0.6))
    fitted.statistics.tables |= reporting(
        progress, "preparing", 0.6, lambda: _tables(counts)
    )
    return chunks.map("parse", matcher, counts, within(progress, 0.6, 1))


def _tables(counts: Sequence[Bundle | Unopened]) -> dict[str, list[np.ndarray]]:
    def summed(part: slice) -> dict[str, Tally]:
        some = [listed(Bundle.of(one).under("tallies")) for one in counts[part]]
        return {
            name: Tally.sum([Tally(kind, one[key]) for one in some])
            for key in some[0]
            for name, kind in [json.loads(key)]
        }

    sums = [found for _, found in in_blocks(summed, len(counts), SUMMED_AT_ONCE)]
    names = list(sums[0])
    tables = in_blocks(
        lambda at: Tally.sum([one.pop(names[at.start]) for one in sums]).table(),
        len(names),
        1,
    )
    return {names[at.start]: table for at, table in tables}
