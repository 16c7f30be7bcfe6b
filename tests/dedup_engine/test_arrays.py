"""The quick ways with arrays, each against the plain one."""

import numpy as np
import pytest
from scipy import sparse

from dedup_engine.array_files import Bundle
from dedup_engine.arrays import numbered, order_by, places_in, rounded
from dedup_engine.candidates.index import Search
from dedup_engine.candidates.matrix import MatrixIndex
from dedup_engine.candidates.vectors import Vectors
from dedup_engine.compressed import Matrix, Numbers, TextRows, as_lines
from dedup_engine.settings import Scope
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import token_rows


@pytest.mark.parametrize(
    "highs", [(5,), (2**62,), (3, 2**31), (2**31, 2**31, 2), (1, 1)]
)
@pytest.mark.parametrize("count", [0, 1, 3000])
def test_rows_are_ordered_and_numbered_as_numpy_does(highs, count):
    rng = np.random.default_rng(0)
    columns = [rng.choice(rng.integers(0, high, 40), count) for high in highs]
    assert order_by(*columns).tolist() == np.lexsort(columns[::-1]).tolist()
    _, firsts, numbers = np.unique(np.transpose(columns), True, True, axis=0)
    assert [one.tolist() for one in numbered(*columns)] == [
        firsts.tolist(),
        numbers.tolist(),
    ]


@pytest.mark.parametrize("step", [1, 1000])
def test_ids_are_placed_whether_dense_or_sparse(step):
    assert places_in(np.arange(9) * step, np.array([8, 0, 3]) * step).tolist() == [
        8,
        0,
        3,
    ]


def test_rounding_keeps_small_whole_numbers_and_three_digits():
    assert rounded(np.arange(-2048, 2049)).tolist() == list(range(-2048, 2049))
    values = np.random.default_rng(0).normal(size=1000) * 10.0 ** np.arange(
        -20, 20
    ).repeat(25)
    assert rounded(values) == pytest.approx(values, rel=5e-4, abs=0)
    assert np.isnan(rounded(np.array([np.inf, -np.inf, np.nan, -np.nan]))).all()


@pytest.mark.parametrize("counts", [(0, 0), (1, 0), (0, 3), (1500, 700)])
def test_any_rows_of_a_compressed_matrix_come_back_from_its_files(counts, tmp_path):
    rng = np.random.default_rng(0)
    parts = [rng.normal(size=(count, 25)).astype(np.float32) for count in counts]
    whole = Matrix.stacked(
        [Matrix(Numbers.of(p[:, :20]), Numbers.of(p[:, 20:])) for p in parts]
    )
    order = rng.permutation(sum(counts))[: sum(counts) // 2 + 1]
    whole.chosen(order).save(tmp_path / "values")
    stored, plain = Matrix.load(tmp_path / "values"), np.concatenate(parts)[order]
    some = rng.random(len(plain)) < 0.1
    for rows in (
        slice(None),
        slice(3, 9),
        some,
        np.flatnonzero(some).repeat(2)[::-1],
        *range(len(plain))[-1:],
    ):
        np.testing.assert_array_equal(stored[rows], plain[rows])


def test_any_text_survives_being_stored(tmp_path):
    odd = ["", "a\nb", "\r\x00\u2028", '"\\', "\ud83d", "日本 🏠"]
    rows = [[str(number), odd[number % len(odd)]] for number in range(300)]
    TextRows.of(as_lines(rows)).save(tmp_path / "cells")
    assert TextRows.load(tmp_path / "cells")[np.arange(300)[::-1]] == rows[::-1]


@pytest.mark.parametrize(
    "scope", [Scope.all, Scope.across_sources, Scope.within_source]
)
@pytest.mark.parametrize("is_stored", [False, True])
def test_the_index_finds_the_best_products_with_ties_to_the_lower_id(scope, is_stored):
    rng, ids, limit = np.random.default_rng(0), np.arange(600), 5
    shares = np.linspace(0, 0.2, len(ids))[:, None]
    weights = rng.integers(1, 3, (len(ids), 40)) * (rng.random((len(ids), 40)) < shares)
    narrow, sources = sparse.csr_array(weights), rng.integers(0, 3, len(ids))
    text = token_rows(np.diff(narrow.indptr), narrow.indices, narrow.data)

    def vectors(rows):
        return Vectors(
            text[rows], text[rows], np.zeros((len(rows), 0)), sources[rows], text[rows]
        )

    index = MatrixIndex.joined(
        [MatrixIndex.of(vectors(r), r) for r in np.split(ids, 3)]
    )
    if is_stored:
        stored = MatrixIndex.from_arrays(Bundle.of(index.arrays(compressed=True)))
        index = MatrixIndex.for_queries([stored], ids, vectors(ids))
    found = index.neighbours("text", [Search(limit, scope)], vectors(ids), ids)
    products = weights @ weights.T * (ids[:, None] != ids)
    if scope != Scope.all:
        products *= (sources[:, None] == sources) == (scope == Scope.within_source)
    best = np.argsort(-products, kind="stable")[:, :limit]
    assert list(zip(found.rows, found.ids, strict=True)) == [
        (row, other) for row in ids for other in best[row] if products[row, other]
    ]


def test_far_neighbours_are_placed_within_a_fifth_of_their_rank():
    points, ranks = np.random.default_rng(0).normal(size=(2500, 3)), 2 ** np.arange(11)
    radii = Statistics({"": len(points)}).radii(points, ranks)[:200]
    distances = np.linalg.norm(points[:200, None] - points, axis=2).astype(np.float32)
    counted = (distances[:, :, None] <= radii[:, None] * 1.000001).sum(axis=1)
    assert (counted[:, :6] == ranks[:6]).all()
    assert np.median(np.abs(counted / ranks - 1)[:, 6:]) < 0.2


def test_few_askers_find_the_same_nearest_without_trees_of_all(monkeypatch):
    monkeypatch.setattr("dedup_engine.candidates.matrix.MOST_FOR_EXACT", 1000)
    monkeypatch.setattr("dedup_engine.candidates.matrix.TREE_SLACK", 0)
    rng, ids = np.random.default_rng(0), np.arange(9000)
    dense, sources = rng.normal(5000, 3, (len(ids), 3)).astype(np.float32), ids % 3
    dense[::7] = np.nan
    none = token_rows(0 * ids, ids[:0], ids[:0])
    whole = MatrixIndex.of(Vectors(none, none, dense, sources, none), ids)
    askers = Vectors(none[:9], none[:9], dense[:9], sources[:9], none[:9])
    wanted, allowed = ([Search(n), Search(n, Scope.across_sources)] for n in (4, 5))
    few = MatrixIndex.for_queries([whole], ids, askers, allowed)
    ours, plain = (
        one.neighbours("dense", wanted, askers, ids[:9]) for one in (few, whole)
    )
    assert ours.ids.tolist() == plain.ids.tolist()
    assert len(ours.ids) == 7 * 8 and len(few._placed) < len(ids) / 2
