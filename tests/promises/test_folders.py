import sqlite3
from contextlib import closing

import pytest

from tests.promises.folders import RELEASES, contents, unpacked
from tests.system.installation import Installation, read_csv, write_csv
from tests.twinsift.operations.support import new_database


def as_far_as(expected, found):
    """`found`, without the fields that later versions added."""
    if isinstance(expected, dict) and isinstance(found, dict):
        if "estimate" in expected:  # its interval may allow for more since
            found = found | {
                "low": max(found["low"], expected["low"]),
                "high": min(found["high"], expected["high"]),
            }
        return {
            key: as_far_as(expected[key], found[key])
            for key in expected.keys() & found.keys()
        }
    if (
        isinstance(expected, list)
        and isinstance(found, list)
        and len(expected) == len(found)
    ):
        return list(map(as_far_as, expected, found))
    return (
        expected
        if isinstance(expected, float) and found == pytest.approx(expected)
        else found
    )


def dump(twinsift):
    with closing(sqlite3.connect(twinsift.home / "twinsift.sqlite3")) as database:
        tables = database.execute(
            "SELECT name, sql FROM sqlite_schema WHERE type = 'table'"
        ).fetchall()
        return {
            table: database.execute(f'SELECT * FROM "{table[0]}"').fetchall()
            for table in tables
        }


@pytest.mark.parametrize(
    "release", sorted(path.stem for path in RELEASES.glob("*.json"))
)
def test_a_released_folder_opens_whole_and_a_run_retrains_and_obeys_it(
    release, tmp_path
):
    twinsift, expected = unpacked(release, tmp_path)
    before = contents(twinsift, expected["token"])
    assert as_far_as(expected["contents"], before) == expected["contents"]
    first, second = (record["id"] for record in before["records"][:2])
    assert "Score" in twinsift.call("explain", "shop", first, second).stdout
    twinsift.call("run", "shop", "--full")
    after = contents(twinsift, expected["token"])
    assert after["runs"][0]["model"] == expected["contents"]["runs"][0]["model"] + (
        release == "0.1.0"
    )
    assert after["report"] == before["report"]
    cluster = {row["id"]: row["cluster_id"] for row in after["records"]}
    for label in expected["contents"]["labels"]:
        if label["label"] in ("same", "different", "confirm", "take-out"):
            first, *others = (
                {cluster[record["id"]] for record in group} for group in label["groups"]
            )
            assert len(first) == 1 and not any(first & other for other in others), label


def test_a_folder_of_a_later_release_is_refused_untouched(tmp_path):
    twinsift, _expected = unpacked("0.1.0", tmp_path)
    with (
        closing(sqlite3.connect(twinsift.home / "twinsift.sqlite3")) as database,
        database,
    ):
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('catalog', "
            "'9999_later', 0)"
        )
    before = dump(twinsift)
    for command in (("run", "shop"), ("serve", "--port", "0")):
        assert "later version of Twinsift" in twinsift.refusal(*command)
    assert dump(twinsift) == before


def test_an_upgrade_backs_up_first_and_does_not_begin_if_it_cannot(tmp_path):
    twinsift, expected = unpacked("0.1.0", tmp_path)
    before = dump(twinsift)
    (twinsift.home / "backups").touch()
    assert "backups" in twinsift.refusal("datasets")
    assert dump(twinsift) == before

    (twinsift.home / "backups").unlink()
    assert "Upgrading" in twinsift.call("datasets").stderr
    assert "Upgrading" not in twinsift.call("datasets").stderr
    [backup] = twinsift.home.glob("backups/*")
    (restored := Installation(tmp_path / "restored")).call("restore", backup)
    restored.call("export", "shop", "--out", tmp_path / "out.csv")
    assert read_csv(tmp_path / "out.csv") == expected["contents"]["records"]


@pytest.mark.services
@pytest.mark.parametrize("release", sorted(one.stem for one in RELEASES.glob("*.json")))
def test_a_releases_tables_are_migrated_whole_on_postgresql(release, tmp_path):
    twinsift, expected = unpacked(release, tmp_path)
    twinsift.call("backup", tmp_path / "old.zip")  # as it is, not yet upgraded
    with new_database() as url:
        moved = Installation(tmp_path / "moved")
        moved.environment["DATABASE_URL"] = url
        moved.call("restore", tmp_path / "old.zip")
        found = contents(moved, expected["token"])
    assert as_far_as(expected["contents"], found) == expected["contents"]


def test_an_audit_of_an_earlier_release_gets_its_second_looks(tmp_path):
    twinsift, _expected = unpacked("0.1.0", tmp_path)

    def audit_rows():
        twinsift.call("tasks", "shop", "--out", tmp_path / "tasks.csv")
        return [
            row for row in read_csv(tmp_path / "tasks.csv") if row["purpose"] == "audit"
        ]

    first = [row | {"label": "same"} for row in audit_rows()]
    twinsift.call("labels", "import", "shop", write_csv(tmp_path / "labels.csv", first))
    asked, again = (
        {(row["left_id"], row["right_id"]) for row in rows}
        for rows in (first, audit_rows())
    )
    assert asked & again


def test_what_an_earlier_release_erased_or_deleted_stays_so(tmp_path):
    twinsift, expected = unpacked("0.1.0", tmp_path)
    with closing(sqlite3.connect(twinsift.home / "twinsift.sqlite3")) as database:
        database.executescript("""
            UPDATE catalog_recordversion SET "values" = '{}' WHERE record_id = 1;
            UPDATE catalog_record SET withdrawn = 1 WHERE id = 1;
            DELETE FROM catalog_membership WHERE record_id = 1;
            UPDATE catalog_dataset SET other_inputs = '{"erased": 99999}';
            UPDATE accounts_token SET dataset = 'deleted';
        """)
    file = write_csv(tmp_path / "in.csv", expected["contents"]["records"])
    assert list(twinsift.home.glob("datasets/*/evidence/*/pictures.json"))
    twinsift.call("datasets")
    assert list(twinsift.home.glob("datasets/*/evidence/*/pictures.json")) == []
    assert "were erased: 1." in twinsift.call("import", "shop", file).stderr
    assert [
        rows
        for (name, _sql), rows in dump(twinsift).items()
        if name == "accounts_token"
    ] == [[]]
