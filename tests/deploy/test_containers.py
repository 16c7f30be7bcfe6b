"""What can be checked with no container engine: the image's build steps, and the
services' commands, on this host.
"""

import json
import os
import re
import shlex
import shutil
import ssl
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from tests.promises import surface
from tests.support import SHOP
from tests.system.installation import Server, wait_for, write_csv
from tests.twinsift.operations.support import (
    METRICS_TOKEN,
    Metrics,
    closed_port,
    new_database,
    program,
    running,
)

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def compose(env_file):
    command = [
        program("docker-compose"),
        "--file",
        DEPLOY / "compose.yaml",
        "--env-file",
        env_file,
    ]
    options = {
        "env": {"PATH": os.environ["PATH"]},
        "capture_output": True,
        "text": True,
    }
    return subprocess.run([*command, "config", "--format", "json"], **options)


@pytest.fixture
def services(tmp_path):
    """With every setting of the example turned on."""
    lines = [
        line.removeprefix("# ")
        for line in (DEPLOY / "example.env").read_text().splitlines()
        if "=" in line
    ]
    lines += [
        "POSTGRES_PASSWORD=secret",
        f"TWINSIFT_METRICS_TOKEN={METRICS_TOKEN}",
        "TWINSIFT_STREAM=shop",
    ]
    (tmp_path / "env").write_text("\n".join(lines))
    done = compose(tmp_path / "env")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_compose_wants_its_secrets_and_names_only_files_and_hosts_that_exist(services):
    assert "set it in deploy/.env" in compose(DEPLOY / "example.env").stderr
    volumes = [
        volume for service in services.values() for volume in service.get("volumes", [])
    ]
    mounted = {
        Path(volume["source"]) for volume in volumes if volume["type"] == "bind"
    } - {DEPLOY / "inbox", DEPLOY / "config"}
    assert len(mounted) == 6
    assert all(path.exists() for path in mounted)
    given = services["web"]["environment"]
    assert (given["TWINSIFT_URL"], given["TWINSIFT_PROXY"]) == (
        "https://twinsift.example.org",
        "*",
    )
    hosts = {
        urlsplit(given[name]).hostname
        for name in ("DATABASE_URL", "REDIS_URL", "QDRANT_URL")
    }
    assert {*hosts, given["KAFKA_BROKERS"].split(":")[0]} <= services.keys()


def configured(tmp_path, **given):
    given = {"POSTGRES_PASSWORD": "a", "TWINSIFT_METRICS_TOKEN": "a"} | given
    given["COMPOSE_PROFILES"] = "monitoring,qdrant,stream,kafka,airflow"
    (tmp_path / "env").write_text("".join(f"{one}={given[one]}\n" for one in given))
    return json.loads(compose(tmp_path / "env").stdout)["services"]


def test_compose_passes_on_every_setting_that_is_not_its_own(tmp_path):
    own = {"TWINSIFT_HOME", "TWINSIFT_INBOX", "DATABASE_URL", "REDIS_URL"}
    given = {name: name.lower() for name in dict(surface.settings())["variables"] - own}
    services = configured(tmp_path, **given)
    given["TWINSIFT_HOSTS"] = "web,twinsift_hosts"
    for service in filter(lambda one: "build" in one, services.values()):
        assert {name: service["environment"].get(name) for name in given} == given
    assert (
        services["qdrant"]["environment"]["QDRANT__SERVICE__API_KEY"]
        == "qdrant_api_key"
    )


def test_by_default_compose_is_pinned_on_https_and_opens_only_the_proxy(tmp_path):
    services = configured(tmp_path, TWINSIFT_ADDRESS="0.0.0.0")
    assert services["web"]["environment"]["TWINSIFT_URL"] == "https://localhost"
    assert services["qdrant"]["environment"]["QDRANT__SERVICE__API_KEY"] is None
    assert {
        name
        for name, service in services.items()
        for port in service.get("ports", [])
        if port["host_ip"] != "127.0.0.1"
    } == {"proxy"}
    # These two lines get nothing but fixes.
    for image in {one.get("image") for one in services.values()} - {
        None,
        "postgres:15",
        "redis:7.4",
    }:
        assert re.search(r":v?\d+\.\d+\.\d+$", image)


