import pytest

from annotation import queue
from annotation.models import Purpose, Task
from catalog.errors import Refusal
from catalog.exporting import export_table
from catalog.files.writing import escape
from catalog.models import Dataset, RecordVersion
from tests.support import SHOP, cluster_ids, exported, groups, load, pks, rows, run, say

pytestmark = pytest.mark.django_db


def counts(dataset):
    batch = dataset.imports.latest("pk")
    return batch.added, batch.updated, batch.unchanged, batch.withdrawn


def test_values_and_ids_come_back_as_typed():
    records = rows(
        'id,title,sku\n007," Nord, Ltd ",00042\n7,Lamp,1E5\n9007199254740993,,3.10\n'
    )
    found = exported(load(records))
    assert [{name: row[name] for name in records[0]} for row in found] == records
    assert len({row["cluster_id"] for row in found}) == 3


def test_one_id_in_two_sources_is_two_records():
    dataset = load(rows("ID,Source,title\n1,A,Lamp\n1,B,Desk\n"))
    assert set(dataset.records.values_list("source", "key")) == {("A", "1"), ("B", "1")}


def test_importing_again_updates_and_keeps_the_old_version(shop):
    load([{**SHOP[0], "price": "35"}, SHOP[1], {**SHOP[1], "id": "a4"}])
    assert counts(shop) == (1, 1, 1, 0)
    versions = RecordVersion.objects.filter(record__key="a1").order_by("number")
    assert [version.values["price"] for version in versions] == ["39.90", "35"]


def test_a_file_with_fewer_columns_keeps_the_other_values_and_a_blank_cell_clears(shop):
    load(rows("Id,SOURCE,Price\na1,north,30\nb1,north,\n"))
    found = {row["id"]: row for row in exported(shop)}
    assert list(found["a1"]) == ["id", "source", "title", "price", "cluster_id"]
    assert (found["a1"]["title"], found["a1"]["price"], found["b1"]["price"]) == (
        SHOP[0]["title"],
        "30",
        "",
    )


def test_the_same_file_again_needs_no_new_features(shop):
    before = shop.records_changed
    assert load(SHOP).records_changed == before
    assert counts(shop) == (0, 0, len(SHOP), 0)


def test_without_ids_a_row_is_known_by_its_content_not_its_place():
    records = rows("title\nLamp\nDesk\nLamp\n")
    dataset = load(records)
    assert "no id column" in dataset.imports.get().notes[0]
    load(records[::-1] + rows("title\nChair\n"))
    assert counts(dataset) == (1, 0, 3, 0)


def test_an_imported_cluster_id_is_kept_but_never_compared():
    dataset = load(
        rows("id,title,Cluster_ID\n1,Lamp,x\n2,Desk,x\n"), kinds={"cluster_id": "code"}
    )
    assert dataset.kinds["imported_cluster_id"] == "ignore"
    assert [row["imported_cluster_id"] for row in exported(dataset)] == ["x", "x"]


def test_chosen_kinds_override_the_inferred_and_last():
    load(SHOP, kinds={"PRICE": "ignore"})
    assert load(SHOP).kinds["price"] == "ignore"


def test_any_column_can_be_the_id():
    dataset = load(rows("sku,title\nK1,Lamp\n"), kinds={"sku": "id"}, source="north")
    load(rows("sku,title\nK1,Desk lamp\n"), source="north")
    assert exported(dataset) == [
        {"sku": "K1", "title": "Desk lamp", "source": "north", "cluster_id": "1"}
    ]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (
            "id,source,title\nzx9,s,Lamp\n2,s,Desk\nzx9,s,Chair\n",
            {},
            "Row 3 repeats the id “zx9” of row 1",
        ),
        ("id,source,title\n1,s,Lamp\n ,s,Desk\n", {}, "Row 2 has no id"),
        (f"id,source,title\n{'x' * 501},s,Lamp\n", {}, "up to 500 characters"),
        ("id,title\n1,Lamp\n", {}, "no source column"),
        (
            "sku,source,title\na1,north,Kettle\n",
            {},
            "no id column, so known records would be added again",
        ),
        ("id,source,title\n1,s,Lamp\n", {"source": "t"}, "has a source column"),
        (
            "id,source,title\n1,s,Lamp\n",
            {"kinds": {"titel": "name"}},
            "no column “titel”",
        ),
        (
            "id,source,title\n1,s,Lamp\n",
            {"kinds": {"title": "word"}},
            "“word” is not a kind",
        ),
        (
            "id,source,title\n1,s,Lamp\n",
            {"kinds": {"id": "code"}},
            "cannot change from id",
        ),
        ("id,source,title,new\n1,s,Lamp,x\n", {"reference": "mastr"}, "source “mastr”"),
        (
            "id,source,title\na1,north,Kettle\n",
            {"replace_source": True},
            "withdraw most records of “north” .2 of 3",
        ),
        (
            "id,source,title\n1,north,A\n2,north,B\n3,north,C\n",
            {"replace_source": True},
            "withdraw most .*3 of 3",
        ),
    ],
)
def test_a_refused_file_changes_nothing(text, options, cause):
    dataset = load(SHOP)
    before = exported(dataset), Dataset.objects.values().get()
    with pytest.raises(Refusal, match=cause):
        load(rows(text), **options)
    assert (exported(dataset), Dataset.objects.values().get()) == before


def test_a_refused_first_file_leaves_no_dataset():
    with pytest.raises(Refusal):
        load(rows("id,title\n1,Lamp\n1,Desk\n"))
    assert not Dataset.objects.exists()


@pytest.mark.parametrize("name", ["", "../up", "two words", "a/b", "x" * 65, "tail\n"])
def test_a_name_that_cannot_be_in_an_address_is_refused(name):
    with pytest.raises(Refusal, match="cannot name a dataset"):
        load(SHOP, name=name)


