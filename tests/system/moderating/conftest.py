import re

import pytest

from tests.system.installation import Installation
from tests.system.moderating.desk import Site


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    twinsift = Installation(tmp_path_factory.mktemp("site") / "home")
    twinsift.environment["TWINSIFT_ALLOW_PRIVATE_WEBHOOKS"] = "1"
    with twinsift.serving("serve") as server:
        yield Site(twinsift, server)
        assert not re.search("Traceback| ERROR ", server.output)
