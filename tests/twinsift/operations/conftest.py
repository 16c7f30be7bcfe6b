import pytest

from tests.system.installation import Installation
from tests.twinsift.operations.support import METRICS_TOKEN, Metrics


@pytest.fixture
def twinsift(tmp_path):
    installation = Installation(tmp_path / "home")
    installation.environment |= {
        "TWINSIFT_METRICS_TOKEN": METRICS_TOKEN,
        "TWINSIFT_INBOX_QUIET_SECONDS": "0",
    }
    return installation


@pytest.fixture
def inbox(settings, tmp_path):
    """That of `shop`."""
    settings.INBOX, settings.INBOX_QUIET_SECONDS = tmp_path / "inbox", 0
    (settings.INBOX / "shop").mkdir(parents=True)
    return settings.INBOX / "shop"


@pytest.fixture
def scrape(client, settings):
    settings.METRICS_TOKEN = METRICS_TOKEN
    return lambda: Metrics(
        client.get(
            "/metrics/", headers={"Authorization": f"Bearer {METRICS_TOKEN}"}
        ).text
    )
