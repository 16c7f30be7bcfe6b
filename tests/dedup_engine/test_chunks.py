"""One pipeline: a run in chunks, shared out or not, and an update of earlier evidence,
against a run in one piece.
"""

import numpy as np
import pytest
from scipy import sparse

from dedup_engine import fitting, pipeline
from dedup_engine.array_files import Bundle
from dedup_engine.chunks import Chunks
from dedup_engine.clustering import cluster
from dedup_engine.errors import EngineError
from dedup_engine.evidence import FITTED, Evidence
from dedup_engine.library import make_table
from dedup_engine.matching import Matcher
from dedup_engine.model import Model
from dedup_engine.pipeline import fit, judge_pairs, match_all
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import Preset, Settings
from dedup_engine.sharing import SharedChunks, open_stage
from dedup_engine.statistics.tokens import token_rows
from dedup_engine.store import batches
from dedup_engine.updating import Update
from tests.dedup_engine.samples import Firms, agreement, merged_pairs, without_truth
from twinsift.demo.catalogue import generate_catalogue
from twinsift.demo.hotels import MASTER, generate_hotels
from twinsift.demo.listings import generate_listings

KINDS = {
    "auto": (generate_listings, {}),
    "listings": (generate_listings, {}),
    "places": (generate_hotels, {"reference": MASTER}),
    "products": (generate_catalogue, {}),
}


def run(table, settings, chunks=pipeline.ONE_PROCESS):
    return match_all(fit(table, settings, chunks), chunks=chunks)


def here(folder, stage, numbers, _report):
    list(map(open_stage(folder, stage, server=None), numbers))


class Case:
    def __init__(self, rows, folder, preset="auto", **options):
        self.rows, self.folder, (self.table, _) = rows, folder, make_table(rows)
        self.settings = Settings(
            infer_kinds(self.table.columns), Preset(preset), **options
        )
        self.evidence = run(self.table, self.settings)
        self.evidence.save(folder)


@pytest.fixture(scope="module", params=KINDS)
def case(request, tmp_path_factory):
    generate, options = KINDS[request.param]
    return Case(
        generate(500).rows,
        tmp_path_factory.mktemp("evidence"),
        request.param,
        **options,
    )


def merged(evidence):
    options = evidence.cluster_options()
    return merged_pairs(
        cluster(
            evidence.count,
            evidence.left,
            evidence.right,
            Model().score(evidence),
            **options,
        )
    )


def rows_in(table, evidence):
    own = evidence.matcher.store.table(np.arange(evidence.count))
    listed = list(zip(table.sources, table.ids, strict=True))
    return np.array(
        [listed.index(one) for one in zip(own.sources, own.ids, strict=True)]
    )


def assert_same(ours, theirs):
    for name in ("left", "right", "kept", "values", "prior", "rulings"):
        np.testing.assert_array_equal(
            getattr(ours, name)[:], getattr(theirs, name)[:], err_msg=name
        )
    assert (ours.flags, ours.notes, merged(ours)) == (
        theirs.flags,
        theirs.notes,
        merged(theirs),
    )


@pytest.mark.parametrize("size", [37, 250])
def test_chunk_size_changes_no_score_and_no_cluster(case, size):
    assert merged(case.evidence)
    assert_same(run(case.table, case.settings, Chunks(size)), case.evidence)


