from math import comb

import pytest

from evaluation.stats.intervals import (
    Count,
    add,
    gamma_quantile,
    lower_count,
    propagate,
    upper_count,
)


def test_a_large_population_gives_clopper_pearson():
    size = 10**10
    assert lower_count(size, 20, 5) / size == pytest.approx(0.0866, abs=1e-4)
    assert upper_count(size, 20, 5) / size == pytest.approx(0.4910, abs=1e-4)
    assert upper_count(size, 100, 0) / size == pytest.approx(
        1 - 0.025 ** (1 / 100), abs=1e-6
    )


def test_a_census_has_no_sampling_error():
    assert lower_count(50, 50, 7) == upper_count(50, 50, 7) == 7


@pytest.mark.parametrize(
    ("size", "asked"), [(12, 10), (11, 10), (60, 10), (60, 50), (210, 200), (400, 50)]
)
def test_bounds_hold_whatever_the_truth(size, asked):
    bounds = [
        (lower_count(size, asked, found), upper_count(size, asked, found))
        for found in range(asked + 1)
    ]
    for true in range(size + 1):
        held = [
            found for found, (low, high) in enumerate(bounds) if low <= true <= high
        ]
        assert (
            sum(comb(true, found) * comb(size - true, asked - found) for found in held)
            / comb(size, asked)
            >= 0.945
        )


def test_equal_weights_give_the_exact_poisson_interval():
    assert gamma_quantile(5, 5, 0.025) == pytest.approx(1.623, abs=1e-3)
    assert gamma_quantile(6, 6, 0.975) == pytest.approx(11.668, abs=1e-3)


def test_sampling_errors_add_in_squares_and_unknowns_in_full():
    counts = [Count(7, 10, 11, 12, 18), Count(16, 20, 20, 23, 31)]
    assert add(counts) == Count(25, 30, 31, 35, 45)
    assert propagate(lambda one, other: one + other, counts) == (31, 25, 45)


def test_a_falling_figure_takes_the_opposite_bound():
    assert propagate(lambda missed: 90 / (90 + missed), [Count(0, 10, 10, 10, 30)]) == (
        0.9,
        0.75,
        1,
    )
