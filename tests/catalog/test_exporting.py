import pytest

from catalog import datasets
from catalog.clusters.merge_rules import Rules
from catalog.clusters.merged_records import set_rules
from catalog.display.comparison import compare
from catalog.errors import Refusal
from catalog.records import current_versions
from tests.support import SHOP, THEIRS, exported, load, pks, rows, run, say

pytestmark = pytest.mark.django_db


@pytest.fixture
def linked():
    load([row | {"source": "west"} for row in SHOP])
    run(dataset := load(THEIRS, source="east"))
    return dataset


def scores(dataset, shape):
    return {
        (row["left_id"], row["right_id"]): row for row in exported(dataset, shape=shape)
    }


def test_a_crosswalk_has_the_first_source_on_the_left_and_follows_people(linked):
    found = scores(linked, "crosswalk")
    assert found.keys() == {("a1", "1"), ("a2", "1"), ("a3", "1"), ("c1", "2")}
    assert all(float(row["score"]) > 0.5 for row in found.values())
    say(linked, "c1 2", "different")
    say(linked, "e1 3", "same")
    assert scores(linked, "crosswalk").keys() ^ found.keys() == {
        ("c1", "2"),
        ("e1", "3"),
    }
    pairs = scores(linked, "pairs")
    assert (pairs["c1", "2"]["merged"], pairs["b1", "b2"]["merged"]) == (
        "false",
        "true",
    )
    assert pairs["c1", "2"]["score"] == found["c1", "2"]["score"]


def test_one_to_one_links_each_record_once(linked):
    datasets.configure(linked, scope="one-to-one")
    run(linked)
    assert sorted(right for _left, right in scores(linked, "crosswalk")) == ["1", "2"]


def test_each_offer_gets_its_master_or_none(linked):
    with pytest.raises(Refusal, match="no master list"):
        exported(linked, shape="masters")
    datasets.configure(linked, reference="east")
    run(linked)
    found = {
        row["id"]: (row["master_id"], bool(row["score"]))
        for row in exported(linked, shape="masters")
    }
    assert (len(found), found["a2"], found["b1"]) == (8, ("1", True), ("", False))


def test_dates_are_read_as_their_source_writes_them_on_screen_and_in_merge_rules():
    text = (
        "id,source,title,seen\n1,us,Vortex KX-2040 "
        "kettle,03/04/2020\n2,us,Jug,12/25/2020\n3,uk,Vortex KX-2040 "
        "kettle,04/03/2020\n4,uk,Mug,25/12/2020\n5,iso,Vortex KX-2040 "
        "kettle,2020-03-20\n"
    )
    run(dataset := load(rows(text)))
    say(dataset, "1 3", "same"), say(dataset, "1 5", "same")
    dataset.refresh_from_db()
    fields = compare(dataset, list(current_versions(pks(dataset, "1 3")).values()))
    assert {field.name: field.state for field in fields}["seen"] == "same"
    set_rules(dataset, Rules(columns={"seen": "highest"}))
    assert "2020-03-20" in [row["seen"] for row in exported(dataset, per_cluster=True)]
