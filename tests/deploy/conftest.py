from tests.operations.conftest import twinsift  # noqa: F401
