"""Windows' rules about open files and child processes, enforced on Linux."""

from pathlib import Path

import httpx
import pytest

from tests.promises.folders import unpacked
from tests.searching import holding
from tests.support import SHOP
from tests.system.installation import write_csv


@pytest.mark.slow
def test_the_commands_keep_to_them(tmp_path):
    twinsift, expected = unpacked("0.1.0", tmp_path)
    twinsift.environment["PYTHONPATH"] = str(Path(__file__).with_name("windows_rules"))
    record, file = (
        expected["contents"]["records"][0],
        write_csv(tmp_path / "in.csv", SHOP),
    )
    in_chunks = {"TWINSIFT_CHUNKED_FROM": "1", "TWINSIFT_CHUNK_SIZE": "100"}
    twinsift.call("run", "shop")
    twinsift.call("dedupe", file, "--out", tmp_path / "out.xlsx")
    twinsift.call("backup", tmp_path / "backup.zip")
    assert holding(twinsift.home, "arnix") == set()
    twinsift.call("reindex", "shop")
    twinsift.call("train", "shop", "--run")
    twinsift.environment |= in_chunks
    twinsift.call("erase", "shop", record["id"], "--yes")
    twinsift.call("restore", tmp_path / "backup.zip", "--replace")
    twinsift.call("delete", "shop", "--yes")
    assert list(twinsift.home.glob("datasets/*")) == []
    with twinsift.serving("serve", "--web-processes", "2") as server:
        assert httpx.get(f"{server.url}/ready/", trust_env=False).status_code == 200
    assert "Traceback" not in server.output
