"""A run's chunks on workers that share no folder with it or with each other."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg
import pytest
from pyarrow import fs

from tests.support import rows
from tests.system.installation import Installation, wait_for, write_csv
from tests.system.qdrant_stand_in import qdrant_stand_in
from twinsift.demo.listings import generate_listings

pytestmark = pytest.mark.services
STAGES = {"count", "parse", "search", "compare", "measure"}


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def keep(stack, process):
    stack.enter_context(process)
    stack.callback(process.kill)
    return process


@pytest.fixture
def bucket(tmp_path, stack, monkeypatch):
    """On a real S3 server, SeaweedFS."""
    if not shutil.which("weed"):
        pytest.fail("SeaweedFS is not installed")
    listeners = {
        name: socket.create_server(("127.0.0.1", 0))
        for part in ("master", "volume", "filer", "s3")
        for name in (f"-{part}.port", f"-{part}.port.grpc")
    }
    ports = {name: one.getsockname()[1] for name, one in listeners.items()}
    for one in listeners.values():
        one.close()
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "for-this-test")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    (folder := tmp_path / "s3").mkdir()
    command = [
        "weed",
        "server",
        "-s3",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        f"-dir={folder}",
    ]
    command += [
        "-master.volumeSizeLimitMB=64",
        "-s3.port.iceberg=0",
        "-master.telemetry=false",
    ]
    command += [f"{name}={port}" for name, port in ports.items()]
    keep(stack, subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
    where = f"?scheme=http&region=local&endpoint_override=127.0.0.1:{ports['-s3.port']}"

    def is_made():
        with suppress(OSError):
            files, name = fs.FileSystem.from_uri(
                f"s3://runs{where}&allow_bucket_creation=true"
            )
            files.create_dir(name)
            files.open_output_stream(f"{name}/ready").close()
            return True

    wait_for(is_made)
    return f"s3://runs/twinsift{where}"


def shared_run(twinsift, storage, tmp_path):
    """The clusters that the workers find, and that the job finds by itself."""
    file = write_csv(tmp_path / "in.csv", generate_listings(400, seed=3).rows)
    twinsift.environment |= {
        name: os.environ[name] for name in os.environ if name.startswith("AWS_")
    }
    twinsift.environment |= {
        "TWINSIFT_SHARED_STORAGE": storage,
        "TWINSIFT_CHUNKED_FROM": "1",
        "TWINSIFT_CHUNK_SIZE": "60",
        "TWINSIFT_CHUNK_PROCESSES": "1",
        "PYTHONPATH": str(Path(__file__).with_name("chunk_hooks")),
    }
    for name in ("shared", "alone"):
        twinsift.call("import", name, file, "--preset", "listings")
    hosts = [Installation(tmp_path / f"host-{number}") for number in range(2)]
    with ExitStack() as workers:
        for host in hosts:
            own = {"TWINSIFT_HOME": str(host.home), "DONE_FILE": f"{host.home}.done"}
            host.environment = twinsift.environment | own
            if "QDRANT_URL" in host.environment:
                host.environment["QDRANT_API_KEY"] = "a worker"
            keep(workers, host.start("chunk-worker"))
        with psycopg.connect(
            twinsift.environment["DATABASE_URL"], autocommit=True
        ) as database:
            heard = "SELECT count(*) FROM operations_heartbeat"
            wait_for(lambda: database.execute(heard).fetchone() == (2,))
        twinsift.environment["LEAVE_CHUNKS"] = "1"
        twinsift.call("run", "shared")
        del twinsift.environment["LEAVE_CHUNKS"]
        wait_for(lambda: not any(list(host.home.glob("tmp/*/")) for host in hosts))
    done = [
        json.loads(line)
        for file in tmp_path.glob("*.done")
        for line in file.read_text().splitlines()
    ]
    assert {work for work, _number in done} == STAGES
    assert not any((host.home / "datasets").exists() for host in hosts)
    twinsift.call("run", "alone")
    files, root = fs.FileSystem.from_uri(storage)
    left = files.get_file_info(
        fs.FileSelector(root, allow_not_found=True, recursive=True)
    )
    assert not any(one.is_file for one in left)
    return [
        [
            row["cluster_id"]
            for row in rows(twinsift.call("export", name, "--out", "-").stdout)
        ]
        for name in ("shared", "alone")
    ]


def test_workers_share_a_run_through_a_mounted_folder(on_services, tmp_path):
    shared, alone = shared_run(on_services, (tmp_path / "mount").as_uri(), tmp_path)
    assert shared == alone and len(set(shared)) < 350


@pytest.mark.slow
def test_and_through_s3_and_a_qdrant_server(on_services, bucket, tmp_path, stack):
    qdrant = stack.enter_context(qdrant_stand_in())
    on_services.environment["QDRANT_URL"] = qdrant.url
    shared, alone = shared_run(on_services, bucket, tmp_path)
    assert shared == alone and len(set(shared)) < 350
    assert qdrant.calls["/points/query/batch", "a worker"]


def test_a_chunk_worker_neither_makes_nor_upgrades_the_database(on_services, tmp_path):
    assert "TWINSIFT_SHARED_STORAGE" in on_services.refusal("chunk-worker")
    on_services.environment["TWINSIFT_SHARED_STORAGE"] = tmp_path.as_uri()
    assert "upgrade on a host that has the data" in on_services.refusal("chunk-worker")


def test_the_doctor_tries_the_storage(twinsift, tmp_path):
    twinsift.environment["TWINSIFT_SHARED_STORAGE"] = (tmp_path / "mount").as_uri()
    assert "written, read and emptied" in twinsift.call("doctor").stdout
    twinsift.environment["TWINSIFT_SHARED_STORAGE"] = "nfs:mount"
    assert "Check TWINSIFT_SHARED_STORAGE" in twinsift.attempt("doctor").stdout
