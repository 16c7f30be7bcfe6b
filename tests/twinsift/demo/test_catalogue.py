from urllib.parse import urlsplit

import pytest

from dedup_engine import dedupe
from tests.dedup_engine.samples import f1
from twinsift.demo.catalogue import generate_catalogue


@pytest.fixture(scope="module")
def demo():
    return generate_catalogue()


@pytest.fixture(scope="module")
def result(demo):
    return dedupe(demo.rows, preset="products")


@pytest.mark.parametrize("count", [0, 1, 251])
def test_the_count_is_exact_and_every_id_has_a_truth(count):
    generated = generate_catalogue(count)
    assert len(generated.rows) == count
    assert [row["id"] for row in generated.rows] == list(generated.truth)


def test_the_seed_decides_everything():
    assert (
        generate_catalogue(50, seed=3)
        == generate_catalogue(50, seed=3)
        != generate_catalogue(50, seed=4)
    )


def test_hosts_are_reserved_and_an_entity_has_one_supplier(demo):
    assert all(urlsplit(row["url"]).hostname.endswith(".example") for row in demo.rows)
    assert len({(demo.truth[row["id"]], row["source"]) for row in demo.rows}) == len(
        set(demo.truth.values())
    )


def test_exactly_the_stubs_are_flagged(demo, result):
    stubs = [
        at for at, entity in enumerate(demo.truth.values()) if entity.startswith("stub")
    ]
    assert result.flags["refetch"] == stubs != []


def test_the_first_run_is_good_but_leaves_work_for_people(demo, result):
    assert 0.93 < f1(result.clusters, demo.truth.values()) < 1