def test_the_caddyfile_gives_a_sign_in_over_https(twinsift, tmp_path):
    with closed_port() as port:
        site = twinsift.environment["TWINSIFT_URL"] = f"https://localhost:{port}"
    on_loopback = "admin off\ndefault_bind 127.0.0.1\nauto_https disable_redirects"
    file = tmp_path / "Caddyfile"
    file.write_text(
        (DEPLOY / "Caddyfile").read_text().replace("admin off", on_loopback)
    )
    authority = tmp_path / "caddy/pki/authorities/local/root.crt"
    with twinsift.serving("serve", "--web-only") as server:
        environment = twinsift.environment | {
            "TWINSIFT_UPSTREAM": urlsplit(server.url).netloc,
            **dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path)),
        }
        command = [program("caddy"), "run", "--config", file]
        with running(subprocess.Popen(command, env=environment)):
            wait_for(authority.exists)
            trusting = ssl.create_default_context(cafile=authority)
            browser = httpx.Client(base_url=site, verify=trusting, trust_env=False)

            def form():
                with suppress(httpx.ConnectError):
                    return browser.get("/sign-in/").cookies["twinsift_csrf"]

            given = {"username": "admin", "password": server.printed("Password:")}
            given["csrfmiddlewaretoken"] = wait_for(form)
            browser.post("/sign-in/", data=given, headers={"Origin": site})
            assert browser.get("/people/").status_code == 200
        plain = httpx.get(f"{server.url}/sign-in/", trust_env=False)
        assert plain.headers["Location"] == f"{site}/sign-in/"


def build(folder):
    """Follows the Dockerfile's first stage, with this host's Python and uv.

    Gives the installed command.
    """
    ignored = (
        (DEPLOY / "Dockerfile.dockerignore").read_text().replace("**/", "").split()
    )
    context, source = folder / "context", folder / "source"
    shutil.copytree(ROOT, context, ignore=shutil.ignore_patterns(*ignored))
    source.mkdir()
    environment = {
        name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"
    }
    stage = (
        (DEPLOY / "Dockerfile")
        .read_text()
        .split("\nFROM ")[1]
        .replace("/opt/twinsift", str(folder / "installed"))
    )
    for instruction, *words in filter(
        None, (shlex.split(line, comments=True) for line in stage.splitlines())
    ):
        if instruction == "ENV":
            environment |= dict(word.split("=") for word in words)
        elif instruction == "COPY":
            subprocess.run(["cp", "-R", *words[:-1], source], cwd=context, check=True)
        elif instruction == "RUN" and words[0] == "uv":
            subprocess.run(words, cwd=source, env=environment, check=True)
    for left_behind in (context, source):
        shutil.rmtree(left_behind)
    return folder / "installed/bin/twinsift"


@pytest.mark.services
def test_the_built_program_runs_every_service_of_the_compose_file(
    services, twinsift, kafka, tmp_path, monkeypatch
):
    monkeypatch.setattr("tests.system.installation.COMMAND", [str(build(tmp_path))])
    ours = {
        name: service["command"]
        for name, service in services.items()
        if "build" in service
    }
    (tmp_path / "inbox/shop").mkdir(parents=True)
    with closed_port() as port:
        url, web_log = f"http://127.0.0.1:{port}", tmp_path / "web.log"
    with new_database() as database, ExitStack() as processes:
        twinsift.environment |= {
            name: value or "" for name, value in services["web"]["environment"].items()
        } | {
            "DATABASE_URL": database,
            "REDIS_URL": os.environ["REDIS_URL"],
            "QDRANT_URL": "",
            "TWINSIFT_URL": url,
            "KAFKA_BROKERS": kafka.brokers,
            "TWINSIFT_INBOX": str(tmp_path / "inbox"),
        }
        twinsift.call("import", "shop", write_csv(tmp_path / "in.csv", SHOP[:4]))
        for name, command in ours.items():
            words = [
                {"0.0.0.0": "127.0.0.1", "8000": str(port)}.get(word, word)
                for word in command
            ]
            log = processes.enter_context((tmp_path / f"{name}.log").open("w"))
            processes.enter_context(running(twinsift.start(*words, stderr=log)))
        wait_for(lambda: "Ctrl-C" in web_log.read_text())
        _form, _python, *probe = services["web"]["healthcheck"]["test"]
        subprocess.run(
            [sys.executable, *(word.replace("8000", str(port)) for word in probe)],
            check=True,
        )

        ask = Server(None, web_log).api(
            twinsift.call("token", "admin").stdout.strip(), "shop"
        )
        write_csv(tmp_path / "inbox/shop/monday.csv", SHOP[:6])
        ask("inbox/", {})
        wait_for(lambda: ask("inbox/")["count"])
        kafka.send("twinsift.shop.records", "e1", SHOP[-1])
        wait_for(
            lambda: (
                sorted(
                    one["size"] for one in kafka.table("twinsift.shop.groups").values()
                )
                == [1, 1, 2, 3]
            )
        )
        ask("replays/", {"model": 0})
        wait_for(lambda: len(kafka.table("twinsift.shop.groups.replay")) == 4)
        assert (len(ours), Metrics.of(url)("processes")) == (7, 10)  # `web` is four
        twinsift.call("doctor")
    assert [
        name for name in ours if "Traceback" in (tmp_path / f"{name}.log").read_text()
    ] == []
