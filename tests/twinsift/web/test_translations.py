import gettext
import re
from pathlib import Path

import polib
import pytest

import twinsift

CATALOGUES = sorted(Path(twinsift.__file__).parent.glob("locale/*/LC_MESSAGES/*.po"))
MARKUP = re.compile(r"%\(\w+\)[.\d]*\w|%%|\{[^}]*\}|<[^>]*>")
every_catalogue = pytest.mark.parametrize(
    "path", CATALOGUES, ids=lambda path: f"{path.parts[-3]}-{path.stem}"
)


def forms(entry):
    return list(entry.msgstr_plural.values()) or [entry.msgstr]


def test_every_language_but_english_has_its_catalogues(settings):
    wanted = {
        (code, domain)
        for code, _ in settings.LANGUAGES
        if code != "en"
        for domain in ("django", "djangojs")
    }
    assert {(path.parts[-3], path.stem) for path in CATALOGUES} == wanted


@every_catalogue
def test_every_entry_is_translated_with_the_placeholders_and_tags_of_its_source(path):
    catalogue = polib.pofile(path)
    plurals = int(re.search(r"nplurals=(\d)", catalogue.metadata["Plural-Forms"])[1])
    for entry in catalogue:
        assert entry.translated(), entry.msgid
        assert len(forms(entry)) == (plurals if entry.msgid_plural else 1), entry.msgid
        for form in forms(entry):
            assert sorted(MARKUP.findall(form)) == sorted(
                MARKUP.findall(entry.msgid_plural or entry.msgid)
            ), form
            # Templates put translations in attributes unescaped.
            assert '"' not in re.sub(MARKUP, "", form), form


@every_catalogue
def test_the_compiled_file_says_what_its_source_does(path):
    def texts(entries):
        return {(entry.msgctxt, entry.msgid): forms(entry) for entry in entries}

    assert texts(polib.mofile(path.with_suffix(".mo"))) == texts(
        polib.pofile(path).translated_entries()
    )


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("ru", "запись записи записей записей запись"),
        ("cs", "záznam záznamy záznamů záznamů záznamů"),
    ],
)
def test_plurals_follow_the_language(language, words):
    catalogue = gettext.translation("django", CATALOGUES[0].parents[2], [language])
    counted = [
        catalogue.ngettext("%(size)s record", "%(size)s records", size)
        for size in (1, 3, 5, 11, 21)
    ]
    assert [text.split()[1] for text in counted] == words.split()


def test_no_message_for_pages_names_a_command_line_flag():
    flagged = [
        one.msgid
        for one in polib.pofile(CATALOGUES[0])
        if re.search(r"--\w", one.msgid)
    ]
    # That one is in the report that a command prints.
    assert [text for text in flagged if "twinsift sample" not in text] == []
