"""What can be checked with no container engine: the image's build steps, and the
services' commands, on this host.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest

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
    } - {DEPLOY / "inbox"}
    assert len(mounted) == 5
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
        twinsift.environment |= services["web"]["environment"] | {
            "DATABASE_URL": database,
            "REDIS_URL": os.environ["REDIS_URL"],
            "QDRANT_URL": "",
            "TWINSIFT_URL": "",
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
