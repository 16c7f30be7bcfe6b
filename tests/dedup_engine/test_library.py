from datetime import date

import narwhals as nw
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from dedup_engine import dedupe, link
from dedup_engine.errors import EngineError
from dedup_engine.library import make_table

OURS = {
    "id": [1, 2, 3, 4],
    "title": [
        "Vortex KX-2040 steel kettle",
        "Halden RB-77 road bicycle",
        "Oak table",
        "Wool blanket",
    ],
    "price": [39.9, 520.0, None, 45.0],
}
THEIRS = {
    "unique_id": ["p", "q", "r"],
    "Cost": [515.0, 39.9, 39.9],
    "Product": [
        "Road bicycle Halden RB-77",
        "Steel kettle Vortex KX-2040",
        "Vortex steel kettle KX-2040",
    ],
}
every_library = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])


def column(frame, name):
    return nw.from_native(frame)[name].to_list()


def ends(frame):
    return set(zip(column(frame, "left_id"), column(frame, "right_id"), strict=True))


@every_library
def test_typed_cells_become_the_text_that_a_file_would_hold(frame):
    columns = {
        "id": [7, None],
        "born": [date(2020, 4, 3), None],
        "tags": [["a", "b"], None],
        "x": [float("nan"), 1.5],
    }
    table, order = make_table(frame(columns))
    assert (order, table.ids) == ([1, 0], ["", "7"])
    assert table.columns == {
        "born": ["", "2020-04-03"],
        "tags": ["", "a; b"],
        "x": ["1.5", ""],
    }


@every_library
def test_linking_gives_frames_of_the_same_library(frame):
    found = link(frame(OURS), frame(THEIRS))
    assert found.mapping == {
        "unique_id": ["id"],
        "Cost": ["price"],
        "Product": ["title"],
    }
    assert (
        ends(found.crosswalk)
        == {("1", "q"), ("1", "r"), ("2", "p")}
        <= ends(found.pairs)
    )
    assert min(column(found.crosswalk, "score")) > 0.5
    assert column(found.records, "cluster_id") == found.clusters
    assert "title" in column(found.explanations, "column")
    frames = (found.records, found.pairs, found.crosswalk, found.explanations)
    assert {type(one) for one in frames} == {type(frame(OURS))}


@every_library
def test_frames_with_no_duplicates_or_no_rows_are_no_error(frame):
    for rows in (frame(OURS), frame(OURS)[:0]):
        found = dedupe(rows)
        assert (found.groups, ends(found.crosswalk), len(found.records)) == (
            [],
            set(),
            len(rows),
        )
        assert len(found.explanations) >= len(found.pairs)


def test_rows_are_named_by_place_whatever_the_index_and_a_lazy_frame_is_collected():
    assert dedupe(pd.DataFrame(THEIRS, index=[9, 9, 2])).groups == [[1, 2]]
    assert dedupe(pl.LazyFrame(THEIRS)).groups == [[1, 2]]


def test_one_to_one_gives_each_row_one_partner_and_a_label_chooses_which():
    ours, theirs = pa.table(OURS), pa.table(THEIRS)
    assert len(ends(link(ours, theirs, one_to_one=True).crosswalk)) == 2
    for row, key in ((1, "q"), (2, "r")):
        found = link(ours, theirs, one_to_one=True, labels=[(0, row, True)])
        assert ends(found.crosswalk) == {("1", key), ("2", "p")}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (
            lambda: link(pa.table(OURS), [{"open": "Mon-Fri?"}]),
            "share no comparable column",
        ),
        (
            lambda: link(pa.table(OURS), pa.table(THEIRS), mapping={"Cost": "prize"}),
            "“prize”",
        ),
        (lambda: dedupe(pa.table(OURS), treshold=0.5), "“treshold”"),
        (lambda: dedupe(pa.table(OURS), kinds={"titel": "name"}), "“titel”"),
        (lambda: dedupe(OURS), "list of dicts"),
        (lambda: dedupe(pd.DataFrame([[1, 2]], columns=["a", "a"])), "unique"),
    ],
)
def test_bad_input_is_refused_by_name(call, cause):
    with pytest.raises(EngineError, match=cause):
        call()
