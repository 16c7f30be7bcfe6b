"""The order of a chunked run's stages, and the steps between them that need the whole table.

Those steps hold a few numbers for each record or pair, but never all the parsed records or all the features.
"""

import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from dedup_engine.array_files import mapped, read_bundle, replacing, save_arrays, save_joined
from dedup_engine.arrays import Bools, Ints, distinct, locate, pair_keys
from dedup_engine.candidates import ALIKE, NEAR_COPY, Candidates, hub_pairs, pairs_within
from dedup_engine.census import Census
from dedup_engine.chunked.stages import FLAG, Judge, Spread, in_this_process, reporter
from dedup_engine.chunked.work import Work, result_path
from dedup_engine.clustering import components
from dedup_engine.evidence import FROZEN, Feature, save_facts
from dedup_engine.frozen import Frozen
from dedup_engine.indexes.matrix import Postings
from dedup_engine.links import Links
from dedup_engine.points import POINT_ARRAYS, Points
from dedup_engine.prepared import Prepared
from dedup_engine.progress import Progress, silent
from dedup_engine.rivals import LIKELY, worth_keeping
from dedup_engine.stock import joined_by_rules
from dedup_engine.tallies import Tally


def gather_in_chunks(work: Work, spread: Spread = in_this_process, progress: Progress = silent) -> Path:
    """Fill `work.evidence`. Called again after any failure, it goes on from the unfinished chunks."""
    records = work.record_chunks

    def step(do: Callable[[Work], None], stage: str, start: float, *spent: str) -> None:
        """`spent` are folders that nothing needs after this step."""
        done = work.folder / f"{do.__name__}.done"
        if not done.exists():
            progress(stage, start)
            do(work)
            done.touch()
        for name in spent:
            shutil.rmtree(work.folder / name, ignore_errors=True)

    def chunks(name: str, count: int, then: Callable[[Work], None], stage: str, start: float, end: float) -> None:
        if not (work.folder / f"{then.__name__}.done").exists():
            spread(work.folder, name, count, reporter(progress, stage, start, end))
        step(then, stage, end)

    step(_choose, "preparing", 0)
    chunks("count", records, _add_up, "preparing", 0.02, 0.45)
    chunks("parse", records, _index, "preparing", 0.47, 0.97)
    chunks("search", records, _list_candidates, "candidates", 0, 0.97)
    step(_learn, "features", 0, "table", "count", "parse", "index", "search")
    chunks("sift", _pair_chunks(work), _keep, "features", 0.03, 0.6)
    chunks("judge", records, _assemble, "features", 0.62, 0.98)
    return work.evidence


def _choose(work: Work) -> None:
    census = Census(work.sources)
    prepared = Prepared(work.table("sample"), work.settings, census)
    prepared.vectors()
    census.tables.clear()
    census.save(work.folder / "choices")
    _note(work, prepared.domain.notes)


def _add_up(work: Work) -> None:
    census = Census.load(work.folder / "choices")
    with np.load(result_path(work.folder, "count", 0)) as first:
        keys = list(first)
    for name, kind in dict.fromkeys(tuple(json.loads(key)[:2]) for key in keys):
        own = [key for key in keys if json.loads(key)[0] == name]
        parts = work.results("count", work.record_chunks, *own)
        census.tables[name] = Tally.sum([Tally(kind, list(part.values())) for part in parts]).table()
    Frozen.create(work.evidence / FROZEN, work.settings, work.columns, census)


def _index(work: Work) -> None:
    def parsed(*names: str) -> Iterator[dict[str, Any]]:
        return work.results("parse", work.record_chunks, *names)

    save_joined(work.evidence, parsed("places", "digests", "sources", "apart", *POINT_ARRAYS))
    flags = [name for name in read_bundle(result_path(work.folder, "parse", 0)) if name.startswith(FLAG)]
    save_joined(work.folder / "flags", parsed(*flags))
    groups, notes = joined_by_rules(work.frozen, mapped(work.evidence, "places")["places"])
    save_arrays(work.folder / "joined", {"groups": groups})
    _note(work, notes)
    (work.folder / "index").mkdir(exist_ok=True)
    for name, asked in (("text", "query-tokens"), ("keys", "keys-tokens")):
        queried = np.concatenate([distinct(part[asked]) for part in parsed(asked)])
        stored = parsed(*POINT_ARRAYS)
        parts = (getattr(Points.from_arrays(part), name)[0 : work.sizes.records] for part in stored)
        save_arrays(work.folder / "index" / name, vars(Postings.of(queried, parts)))


def _list_candidates(work: Work) -> None:
    save_joined(work.evidence, work.results("search", work.record_chunks, "surroundings"))
    parts = work.results("search", work.record_chunks, "left", "right", "cheap")
    found = Links.union(*(Links(**part, chance=part["cheap"]) for part in parts))
    found = Links.union(found, _suggested(work, found))
    flagged: Bools = np.logical_or.reduce(list(_flags(work).values()))
    save_arrays(work.folder / "candidates", vars(found.take(~flagged[found.left] & ~flagged[found.right])))


