import re

import numpy as np
import pytest

from annotation.answers.label_files import import_labels, task_table
from annotation.models import Purpose
from annotation.queue import leases
from catalog import records
from catalog.errors import Refusal
from catalog.files.objects import sheet_from_objects
from evaluation import audits
from evaluation.audits import searches
from evaluation.audits.verdicts import verdicts_of
from evaluation.models import Search
from evaluation.simulation.simulated import Moderators
from evaluation.stats.truth import true_figures
from evaluation.training.training_labels import training_labels
from tests import support
from tests.dedup_engine.photos.pictures import picture
from tests.evaluation.support import audit, entities, report, sample
from tests.support import author, groups, load, pks, rows


def record_task(dataset, key):
    return next(
        task
        for task in sample(dataset, Purpose.RECORD_AUDIT, 100)
        if task.left.key == key
    )


def sheet_rows(dataset, task):
    header, table = task_table(dataset)
    return [
        dict(zip(header, row, strict=True)) for row in table if row[0] == task.token
    ]


def test_an_audit_of_every_record_gives_the_true_figures_and_trains_nothing(flats):
    audit(flats, pairs=40, records=400)
    snapshot, figures, entity = audits.current(flats), report(flats), entities(flats)
    numbered = np.unique(
        [entity[record] for record in snapshot.pairs.positions.records],
        return_inverse=True,
    )[1]
    truth = true_figures(snapshot.frame, numbered, snapshot.frame.clusters)
    assert truth["recall"] < 1
    for name in ("bcubed_precision", "bcubed_recall"):
        assert figures[name]["estimate"] == pytest.approx(truth[name])
    for name in ("precision", "recall", "f1", "candidate_recall"):
        assert (
            figures[name]["low"] - 1e-9 <= truth[name] <= figures[name]["high"] + 1e-9
        )
    missed = sum(
        stage["pairs"] for name, stage in figures["funnel"].items() if name != "found"
    )
    assert missed == round(
        snapshot.frame.pairs_inside(numbered).size * (1 - truth["recall"])
    )
    assert {segment["by"] for segment in figures["segments"]} == {
        "source",
        "category",
        "size",
    }
    assert (
        flats.audits.count(),
        training_labels(flats),
        figures["recall_is_upper_bound"],
    ) == (1, {}, False)

    Search.objects.all().delete()
    assert report(flats)["recall_is_upper_bound"]


def test_a_uniform_audit_has_one_stratum_of_unmerged_pairs(flats):
    sample(flats, Purpose.AUDIT, 20)
    tasks = sample(flats, Purpose.AUDIT, 40, uniform=True)
    stratified, uniform = flats.audits.order_by("number")
    assert len(stratified.sizes) > 2
    assert (uniform.sizes, len(tasks)) == (
        [stratified.sizes[0], sum(stratified.sizes[1:])],
        40,
    )


def test_an_unticked_record_binds_only_where_it_parts_a_merged_pair(shop):
    task = record_task(shop, "a1")
    assert set(task.listed) > set(pks(shop, "a2 a3"))
    for _twice in range(2):
        judgement, _ = support.answer(
            shop, author(), task, "matches", "r1", matches=pks(shop, "a2")
        )
    assert judgement.statements == [
        [pks(shop, "a1 a2")],
        [[one] for one in pks(shop, "a1 a3")],
    ]
    assert groups(shop) == {"a1 a2", "b1 b2"}
    assert verdicts_of(task, judgement) == {
        one: int([one] == pks(shop, "a2")) for one in task.listed
    }


def test_a_record_audit_in_a_spreadsheet_counts_once_every_row_is_answered(shop):
    task = record_task(shop, "a1")
    table = sheet_rows(shop, task)
    assert {row["left_id"] for row in table} == {"a1"}
    for row in table:
        row["label"] = {"a2": "same", "a3": ""}.get(row["right_id"], "different")
    outcome = import_labels(shop, sheet_from_objects(table))
    assert (outcome.stored, outcome.unfinished) == (0, 1)

    table = [
        row | {"label": row["label"] or "unsure"}
        for row in table
        if row["right_id"] != "e1"
    ]
    table.append(table[0] | {"right_id": "e1", "right_source": "", "label": "same"})
    assert [
        import_labels(shop, sheet_from_objects(table)).stored for _twice in range(2)
    ] == [1, 0]
    judgement = shop.judgements.get()
    assert (judgement.groups[0], judgement.doubtful) == (
        pks(shop, "a1 a2 e1"),
        pks(shop, "a3"),
    )


