import numpy as np
import pytest

from evaluation.stats.frame import Frame
from evaluation.stats.sampling import draw
from tests.evaluation.stats.worlds import couples


def pairs(sample):
    return list(zip(sample.left.tolist(), sample.right.tolist(), strict=True))


def test_the_seed_decides_the_sample(world):
    assert (
        pairs(draw(world.frame, 50, 1))
        == pairs(draw(world.frame, 50, 1))
        != pairs(draw(world.frame, 50, -1))
    )


def test_two_pairs_hold_one_of_each_kind(world):
    assert sorted(draw(world.frame, 2, 0).stratum > 0) == [False, True]


def test_the_first_twenty_reach_every_stratum_in_no_fixed_order(world):
    starts = [draw(world.frame, 400, seed).stratum[:20] for seed in range(20)]
    assert all(set(start) == set(range(len(world.frame.sizes))) for start in starts)
    assert {start[0] == 0 for start in starts} == {True, False}


def test_a_top_up_with_the_same_seed_continues_the_sample(world):
    first = draw(world.frame, 100, 0)
    second = draw(world.frame, 300, 0, first)
    assert len({*pairs(first), *pairs(second)}) == 400
    assert sorted([*first.stratum, *second.stratum]) == sorted(
        draw(world.frame, 400, 0).stratum
    )


def test_pairs_of_a_stratum_are_equally_likely_in_a_top_up():
    frame = couples(10, 10)
    drawn = [
        draw(frame, 6, seed, draw(frame, 4, seed)).left // 2 for seed in range(500)
    ]
    assert np.bincount(np.concatenate(drawn)) / 500 == pytest.approx(0.3, abs=0.07)


def test_a_small_frame_is_exhausted():
    frame = couples(3, 40)
    everything = draw(frame, 100, 0)
    assert len(set(pairs(everything))) == len(everything) == 43
    assert len(draw(frame, 100, 0, everything)) == 0


def test_an_empty_frame_gives_an_empty_sample():
    nothing = np.zeros(0, dtype=int)
    assert len(draw(Frame(nothing, nothing, nothing, np.zeros(0)), 10, 0)) == 0
