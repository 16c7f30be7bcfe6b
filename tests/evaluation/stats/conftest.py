import pytest

from tests.evaluation.stats.worlds import twins


@pytest.fixture(scope="session")
def world():
    return twins()
