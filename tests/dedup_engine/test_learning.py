"""Training, choosing questions and explaining, on generated listings with simulated
labels.
"""

from dataclasses import dataclass
from itertools import combinations, islice, product
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.accuracy import NO_LABELS, group, pair_scores, teach
from dedup_engine.arrays import pair_keys
from dedup_engine.constraints import Constraints
from dedup_engine.errors import EngineError
from dedup_engine.evidence import Evidence
from dedup_engine.explain import Explainer
from dedup_engine.library import make_table
from dedup_engine.model import Model
from dedup_engine.models.selection import choose_training_pairs
from dedup_engine.pipeline import gather_evidence, judge_pairs
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import Settings
from dedup_engine.training import Labels, contradicts_evidence, self_train, train
from tests.dedup_engine.samples import without
from twinsift.demo.listings import generate_listings


@dataclass
class Sample:
    evidence: Evidence
    entities: np.ndarray

    def answers(self, candidates):
        left, right = self.evidence.left[candidates], self.evidence.right[candidates]
        return Labels(left, right, self.entities[left] == self.entities[right])

    def f1(self, model):
        return pair_scores(
            group(self.evidence, model.score(self.evidence), NO_LABELS), self.entities
        )[2]


def sample_of(rows, truth, workspace):
    table, _ = make_table(rows)
    evidence = gather_evidence(
        table, Settings(infer_kinds(table.columns)), workspace=workspace
    )
    return Sample(
        evidence,
        np.unique([truth.get(key, key) for key in table.ids], return_inverse=True)[1],
    )


def bare_listings(count, seed, workspace):
    """Without what gives most duplicates away, so that labels have errors to fix."""
    generated = generate_listings(count, seed=seed)
    return sample_of(
        without(generated.rows, "photos", "description"), generated.truth, workspace
    )


@pytest.fixture(scope="module")
def listings(tmp_path_factory):
    return bare_listings(800, 3, tmp_path_factory.mktemp("index"))


@pytest.fixture(scope="module")
def rounds(listings):
    return list(
        islice(
            teach(listings.evidence, self_train(listings.evidence), listings.entities),
            3,
        )
    )


@pytest.fixture(scope="module")
def trained(listings, rounds):
    return train(listings.evidence, rounds[-1][0])


@pytest.fixture
def flats(tmp_path):
    flat = {
        "title": "Bright flat by the park",
        "address": "14 Garden Street",
        "floor": 7,
        "price": 250_000,
    }
    other = {
        "title": "Brick house",
        "address": "8 Alder Lane",
        "floor": 1,
        "price": 90_000,
    }
    rows = [flat, flat | {"floor": 3}, other, other | {"title": "House, brick"}]
    return sample_of([row | {"id": n} for n, row in enumerate(rows)], {}, tmp_path)


def test_the_first_round_helps_and_so_does_the_model_alone(listings, rounds, trained):
    cold, first, _ = (
        pair_scores(clusters, listings.entities)[2] for _, clusters in rounds
    )
    assert first > cold
    assert listings.f1(trained) > cold + 3


@pytest.mark.parametrize("count", [1, 5, 40])
def test_easy_labels_do_no_harm(listings, count):
    evidence = listings.evidence
    ranked = evidence.kept[np.argsort(evidence.prior)]
    model = train(evidence, listings.answers(np.r_[ranked[:count], ranked[-count:]]))
    assert listings.f1(model) > listings.f1(self_train(evidence)) - 1


def test_a_model_applies_to_other_records_after_saving(trained, listings, tmp_path):
    trained.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    np.testing.assert_array_equal(
        loaded.score(listings.evidence), trained.score(listings.evidence)
    )
    other = bare_listings(600, 4, tmp_path)
    assert loaded.fits(other.evidence)
    assert other.f1(loaded) > other.f1(self_train(other.evidence))
    assert sum(loaded.importance().values()) == pytest.approx(1, abs=1e-4)


