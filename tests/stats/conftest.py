import pytest

from tests.stats.worlds import twins


@pytest.fixture(scope="session")
def world():
    return twins()
