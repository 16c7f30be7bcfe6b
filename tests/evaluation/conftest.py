import pytest

from tests import support
from tests.dedup_engine.samples import without
from tests.evaluation.support import GENERATED


@pytest.fixture
def flats(db):
    dataset = support.load(GENERATED.rows, name="flats")
    support.run(dataset)
    return dataset


@pytest.fixture
def bare_flats(db):
    """Without what gives most duplicates away, so that labels have errors to fix."""
    dataset = support.load(
        without(GENERATED.rows, "photos", "description", "address"), name="flats"
    )
    support.run(dataset)
    return dataset
