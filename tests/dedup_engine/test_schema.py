import subprocess
import sys

import pytest

from dedup_engine.schema import Kind, column_warnings, infer_kinds
from dedup_engine.settings import Settings


@pytest.mark.parametrize(
    ("header", "cells", "kind"),
    [
        ("Product title", ["Oak desk"], "name"),
        ("Название", ["Стол"], "name"),
        ("Název", ["Stůl"], "name"),
        ("Цена", ["12 500 000"], "money"),
        ("Cena", ["1 200,50 Kč"], "money"),
        ("Площадь", ["54,2 м²"], "number"),
        ("Широта", ["55,7512"], "latitude"),
        ("Zeměpisná délka", ["14,42"], "longitude"),
        ("Délka", ["120", "45"], "number"),
        ("Adresa", ["Dlouhá 5"], "address"),
        ("Телефон", ["8 495 123-45-67"], "phone"),
        ("postalCode", ["11000"], "code"),
        ("category_name", ["Desks"], "category"),
        ("long description", ["A desk with 2 drawers"], "text"),
        ("location", ["Prague 5"], "address"),
        ("location", ["50.08, 14.42"], "position"),
        ("x", ["https://a.example/1.jpg https://a.example/2.jpg"], "photos"),
        ("x", ["https://a.example/page"], "url"),
        ("x", ["2024-03-15"], "date"),
        ("x", ["$19.99"], "money"),
        ("x", ["036000291452"], "code"),
        ("x", ["FR-0420", "FR-0421"], "code"),
        ("x", ['["wifi", "pool"]'], "list"),
        ("x", ["red", "green"] * 20, "category"),
    ],
)
def test_kinds_come_from_headers_and_values(header, cells, kind):
    assert infer_kinds({"name": ["Desk"] * len(cells), header: cells})[header] == kind


def test_the_most_varied_short_text_stands_in_for_a_name():
    kinds = infer_kinds(
        {
            "a": ["North side", "North side", "South side"],
            "b": ["Oak desk", "Red lamp", "Sofa"],
        }
    )
    assert kinds == {"a": "text", "b": "name"}


def test_row_order_does_not_change_a_kind():
    cells = [str(number) for number in range(600)] + [
        f"item {number} of many" for number in range(600)
    ]
    assert infer_kinds({"x": cells}) == infer_kinds({"x": cells[::-1]})


def test_useless_columns_are_named():
    columns = {
        "a": ["", "N/A"],
        "b": ["0", "0"],
        "c": ["ask", "call"],
        "d": ["1", "2"],
        "e": ["", ""],
    }
    kinds = dict.fromkeys("abcd", Kind.money) | {"e": Kind.ignore}
    assert column_warnings(columns, kinds) == {
        "a": "empty",
        "b": "constant",
        "c": "unreadable",
    }


def test_the_fingerprint_follows_the_settings_but_not_their_order():
    kinds = {"a": Kind.text, "b": Kind.money}
    assert (
        Settings(kinds).fingerprint()
        == Settings(dict(reversed(kinds.items()))).fingerprint()
    )
    assert (
        Settings(kinds).fingerprint()
        != Settings(kinds, options={"stop_words": ["inn"]}).fingerprint()
    )


def loaded_by(*modules):
    script = "; ".join(
        [
            *(f"import dedup_engine.{name}" for name in modules),
            "import sys",
            "print(*sys.modules)",
        ]
    )
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, check=True
        ).stdout.split()
    )


def test_heavy_libraries_load_only_when_they_are_used():
    heavy = {"catboost", "geopy", "httpx", "networkx", "qdrant_client", "scipy.sparse"}
    assert not {"django", *heavy} & loaded_by("library", "photos.adding")
