import pytest

from tests.system.kills.scenes import Scenes


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    return Scenes(tmp_path_factory.mktemp("scenes"))
