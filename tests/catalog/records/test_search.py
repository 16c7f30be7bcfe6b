import pytest
from django.db import connection

from catalog import erasures
from catalog.records.search import search
from tests.support import load

pytestmark = pytest.mark.django_db

TITLES = {
    "czech": "Žluťoučký byt, PŘÍKOPY 12",
    "russian": "Ёлочная УЛИЦА, новостройка",
    "greek": "ΟΔΌΣ Ερμού",
    "german": "Große Straße",
    "turkish": "İSTANBUL Kadıköy",
    "polish": "Łódź",
    "japanese": "東京都渋谷区",
    "hindi": "दिल्ली होटल",
    "arabic": "فُنْدُق النيل",
    "code": "Kettle KX2040 by Nil & O'Brien",
}


def found(dataset, query):
    return " ".join(
        sorted(search(dataset, query).values_list("record__key", flat=True))
    )


def titled(titles, **options):
    return load(
        [{"id": key, "title": title} for key, title in titles.items()], **options
    )


def test_words_are_found_by_their_beginnings_whatever_their_case_accents_and_script():
    dataset = titled(TITLES)
    queries = {
        "czech": ["zlutoucky", "prikopy ŽLUŤ", "Z\u030clut"],
        "russian": ["елочная улица", "НОВОСТРОЙ"],
        "greek": ["οδος", "ΕΡΜΟΥ"],
        "german": ["GROSSE strasse"],
        "turkish": ["istanbul", "KADIKOY"],
        "polish": ["lodz"],
        "japanese": ["渋谷", "京都渋", "区", "東"],
        "hindi": ["दिल्ली", "होट"],
        "arabic": ["فندق"],
        "code": ["kx2040", "KX-2040", "2040", "nil", "o'brien"],
        "": ["lodz kettle", "ettle", "谷渋", "दाल"],
    }
    for key, asked in queries.items():
        assert {query: found(dataset, query) for query in asked} == dict.fromkeys(
            asked, key
        )


def test_a_query_is_never_read_as_syntax():
    dataset = titled({"a": "black or white", "b": "black"})
    for query in (
        "black OR white",
        '"black" white*',
        "black & !white",
        "black:* <-> (white",
        "white\0\\",
        "-white'",
    ):
        assert found(dataset, query) == "a"
    for query in ("%", "_", "*", '"', "'", "\0", "&#0;"):
        assert found(dataset, query) == ""
    assert found(dataset, " ") == "a b"


def test_only_this_datasets_current_values_are_searched():
    other = titled({"x": "kettle"}, name="other")
    dataset = titled({"a": "kettle", "b": "lamp"})
    titled({"a": "teapot"})
    assert (
        found(dataset, "kettle"),
        found(dataset, "teapot"),
        found(other, "kettle"),
    ) == ("", "a", "x")
    erasures.delete_dataset(other)
    assert found(dataset, "lamp") == "b"


def test_huge_values_are_imported_and_found():
    dataset = titled(
        {
            "word": "ж" * 30_000,
            "words": " ".join(f"{n}{'ж' * 40}" for n in range(20_000)),
        }
    )
    assert (found(dataset, "Ж" * 100), found(dataset, "12ж")) == ("word", "words")


def test_the_index_is_used():
    dataset = titled(TITLES)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(
                "SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off"
            )
    plan = search(dataset, "lodz").explain()
    assert "catalog_search" in plan
    assert "SCAN catalog_record" not in plan
    assert "dataset_id=?" not in plan
