import pytest

from catalog.errors import Refusal
from catalog.models import Dataset
from tests.support import SHOP, THEIRS, exported, groups, load, rows, run

pytestmark = pytest.mark.django_db
MEMBERS = rows("id,first_name,last_name\n1,Ada,Lovell\n2,Ben,Okafor\n3,Cy,Marsh\n")
GUESTS = rows("id,Full name\n7,Ben Okafor\n8,Ada Lovell\n9,Di van Dam\n")


def values(dataset, key):
    return dataset.records.get(key=key).versions.latest("number").values


def last(dataset):
    batch = dataset.imports.latest("pk")
    return batch.added, batch.updated, batch.unchanged


def test_a_file_with_other_headers_is_linked_and_exported_under_its_own(shop):
    dataset = load(THEIRS, source="east")
    assert list(dataset.kinds) == ["title", "price", "Colour"]
    run(dataset)
    assert groups(dataset) == {"1 a1 a2 a3", "b1 b2", "2 c1"}
    row = next(row for row in exported(dataset) if row["id"] == "2")
    assert (row.items() >= THEIRS[1].items(), row["title"]) == (True, "")
    own = {row["Nr"]: row for row in exported(dataset, source="EAST")}
    assert own["2"].keys() == {*THEIRS[0], "source", "cluster_id"}
    assert THEIRS[2]["Product Title"] in [
        row["title"] for row in exported(dataset, per_cluster=True)
    ]


def test_a_source_remembers_its_mapping_even_where_no_guess_would_find_it(shop):
    load(THEIRS, source="east", mapping={"Colour": "title", "product title": ""})
    load([{"Nr": "4", "Colour": "red", "Product Title": "Mug"}], source="east")
    assert values(shop, "4") == {
        "id": "4",
        "source": "east",
        "title": "red",
        "Product Title": "Mug",
    }


def test_a_changed_mapping_holds_for_the_sources_other_records_too(shop):
    load(THEIRS, source="east", mapping={"Cost": []})
    load(THEIRS[:1], source="east", mapping={"Cost": "price"})
    assert (values(shop, "2")["price"], "Cost" in values(shop, "2")) == ("305", False)


def test_a_header_may_mean_another_thing_in_another_source(shop):
    theirs = rows("id,title,name\n1,Mrs,Oak desk\n")
    dataset = load(theirs, source="east", mapping={"title": "", "name": "title"})
    assert values(shop, "1") == {
        "id": "1",
        "source": "east",
        "title_2": "Mrs",
        "title": "Oak desk",
    }
    assert exported(dataset, source="east")[0].items() >= theirs[0].items()
    load(exported(dataset))
    assert last(shop) == (0, 0, 9)


@pytest.mark.parametrize("has_ids", [True, False])
def test_the_export_of_linked_files_comes_back_unchanged(shop, has_ids):
    theirs = (
        THEIRS
        if has_ids
        else [{k: v for k, v in row.items() if k != "Nr"} for row in THEIRS]
    )
    dataset = load(theirs, source="east")
    before = exported(dataset)
    assert exported(load(before)) == before
    assert last(shop) == (0, 0, 11)


def test_an_update_under_the_datasets_header_replaces_the_value(shop):
    dataset = load(THEIRS, source="east")
    load([{"id": "2", "price": "299"}], source="east")
    assert (values(shop, "2")["price"], values(shop, "2")["title"]) == (
        "299",
        THEIRS[1]["Product Title"],
    )
    assert dataset.records.count() == 11


@pytest.mark.parametrize(("first", "second"), [(MEMBERS, GUESTS), (GUESTS, MEMBERS)])
def test_a_full_name_meets_first_and_last_names(first, second):
    load(first, source="a")
    run(dataset := load(second, source="b"))
    assert groups(dataset) == {"1 8", "2 7"}
    assert all(
        row.items() >= own.items()
        for row, own in zip(
            sorted(exported(dataset, source="b"), key=lambda row: row["id"]),
            second,
            strict=True,
        )
    )


def test_a_guess_never_overwrites_what_known_records_say():
    dataset = load(rows("id,title,rooms\n1,Loft,2\n2,Villa,5\n3,Cabin,1\n4,Barn,3\n"))
    load(rows("id,stock\n1,5\n2,1\n3,3\n4,2\n"))
    assert values(dataset, "1") == {
        "id": "1",
        "title": "Loft",
        "rooms": "2",
        "stock": "5",
    }


def test_a_known_sources_renamed_header_goes_to_its_old_column():
    load(SHOP)
    renamed = [
        {"Cost" if name == "price" else name: cell for name, cell in row.items()}
        for row in SHOP
    ]
    assert list(load(renamed).kinds) == ["title", "price"]


def test_sources_that_share_no_column_are_refused_in_two_files_or_one(shop):
    with pytest.raises(
        Refusal, match=r"share no comparable column: “east” has opened.*price, title"
    ):
        load(rows("id,opened\n1,2020-01-05\n2,2021-03-09\n"), source="east")
    with pytest.raises(Refusal, match="“east” has age, height"):
        load(rows("id,age,height\n1,31,180\n2,45,165\n"), source="east")
    both = rows("source,name,label\na,Oak desk,\na,Jug,\nb,,Oak desk\nb,,Mug\n")
    with pytest.raises(Refusal, match="share no comparable column"):
        load(both, name="both")
    run(dataset := load(both, name="both", mapping={"label": "name"}))
    assert len(groups(dataset)) == 1


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ({"Cots": "price"}, "no column “Cots”"),
        ({"Cost": "prize"}, "no column “prize”"),
        ({"Nr": "id", "Cost": "id"}, "Only one column can be the id"),
    ],
)
def test_a_wrong_mapping_is_refused_by_name(shop, mapping, cause):
    with pytest.raises(Refusal, match=cause):
        load(THEIRS, source="east", mapping=mapping)
    assert Dataset.objects.get().mappings == {}


def test_an_unknown_id_header_is_no_evidence_against_a_match():
    records = [
        {"unique_id": f"K{at}77", "title": row["title"]} for at, row in enumerate(SHOP)
    ]
    run(dataset := load(records))
    assert groups(dataset) == {"K077 K177 K277", "K377 K477"}
    assert "“unique_id” was taken for the id" in dataset.imports.get().notes[0]


def test_a_new_field_of_one_known_record_does_not_replace_its_name(shop):
    load([{"id": "a1", "source": "north", "Buyer name": "Ada Lee"}], force=True)
    assert values(shop, "a1") == SHOP[0] | {"Buyer name": "Ada Lee"}
