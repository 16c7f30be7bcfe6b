import pytest

from annotation import queue
from annotation.answers import undoing
from annotation.answers.label_files import import_labels, task_table
from annotation.models import Purpose
from catalog.errors import Refusal
from catalog.files.objects import sheet_from_objects
from catalog.files.reading import read_table
from catalog.files.writing import save_table
from tests.support import groups, load, pks, rows

RECORDS = rows(
    "id,source,title\n007,A,Lamp\n7,A,Desk\n1,A,Sofa\n1,B,Couch\n=x,B,Bed\n-y,B,Cot\n"
)


@pytest.fixture
def dataset(db):
    return load(RECORDS)


def take(dataset, text):
    return import_labels(dataset, sheet_from_objects(rows(text)))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_tasks_go_out_and_come_back_and_a_second_import_adds_nothing(
    dataset, tmp_path, suffix
):
    tasks = queue.add(
        dataset,
        Purpose.TRAIN,
        [tuple(pks(dataset, pair)) for pair in ("=x -y", "007 7")],
    )
    path = tmp_path / f"tasks{suffix}"
    save_table(path, *task_table(dataset))
    sheet = read_table(path)
    assert sheet.columns[:7] == [
        "task",
        "purpose",
        "left_id",
        "left_source",
        "right_id",
        "right_source",
        "label",
    ]
    assert sheet.rows[0][7:] == ["Bed", "Cot"]
    sheet.rows[0][6] = " Same "

    outcome = import_labels(dataset, sheet)
    assert (outcome.stored, outcome.blank, groups(dataset)) == (1, 1, {"-y =x"})
    assert list(queue.open_tasks(dataset)) == tasks[1:]
    outcome = import_labels(dataset, sheet)
    assert (outcome.stored, outcome.repeated, dataset.judgements.count()) == (0, 1, 1)


def test_a_label_from_elsewhere_needs_a_source_only_where_the_id_is_ambiguous(dataset):
    take(dataset, "Left ID,RIGHT_ID,right-source,Label\n007,1,B,same\n")
    judgement = dataset.judgements.get()
    assert (judgement.purpose, {str(record) for record in judgement.records.all()}) == (
        "train",
        {"007 (A)", "1 (B)"},
    )


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",007,zz9,same", "Row 2: no record has the id “zz9”"),
        (",007,1,same", r"Row 2: the id “1” is in several sources \(A, B\)"),
        (",7,7,same", "Row 2: the id “7” is on both sides"),
        (",007,7,yes", "Row 2: the label “yes” is not"),
        ("t-0,007,7,same", "Row 2: this dataset has no task “t-0”"),
        ("{task},7,=x,same", "Row 2: the id “7” is not its task's"),
    ],
)
def test_one_wrong_row_refuses_the_whole_file(dataset, row, cause):
    [task] = queue.add(dataset, Purpose.TRAIN, [tuple(pks(dataset, "007 =x"))])
    with pytest.raises(Refusal, match=cause):
        take(
            dataset,
            "task,left_id,right_id,label\n,=x,-y,same\n"
            f"{row.format(task=task.token)}\n",
        )
    assert not dataset.judgements.exists()


def test_a_missing_column_is_named(dataset):
    with pytest.raises(Refusal, match="no column right_id"):
        take(dataset, "left_id,label\n7,same\n")


def test_contradicting_rows_are_stored_and_listed(dataset):
    outcome = take(
        dataset, "left_id,right_id,label\n007,7,same\n7,=x,same\n007,=x,different\n"
    )
    assert outcome.contradictions == ["Row 3: 007 and =x, “different”"]
    assert (dataset.judgements.held().count(), groups(dataset)) == (1, {"007 7 =x"})


def test_an_undone_row_stays_undone_in_the_same_file_but_counts_in_a_new_one(dataset):
    text = "left_id,right_id,label\n007,7,same\n"
    take(dataset, text)
    undoing.undo(dataset, dataset.judgements.get(), None)
    assert (take(dataset, text).undone, groups(dataset)) == (1, set())
    assert (take(dataset, text + "=x,-y,different\n").stored, groups(dataset)) == (
        2,
        {"007 7"},
    )


def test_an_id_is_found_however_its_accents_are_composed(db):
    dataset = load(rows("id,title\n\u017e4,Lamp\n2,Desk\n"))
    assert take(dataset, "left_id,right_id,label\nz\u030c4,2,same\n").stored == 1
