import pytest

from catalog.clusters.ids import NO_ID, inherit_ids


@pytest.mark.parametrize(
    ("previous", "clusters", "ids"),
    [
        pytest.param([9, 9, 4], [0, 0, 0], [9, 9, 9], id="the id with most records"),
        pytest.param([9, 4], [0, 0], [4, 4], id="the oldest on a tie"),
        pytest.param(
            [4, 4, 4], [0, 1, 1], [NO_ID, 4, 4], id="the larger part of a split"
        ),
        pytest.param(
            [4, 4, 4, 7],
            [0, 0, 1, 1],
            [4, 4, 7, 7],
            id="its second choice when the first is taken",
        ),
        pytest.param(
            [NO_ID, NO_ID, 5], [0, 0, 0], [5, 5, 5], id="new records have no say"
        ),
        pytest.param([], [], [], id="no records"),
    ],
)
def test_a_cluster_inherits(previous, clusters, ids):
    assert inherit_ids(previous, clusters).tolist() == ids