def test_a_record_with_nothing_to_list_has_one_row_that_cannot_be_the_same(db):
    dataset = load(rows("id,title\n1,Lamp\n"))
    support.run(dataset)
    [row] = sheet_rows(dataset, record_task(dataset, "1"))
    assert row["right_id"] == ""
    for wrong, cause in (
        ({"label": "same"}, "no right_id"),
        ({"label": "different", "left_id": "2"}, "not its task"),
    ):
        with pytest.raises(Refusal, match=cause):
            import_labels(dataset, sheet_from_objects([row | wrong]))
    assert (
        import_labels(
            dataset, sheet_from_objects([row | {"label": "different"}])
        ).stored
        == 1
    )


def test_an_undone_answer_comes_back_with_its_ticks(shop, pages):
    task = record_task(shop, "c1")
    ticked = pks(shop, "d1")
    task.listed = [one for one in task.listed if one not in ticked]
    task.save()
    answer = {"verdict": "matches", "shown": 0, "version": 1, "duplicates": ticked}
    pages.post(f"/datasets/shop/record-audit/{task.token}/", answer)
    undo = f"/datasets/shop/record-audit/answers/{task.judgements.get().pk}/undo/"
    page = pages.post(undo, follow=True).text
    assert task.token in page
    assert re.findall(r'value="(\d+)" checked', page) == [str(ticked[0])]


def test_a_skipped_question_counts_as_unsure(flats, alice):
    tasks = sample(flats, Purpose.AUDIT, 41)
    Moderators(flats, entities(flats)).work(Purpose.AUDIT, 40)
    leases.lease(flats, alice, 1, Purpose.AUDIT)
    support.answer(flats, author(alice), tasks[-1], "skip")
    assert report(flats)["audit"]["unsure_or_skipped"] == 1


def test_searches_find_by_word_phone_seller_distance_and_photo(db):
    dataset = load(
        rows("""\
id,title,phone,lat,lon,photos,agency
1,Blue heron inn,+420 601 234 567,50.0000,14.0,a.jpg,Quill and Co
2,Heron house,777 000 111,51.0000,14.0,c.jpg,
3,Old mill,601-234567,52.0000,14.0,,
4,Far barn,777 000 222,50.0050,14.0,,Quill and Co
5,Near barn,777 000 333,50.0005,14.0,,
6,Lake view,777 000 444,,,b.jpg,
"""),
        kinds={
            "title": "name",
            "phone": "phone",
            "lat": "latitude",
            "lon": "longitude",
            "photos": "photos",
        },
    )
    dataset.photo_folder.mkdir(parents=True)
    for name, seed, size in (
        ("a", 1, (320, 240)),
        ("b", 1, (200, 150)),
        ("c", 2, (320, 240)),
    ):
        picture(seed).resize(size).save(dataset.photo_folder / f"{name}.jpg")
    [subject] = records.current_versions(pks(dataset, "1")).values()
    found = {
        one.label: searches.find(dataset, subject, one.kind, one.text)
        for one in searches.suggestions(dataset, subject)
    }
    wanted = {
        "heron": "1 2",
        "Same phone": "1 3",
        "Within 100 m": "1 5",
        "Within 1000 m": "1 5 4",
        "Same photo": "1 6",
    }
    wanted["Same agency"] = "1 4"
    assert {name: found[name] for name in wanted} == {
        name: pks(dataset, keys) for name, keys in wanted.items()
    }


def test_the_screen_logs_searches_stores_an_answer_and_takes_it_back(pages, shop):
    [task] = sample(shop, Purpose.RECORD_AUDIT, 1)
    screen = "/datasets/shop/record-audit/"
    assert pages.get(screen).context["task"] == task
    assert (
        "Type some words"
        in pages.post(f"{screen}{task.token}/search/", {"text": " "}).text
    )
    pages.post(f"{screen}{task.token}/search/", {"text": "kettle"})
    assert Search.objects.filter(task=task).count() == 1

    given = {"verdict": "matches", "shown": "0", "version": "1"}
    stranger = load(rows("id,title\n1,Lamp\n"), name="other").records.get()
    for wrong in (stranger.pk, task.left_id, "x", 10**30):
        pages.post(f"{screen}{task.token}/", given | {"duplicates": wrong})
    assert not shop.judgements.exists()
    pages.post(f"{screen}{task.token}/", given | {"duplicates": task.listed[:1]})
    assert "No records are waiting" in pages.get(screen).text
    pages.post(f"{screen}answers/{shop.judgements.get().pk}/undo/")
    assert pages.get(screen).context["task"] == task
