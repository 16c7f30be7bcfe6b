import pytest

from tests import support
from tests.quality.support import GENERATED


@pytest.fixture
def flats(db):
    dataset = support.load(GENERATED.rows, name="flats")
    support.run(dataset)
    return dataset
