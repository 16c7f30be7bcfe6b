"""Commands that change something, a data folder to try each on, and what is stored."""

import shutil
import sqlite3
from contextlib import closing
from functools import cached_property

from tests.promises.folders import unpacked
from tests.system.installation import Installation, read_csv, write_csv

WORD = "Qwzanthippe"
COMMANDS = {
    "first start": "import shop ../in.csv",
    "upgrade": "datasets",
    "dedupe": "dedupe ../other.csv --out out/clusters.xlsx",
    "import": "import shop ../other.csv",
    "undo": "undo shop",
    "run": "run shop --full",
    "export": "export shop --out out/clusters.csv",
    "sample": "sample shop --purpose train -n 10 --seed 1",
    "labels": "labels import shop ../labels.csv",
    "train": "train shop --run",
    "rollback": "rollback shop",
    "tune": "tune shop",
    "adopt": "adopt shop ../clusters.csv",
    "simulate": "simulate ../clusters.csv --truth cluster_id",
    "configure": "configure shop --threshold 0.7",
    "remove-source": "remove-source shop new",
    "remove-column": "remove-column shop price",
    "erase": "erase shop secret --yes",
    "delete": "delete shop --yes",
    "user": "user ann",
    "daily": "daily shop",
    "reindex": "reindex shop",
    "backup": "backup out/backup.zip",
    "restore": "restore ../earlier.zip --replace",
}
STORED = """
    SELECT 'record', key, source, "values" FROM catalog_record r
        JOIN catalog_recordversion ON record_id = r.id AND number = version
        WHERE NOT withdrawn
    UNION ALL SELECT 'answer', id, verdict, groups FROM annotation_judgement
    UNION ALL SELECT 'dataset', name, columns, '' FROM catalog_dataset
    UNION ALL SELECT 'person', username, '', '' FROM accounts_user
"""


class Scenes:
    def __init__(self, folder):
        self.folder = folder

    @cached_property
    def matched(self):
        """A release's folder with one more record, and the files that commands take."""
        twinsift, expected = unpacked("0.1.0", self.folder)
        rows = expected["contents"]["records"]
        plain = [{one: row[one] for one in row if one != "cluster_id"} for row in rows]
        secret = plain[0] | {"id": "secret", "source": "new", "title": f"Lamp {WORD}"}
        write_csv(self.folder / "in.csv", plain)
        write_csv(self.folder / "clusters.csv", rows)
        other = [
            row | {"id": f"x{row['id']}", "title": f"{row['title']} Zyxxy"}
            for row in plain
        ]
        write_csv(self.folder / "other.csv", other[:60])
        twinsift.call("backup", self.folder / "earlier.zip")
        twinsift.call("import", "shop", write_csv(self.folder / "one.csv", [secret]))
        twinsift.call("run", "shop")
        twinsift.call("tasks", "shop", "--out", labels := self.folder / "labels.csv")
        write_csv(
            labels, [row | {"label": "different"} for row in read_csv(labels)[:9]]
        )
        return twinsift.home

    def installation(self, command, place, home=None):
        """In a folder of its own under `place`."""
        for file in self.matched.parent.glob("*.*"):
            shutil.copy(file, place.parent)
        (place / "out").mkdir(parents=True)
        home = home or place / "home"
        if command == "upgrade":
            unpacked("0.1.0", home.parent)
        elif command == "tune":  # it needs the run that was audited
            unpacked("0.1.0", home.parent)[0].call("datasets")
        elif command != "first start":
            shutil.copytree(self.matched, home)
        twinsift = Installation(home)
        twinsift.folder = place
        return twinsift


def stored(twinsift):
    """As the next command finds it, which must leave no draft anywhere."""
    listed = twinsift.call("datasets").stdout
    with closing(sqlite3.connect(twinsift.home / "twinsift.sqlite3")) as database:
        rows = set(database.execute(STORED))
        uids = {uid for (uid,) in database.execute("SELECT uid FROM catalog_dataset")}
    assert {path.name for path in twinsift.home.glob("datasets/*")} <= uids
    drafts = ("tmp/*/", "restoring-*", "*/.twinsift-*")
    assert [path for one in drafts for path in twinsift.home.glob(one)] == []
    assert list(twinsift.folder.glob("out/.*")) == []
    return rows, [line.split("\t")[:2] for line in listed.splitlines()]
