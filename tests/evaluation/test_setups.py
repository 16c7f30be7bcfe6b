import io
import json

import pytest

from annotation import record_changes
from annotation.models import Purpose
from catalog import datasets, jobs
from catalog.errors import Refusal
from catalog.imports import reshaping
from catalog.models import Dataset, Job
from dedup_engine import dedupe
from dedup_engine.errors import EngineError
from dedup_engine.model import Model
from evaluation import setups
from evaluation.tuning import switches
from tests.dedup_engine.samples import without
from tests.evaluation.support import GENERATED, label
from tests.support import SHOP, groups, load, run
from twinsift.demo.listings import generate_listings

BARE = ("photos", "description", "address")
ROWS = without(GENERATED.rows, *BARE)


def train(dataset):
    jobs.perform_here(dataset, Job.Kind.TRAIN)
    dataset.refresh_from_db()
    return dataset.model_versions.latest("number")


@pytest.fixture
def taught(bare_flats):
    datasets.configure(
        bare_flats, rules={"never_merge_if_different": ["deal"]}, threshold=0.6
    )
    run(bare_flats)
    label(bare_flats, Purpose.TRAIN, 60)
    train(bare_flats)
    return bare_flats


def test_a_setup_gives_the_same_clusters_in_another_dataset_and_in_the_library(
    taught, tmp_path
):
    (path := tmp_path / "flats.json").write_bytes(setups.export(taught))
    rows = without(generate_listings(300, seed=8).rows, *BARE)
    assert not any(row["title"] in path.read_text() for row in ROWS)
    setups.apply("copy", io.BytesIO(path.read_bytes()))
    run(copy := load(rows, name="copy"))
    copy.refresh_from_db()
    assert (copy.live_run.model.number, copy.threshold, copy.rules) == (
        1,
        0.6,
        taught.rules,
    )
    assert Model.load(copy.active_model.folder).trees is not None

    def found(**given):
        return {
            " ".join(sorted(rows[at]["id"] for at in one))
            for one in dedupe(rows, **given).groups
        }

    assert groups(copy) == found(setup=path) != found()
    assert json.loads(setups.export(copy)) == json.loads(path.read_bytes())
    switches.roll_back(copy)
    assert (copy.active_model, copy.rules) == (None, {})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda setup: setup.clear(), "not a setup"),
        (lambda setup: setup.update(twinsift=2), "another release"),
        (lambda setup: setup["settings"].update(treshold=1), "treshold"),
        (lambda setup: setup["settings"].update(threshold=7), "threshold"),
        (lambda setup: setup["settings"].update(fetch_photos=True), "fetch_photos"),
        (
            lambda setup: setup["settings"]["columns"].append(["sku", "code"]),
            "lacks: sku",
        ),
        (
            lambda setup: setup.update(
                model={"files": {"model.json": ""}, "sha256": ""}
            ),
            "damaged",
        ),
    ],
)
def test_a_setup_that_cannot_be_used_changes_nothing(db, spoil, cause):
    setup = json.loads(setups.export(load(SHOP)))
    before = Dataset.objects.values().get()
    spoil(setup)
    with pytest.raises((Refusal, EngineError), match=cause):
        setups.apply("shop", io.BytesIO(json.dumps(setup).encode()))
    assert Dataset.objects.values().get() == before


def test_labels_still_teach_after_their_records_are_replaced(taught):
    def labels(version):
        return version.same_labels, version.different_labels

    first = taught.active_model
    run(
        load(
            [row | {"id": f"new-{row['id']}"} for row in ROWS],
            name="flats",
            replace_source=True,
            force=True,
        )
    )
    run(taught)
    second = train(taught)
    assert labels(second) == labels(first)
    slopes = [Model.load(one.folder).linear.slopes for one in (first, second)]
    assert slopes[1] == pytest.approx(slopes[0], abs=0.1)

    gone = taught.examples.first()
    record_changes.erase(taught, [gone.left])
    assert not taught.examples.filter(left=gone.left).exists()
    record_changes.reshape(taught, reshaping.remove_column, "price")
    assert 0 < sum(labels(train(taught))) < sum(labels(first))
