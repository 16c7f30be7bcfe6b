import pytest

from catalog.display.comparison import compare
from catalog.display.template_filters import column
from catalog.models import Dataset, RecordVersion


def field(kind, *texts):
    [found] = compare(
        Dataset(columns=[["x", kind]]),
        [RecordVersion(values={"x": text}) for text in texts],
    )
    assert [
        "".join(text for text, _marked in cell.pieces) for cell in found.cells
    ] == list(texts)
    return found


def marked(found):
    return [[text for text, differs in cell.pieces if differs] for cell in found.cells]


@pytest.mark.parametrize(
    ("kind", "texts", "marks", "state"),
    [
        (
            "name",
            ["Big red steel kettle", "Kettle, STEEL"],
            [["Big red"], []],
            "differs",
        ),
        ("name", ["Café Lumière", "cafe\u0301 LUMIERE"], [[], []], "same"),
        ("name", ["東京ホテル", "大阪ホテル"], [["東京"], ["大阪"]], "differs"),
        ("name", ["red lamp", "red lamp", "blue lamp"], [[], [], ["blue"]], "differs"),
        ("name", ["Lamp", "N/A"], [[], []], "partial"),
        ("money", ["1 200,50", "$1,200.5"], [[], []], "same"),
        ("number", ["4", "4", "11"], [[], [], ["11"]], "differs"),
        ("number", ["4", "ground"], [["4"], ["ground"]], "differs"),
    ],
)
def test_what_differs_is_marked(kind, texts, marks, state):
    found = field(kind, *texts)
    assert (marked(found), found.state) == (marks, state)


@pytest.mark.parametrize(
    ("kind", "texts", "note"),
    [
        ("money", ["10000", "9500"], "500 apart (5%)"),
        ("number", ["4", "11"], "7 apart"),
        ("date", ["2024-03-01", "02.03.2024"], "1 day apart"),
        ("date", ["1994", "1996"], "2 years apart"),
        ("date", ["March 2020", "May 2020"], "2 months apart"),
        ("date", ["2019-03-04", "2020-07-20"], "16 months apart"),
        ("date", ["2011-03-04", "2020-07-20"], "over 9 years apart"),
        ("position", ["50.0, 14.0", "50.001, 14.0"], "111 m apart"),
        ("position", ["50.0, 14.0", "51.0, 14.0"], "111.2 km apart"),
    ],
)
def test_numbers_show_their_difference(kind, texts, note):
    assert field(kind, *texts).note == note


def test_a_latitude_and_a_longitude_are_one_position():
    dataset = Dataset(columns=[["lon", "longitude"], ["lat", "latitude"]])
    places = [{"lat": "50,0", "lon": "14,0"}, {"lat": "50.001", "lon": "14"}]
    [found] = compare(dataset, [RecordVersion(values=place) for place in places])
    assert (found.name, found.note) == ("lat, lon", "111 m apart")


def test_only_web_addresses_are_links():
    found = field("url", "https://shop.example/1", "javascript:alert(1)")
    assert [cell.link for cell in found.cells] == ["https://shop.example/1", ""]


def test_ignored_and_empty_columns_are_left_out_and_long_texts_come_last():
    dataset = Dataset(
        columns=[
            ["about", "text"],
            ["old", "ignore"],
            ["none", "text"],
            ["title", "name"],
        ]
    )
    version = RecordVersion(values={"about": "word " * 30, "old": "7", "title": "Lamp"})
    assert [found.name for found in compare(dataset, [version, version])] == [
        "title",
        "about",
    ]


def test_a_column_name_wraps_only_between_its_words():
    assert column("hotel_address.postalCode <b>").endswith(
        ">hotel_<wbr>address.<wbr>postal<wbr>Code &lt;b&gt;</span>"
    )
