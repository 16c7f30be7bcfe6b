"""A real browser, and a provider that others wrote."""

import subprocess
from contextlib import suppress

import httpx
import pytest
from playwright.sync_api import expect

from tests.system.installation import wait_for
from tests.twinsift.operations.support import closed_port, program, running


@pytest.mark.slow
def test_a_person_signs_in_and_lands_where_they_were_going(twinsift, page):
    def add_person():
        with suppress(httpx.ConnectError):
            claims = {"email": "ann@example.org", "email_verified": True}
            return httpx.put(f"{issuer}/users/7", json=claims, trust_env=False)

    with closed_port() as port:
        issuer = f"http://127.0.0.1:{port}"
    twinsift.environment |= {
        "TWINSIFT_OIDC_ISSUER": issuer,
        "TWINSIFT_OIDC_CLIENT_ID": "twinsift",
        "TWINSIFT_OIDC_CLIENT_SECRET": "secret",
        "no_proxy": "127.0.0.1",
    }
    command = [
        program("oidc-provider-mock"),
        "--port",
        str(port),
        "--require-nonce",
        "true",
    ]
    twinsift.call("user", "ann@example.org")
    with (
        running(subprocess.Popen(command)),
        twinsift.serving("serve", "--web-only") as server,
    ):
        wait_for(add_person)
        # Its pages would load a style sheet from the internet.
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
        page.goto(f"{server.url}/account/")
        page.get_by_role("link", name="Use single sign-on").click()
        page.locator("input[name=sub]").first.fill("7")
        page.keyboard.press("Enter")
        expect(page.get_by_text("You use single sign-on")).to_be_visible()
        assert page.url == f"{server.url}/account/"
