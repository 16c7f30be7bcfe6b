from random import Random

import pytest

from annotation import record_changes
from catalog import datasets
from catalog.datasets import sources
from catalog.errors import Refusal
from catalog.files.objects import sheet_from_objects
from catalog.imports import importing, reshaping, undoing
from catalog.imports.changes import STATES
from catalog.models import Dataset, RecordVersion
from tests.support import (
    SHOP,
    THEIRS,
    cluster_ids,
    exported,
    groups,
    load,
    rows,
    run,
    say,
)

pytestmark = pytest.mark.django_db


def undo(dataset, *expected):
    return record_changes.reshape(dataset, undoing.undo, *expected)


def state(dataset):
    found = sorted(
        sorted(row.items() - {("cluster_id", row["cluster_id"])})
        for row in exported(dataset)
    )
    return (
        found,
        [getattr(dataset, name) for name in undoing.SETTINGS],
        sources.names(dataset),
    )


def preview(records, **given):
    options, dataset = importing.Options(**given), datasets.find_or_new("shop")
    layout = importing.lay_out(
        dataset, sheet_from_objects(records), "test.csv", options
    )
    return importing.preview(layout, options)


def test_a_preview_shows_examples_and_what_would_hold_the_import(shop):
    found = preview(
        [SHOP[0] | {"price": "35"}, SHOP[0] | {"id": "z"}], replace_source=True
    )
    assert [getattr(found, name) for name in STATES] == [1, 1, 0, 2]
    assert found.examples["updated"][0].changes == {"price": ("39.90", "35")}
    assert {one.id for one in found.examples["withdrawn"]} == {"b1", "c1"}
    assert "withdraw most" in found.holds[0]


@pytest.mark.parametrize("seed", range(6))
def test_any_import_does_what_its_preview_said_and_undo_takes_it_back(seed):
    rng, dataset = Random(seed), load(SHOP)
    for _ in range(8):
        known, source = rng.choice([(SHOP, None), (THEIRS, "east")])
        records = [
            row
            | rng.choice([{}, {}, {[*row][-1]: str(rng.randrange(9))}, {"note": "x"}])
            for row in rng.sample(known, rng.randint(1, len(known)))
        ]
        options = {
            "source": source,
            "force": True,
            "replace_source": rng.random() < 0.5,
        }
        options |= (
            {
                "mapping": {
                    "Nr": "id",
                    "Product Title": "title",
                    "Cost": rng.choice(["price", []]),
                }
            }
            if source
            else {}
        )
        options |= rng.choice(
            [
                {},
                {"scope": "across-sources"},
                {"rules": {"compare_only_within": ["price"]}},
            ]
        )
        before, stored = state(dataset), RecordVersion.objects.count()
        expected = preview(records, **options)
        assert (state(dataset), RecordVersion.objects.count()) == (before, stored)
        batch = load(records, **options).imports.latest("pk")
        assert [getattr(batch, one) for one in STATES] == [
            getattr(expected, one) for one in STATES
        ]
        if state(dataset) != before and rng.random() < 0.6:
            undo(dataset, batch.pk)
            assert state(dataset) == before


def test_undo_keeps_answers_and_later_settings_and_happens_once(shop):
    before = cluster_ids(shop)
    run(load(THEIRS, source="east", preset="products", scope="all"))
    say(shop, "3 e1", "same")
    datasets.configure(shop, kinds={"price": "ignore"}, scope="across-sources")
    load(SHOP)  # which changes nothing, and so is not the last
    undo(shop)
    assert cluster_ids(shop).keys() == before.keys()
    assert (shop.kinds, shop.preset, shop.scope) == (
        {"title": "name", "price": "ignore"},
        "auto",
        "across-sources",
    )
    with pytest.raises(Refusal, match="only once"):
        undo(shop)
    assert load(THEIRS, source="east").imports.latest("pk").added == 3
    assert "3 e1" in groups(shop)


def test_undo_names_its_import_and_brings_back_nothing_that_was_erased(shop):
    earlier = load([SHOP[0] | {"price": "1"}]).imports.latest("pk")
    load([SHOP[1] | {"price": "2"}, SHOP[2] | {"price": "2"}])
    with pytest.raises(Refusal, match="Only the last"):
        undo(shop, earlier.pk)
    record_changes.erase(shop, shop.records.filter(key="a2"))
    undo(shop)
    prices = {row["id"]: row["price"] for row in exported(shop)}
    assert (prices["a1"], prices.get("a2"), prices["a3"]) == ("1", None, "39.90")


def test_undoing_the_first_import_leaves_a_dataset_that_takes_any_file():
    run(dataset := load(SHOP))
    undo(dataset)
    run(Dataset.objects.get())
    run(dataset := load(rows("code,name\nx,Oak desk\ny,Oak desk\n")))
    assert list(exported(dataset)[0]) == ["code", "name", "cluster_id"]


def test_removing_a_source_or_a_column_can_be_undone(shop):
    load(
        THEIRS,
        source="east",
        reference="east",
        rules={"never_merge_if_different": "price"},
    )
    before = state(shop)
    record_changes.reshape(shop, reshaping.remove_source, "EAST")
    assert (len(exported(shop)), shop.reference, shop.mappings) == (8, "", {})
    undo(shop)
    assert state(shop) == before
    record_changes.reshape(shop, reshaping.remove_column, "Price")
    assert not {"price", "Cost"} & exported(shop)[0].keys()
    assert not any("price" in one.values for one in RecordVersion.objects.current())
    run(shop)
    undo(shop)
    assert state(shop) == before


def test_another_column_becomes_the_id_and_answers_stay():
    dataset = load(rows("id,sku,title,shelf\n1,2,Lamp,a\n2,1,Desk,a\n3,9,Jug,\n"))
    say(dataset, "1 3", "same")
    with pytest.raises(Refusal, match="“1” and “2” both have “a”"):
        record_changes.reshape(dataset, reshaping.make_id, "shelf")
    record_changes.reshape(dataset, reshaping.make_id, "sku")
    run(dataset)
    assert (groups(dataset), dataset.kinds["id"]) == ({"2 9"}, "ignore")
    assert load(rows("sku,title\n9,Glass jug\n")).imports.latest("pk").updated == 1