def test_a_withdrawn_record_leaves_clusters_and_queue_but_its_labels_still_link(shop):
    say(shop, "c1 a1", "same")
    say(shop, "a1 d1", "same")
    [task] = queue.add(shop, Purpose.TRAIN, [tuple(pks(shop, "a1 e1"))])
    load([row for row in SHOP if row["id"] != "a1"], replace_source=True)
    assert counts(shop)[3] == 1
    assert "a1" not in cluster_ids(shop)
    assert Task.objects.get(pk=task.pk).state == "withdrawn"
    run(shop)
    assert cluster_ids(shop)["c1"] == cluster_ids(shop)["d1"]
    assert shop.judgements.binding().count() == 2


def test_a_withdrawn_record_returns_when_it_is_listed_again(shop):
    load([SHOP[0]], replace_source=True, force=True)
    assert groups(shop) == {"a1 a2 a3"}
    assert list(shop.live_clusters.values_list("size", flat=True)) == [3]
    load(SHOP)
    run(shop)
    assert groups(shop) == {"a1 a2 a3", "b1 b2"}


def test_a_returning_record_has_its_id_its_decisions_and_its_questions_back_at_once(
    shop,
):
    say(shop, "c1 d1", "same")
    tasks = queue.add(shop, Purpose.TRAIN, [tuple(pks(shop, "e1 b1"))])
    before = cluster_ids(shop)
    load([row for row in SHOP if row["id"] not in ("d1", "e1")], replace_source=True)
    assert not queue.open_tasks(shop, Purpose.TRAIN)
    load(SHOP)
    assert (cluster_ids(shop), list(queue.open_tasks(shop, Purpose.TRAIN))) == (
        before,
        tasks,
    )


def test_known_records_are_not_added_again_under_a_source_but_namesakes_are():
    dataset = load(rows("id,title\n1,Lamp\n"))
    with pytest.raises(Refusal, match="has “1” with no source"):
        load(rows("id,source,title\n1,north,Lamp\n"))
    load(rows("id,source,title\n1,north,Desk\n"))
    assert dataset.records.count() == 2


def test_a_datasets_own_export_changes_nothing_but_what_was_edited_in_it():
    shop = load(
        [
            {"id": "-a", "title": "=Lamp=", "phone": "+44 20 7946 0001"},
            {"id": "2", "title": "'@Desk"},
        ]
    )
    columns, before = (list(part) for part in export_table(shop))
    exported = [dict(zip(columns, map(escape, row), strict=True)) for row in before]
    assert [list(part) for part in export_table(load(exported))] == [columns, before]
    exported[1]["title"] = "Oak desk"
    assert (load(exported).imports.last().updated, shop.records.count()) == (1, 2)
    theirs = load(
        [row | {"cluster_id": f"9{row['cluster_id']}"} for row in exported[1:]]
    )
    assert "imported_cluster_id" in theirs.kinds


@pytest.mark.parametrize("name", ["shop", "copy"])
@pytest.mark.parametrize("cut", [0, 1])
def test_an_exports_apostrophes_never_come_back_in(name, cut):
    records = [{"id": "-a", "phone": "+44 20 7946 0001"}, {"id": "=b", "phone": "@"}]
    escaped = [
        {column: escape(cell) for column, cell in list(row.items())[: 3 - cut]}
        for row in exported(load(records))
    ]
    keys = {row["id"] for row in exported(load(escaped, name=name))}
    # With neither cluster ids nor the dataset, nothing shows that it is an export.
    assert keys == ({"'-a", "'=b"} if cut and name == "copy" else {"-a", "=b"})


def test_sources_that_differ_in_case_or_spacing_are_one():
    dataset = load(rows("id,title\n1,Lamp\n"), source="Abt Inc")
    load(rows("id,title\n1,Lamp\n"), source="abt  INC ", reference="ABT inc")
    assert counts(dataset) == (0, 0, 1, 0)
    load(rows("id,source,title\n2,abt inc,Desk\n1,Buy,Jug\n2,buy,Mug\n"))
    assert {row["source"] for row in exported(dataset)} == {"Abt Inc", "Buy"}
    assert dataset.reference == "Abt Inc"


FIRST = rows("id,title\n1,Steel kettle\n2,Oak desk\n3,Wool blanket\n4,Iron pan\n")


@pytest.mark.parametrize("header", ["title", "Product Name"])
@pytest.mark.parametrize("size", [2, 3])
def test_another_suppliers_file_does_not_overwrite_the_first(header, size):
    dataset = load(FIRST[: size + 1])
    theirs = rows(f"id,{header}\n1,Garden hose\n2,Oak bench\n3,Cordless drill\n")[:size]
    with pytest.raises(Refusal, match="“Steel kettle” would become “Garden hose”"):
        load(theirs)
    assert [row["title"] for row in exported(dataset)] == [
        r["title"] for r in FIRST[: size + 1]
    ]
    load(theirs, force=True)
    assert counts(dataset) == (0, size, 0, 0)


def test_reworded_titles_and_new_prices_are_not_held():
    dataset = load(FIRST)
    load([row | {"title": f"{row['title']}, new!", "price": "5"} for row in FIRST])
    assert counts(dataset) == (0, 4, 0, 0)


def test_withdrawing_never_reaches_another_supplier_even_with_no_sources():
    dataset = load(FIRST)
    load(rows("id,title\nx,Garden hose\ny,Cordless drill\n"))
    with pytest.raises(Refusal, match="may be another supplier’s"):
        load(FIRST, replace_source=True)
    assert not dataset.records.filter(withdrawn=True).exists()
