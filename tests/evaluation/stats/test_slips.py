import numpy as np
import pytest

from benchmarks.audit_coverage import replay
from benchmarks.run_comparison import by_comparison, wrong_pairs
from benchmarks.simulated_audits import Auditor
from evaluation.stats.curves import project
from evaluation.stats.slips import Rate, count_despite
from evaluation.stats.tallies import Cell


@pytest.fixture(scope="module")
def auditor(world):
    return Auditor(world.frame, world.entities)


@pytest.mark.parametrize("records", [0, 100])
def test_intervals_hold_with_slips_and_are_wider_before_the_second_looks(
    auditor, records
):
    (early, _), (late, extra) = (
        replay(auditor, 40, 300, records, rate=0.05, again=again)
        for again in (False, True)
    )
    assert 0 < extra <= 0.5
    for name in ("precision", "recall_among_candidates"):
        assert min(early[name][0], late[name][0]) >= 0.9
        assert early[name][1] > late[name][1]
        assert abs(late[name][2]) < 0.02


def test_a_certificate_allows_for_the_false_merges_that_slips_hide(world, auditor):
    truth, floors = world.truth(world.frame.clusters)[0], []
    for seed in range(40):
        # Every merged pair is asked about, so only slips leave any doubt.
        answers = auditor.audit(2 * world.frame.merged.size, 0, seed, 0.08).pairs
        [point] = project(world.frame, answers, {0.5: world.frame.clusters})
        floors.append(point.precision_floor)
    assert (
        truth - 0.05 < np.median(floors) and np.mean(np.array(floors) <= truth) >= 0.95
    )


def test_with_no_check_nothing_is_corrected_and_a_usual_rate_is_allowed_for():
    assert Rate().range == pytest.approx((0, 0, 0.09), abs=0.001)
    assert Rate(20, 1000).range == pytest.approx((0.0111, 0.02, 0.0329), abs=0.001)


def test_a_share_is_corrected_for_the_pull_towards_a_half():
    count = count_despite(Cell(10**6, 1000, 860, 0), 0.1)
    assert count.estimate == pytest.approx(950_000)
    assert 915_000 < count.low < 930_000 < 970_000 < count.high < 985_000


def test_a_comparison_finds_the_worse_run_with_few_questions(world):
    frame, second = world.frame, world.clusters(0.9)
    truth = wrong_pairs(frame, world.entities, second) - wrong_pairs(
        frame, world.entities, frame.clusters
    )
    labels, found = zip(
        *(
            by_comparison(frame, world.entities, second, 0.02, seed)
            for seed in range(20)
        ),
        strict=True,
    )
    assert {one.verdict for one in found} == {"worse"} and np.median(labels) <= 100
    assert sum(one.errors.low <= truth <= one.errors.high for one in found) >= 19