def test_nor_does_reading_in_chunks_and_sharing_them_out(case, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_AT_ONCE", 100)
    monkeypatch.setattr(fitting, "SAMPLE", len(case.table))
    assert_same(
        run(case.table, case.settings, SharedChunks(120, tmp_path, here)), case.evidence
    )


def test_a_pair_compared_later_gets_the_features_of_the_run(case):
    evidence = Evidence.load(case.folder)
    rows = np.flatnonzero(evidence.prior > 0.3)[:20]
    later = judge_pairs(evidence, evidence.links().keys[rows])
    own = [
        at
        for at, feature in enumerate(evidence.features)
        if feature.column and "odds" not in feature.name
    ]
    np.testing.assert_array_equal(later.values[:, own], evidence.values[rows][:, own])
    assert np.abs(later.prior - evidence.prior[rows]).mean() < 0.01


def test_an_update_agrees_with_a_full_run(case, tmp_path):
    picked = iter(np.random.default_rng(0).permutation(len(case.rows)).tolist())
    rows = list(case.rows)
    rows += [rows[next(picked)] | {"id": f"new{number}"} for number in range(5)]
    for _ in range(5):
        at = next(picked)
        rows[at] = rows[next(picked)] | {
            "id": f"{rows[at]['id']}",
            "source": rows[at]["source"],
        }
    gone = {next(picked) for _ in range(5)}
    table, _ = make_table([row for at, row in enumerate(rows) if at not in gone])

    update = Update(case.folder, table)
    updated, whole = update.evidence(), run(table, case.settings)
    assert update.changed == 10
    # On the same statistics.
    assert agreement(merged(updated), merged(match_all(updated.matcher))) > 0.95
    rows = rows_in(table, updated)
    moved = {tuple(sorted(rows[list(pair)].tolist())) for pair in merged(updated)}
    assert agreement(moved, merged(whole)) > 0.85
    assert {why: sorted(rows[at]) for why, at in updated.flags.items()} == whole.flags
    updated.save(tmp_path)
    again = Update(tmp_path, table)
    assert (again.changed, merged(again.evidence())) == (0, merged(updated))


def test_error_pages_that_arrive_late_are_flagged_as_in_a_full_run(tmp_path):
    firms = Firms()

    def page(number, title, description):
        return {
            "id": number,
            "url": f"https://shop.example/item/{number}",
            "title": title,
            "description": description,
        }

    rows = [
        page(
            n,
            f"{firms.word()} {firms.word()}",
            " ".join(firms.word() for _ in range(9)),
        )
        for n in range(300)
    ]
    case = Case(rows, tmp_path, "products")
    table, order = make_table(
        rows
        + [
            page(n, "Un instant", "La boutique est très demandée.")
            for n in range(300, 340)
        ]
    )
    updated = Update(tmp_path, table).evidence()
    flagged = sorted(rows_in(table, updated)[updated.flags["refetch"]])
    assert {"refetch": flagged} == run(table, case.settings).flags
    assert (sorted(order[at] for at in flagged), merged(updated)) == (
        list(range(300, 340)),
        set(),
    )


def test_work_that_was_cut_short_goes_on_at_the_unfinished_chunks(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(fitting, "MOST_AT_ONCE", 100)
    monkeypatch.setattr(fitting, "SAMPLE", 100)
    table, _ = make_table(without_truth(Firms().table(150)))
    settings, done, stopped = Settings(infer_kinds(table.columns)), [], set()

    def stop_once_in_each_stage(folder, stage, numbers, report):
        some = numbers if stage in stopped else numbers[:1]
        here(folder, stage, some, report)
        done.extend((folder.name, number) for number in some)
        if stage not in stopped:
            stopped.add(stage)
            raise InterruptedError

    for _ in range(4):
        with pytest.raises(InterruptedError):
            run(table, settings, SharedChunks(80, tmp_path, stop_once_in_each_stage))
    assert_same(
        run(table, settings, SharedChunks(80, tmp_path, stop_once_in_each_stage)),
        run(table, settings),
    )
    assert len(done) == len(set(done))


@pytest.mark.parametrize(
    "titles", [["Apartment"] * 40, [""] * 5, ["alpha", "бета", "γάμμα"]]
)
def test_chunks_with_nothing_to_merge(titles, tmp_path):
    table, _ = make_table(
        [{"id": str(number), "title": title} for number, title in enumerate(titles)]
    )
    assert (
        merged(
            run(
                table,
                Settings(infer_kinds(table.columns)),
                SharedChunks(2, tmp_path, here),
            )
        )
        == set()
    )


@pytest.mark.parametrize("count", [0, 3])
def test_every_sort_of_array_survives_a_file(count, tmp_path):
    numbers = np.arange(count)
    arrays = {
        "whole": numbers,
        "small": numbers.astype(np.int8),
        "flags": numbers == 1,
        "wide": np.ones((count, 2), np.float32),
        "no columns": np.ones((count, 0)),
        "texts": np.array(["é" * n for n in numbers], dtype=object),
        "tokens": token_rows(numbers, np.arange(numbers.sum()), np.ones(numbers.sum())),
    }
    Bundle.of(arrays).save(tmp_path / "file")
    for name, found in Bundle.load(tmp_path / "file").items():
        assert (found.dtype, found.shape) == (arrays[name].dtype, arrays[name].shape)
        assert (
            not (found != arrays[name]).nnz
            if sparse.issparse(found)
            else np.array_equal(found, arrays[name])
        )


def test_many_small_batches_are_joined_and_a_borrowed_id_is_given_back(monkeypatch):
    monkeypatch.setattr(batches, "MOST_SMALL", 3)
    table, _ = make_table([{"id": n, "title": f"lamp {n}"} for n in range(10)])
    matcher = fit(table.take([0]), Settings(infer_kinds(table.columns)))
    store, fitted = matcher.store, matcher.fitted

    def packed(row):
        (prepared := fitted.prepare(table.take([row]))).vectorise()
        return fitted.packer.pack(prepared)

    for row in np.arange(1, 10)[:, None]:
        store.replace(row, row, packed(row[0]))
    with store.borrowing(np.array([4]), packed(0)):
        assert store.prepared(np.array([4])).records.whole.texts.tolist() == ["lamp 0"]
    found = store.prepared(np.array([9, 4, 0])).records.whole.texts
    assert found.tolist() == ["lamp 9", "lamp 4", "lamp 0"]
    assert (store.parsed.places >> 32).max() < 3


def test_tiles_and_cores_change_no_result(case, monkeypatch):
    monkeypatch.setattr("dedup_engine.compared.TILE", 70)
    for module in ("arrays", "clustering"):
        monkeypatch.setattr(f"dedup_engine.{module}.LEAST_FOR_THREADS", 0)
    monkeypatch.setattr("dedup_engine.clustering.THREADS", 3)
    ours = run(case.table, case.settings, Chunks(90))
    found = merged(ours)
    monkeypatch.undo()
    assert_same(ours, case.evidence)
    assert found == merged(case.evidence)


def test_a_saved_run_holds_no_parsed_record_yet_gives_the_same_ones(case):
    kept, fresh = Matcher.load(case.folder / FITTED), case.evidence.matcher
    ids = np.arange(len(case.table))[::7]
    assert not kept.store.parsed.holds(ids).any()
    ours, theirs = (vars(one.store.vectors(ids)) for one in (kept, fresh))
    assert all(
        not (one != theirs[name]).nnz
        if sparse.issparse(one)
        else np.array_equal(one, theirs[name], equal_nan=True)
        for name, one in ours.items()
    )


def wide(telling, idle):
    rows = [
        {"id": str(n), "title": f"lamp {n // 2 * 7919:x} {n // 2}"}
        | {f"size {at}": str(n // 2 * (at + 3)) for at in range(telling)}
        | {f"spare {at}": ["", "n/a", "EUR"][at % 3] for at in range(idle)}
        for n in range(40)
    ]
    table, _ = make_table(rows)
    return table, Settings(infer_kinds(table.columns))


def test_columns_that_tell_nothing_cost_a_wide_table_no_features():
    narrow, padded = run(*wide(3, 0)), run(*wide(3, 1990))
    assert padded.features == narrow.features
    assert len(merged(padded)) == 20


def test_too_many_telling_columns_are_refused_before_any_is_parsed(monkeypatch):
    monkeypatch.setattr("dedup_engine.store.fitted.Prepared", None)
    with pytest.raises(EngineError, match=r"501 columns .* limit is 500"):
        run(*wide(500, 10))


def test_many_updates_in_a_row_leave_few_files_and_every_record_findable(tmp_path):
    rows = generate_listings(200).rows
    folder = Case(rows, tmp_path / "0", "listings").folder
    for number in range(1, 13):
        rows = [*rows, rows[-1 if number % 2 else number] | {"id": f"new{number}"}]
        evidence = Update(folder, make_table(rows)[0]).evidence()
        evidence.save(folder := tmp_path / str(number))
    assert {(199 + n, 200 + n) for n in range(0, 12, 2)} - {(199, 200)} <= set(
        zip(evidence.left.tolist(), evidence.right.tolist(), strict=True)
    )
    assert len(list(folder.rglob("*"))) <= len(list((tmp_path / "1").rglob("*"))) + 8


def test_a_damaged_file_of_parsed_records_is_done_without(case, tmp_path):
    store, ids = Matcher.load(case.folder / FITTED).store, np.arange(5)
    store.write_parsed(tmp_path / "parsed")
    store.use_parsed(tmp_path / "parsed")
    assert store.parsed.holds(ids).all()
    whole, (file,) = store.queries(ids).queries.copy(), (tmp_path / "parsed").iterdir()
    (tmp_path / file.name).write_bytes(file.read_bytes()[:1000])
    (store := Matcher.load(case.folder / FITTED).store).use_parsed(tmp_path)
    assert not (store.queries(ids).queries != whole).nnz
