from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Barrier

import pytest
from django.db import connection

from catalog import datasets
from catalog.crawls import admissions
from tests.support import load, run

API = "/api/v1/datasets/tea/crawls"
PAGES = [f"https://east.example/p/{number}" for number in range(4)]


@pytest.fixture
def tea(db):
    return datasets.create("tea")


def ask(api, urls, crawl="monday", source="east", action="admit"):
    response = api.post(
        f"{API}/{action}/", {"source": source, "crawl": crawl, "urls": urls}
    )
    assert response.status_code == 200, response.content
    return response.json()


def fetch_stubs(*urls):
    """The first page is a product, and the site throttled the crawler on the others."""
    rows = [
        {
            "id": "good",
            "source": "east",
            "url": PAGES[0],
            "title": "Green tea",
            "price": "4",
        }
    ]
    rows += [
        {
            "id": url[-1],
            "source": "east",
            "url": url,
            "title": "Too many requests",
            "price": "",
        }
        for url in urls
    ]
    run(load(rows, name="tea", preset="products"))


def test_each_canonical_address_is_admitted_once(api, tea):
    twin = "http://EAST.example/p/0/?utm_source=mail"
    assert ask(api, [PAGES[0], twin, "no address"]) == {
        "fetch": PAGES[:1],
        "seen": [twin],
        "invalid": ["no address"],
    }
    assert ask(api, PAGES) == {"fetch": PAGES[1:], "seen": PAGES[:1], "invalid": []}


def test_another_crawl_or_source_is_admitted_again_once_each(api, tea):
    for other in ({}, {"crawl": "tuesday"}, {"source": "west"}):
        assert [ask(api, PAGES, **other)["fetch"] for _ in range(2)] == [PAGES, []]


def test_an_address_is_admitted_again_after_each_failure(api, tea):
    ask(api, PAGES[:2])
    for _ in range(2):
        assert ask(api, PAGES[1:], action="failures") == {"addresses": 1}
        assert [ask(api, PAGES[:2])["fetch"] for _ in range(2)] == [PAGES[1:2], []]


def test_a_flagged_address_is_admitted_again_once(api, tea):
    ask(api, PAGES)
    for expected in (PAGES[1:3], []):
        fetch_stubs(*PAGES[1:3])
        assert [ask(api, PAGES)["fetch"] for _ in range(2)] == [expected, []]


def test_last_nights_flag_does_not_admit_an_address_twice_tonight(api, tea):
    fetch_stubs(*PAGES[1:])
    assert [ask(api, PAGES, crawl="tuesday")["fetch"] for _ in range(2)] == [PAGES, []]


def test_flagged_addresses_are_listed_until_they_are_fetched_anew(api, tea):
    assert api.get(f"{API}/flagged/").json()["results"] == []
    fetch_stubs(*PAGES[1:3])
    load(
        [
            {
                "id": "1",
                "source": "east",
                "url": PAGES[1],
                "title": "Mint tea",
                "price": "5",
            }
        ],
        name="tea",
    )
    assert api.get(f"{API}/flagged/").json()["results"] == [
        {"source": "east", "id": "2", "url": PAGES[2]}
    ]
    assert api.get(f"{API}/flagged/?source=west").json()["results"] == []


def test_a_crawl_can_be_forgotten(api, tea):
    ask(api, PAGES)
    ask(api, PAGES, crawl="tuesday")
    forgotten = api.post(f"{API}/forget/", {"source": "east", "crawl": "monday"})
    assert forgotten.json() == {"addresses": 4}
    assert set(tea.admissions.values_list("crawl", flat=True)) == {"tuesday"}


def test_bad_requests_are_refused_and_admit_nothing(api, client, tea):
    batch = {"crawl": "monday", "urls": PAGES}
    assert (
        client.post(f"{API}/admit/", batch, content_type="application/json").status_code
        == 401
    )
    assert api.post("/api/v1/datasets/none/crawls/admit/", batch).status_code == 404
    assert api.post(f"{API}/admit/", {"urls": PAGES}).status_code == 400
    assert api.post(f"{API}/admit/", batch | {"urls": PAGES * 251}).status_code == 400
    assert not tea.admissions.exists()


@pytest.mark.django_db(transaction=True)
def test_concurrent_crawlers_never_get_the_same_address():
    crawl = admissions.Crawl(datasets.create("tea"), "east", "monday")
    urls = [f"https://east.example/p/{number}" for number in range(300)]
    crawlers = 6
    start = Barrier(crawlers)

    def crawler(seed):
        mine = Random(seed).sample(urls, len(urls))
        start.wait()
        try:
            return [
                url
                for at in range(0, len(mine), 50)
                for url in admissions.admit(crawl, mine[at : at + 50]).fetch
            ]
        finally:
            connection.close()

    def everything_admitted():
        with ThreadPoolExecutor(crawlers) as pool:
            return sorted(
                url for won in pool.map(crawler, range(crawlers)) for url in won
            )

    assert everything_admitted() == sorted(urls)
    admissions.report_failures(crawl, urls[:100])
    assert everything_admitted() == sorted(urls[:100])