def test_a_model_does_not_fit_other_columns_or_older_features(trained, flats):
    assert not trained.fits(flats.evidence)
    assert not Model(feature_version=0).fits(flats.evidence)


def test_dropped_candidates_rank_below_the_kept_by_their_similarity(listings, trained):
    evidence = listings.evidence
    scores, dropped = (
        trained.score(evidence),
        np.setdiff1d(np.arange(len(evidence.left)), evidence.kept),
    )
    assert scores.dtype == np.float32
    assert scores[dropped].max() < scores[evidence.kept].min()
    assert np.corrcoef(scores[dropped], evidence.similarity[dropped])[0, 1] > 0.999


@pytest.mark.parametrize(("given", "missing"), [(True, "different"), (False, "same")])
def test_one_class_is_refused_by_name(flats, given, missing):
    with pytest.raises(EngineError, match=missing):
        train(flats.evidence, Labels(np.array([0]), np.array([1]), np.array([given])))


@pytest.mark.parametrize("saved", [False, True])
def test_labels_on_pairs_that_are_no_candidates_train_too(listings, saved, tmp_path):
    evidence = listings.evidence
    if saved:
        evidence.save(tmp_path)
        evidence = Evidence.load(tmp_path)
    others = np.arange(1, evidence.count)
    strangers = others[evidence.find(0 * others, others) < 0][:30]
    model = train(evidence, Labels(0 * strangers, strangers, np.arange(30) > 0))
    assert model.labels_used == 30
    taught = judge_pairs(evidence, pair_keys(0 * strangers, strangers))
    assert np.median(model.chances(taught)) > 0.5 > taught.prior.max()


def test_enough_labels_overrule_the_first_model(listings):
    """Here a duplicate is any listing of the same floor, which nothing but the labels
    can know.
    """
    evidence, rng = listings.evidence, np.random.default_rng(0)
    floors = evidence.column("floor: agreement")
    known = np.flatnonzero(np.isfinite(floors))
    asked = rng.choice(known, 400, replace=False)
    model = train(
        evidence,
        Labels(
            evidence.left[evidence.kept[asked]],
            evidence.right[evidence.kept[asked]],
            floors[asked] == 5,
        ),
    )
    assert (
        np.mean(
            (model.score(evidence)[evidence.kept[known]] > 0.5) == (floors[known] == 5)
        )
        > 0.95
    )


def test_a_few_wrong_answers_do_not_spoil_a_model(listings, rounds, trained):
    labels = rounds[-1][0]
    careless = Labels(
        labels.left, labels.right, labels.same ^ (np.arange(len(labels.same)) % 20 == 0)
    )
    assert listings.f1(train(listings.evidence, careless)) > listings.f1(trained) - 3


@pytest.mark.parametrize("belief", [0.001, 0.999])
def test_the_first_round_holds_both_answers_whatever_the_model_believes(
    listings, belief
):
    evidence = listings.evidence
    scores, clusters = (
        np.full(len(evidence.left), belief, dtype=np.float32),
        np.arange(evidence.count),
    )
    chosen = choose_training_pairs(
        evidence, scores, clusters, Constraints(), 20, 0, set()
    )
    assert set(listings.answers(chosen).same.tolist()) == {True, False}


