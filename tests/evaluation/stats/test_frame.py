from itertools import combinations

import numpy as np
import pytest

from evaluation.stats.frame import Frame, common_clusters, together
from evaluation.stats.sampling import draw

NO_PAIRS = (np.zeros(0, dtype=int), np.zeros(0, dtype=int), np.zeros(0))


@pytest.mark.parametrize("scope", ["all", "within-source", "across-sources"])
@pytest.mark.parametrize("seed", range(5))
def test_the_frame_is_the_pairs_in_scope_that_are_merged_or_candidates(scope, seed):
    rng = np.random.default_rng(seed)
    clusters, sources = rng.integers(-1, 6, size=30), rng.integers(3, size=30)
    everything = list(combinations(range(30), 2))
    candidates = [pair for pair in everything if rng.random() < 0.4]
    frame = Frame(
        clusters, *np.array(candidates).T, rng.random(len(candidates)), sources, scope
    )

    def in_scope(a, b):
        alike = sources[a] == sources[b]
        return min(clusters[a], clusters[b]) >= 0 and (
            scope == "all" or alike == (scope == "within-source")
        )

    merged = [
        (a, b) for a, b in everything if in_scope(a, b) and clusters[a] == clusters[b]
    ]
    unmerged = [
        (a, b) for a, b in candidates if in_scope(a, b) and clusters[a] != clusters[b]
    ]
    sample = draw(frame, 1000, seed)
    drawn = list(zip(sample.left, sample.right, sample.stratum, strict=True))
    assert sorted((a, b) for a, b, stratum in drawn if stratum == 0) == merged
    assert sorted((a, b) for a, b, stratum in drawn if stratum > 0) == unmerged
    assert frame.sizes.tolist() == np.bincount(sample.stratum).tolist()


def test_a_huge_cluster_is_sampled_without_listing_its_pairs():
    frame = Frame(np.zeros(200_000, dtype=np.int32), *NO_PAIRS)
    sample = draw(frame, 50, seed=0)
    assert frame.sizes.tolist() == [19_999_900_000]
    assert len(sample) == 50
    assert (sample.left < sample.right).all()


def test_bands_grow_as_scores_fall(world):
    frame = world.frame
    bands = [frame.scores[frame.strata == band] for band in range(1, len(frame.sizes))]
    assert all(
        bands[index].min() > bands[index + 1].max() for index in range(len(bands) - 1)
    )
    assert frame.sizes[2:-1] / frame.sizes[1:-2] == pytest.approx(2.5, abs=0.1)


def test_equal_scores_share_a_band():
    left = 2 * np.arange(1000)
    frame = Frame(np.arange(2000), left, left + 1, np.repeat([0.4, 0.0], [300, 700]))
    assert frame.sizes.tolist() == [0, 300, 700]


def test_common_clusters_merge_what_both_merge():
    common = common_clusters(
        np.array([7, 7, 7, 2, 2, -1, -1]), np.array([0, 0, 1, 1, 1, 3, 3])
    )
    left, right = np.array(list(combinations(range(7), 2))).T
    assert np.c_[left, right][together(common, left, right)].tolist() == [
        [0, 1],
        [3, 4],
    ]


def test_a_scope_needs_sources():
    with pytest.raises(ValueError, match="needs a source"):
        Frame(np.arange(3), *NO_PAIRS, scope="across-sources")
