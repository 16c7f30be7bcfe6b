"""Adopting another tool's clusters, comparing runs, and scoring against the truth."""

import io
import random

import pytest

from annotation.answers import undoing
from annotation.models import Purpose
from catalog import jobs
from catalog.errors import Refusal
from catalog.files.objects import sheet_from_objects
from catalog.models import Job
from catalog.runs import adopting, results
from evaluation import audits, comparisons, scoring
from evaluation.reports import report_pages
from evaluation.simulation.simulated import Moderators
from tests import support
from tests.evaluation.support import GENERATED, audit, entities, report
from tests.support import groups, rows, run, say

SHOP = "/api/v1/datasets/shop/"
THEIRS = "id,cluster_id\na1,x\na2,x\nc1,x\nd1,y\ne1,y\nb1,\nb2,\n"
TRUTH = [{"id": key, "entity": entity} for key, entity in GENERATED.truth.items()]


def sheet(table):
    return sheet_from_objects(rows(table) if isinstance(table, str) else table)


def adopt(dataset, table, **columns):
    arguments = adopting.prepare(dataset, sheet(table), "theirs.csv", **columns)
    return jobs.perform_here(dataset, Job.Kind.ADOPT, **arguments)


def spoilt():
    rng, names = random.Random(0), sorted(set(GENERATED.truth.values()))
    return [
        {
            "id": key,
            "cluster_id": rng.choices((its, rng.choice(names), ""), (6, 2, 2))[0],
        }
        for key, its in GENERATED.truth.items()
    ]


def upload(text, name="theirs.csv"):
    file = io.BytesIO(text.encode())
    file.name = name
    return file


def test_the_clusters_are_published_as_they_are_straight_after_an_import(dataset):
    message = adopt(dataset, THEIRS)
    assert groups(dataset) == {"a1 a2 c1", "d1 e1"}
    assert "Not in the file, and so alone: 1." in message
    assert not list((dataset.folder / "adopting").iterdir())
    run(dataset)
    assert groups(dataset) == {"a1 a2 a3", "b1 b2"}


def test_corrections_change_only_what_they_are_about_and_bind_the_next_file(dataset):
    adopt(dataset, THEIRS)
    apart = say(dataset, "a1 c1", "different")
    say(dataset, "a1 a3", "same")
    assert groups(dataset) == {"a1 a2 a3", "d1 e1"}
    assert "answers changed: 2." in adopt(dataset, THEIRS)
    assert groups(dataset) == {"a1 a2 a3", "d1 e1"}
    undoing.undo(dataset, apart, None)
    assert groups(dataset) == {"a1 a2 a3 c1", "d1 e1"}


@pytest.mark.parametrize(
    "header",
    [
        "cluster_id,source_dataset,unique_id",
        "Cluster ID,Source,ID",
        "z_cluster,source,id",
        "whatever,source,id",
    ],
)
def test_the_headers_of_other_tools_are_recognised(db, header):
    dataset = support.load(rows("id,source,title\n1,n,Lamp\n1,s,Desk\n2,s,Chair\n"))
    adopt(dataset, f"{header}\n0,n,1\n7,s,1\n0,s,2\n")
    found = {(row["source"], row["id"]): row for row in support.exported(dataset)}
    ids = [found[name]["cluster_id"] for name in (("n", "1"), ("s", "2"), ("s", "1"))]
    assert ids[0] == ids[1] != ids[2]
    with pytest.raises(Refusal, match="in several sources"):
        adopt(dataset, "id,cluster_id\n1,0\n")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("id,cluster_id\na1,1\nzz,1\n", "Row 2: no record has the id “zz”"),
        ("id,cluster_id\na1,1\na1,2\n", "Row 2: an earlier row puts “a1” in another"),
        ("id,one,other\na1,1,1\n", "“id”, “one”, “other”"),
    ],
)
def test_a_wrong_file_is_refused_and_changes_nothing(shop, table, cause):
    with pytest.raises(Refusal, match=cause):
        adopt(shop, table)
    assert (shop.runs.count(), shop.jobs.count()) == (1, 1)


