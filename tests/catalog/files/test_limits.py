import json
import zipfile

import pytest

from benchmarks import oversized
from catalog.errors import Refusal
from catalog.files import limits
from catalog.files.reading import read_table


@pytest.mark.parametrize("name", oversized.FILES)
def test_past_a_limit_the_refusal_names_it_within_a_cap_on_memory_and_time(
    tmp_path, name
):
    write, expected = oversized.FILES[name]
    write(tmp_path / name)
    done = oversized.read_capped(tmp_path / name)
    assert done.returncode == 0, done.stderr
    assert expected in json.loads(done.stdout)[0]


def test_what_is_just_at_a_limit_is_read(tmp_path):
    nested = "[" * limits.MAX_DEPTH + "]" * limits.MAX_DEPTH
    record = {f"name{number}": "x" for number in range(limits.MAX_COLUMNS - 2)}
    record |= {
        "n" * limits.MAX_NAME_LENGTH: "x" * limits.MAX_CELL_LENGTH,
        "nested": json.loads(nested),
    }
    (tmp_path / "in.json").write_text(json.dumps([record]))
    assert read_table(tmp_path / "in.json").rows == [
        [*list(record.values())[:-1], nested]
    ]


def test_a_workbook_that_understates_its_size_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "in.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", " " * 100_000)
        book.infolist()[0].file_size = 10
    with pytest.raises(Refusal, match="xml” is damaged"):
        read_table(tmp_path / "in.xlsx")
