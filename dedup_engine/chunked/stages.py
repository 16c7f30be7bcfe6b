"""The work on one chunk. A stage is opened once on a folder, and then called with the number of any chunk."""

import json
from collections.abc import Callable
from copy import copy
from pathlib import Path

import numpy as np
from scipy import sparse

from dedup_engine.array_files import Arrays, mapped, read_bundle
from dedup_engine.arrays import Ints, distinct
from dedup_engine.census import Census
from dedup_engine.chunked.work import Work, result_path, save_result
from dedup_engine.evidence import Evidence
from dedup_engine.indexes.matrix import MatrixIndex, Postings
from dedup_engine.links import Links
from dedup_engine.model import Model
from dedup_engine.points import POINT_ARRAYS, Points, Rows
from dedup_engine.prepared import Judged, Prepared
from dedup_engine.progress import Progress
from dedup_engine.rivals import judge_links, with_rivals
from dedup_engine.stock import digests_of
from dedup_engine.vectors import Vectors

Stage = Callable[[int], Arrays]
# Does the chunks of a stage that have no result yet: given its folder, its name, how many it has, and where to report.
Spread = Callable[[Path, str, int, Callable[[float], None]], None]
# How many pairs, or records with their rivals, are judged at once. These bound a chunk's memory.
BLOCK_OF_PAIRS, BLOCK_OF_RECORDS = 25_000, 1250
SCORED_PER_CHUNK = 500_000
POSTINGS = ("tokens", "starts", "records", "weights")
FLAG = "flag "


def _counting(folder: Path) -> Stage:
    work = Work(folder)
    choices = Census.load(folder / "choices")

    def count(number: int) -> Arrays:
        census = copy(choices)
        census.tables, census.tallies = {}, {}
        Prepared(work.table(number), work.settings, census)
        tallies = census.tallies.items()
        return {json.dumps([name, t.kind, at]): array for name, t in tallies for at, array in enumerate(t.arrays)}

    return count


def _parsing(folder: Path) -> Stage:
    work = Work(folder)

    def parse(number: int) -> Arrays:
        table = work.table(number)
        prepared = work.frozen.prepare(table)
        vectors = prepared.vectors()
        queries = Rows.of(vectors.queries)
        return {
            "places": work.frozen.shelve(number, work.frozen.packer.pack(prepared)),
            "digests": digests_of(table),
            "sources": prepared.records.sources.astype(np.int32),
            "apart": prepared.records.apart,
            **{FLAG + reason: flagged for reason, flagged in prepared.flags.items()},
            **Points.of(vectors).arrays(),
            "query-sizes": queries.sizes,
            "query-tokens": queries.tokens,
            "query-weights": queries.weights,
        }

    return parse


def _searching(folder: Path) -> Stage:
    work = Work(folder)
    points, (sources,) = (
        Points.from_arrays(mapped(work.evidence, *POINT_ARRAYS)),
        mapped(work.evidence, "sources").values(),
    )
    text, keys = (Postings(**mapped(folder / "index" / name, *POSTINGS)) for name in ("text", "keys"))
    index = MatrixIndex(text, keys, points.dense, sources)

    def search(number: int) -> Arrays:
        rows = work.rows(number)
        asked = read_bundle(result_path(folder, "parse", number), "query-sizes", "query-tokens", "query-weights")
        queries: sparse.csr_array = Rows(*asked.values())[0 : work.sizes.records]
        vectors = Vectors(points.text[rows], queries, points.keys[rows], points.dense[rows], sources[rows])
        ids = np.arange(rows.start, rows.stop, dtype=np.int32)
        found, around = work.frozen.reach.compared(index, vectors, ids, points.take, sources.__getitem__)
        return {"left": found.left, "right": found.right, "cheap": found.cheap, "surroundings": around}

    return search


class Judge:
    def __init__(self, work: Work) -> None:
        self.frozen = work.frozen
        self._places, self._surroundings = mapped(work.evidence, "places", "surroundings").values()
        (self._groups,) = mapped(work.folder / "joined", "groups").values()

    def __call__(self, links: Links) -> Judged:
        records = links.records
        prepared = self.frozen.unpack(self._places[records])
        return judge_links(links, prepared, self._surroundings[records], self._groups[records])


def _sifting(folder: Path) -> Stage:
    """A first look at each pair. With few of its rivals beside it, it can only seem better than it is."""
    work = Work(folder)
    candidates, judge = work.links("candidates"), Judge(work)

    def sift(number: int) -> Arrays:
        chunk = candidates.take(slice(number * work.sizes.pairs, (number + 1) * work.sizes.pairs))
        blocks = (chunk.take(slice(start, start + BLOCK_OF_PAIRS)) for start in range(0, len(chunk), BLOCK_OF_PAIRS))
        return {"chance": np.concatenate([judge(block).hopes for block in blocks])}

    return sift


def _judging(folder: Path) -> Stage:
    """Records come in an order that keeps likely duplicates together. A pair is judged with its left one."""
    work = Work(folder)
    sifted, judge = work.links("sifted"), Judge(work)
    (order,) = mapped(folder / "sifted", "order").values()
    width = len(json.loads((folder / "features.json").read_bytes()))

    def judge_block(core: Ints) -> Arrays:
        links = with_rivals(sifted.touching, core)
        own = np.flatnonzero(np.isin(links.left, core))
        if not len(own):
            nothing = np.zeros((0, width), np.float32)
            return {"keys": own, "values": nothing, "prior": nothing[:, 0], "rulings": own.astype(np.int8)}
        judged = judge(links).take(own)
        return {"keys": links.keys[own], "values": judged.values, "prior": judged.prior, "rulings": judged.rulings}

    def judge_chunk(number: int) -> Arrays:
        records = order[work.rows(number)]
        starts = range(0, len(records), BLOCK_OF_RECORDS)
        blocks = [judge_block(distinct(records[start : start + BLOCK_OF_RECORDS])) for start in starts]
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

    return judge_chunk


def _scoring(folder: Path) -> Stage:
    """Its folder holds the model, and names the evidence."""
    model, evidence = Model.load(folder / "model"), Evidence.load(folder / (folder / "evidence").read_text("utf-8"))
    return lambda number: {
        "chances": model.chances(evidence, slice(number * SCORED_PER_CHUNK, (number + 1) * SCORED_PER_CHUNK))
    }


STAGES: dict[str, Callable[[Path], Stage]] = {
    "count": _counting,
    "parse": _parsing,
    "search": _searching,
    "sift": _sifting,
    "judge": _judging,
    "score": _scoring,
}


def in_this_process(folder: Path, name: str, count: int, report: Callable[[float], None]) -> None:
    stage = STAGES[name](folder)
    for number in range(count):
        report(number / count)
        if not result_path(folder, name, number).exists():
            save_result(folder, name, number, stage(number))


def reporter(progress: Progress, stage: str, start: float, end: float) -> Callable[[float], None]:
    return lambda fraction: progress(stage, start + (end - start) * fraction)