def _suggested(work: Work, found: Links) -> Links:
    """The pairs that rules join, and those that hold crowds of near copies together."""
    reach, (sources,) = work.frozen.reach, mapped(work.evidence, "sources").values()
    points, copies = Points.from_arrays(mapped(work.evidence, *POINT_ARRAYS)), found.take(found.cheap >= NEAR_COPY)
    joined = pairs_within(mapped(work.folder / "joined", "groups")["groups"], reach.neighbours)
    hubs = hub_pairs(work.count, reach.neighbours, copies.left, copies.right, copies.cheap)
    keys = distinct(np.r_[joined, hubs])
    more = Candidates.scored(points.take, *reach.allows(sources, keys[locate(found.keys, keys) < 0]))
    more = more.take((more.cheap >= ALIKE) | np.isin(pair_keys(more.left, more.right), joined))
    return Links(more.left, more.right, more.cheap, more.cheap)


def _learn(work: Work) -> None:
    """Self-train on the pairs of a sample that keeps each record with its best partner."""
    candidates, judge = work.links("candidates"), Judge(work)
    (surroundings,) = mapped(work.evidence, "surroundings").values()
    best = candidates.take(candidates.cheap >= np.minimum(*surroundings[[candidates.left, candidates.right], 1]))
    lots = np.random.default_rng(0).random(work.count)[components(work.count, best.left, best.right)]
    # A pair is taken along by either of its records.
    share = 1 - np.sqrt(max(1 - work.sizes.sample_pairs / max(len(candidates), 1), 0))
    sampled = lots < max(share, lots.min() + 1e-12)
    census = judge.frozen.census
    packer, counted = judge.frozen.packer, len(census.tables)
    census.learn(float(sampled.mean()))
    links = candidates.take(sampled[candidates.left] | sampled[candidates.right])
    features = (judge(links) if len(links) else _no_pairs(packer.sample)).features
    (work.folder / "features.json").write_text(json.dumps([asdict(feature) for feature in features]), "utf-8")
    census.save(judge.frozen.folder / "census", known=counted)
    census.learn(0)


def _no_pairs(blank: Prepared) -> Any:
    none = np.zeros(0, dtype=np.int32)
    return blank.judge(none, none, none.astype(np.float32), np.zeros((1, 2), np.float32), np.zeros(1, np.int32))


def _pair_chunks(work: Work) -> int:
    return -(-len(work.links("candidates")) // work.sizes.pairs)


def _keep(work: Work) -> None:
    found = work.links("candidates")
    found.chance = np.concatenate([found.chance[:0], *(p["chance"] for p in work.results("sift", _pair_chunks(work)))])
    kept = np.flatnonzero(worth_keeping(found))
    likely = found.take(found.chance >= LIKELY)
    graph = sparse.csr_array((np.ones(len(likely), bool), (likely.left, likely.right)), shape=(work.count,) * 2)
    save_arrays(work.folder / "sifted", vars(found.take(kept)) | {"order": reverse_cuthill_mckee(graph)})
    save_arrays(work.evidence, {"left": found.left, "right": found.right, "cheap": found.cheap, "kept": kept})


def _assemble(work: Work) -> None:
    features = [Feature(**one) for one in json.loads((work.folder / "features.json").read_bytes())]
    keys = work.links("sifted").keys
    prior, rulings = np.zeros(len(keys), np.float32), np.zeros(len(keys), np.int8)
    values = np.lib.format.open_memmap(work.evidence / "values.npy", "w+", np.float32, (len(keys), len(features)))
    # Written as a file, not through the map: a full disk is then an error, where the map would kill the process.
    with (work.evidence / "values.npy").open("r+b") as file:
        for part in work.results("judge", work.record_chunks):
            rows: Ints = locate(keys, part["keys"])
            prior[rows], rulings[rows] = part["prior"], part["rulings"]
            _write_rows(file, values.offset, rows, part["values"])
    save_arrays(work.evidence, {"prior": prior, "rulings": rulings})
    notes = _note(work, {"candidates": len(work.links("candidates")), "compared": len(keys)})
    flags = {reason: np.flatnonzero(flagged).tolist() for reason, flagged in _flags(work).items() if flagged.any()}
    save_facts(work.evidence, features, work.frozen.reach.scope, work.settings.neighbours, notes, flags)


def _write_rows(file: Any, offset: int, rows: Ints, values: Any) -> None:
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
    for row, run in zip(rows[starts].tolist(), np.split(np.ascontiguousarray(values), starts[1:]), strict=False):
        file.seek(offset + row * run[0].nbytes)
        file.write(run.tobytes())


def _flags(work: Work) -> dict[str, Bools]:
    names = [path.stem for path in sorted((work.folder / "flags").iterdir())]
    return {name.removeprefix(FLAG): flagged for name, flagged in mapped(work.folder / "flags", *names).items()}


def _note(work: Work, notes: dict[str, Any]) -> dict[str, Any]:
    path = work.folder / "notes.json"
    notes = json.loads(path.read_bytes()) | notes
    with replacing(path) as file:
        file.write(json.dumps(notes).encode())
    return notes
