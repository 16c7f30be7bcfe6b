import json

import pytest
from click.testing import CliRunner

from catalog.models import Dataset
from tests.evaluation.support import GENERATED
from tests.system.installation import write_csv
from twinsift.cli.quality import simulate


@pytest.fixture
def file(tmp_path):
    return str(
        write_csv(
            tmp_path / "flats.csv",
            [
                row | {"cluster_id": GENERATED.truth[row["id"]]}
                for row in GENERATED.rows
            ],
        )
    )


def test_it_learns_audits_and_plots_and_leaves_no_dataset(db, file, tmp_path):
    sizes = [
        "--rounds",
        "2",
        "--pairs",
        "120",
        "--records",
        "60",
        "--error-rate",
        "0.02",
    ]
    done = CliRunner().invoke(
        simulate,
        [
            file,
            "--truth",
            "cluster_id",
            *sizes,
            "--json",
            "--html",
            tmp_path / "s.html",
        ],
    )
    assert done.exit_code == 0, done.exception
    outcome = json.loads(done.stdout)
    first, *_, last = outcome["learning"]
    assert (first["labels"], last["labels"]) == (0, 100)
    assert first["f1"] < last["f1"] < 1, "it learns, and does not read the truth column"
    assert [step["answers"] for step in outcome["audited"]] == [45, 90, 135, 180]
    assert (tmp_path / "s.html").read_text("utf-8").count(" data-chart>") == 3
    assert not Dataset.objects.exists()


@pytest.mark.parametrize(
    ("truth", "cause"), [("entity", "no column “entity”"), ("url", "nothing to find")]
)
def test_a_column_that_is_no_truth_is_refused(db, tmp_path, truth, cause):
    file = write_csv(
        tmp_path / "few.csv", [{"id": n, "title": "Lamp", "url": n} for n in range(3)]
    )
    assert cause in str(
        CliRunner().invoke(simulate, [str(file), "--truth", truth]).exception
    )
    assert not Dataset.objects.exists()
