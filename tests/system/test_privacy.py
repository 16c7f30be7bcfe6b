"""What is erased leaves the disk, and what is served behind a proxy stays on HTTPS."""

import http.client
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from tests.promises.folders import unpacked
from tests.searching import holding
from tests.support import SHOP
from tests.system.installation import write_csv

SITE = "twinsift.example.com"


def test_no_file_holds_a_word_of_an_erased_record_or_a_deleted_dataset(
    twinsift, tmp_path
):
    secret = {
        "id": "z1",
        "source": "south",
        "title": "Vortex steel kettle of Qwzanthippe",
        "price": "39.90",
    }
    twinsift.call("import", "shop", write_csv(tmp_path / "in.csv", [*SHOP, secret]))
    twinsift.call("run", "shop")
    twinsift.call("sample", "shop", "--purpose", "audit", "-n", "20")
    twinsift.call("reindex", "shop")
    assert any(
        "evidence" in path.parts for path in holding(twinsift.home, "wzanthippe")
    )
    twinsift.call("backup", backup := tmp_path / "backup.zip")

    assert "Aborted" in twinsift.refusal("erase", "shop", "z1")
    twinsift.call("erase", "shop", "z1", "--yes")
    assert holding(twinsift.home, "wzanthippe") == set()
    twinsift.call("report", "shop")
    for again in (
        ("restore", backup, "--replace"),
        ("import", "shop", tmp_path / "in.csv"),
        ("run", "shop"),
    ):
        twinsift.call(*again)
        assert holding(twinsift.home, "wzanthippe") == set()

    assert "Aborted" in twinsift.refusal("delete", "shop")
    assert holding(twinsift.home, "arnix")
    twinsift.call("delete", "shop", "--yes")
    assert holding(twinsift.home, "arnix") == set()


@pytest.mark.parametrize("command", ["erase", "delete"])
def test_the_backup_of_an_upgrade_keeps_nothing_that_is_erased(tmp_path, command):
    twinsift, expected = unpacked("0.1.0", tmp_path)
    key = expected["contents"]["records"][0]["id"]
    file = write_csv(tmp_path / "in.csv", SHOP)
    twinsift.call("dedupe", file, "--out", tmp_path / "out.csv")
    assert len(list(twinsift.home.glob("backups/*"))) == 1
    twinsift.call(command, "shop", *[key] * (command == "erase"), "--yes")
    assert list(twinsift.home.glob("backups/*")) == []


def test_behind_a_proxy_the_deployment_checks_are_clean_and_signing_in_works(twinsift):
    twinsift.environment["TWINSIFT_URL"] = f"https://{SITE}"
    manage = [
        sys.executable,
        Path(__file__).parents[2] / "manage.py",
        "check",
        "--deploy",
        "--fail-level",
        "WARNING",
    ]
    environment = twinsift.environment | {"DJANGO_SETTINGS_MODULE": "twinsift.settings"}
    checked = subprocess.run(manage, env=environment, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr

    with twinsift.serving("serve", "--web-only") as server:

        def ask(path, form=None, **headers):
            connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
            headers |= {
                "Host": SITE,
                "Content-Type": "application/x-www-form-urlencoded",
            }
            connection.request(
                "POST" if form else "GET", path, form and urlencode(form), headers
            )
            return connection.getresponse()

        assert ask("/sign-in/").headers["Location"] == f"https://{SITE}/sign-in/"
        assert ask("/ready/").status == 200
        proxied = {
            "X-Forwarded-Proto": "https",
            "X-Forwarded-For": "192.0.2.1",
            "Origin": f"https://{SITE}",
        }
        token = re.search(
            r"twinsift_csrf=(\w+);.*Secure",
            ask("/sign-in/", **proxied).headers["Set-Cookie"],
        )[1]
        proxied["Cookie"] = f"twinsift_csrf={token}"
        form = {
            "username": "admin",
            "password": server.printed("Password:"),
            "csrfmiddlewaretoken": token,
        }
        for _ in range(10):
            last = ask("/sign-in/", form | {"password": "guess"}, **proxied)
        assert last.status == 429
        reply = ask("/sign-in/", form, **proxied | {"X-Forwarded-For": "192.0.2.2"})
        assert reply.status == 302
        assert "max-age" in reply.headers["Strict-Transport-Security"]
        assert all("Secure" in cookie for cookie in reply.headers.get_all("Set-Cookie"))
