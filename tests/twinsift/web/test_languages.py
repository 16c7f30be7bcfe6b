import pytest
from django.template import Context, Template
from django.utils import translation

from catalog import jobs
from tests.support import SHOP, load, work

pytestmark = pytest.mark.django_db


def language_of(client, browser, path="/account/"):
    page = client.get(path, headers={"Accept-Language": browser})
    assert f'<html lang="{page["Content-Language"]}">' in page.text
    assert f'src="/languages/{page["Content-Language"]}.js"' in page.text
    return page["Content-Language"]


def test_the_browser_chooses_the_language_until_the_person_does(pages):
    assert [
        language_of(pages, browser)
        for browser in ("ru-RU,en;q=0.5", "de,cs;q=0.8", "de")
    ] == ["ru", "cs", "en"]
    for chosen, shown in (("cs", "cs"), ("xx", "cs"), ("en", "en"), ("", "ru")):
        pages.post("/account/language/", {"language": chosen})
        assert language_of(pages, "ru") == shown


def test_a_stranger_gets_the_sign_in_page_and_the_scripts_catalogue_in_their_language(
    client,
):
    assert language_of(client, "cs", "/sign-in/") == "cs"
    assert (
        "n%10==1"
        in client.get("/languages/ru.js", headers={"Accept-Language": "cs"}).text
    )
    assert client.get("/languages/xx.js").status_code == 404


@pytest.mark.parametrize("language", ["ru", "cs"])
def test_numbers_stay_readable_to_svg_and_scripts(language):
    with translation.override(language):
        assert (
            Template("{{ x }} {{ x|floatformat:1 }} {{ n }}").render(
                Context({"x": 0.5, "n": 12345})
            )
            == "0.5 0.5 12345"
        )


def say_language(lease):
    return translation.get_language()


def test_a_job_speaks_the_language_of_whoever_started_it(settings):
    settings.JOB_HANDLERS = {"run": f"{__name__}.say_language"}
    dataset = load(SHOP)
    with translation.override("cs"):
        jobs.submit(dataset, "run")
    work()
    assert dataset.jobs.get().message == "cs"
