import json

from dedup_engine.pipeline import gather_evidence
from dedup_engine.presets.places.aliases import learn_aliases
from dedup_engine.presets.places.domain import KNOWN_NAME
from tests.dedup_engine.presets.places.support import grouped, place, prepared

RENAMED = [place("a1", "Zarela Cove", 0), place("b1", "Old Lantern Hotel", 20)]


def learnt(rows, *groups):
    table, settings = prepared(rows)
    aliases = learn_aliases(
        table,
        settings,
        [[table.ids.index(key) for key in group.split()] for group in groups],
    )
    return {"aliases": json.loads(json.dumps(aliases))}


def test_a_confirmed_match_teaches_a_name_that_holds_only_nearby():
    offers = [
        RENAMED[0],
        place("c1", "The Lantern Old", 40),
        place("d1", "Old Lantern", 400_000),
    ]
    assert grouped(offers) == set()
    assert grouped(offers, options=learnt(RENAMED, "a1 b1")) == {"a1 c1"}


def test_the_pair_that_taught_an_alias_gets_no_help_from_it(tmp_path):
    rows = [*RENAMED, place("c1", "Old Lantern", 40)]
    evidence = gather_evidence(
        *prepared(rows, options=learnt(rows, "a1 b1")), workspace=tmp_path
    )
    assert evidence.column(KNOWN_NAME.name)[
        evidence.rows(evidence.find([0, 0], [1, 2]))
    ].tolist() == [0, 1]


def test_a_word_swapped_at_three_places_becomes_a_spelling():
    rows = [
        place(f"{source}{number}", f"{word} {name}", number * 5000)
        for number, name in enumerate(("Orla", "Brisa", "Kelvin"))
        for source, word in (("a", "Mt"), ("b", "Mount"))
    ]
    assert learnt(rows, "a0 b0", "a1 b1")["aliases"]["words"] == {}
    assert learnt(rows, "a0 b0", "a1 b1", "a2 b2")["aliases"]["words"] == {
        "mt": "mount"
    }


def test_names_that_already_agree_teach_nothing():
    rows = [place("a1", "Zarela Cove", 0), place("b1", "Hotel Cove Zaréla", 20)]
    assert learnt(rows, "a1 b1") == learnt(rows)
