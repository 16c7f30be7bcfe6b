import json
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.support import SHOP
from tests.system.installation import Installation, read_csv, wait_for, write_csv
from twinsift.cli.terminal import showing_progress
from twinsift.demo.listings import generate_listings


def test_dedupe_reads_a_spreadsheets_export_and_leaves_no_dataset(twinsift, tmp_path):
    lines = ["Прайс-лист", "", "ID;Название;Цена"]
    lines += [
        "1;Чайник стальной Вортекс KX-2040;1 200,50",
        "2;Стальной чайник Вортекс KX-2040;1 200,50",
    ]
    lines += ["3;=Велосипед дорожный;52 000,00", "4;Стол обеденный дубовый;9 900,00"]
    (tmp_path / "прайс.csv").write_bytes("\r\n".join(lines).encode("cp1251"))
    done = twinsift.call(
        "dedupe", tmp_path / "прайс.csv", "--out", tmp_path / "out.csv"
    )
    found = read_csv(tmp_path / "out.csv")
    assert found[0] == {
        "ID": "1",
        "Название": "Чайник стальной Вортекс KX-2040",
        "Цена": "1 200,50",
        "cluster_id": "1",
    }
    assert [row["cluster_id"] for row in found] == ["1", "1", "3", "4"]
    assert found[2]["Название"] == "'=Велосипед дорожный"
    assert (done.stdout, "Finding candidates" in done.stderr) == ("", True)
    assert twinsift.call("datasets").stdout == ""


def test_the_loop_by_spreadsheet_continues_in_a_copy_of_the_data_folder(
    twinsift, tmp_path
):
    def label(installation, purpose):
        installation.call("sample", "shop", "--purpose", purpose, "-n", 50, "--seed", 1)
        installation.call("tasks", "shop", "--out", tmp_path / "tasks.csv")
        tasks = [
            task
            for task in read_csv(tmp_path / "tasks.csv")
            if task["purpose"] == purpose
        ]
        for task in tasks:
            task["label"] = (
                "same" if task["left_id"][0] == task["right_id"][0] else "different"
            )
        installation.call(
            "labels", "import", "shop", write_csv(tmp_path / "tasks.csv", tasks)
        )

    (tmp_path / "kinds.toml").write_text('[columns]\nprice = "number"\n')
    imported = twinsift.call(
        "import",
        "shop",
        write_csv(tmp_path / "in.csv", SHOP),
        "--schema",
        tmp_path / "kinds.toml",
    )
    assert "price (number)" in imported.stderr
    twinsift.call("run", "shop")
    label(twinsift, "train")
    said = twinsift.call("train", "shop", "--run").stderr
    assert said.index("Model 1") < said.index("Run 2")
    assert (
        json.loads(twinsift.call("report", "shop", "--json").stdout)["precision"]
        is None
    )

    moved = Installation(shutil.move(twinsift.home, tmp_path / "elsewhere"))
    moved.call("run", "shop")
    label(moved, "audit")
    report = json.loads(moved.call("report", "shop", "--json").stdout)
    assert (report["run"], report["live_run"], report["precision"]["estimate"]) == (
        3,
        3,
        1,
    )
    assert "Threshold 0.5" in moved.call("tune", "shop", "--apply").stdout
    moved.call("export", "shop", "--out", tmp_path / "out.jsonl")
    assert (
        len(
            {
                json.loads(line)["cluster_id"]
                for line in (tmp_path / "out.jsonl").read_text().splitlines()
            }
        )
        == 5
    )


def test_refusals_name_the_cause(twinsift, tmp_path):
    records = write_csv(tmp_path / "in.csv", SHOP)
    assert "no dataset named “shop”" in twinsift.refusal("run", "shop")
    assert "absent.csv" in twinsift.refusal("import", "shop", tmp_path / "absent.csv")
    assert "does not exist" in twinsift.refusal(
        "dedupe", records, "--out", tmp_path / "absent" / "out.csv"
    )
    assert "cannot be read" in twinsift.refusal(
        "import", "shop", records, "--schema", records
    )
    assert "not a number" in twinsift.refusal("tune", "--min-precision", "nan", "shop")
    assert "TWINSIFT_HOME" in Installation(records / "home").refusal("datasets")


def test_commands_that_start_together_on_a_new_folder_all_succeed(twinsift, tmp_path):
    records = write_csv(tmp_path / "in.csv", SHOP)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: twinsift.call("import", name, records), "aab"))
    assert [
        line.split("\t")[:2] for line in twinsift.call("datasets").stdout.splitlines()
    ] == [
        ["a", "8 records"],
        ["b", "8 records"],
    ]


def test_ctrl_c_cancels_a_run_and_the_next_one_works(twinsift, tmp_path):
    twinsift.call(
        "import",
        "flats",
        write_csv(tmp_path / "in.csv", generate_listings(600, seed=1).rows),
    )
    with twinsift.start("run", "flats", stderr=subprocess.PIPE, text=True) as run:
        assert "Reading records" in run.stderr.readline()
        run.send_signal(signal.SIGINT)
        assert "Cancelled" in run.stderr.read()
    assert run.returncode != 0
    assert "Run 1 is live" in twinsift.call("run", "flats").stderr


def test_the_users_own_modules_in_the_working_folder_are_never_imported(
    twinsift, tmp_path
):
    for name in (
        "annotation",
        "catalog",
        "dedup_engine",
        "evaluation",
        "catboost",
        "numpy",
        "scipy",
    ):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text("open('imported', 'w')")
    twinsift.environment |= {
        "TWINSIFT_CHUNKED_FROM": "1",
        "TWINSIFT_CHUNK_SIZE": "20",
        "TWINSIFT_CHUNK_PROCESSES": "2",
    }
    twinsift.call(
        "import", "flats", write_csv(tmp_path / "in.csv", generate_listings(200).rows)
    )
    twinsift.call("run", "flats")
    twinsift.call("user", "lead")
    token = twinsift.call("token", "lead").stdout.strip()
    with twinsift.serving("serve") as server:
        ask = server.api(token, "flats")
        job = ask("runs/", {"full": True})["id"]
        wait_for(lambda: ask(f"jobs/{job}/")["finished_at"])
        assert ask(f"jobs/{job}/")["state"] == "done"
    assert twinsift.folder == tmp_path and not (tmp_path / "imported").exists()


def test_a_long_step_logs_its_share_and_the_time_left(monkeypatch, capsys):
    clock = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    with showing_progress() as show:
        for clock[0], fraction in ((0, 0), (10, 0.05), (40, 0.2), (50, 0.25)):
            show("storing", fraction)
    assert capsys.readouterr().err.splitlines() == [
        "Storing records...",
        "Storing records: 20%, about 3 min left",
    ]
