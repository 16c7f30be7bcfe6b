import os
import secrets
import shutil
from urllib.parse import urlsplit

import psycopg
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.system.installation import PATIENCE, Installation


@pytest.fixture
def twinsift(tmp_path):
    return Installation(tmp_path / "home")


@pytest.fixture
def page():
    """A page in a real browser.

    A script error or a breach of the content security policy fails the test.
    """
    program = next(
        filter(
            None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
        ),
        None,
    )
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "chromium is not installed"
        )
    faults = []
    expect.set_options(timeout=PATIENCE * 1000 / 3)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_context().new_page()
        page.set_default_timeout(PATIENCE * 1000 / 3)
        page.on("pageerror", faults.append)
        page.on(
            "console",
            lambda message: (
                "Content Security Policy" in message.text
                and faults.append(message.text)
            ),
        )
        yield page
        browser.close()
    assert faults == []


@pytest.fixture
def on_services(twinsift):
    url, name = os.environ["DATABASE_URL"], f"twinsift_test_{secrets.token_hex(4)}"
    twinsift.environment["DATABASE_URL"] = urlsplit(url)._replace(path=name).geturl()
    twinsift.environment["REDIS_URL"] = os.environ["REDIS_URL"]
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield twinsift
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
