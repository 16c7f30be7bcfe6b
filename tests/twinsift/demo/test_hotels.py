from collections import Counter

import pytest

from dedup_engine import dedupe
from tests.dedup_engine.samples import f1
from twinsift.demo.hotels import MASTER, generate_hotels


@pytest.fixture(scope="module")
def demo():
    return generate_hotels()


@pytest.mark.parametrize("count", [0, 1, 251])
def test_the_count_is_exact_and_every_id_has_a_truth(count):
    generated = generate_hotels(count)
    assert len(generated.rows) == count
    assert [row["id"] for row in generated.rows] == list(generated.truth)


def test_the_seed_decides_everything():
    assert (
        generate_hotels(50, seed=3)
        == generate_hotels(50, seed=3)
        != generate_hotels(50, seed=4)
    )


def test_the_master_list_has_most_hotels_and_each_once(demo):
    listed = Counter(
        demo.truth[row["id"]] for row in demo.rows if row["source"] == MASTER
    )
    assert set(listed.values()) == {1}
    assert 0.8 < len(listed) / len(set(demo.truth.values())) < 1


def test_offers_have_coarse_and_missing_positions_and_former_names(demo):
    assert {"", "20", "5000"} <= {row["geo_accuracy"] for row in demo.rows}
    assert any("(ex. " in row["name"] for row in demo.rows)


def test_the_first_run_is_good_but_leaves_work_for_people(demo):
    clusters = dedupe(demo.rows, preset="places", reference=MASTER).clusters
    assert 0.93 < f1(clusters, demo.truth.values()) < 1
