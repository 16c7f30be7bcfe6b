from tests.twinsift.operations.conftest import twinsift  # noqa: F401
