"""Candidates, features and the seam for presets."""

import numpy as np
import pytest

from dedup_engine.arrays import pair_keys
from dedup_engine.evidence import Evidence
from dedup_engine.features.feature import FORCED, VETOED, Feature
from dedup_engine.library import make_table
from dedup_engine.pipeline import gather_evidence
from dedup_engine.presets.base import Domain
from dedup_engine.presets.prepared import DOMAINS
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import Preset, Scope, Settings
from dedup_engine.statistics.tokens import TokenSets
from dedup_engine.training import self_train
from tests.dedup_engine.samples import Firms, without_truth


@pytest.fixture
def gather(tmp_path):
    def gather(rows, progress=lambda stage, fraction: None, **settings):
        table, _ = make_table(
            [{"id": f"{n:05}", **row} for n, row in enumerate(without_truth(rows))]
        )
        settings = Settings(infer_kinds(table.columns), **settings)
        return gather_evidence(table, settings, workspace=tmp_path, progress=progress)

    return gather


@pytest.fixture(scope="module")
def placed_firms():
    rng = np.random.default_rng(0)
    return [
        row | {"lat": 50 + rng.random(), "lon": 14 + rng.random()}
        for row in Firms().table(250, sources=3)
    ]


@pytest.mark.parametrize("scope", list(Scope))
def test_qdrant_and_the_matrix_product_find_the_same_candidates(
    gather, placed_firms, scope, tmp_path
):
    found = [
        gather(placed_firms, scope=scope, neighbours=20, always_index=always)
        for always in (False, True)
    ]
    by_matrix, by_index = (
        pair_keys(evidence.left, evidence.right) for evidence in found
    )
    assert np.isin(by_index, by_matrix).mean() > 0.99
    assert np.isin(by_matrix, by_index).mean() > 0.99
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("scope", "kinds"),
    [("all", {0, 1}), ("within-source", {1}), ("across-sources", {0})],
)
def test_candidates_are_sorted_unique_and_in_scope(gather, placed_firms, scope, kinds):
    evidence = gather(placed_firms, scope=scope, neighbours=20)
    assert (evidence.left < evidence.right).all()
    assert (np.diff(pair_keys(evidence.left, evidence.right)) > 0).all()
    assert (
        set(
            (
                evidence.sources[evidence.left] == evidence.sources[evidence.right]
            ).tolist()
        )
        == kinds
    )


def test_a_prolific_source_does_not_fill_the_list(gather):
    rows = [
        {"source": source, "name": f"Grand Hotel {source * 9} {n}"}
        for source in "ab"
        for n in range(30)
    ]
    evidence = gather(rows, neighbours=8)
    across = evidence.sources[evidence.left] != evidence.sources[evidence.right]
    assert len(np.union1d(evidence.left[across], evidence.right[across])) == 60


def test_vague_rows_cost_bounded_work(gather):
    evidence = gather([{"title": "Apartment"}] * 2000, neighbours=20)
    assert len(evidence.left) <= 2 * 20 * 2000
    assert (evidence.rulings == VETOED).all()


def test_useless_columns_give_no_infinite_feature_and_missing_is_unknown(gather):
    evidence = gather(
        [
            {"name": name, "price": 0, "weight": 0, "note": "", "sku": "N/A"}
            for name in ("Lamp", "Desk")
        ]
    )
    assert not np.isinf(evidence.values[:]).any()
    known = {
        feature.column
        for feature in evidence.features
        if np.isfinite(evidence.column(feature.name)).any()
    }
    assert known & {"price", "weight", "note", "sku"} == {"weight"}


def test_equal_values_written_differently_agree(gather):
    clean = {
        "barcode": "036000291452",
        "price": "1299.5",
        "lat": "55.7512",
        "lon": "37.6184",
    }
    messy = {
        "barcode": "0036000291452",
        "price": "1 299,50 €",
        "lat": "55,7512",
        "lon": "37,6184",
    }
    evidence = gather([clean, messy])
    assert evidence.column("barcode: equal")[0] > 0
    assert (
        evidence.column("price: difference")[0]
        == evidence.column("lat, lon: distance")[0]
        == 0
    )


def test_a_source_with_another_unit_is_rescaled(gather):
    firms = Firms()
    tracks = [(firms.word(), seconds) for seconds in range(100, 300, 5)]
    rows = [
        {"source": source, "name": name, "length": seconds * unit}
        for source, unit in (("a", 1), ("b", 1000))
        for name, seconds in tracks
    ]
    evidence = gather(rows)
    assert evidence.column("length: difference")[
        evidence.column("name: equal") > 0
    ].tolist() == [0] * len(tracks)
    assert evidence.notes["rescaled"] == {"length": {"b": 0.001}}
    as_given = gather(rows, options={"keep_units": True})
    assert (
        as_given.notes["rescaled"],
        as_given.column("length: difference").max() > 0.99,
    ) == ({}, True)


@pytest.mark.parametrize("count", [1, 60])
def test_evidence_survives_saving(gather, count, tmp_path):
    evidence = gather(Firms().table(count, repeated=count > 1))
    evidence.save(tmp_path / "kept")
    loaded = Evidence.load(tmp_path / "kept")
    assert loaded.features == evidence.features
    np.testing.assert_array_equal(loaded.values[:], evidence.values[:])
    np.testing.assert_array_equal(
        self_train(loaded).score(loaded), self_train(evidence).score(evidence)
    )


@pytest.mark.parametrize("stage", ["preparing", "candidates", "features"])
def test_progress_cancels_and_leaves_nothing_behind(
    gather, placed_firms, stage, tmp_path
):
    def cancel(reached, fraction):
        assert 0 <= fraction <= 1
        if reached == stage and fraction > 0.2:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        gather(placed_firms[:60], cancel, always_index=True)
    assert not list(tmp_path.iterdir())


def test_a_preset_adds_pairs_features_scores_rulings_flags_and_notes(
    gather, monkeypatch
):
    class Contrary(Domain):
        def flags(self, found):
            return found | {"stub": np.arange(self.records.count) == 5}

        def notes(self, flagged):
            return {"seen": self.records.count}

        def are_keyed(self, left, right):
            return np.ones(len(left), dtype=bool)

        def keys(self):
            shared = {0: ["a"], 99: ["a"], 1: ["b"], 2: ["b"]}
            return [
                TokenSets.of(
                    [shared.get(at, []) for at in range(self.records.count)],
                    self.records.statistics / "keys",
                ).holders
            ]

        def compare(self, left, right):
            return {Feature("gap"): right - left}

        def judge(self, pairs, general, flagged):
            return np.full(len(pairs), 0.7), np.select(
                [pairs["gap"] == 99, pairs["gap"] == 1], [FORCED, VETOED]
            )

    monkeypatch.setitem(DOMAINS, Preset.places, Contrary)
    evidence = gather(
        Firms().table(100, repeated=0), preset=Preset.places, neighbours=3
    )
    scores = self_train(evidence).score(evidence)
    assert scores[evidence.find([0, 1], [99, 2])].tolist() == [1, 0]
    assert np.median(scores) == pytest.approx(0.7, abs=0.001)
    assert scores[(evidence.left == 5) | (evidence.right == 5)].max() < 0.001
    assert (evidence.flags, evidence.notes["seen"]) == ({"stub": [5]}, 100)
