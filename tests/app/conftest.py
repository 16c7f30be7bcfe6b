"""`dataset` is the shop before any run, and `carol` has no role yet."""

import pytest

from tests.support import SHOP, load


@pytest.fixture
def dataset(db):
    return load(SHOP)


@pytest.fixture
def carol(django_user_model):
    return django_user_model.objects.create_user("carol")