def test_training_writes_nothing_to_the_current_folder(
    listings, rounds, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert train(listings.evidence, rounds[1][0]).trees
    assert not list(tmp_path.iterdir())


def test_only_a_model_from_shuffled_labels_contradicts_the_evidence(listings, trained):
    evidence, rng = listings.evidence, np.random.default_rng(0)
    likely = evidence.prior > 0.5
    labels = listings.answers(
        np.concatenate(
            [rng.choice(evidence.kept[side], 150) for side in (likely, ~likely)]
        )
    )
    rng.shuffle(labels.same)
    assert contradicts_evidence(evidence, train(evidence, labels).score(evidence))
    assert not contradicts_evidence(evidence, trained.score(evidence))
    assert not contradicts_evidence(evidence, self_train(evidence).score(evidence))


def test_questions_are_doubtful_and_about_different_records(listings, rounds):
    evidence, scores = (
        listings.evidence,
        self_train(listings.evidence).score(listings.evidence),
    )
    chosen = choose_training_pairs(
        evidence, scores, rounds[0][1], Constraints(), 20, 1, set()
    )
    assert len({*evidence.left[chosen], *evidence.right[chosen]}) == 40
    assert np.median(np.abs(scores[chosen] - 0.5)) < 0.3


def test_questions_last_until_every_pair_is_settled_or_skipped(flats):
    evidence = flats.evidence

    def asked(decisions, skip):
        scores = self_train(evidence).score(evidence)
        chosen = choose_training_pairs(
            evidence, scores, np.arange(4), Constraints(decisions), 50, 0, skip
        )
        return sorted(
            zip(
                evidence.left[chosen].tolist(),
                evidence.right[chosen].tolist(),
                strict=True,
            )
        )

    assert asked([], set()) == list(combinations(range(4), 2))
    assert asked([[[0, 1]], [[1], [2]]], {(0, 3)}) == [(1, 3), (2, 3)]
    assert asked([[[0, 1], [2, 3]]], set()) == []


def test_a_borderline_edge_between_two_groups_is_asked_about_first(listings):
    evidence = listings.evidence
    clusters = np.arange(evidence.count) // 5
    scores = np.where(clusters[evidence.left] == clusters[evidence.right], 0.99, 0.001)
    borderline = np.flatnonzero(scores < 0.5)[0]
    scores[borderline] = 0.55
    assert choose_training_pairs(
        evidence, scores, clusters, Constraints(), 1, 0, set()
    ).tolist() == [borderline]


def test_one_doubtful_pair_between_plainly_different_groups_waits_for_real_doubts():
    left, right = np.array([*product(range(4), range(4, 8)), (8, 9)]).T
    scores = np.array([0.5, *[0.001] * 15, 0.5])
    evidence, clusters = (
        SimpleNamespace(left=left, right=right),
        np.array([0] * 4 + [1] * 4 + [2, 3]),
    )
    settled = Constraints([[[0, 1]], [[2], [10]]])
    firsts = [
        choose_training_pairs(evidence, scores, clusters, settled, 1, seed, set())[0]
        for seed in range(20)
    ]
    assert firsts.count(16) > 15


def explain(model, evidence, pair):
    return Explainer(evidence, model.score(evidence)).reasons(pair)


def test_a_small_table_is_explained_by_its_columns(flats):
    reasons = explain(
        self_train(flats.evidence), flats.evidence, flats.evidence.find([0], [1])[0]
    )
    signs = {reason.column: reason.weight > 0 for reason in reasons}
    assert signs.items() >= {"title": True, "address": True, "floor": False}.items()


def test_look_alike_flats_are_told_apart_by_floor(listings, trained):
    evidence = listings.evidence
    alike = (evidence.column("area: equal") > 0) & (
        evidence.column("address: equal") > 0
    )
    pair = evidence.kept[alike & (evidence.column("floor: equal") == 0)][0]
    reasons = explain(trained, evidence, pair)
    assert len(reasons) == 5
    assert "floor differs" in [reason.text for reason in reasons if reason.weight < 0]


def test_a_dropped_candidate_says_so(listings, trained):
    dropped = np.setdiff1d(
        np.arange(len(listings.evidence.left)), listings.evidence.kept
    )[0]
    (reason,) = explain(trained, listings.evidence, dropped)
    assert "not compared" in reason.text
    assert reason.weight < 0


def test_hopeless_pairs_do_not_tie(listings):
    evidence = listings.evidence
    hopeless = evidence.kept[evidence.prior < 1e-4]
    scores = self_train(evidence).score(evidence)[hopeless]
    assert np.corrcoef(scores, evidence.similarity[hopeless])[0, 1] > 0.999