def test_an_audit_describes_the_adopted_clusters(flats):
    adopt(flats, spoilt())
    exact = scoring.score(flats, sheet(TRUTH))
    audit(flats, 300, 150)
    found = report(flats)
    for name in ("precision", "recall", "bcubed_precision", "bcubed_recall"):
        assert found[name]["low"] <= exact[name] <= found[name]["high"] < 0.97
    assert (found["importance"], found["funnel"]) == ([], None)
    assert "Twinsift scores them as different" in report_pages.as_html(flats)
    assert scoring.score(flats, sheet(TRUTH))["f1"] > exact["f1"]


def test_a_score_is_exact_and_leaves_out_what_the_truth_does_not_name(dataset):
    adopt(dataset, THEIRS)
    found = scoring.score(
        dataset, sheet("id,entity\na1,a\na2,a\na3,a\nc1,\nb1,b\nb2,b\n")
    )
    assert found == pytest.approx(
        {
            "run": 1,
            "records": 6,
            "records_without_truth": 2,
            "merged_pairs": 3,
            "true_pairs": 4,
            "false_merges": 2,
            "misses": 3,
            "precision": 1 / 3,
            "recall": 1 / 4,
            "f1": 2 / 7,
            "bcubed_precision": 7 / 9,
            "bcubed_recall": 11 / 18,
            "bcubed_f1": 154 / 225,
        }
    )
    assert scoring.score(dataset, sheet("id,entity\nb1,1\nb2,2\n"))["precision"] is None


def test_two_runs_are_compared_on_the_pairs_where_they_differ(flats):
    ours, before = support.cluster_ids(flats), scoring.score(flats, sheet(TRUTH))
    adopt(flats, spoilt())
    theirs, after = support.cluster_ids(flats), scoring.score(flats, sheet(TRUTH))
    comparison = comparisons.start(flats, 1, 2)
    assert comparisons.start(flats, 1, 2) == comparison
    while Moderators(flats, entities(flats)).work(Purpose.COMPARE):
        pass
    for task in flats.tasks.filter(purpose=Purpose.COMPARE):
        ends = task.left.key, task.right.key
        assert {len({ids[key] for key in ends}) for ids in (ours, theirs)} == {1, 2}
    comparison.refresh_from_db()
    found = comparisons.describe(comparison, audits.slips(flats))
    assert (found["verdict"], found["questions_left"]) == ("worse", 0)
    assert found["labels"] <= 60
    for name in ("false_merges", "misses"):
        assert found[name]["low"] <= after[name] - before[name] <= found[name]["high"]


def test_equal_runs_need_no_question_and_old_ones_are_let_go(shop, monkeypatch):
    monkeypatch.setattr(results, "KEPT", 2)
    for _ in range(3):
        run(shop)
    found = comparisons.describe(comparisons.start(shop, 3, 4), audits.slips(shop))
    assert (found["verdict"], found["questions_left"]) == ("equal", 0)
    for runs, cause in (
        ((1, 4), "no longer kept"),
        ((4, 4), "different"),
        ((4, 9), "no run"),
    ):
        with pytest.raises(Refusal, match=cause):
            comparisons.start(shop, *runs)


def test_the_api(api, shop):
    assert (
        api.post(
            SHOP + "runs/adopt/", {"file": upload(THEIRS)}, "multipart"
        ).status_code
        == 202
    )
    support.work()
    assert api.get(SHOP + "runs/").json()["results"][0]["adopted"] == "theirs.csv"
    truth = {
        "file": upload("key,x,y\nd1,1,1\ne1,2,1\n"),
        "id_column": "key",
        "group_column": "x",
    }
    assert api.post(SHOP + "score/", truth, "multipart").json()["false_merges"] == 1
    started = api.post(SHOP + "comparisons/", {"first": 1, "second": 2}).json()
    assert (
        started["only_first"],
        started["only_second"],
        started["questions_left"],
    ) == (3, 3, 6)
    api.post(f"{SHOP}comparisons/{started['id']}/stop/")
    assert api.get(SHOP + "comparisons/").json()["results"][0]["verdict"] == "undecided"
    assert api.get(SHOP + "tasks/?purpose=compare").json()["count"] == 0
