"""Data folders as each release left them.

To add this version's: python -m tests.promises.folders
"""

import json
import sqlite3
import tarfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.system.installation import Installation, read_csv, write_csv
from twinsift.demo.catalogue import generate_catalogue

RELEASES = Path(__file__).with_name("releases")
FIGURES = ("precision", "recall", "recall_among_candidates", "candidate_recall")


def unpacked(release, tmp_path):
    with tarfile.open(RELEASES / f"{release}.tar.xz") as archive:
        archive.extractall(tmp_path / "home", filter="data")
    return Installation(tmp_path / "home"), json.loads(
        (RELEASES / f"{release}.json").read_text()
    )


def contents(twinsift, token):
    """What a user finds in the folder, by the commands and calls they would use."""
    twinsift.call(
        "export", "shop", "--out", out := twinsift.home.with_name("export.csv")
    )
    report = json.loads(twinsift.call("report", "shop", "--json").stdout)
    found = {
        "records": read_csv(out),
        "report": {name: report[name] for name in FIGURES},
    }
    with twinsift.serving("serve", "--web-only") as server:
        ask = server.api(token, "shop")
        for name in ("labels", "models", "runs", "imports"):
            found[name] = ask(f"{name}/?page_size=1000")["results"]
        found["feed"] = ask("feed/")
    return found


def make(twinsift):
    """Generated records, and answers simulated from their truth."""
    generated, file = (
        generate_catalogue(200, seed=1),
        twinsift.home.with_name("file.csv"),
    )

    def answer(purpose, count):
        twinsift.call("sample", "shop", "--purpose", purpose, "-n", count, "--seed", 1)
        twinsift.call("tasks", "shop", "--out", file)
        tasks = [task for task in read_csv(file) if task["purpose"] == purpose]
        for task in tasks:
            is_same = generated.truth[task["left_id"]] == generated.truth.get(
                task["right_id"]
            )
            task["label"] = "same" if is_same else "different"
        twinsift.call("labels", "import", "shop", write_csv(file, tasks))

    rows = [*generated.rows, generated.rows[0] | {"id": "erased"}]
    twinsift.call("import", "shop", write_csv(file, rows), "--preset", "products")
    twinsift.call("erase", "shop", "erased", "--yes")
    answer("train", 40)
    twinsift.call("train", "shop", "--run")
    answer("audit", 40)
    answer("record-audit", 10)
    twinsift.call("user", "lead")
    token = twinsift.call("token", "lead", "--days", 36500).stdout.strip()
    with twinsift.serving("serve", "--web-only") as server:
        ask = server.api(token, "shop")
        first, second = (one["id"] for one in ask("clusters/")["results"][:2])
        ask(f"clusters/{first}/confirm/", {})
        record = ask(f"clusters/{second}/")["records"][0]
        named = {one: record[one] for one in ("id", "source")}
        ask(f"clusters/{second}/take-out/", {"record": named})
    return token


def pack(home, destination):
    with closing(
        sqlite3.connect(home / "twinsift.sqlite3", isolation_level=None)
    ) as database:
        database.execute("DELETE FROM operations_heartbeat")  # it names this machine
        database.execute("VACUUM")
    with tarfile.open(destination, "x:xz") as archive:
        for name in ("twinsift.sqlite3", "secret-key", "datasets", "erased"):
            archive.add(home / name, name)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        installation = Installation(Path(folder, "home"))
        secret = make(installation)
        expected = {"token": secret, "contents": contents(installation, secret)}
        pack(installation.home, RELEASES / f"{version('twinsift')}.tar.xz")
    (RELEASES / f"{version('twinsift')}.json").write_text(
        json.dumps(expected, ensure_ascii=False) + "\n"
    )
