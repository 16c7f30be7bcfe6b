"""Linking two files, in a browser and by commands."""

import io
import json
import sqlite3
import subprocess
from contextlib import closing

import pyarrow.parquet
from playwright.sync_api import expect

from tests.support import SHOP, THEIRS, rows
from tests.system.accessibility import assert_accessible
from tests.system.installation import read_csv, write_csv
from tests.system.test_browser import open_tab, press

OURS = [{name: row[name] for name in ("id", "title", "price")} for row in SHOP[2:]]
LINKS = {("a3", "1"), ("c1", "2")}


def links(found):
    return {(row["left_id"], row["right_id"]) for row in found}


def test_two_files_are_linked_in_the_browser(twinsift, page, tmp_path):
    def choose(name, records):
        page.locator("#records-file").set_input_files(
            write_csv(tmp_path / name, records)
        )

    with twinsift.serving("serve") as server:
        page.goto(server.printed("link:"))
        choose("ours.csv", OURS)
        page.get_by_label("Source", exact=True).fill("ours")
        page.get_by_role("button", name="Import and find duplicates").dblclick()
        expect(page.get_by_text("Run 1 is live")).to_be_visible()

        # What looks like a price is the cost of delivery.
        open_tab(page, "Import and export")
        choose("theirs.csv", THEIRS)
        expect(page.get_by_label("Name of the new source")).to_have_value("theirs")
        expect(
            page.get_by_label("Where Product Title goes").locator(":checked")
        ).to_have_text("title")
        expect(page.get_by_label("Where Cost goes").locator(":checked")).to_have_text(
            "price"
        )
        page.get_by_label("Where Cost goes").select_option(label="A column of its own")
        page.get_by_label("Kind of Cost").select_option("ignore")
        expect(page.locator(".htmx-request")).to_have_count(0)
        assert_accessible(page)
        press(page, "Import and find duplicates")
        expect(page.get_by_text("Run 2 is live. Records: 9")).to_be_visible()

        open_tab(page, "Import and export")
        choose("mistake.csv", [row | {"id": f"x{row['id']}"} for row in OURS])
        press(page, "Import and find duplicates")
        expect(page.get_by_text("Run 3 is live. Records: 15")).to_be_visible()
        open_tab(page, "Import and export")
        press(page, "Undo")
        expect(page.get_by_text("Run 4 is live. Records: 9")).to_be_visible()
        expect(page.get_by_text("Nr → id").first).to_be_visible()
        expect(page.get_by_text("Cost → price")).to_have_count(0)
        assert_accessible(page)

        page.get_by_label("Crosswalk").check()
        with page.expect_download() as download:
            press(page, "CSV")
        assert links(read_csv(download.value.path())) == LINKS

        # A refused form is open again, with what was typed.
        open_tab(page, "Settings")
        page.get_by_text("Erase a record").click()
        record_id = page.get_by_role("textbox", name="The record’s id")
        record_id.fill("nobody")
        page.get_by_label("I know that").check()
        press(page, "Erase")
        expect(page.get_by_role("alert")).to_contain_text("no record has the id")
        expect(record_id).to_have_value("nobody")


def test_databases_parquet_and_pipes(twinsift, tmp_path):
    url = f"sqlite:///{tmp_path}/shop.db"
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE offers (id, title, price REAL)")
        database.executemany("INSERT INTO offers VALUES (:id, :title, :price)", OURS)
        database.commit()
        twinsift.call("import", "shop", url, "--table", "offers", "--source", "ours")
        query = ("--query", "SELECT * FROM offers WHERE title LIKE '%:x%' OR id > 'c'")
        said = twinsift.call(
            "import", "shop", url, *query, "--source", "OURS", "--dry-run"
        )
        assert "0 added, 0 updated, 3 unchanged" in said.stderr

        piped = twinsift.start(
            "import",
            "shop",
            "-",
            "--type",
            "json",
            "--source",
            "b",
            stdin=subprocess.PIPE,
        )
        piped.communicate(json.dumps(THEIRS).encode())
        twinsift.call("run", "shop")
        assert (
            links(
                rows(
                    twinsift.call(
                        "export", "shop", "--shape", "crosswalk", "--out", "-"
                    ).stdout
                )
            )
            == LINKS
        )

        for _ in range(2):
            twinsift.call("export", "shop", "--out", url, "--out-table", "linked")
        assert database.execute(
            'SELECT count(*), count("Product Title") FROM linked'
        ).fetchone() == (9, 3)
        assert "left alone" in twinsift.refusal(
            "export", "shop", "--out", url, "--out-table", "offers"
        )
        assert database.execute("SELECT count(*) FROM offers").fetchone() == (6,)
    words = (
        "export",
        "shop",
        "--shape",
        "crosswalk",
        "--out",
        "-",
        "--out-type",
        "parquet",
    )
    written = twinsift.start(*words, stdout=subprocess.PIPE).communicate()[0]
    assert links(pyarrow.parquet.read_table(io.BytesIO(written)).to_pylist()) == LINKS
    assert "hunter2" not in twinsift.refusal(
        "import", "x", "nosuch://ada:hunter2@localhost/db", "--table", "t"
    )


def test_a_schema_is_refused_by_the_name_that_is_wrong(twinsift, tmp_path):
    files = [
        write_csv(tmp_path / name, one)
        for name, one in (("a.csv", OURS), ("b.csv", THEIRS))
    ]
    for text, named in {
        '[colums]\ntitle = "name"': "colums",
        'preset = "products"': "preset",
        '[rules]\nnever = ["price"]': "never",
        '[mapping]\nCots = "price"': "Cots",
    }.items():
        (tmp_path / "s.toml").write_text(text)
        assert f"“{named}”" in twinsift.refusal(
            "dedupe", *files, "--schema", "s.toml", "--out", "-"
        )
    said = twinsift.call("import", "shop", files[0], "--preset", "products").stderr
    assert "within each supplier" in said and "--scope" in said
