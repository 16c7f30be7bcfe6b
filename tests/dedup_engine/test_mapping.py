from random import Random

import pytest
from faker import Faker

from dedup_engine.mapping import find_mapping
from dedup_engine.mapping.cells import mapped, split
from dedup_engine.mapping.identity import id_header
from dedup_engine.presets.listings.roles import find_roles
from dedup_engine.schema import infer_kinds


@pytest.fixture(scope="module")
def people():
    fake, rng = Faker("en_GB"), Random(0)
    fake.seed_instance(0)
    return [
        {
            "first": fake.first_name(),
            "last": fake.last_name(),
            "born": fake.date_of_birth(),
            "town": fake.city(),
            "firm": fake.company(),
            "children": rng.randrange(6),
            "rooms": rng.randrange(6),
        }
        for _ in range(90)
    ]


def table(rows, **forms):
    return {name: [form.format(**row) for row in rows] for name, form in forms.items()}


def test_values_line_columns_up_under_headers_that_say_nothing(people):
    known = table(
        people[:60], a="{last}", b="{born}", c="{town}", d="{children}", e="{rooms}"
    )
    new = table(
        people[30:],
        z="{rooms}",
        y="{town}",
        x="{born:%d %b %Y}",
        w="{children}",
        v="{last}",
    )
    assert find_mapping(new, known, {}) == {
        "z": ["e"],
        "y": ["c"],
        "x": ["b"],
        "w": ["d"],
        "v": ["a"],
    }


def test_headers_line_columns_up_that_have_no_value_in_common():
    known = {"name": ["Steel kettle"], "price": ["39.90"], "weight": ["1.20"]}
    new = {"Вес": ["4.50"], "Цена": ["12.00"], "Наименование": ["Лампа настольная"]}
    assert find_mapping(new, known, {}) == {
        "Вес": ["weight"],
        "Цена": ["price"],
        "Наименование": ["name"],
    }


def test_columns_that_say_other_things_stay_apart(people):
    known = table(people[:60], a="{last}", b="{town}", c="{born}")
    new = table(people[30:], x="{last}", y="{firm}", z="{rooms}")
    assert find_mapping(new, known, {}) == {"x": ["a"]}


@pytest.mark.parametrize(
    "whole", ["{first} {last}", "{last}, {first}", "{last} {first}"]
)
@pytest.mark.parametrize("headers", [("name", "given", "surname"), ("p", "q", "r")])
def test_one_column_is_split_into_several_and_several_are_joined(
    people, whole, headers
):
    name, first, last = headers
    wholes = table(people[:60], **{name: whole}, town="{town}")
    parts = table(people[30:], **{last: "{last}", first: "{first}"}, town="{town}")
    person, settled = people[40], {"town": ["town"]}
    cells = {first: person["first"], last: person["last"]}
    splitting = find_mapping(wholes, parts, settled)
    assert mapped({name: whole.format(**person)}, splitting) == cells
    joining = find_mapping(parts, wholes, settled)
    assert mapped(cells, joining) == {name: whole.format(**person).replace(",", "")}


@pytest.mark.parametrize(
    ("cell", "parts"),
    [
        ("Mary Jane Lee", ["Mary Jane", "Lee"]),
        ("van Dam, Jan Piet", ["van Dam", "Jan Piet"]),
        ("Ada Lee", ["Ada", "", "Lee"]),
        ("Cher", ["Cher", ""]),
        ("", ["", ""]),
        ("(50.08, -14.42)", ["50.08", "-14.42"]),
    ],
)
def test_splitting_loses_no_word(cell, parts):
    assert split(cell, len(parts)) == parts


@pytest.mark.parametrize(
    ("columns", "found"),
    [
        ({"name": "ab", "unique_id": "12"}, "unique_id"),
        ({"HotelID": "12", "name": "ab"}, "HotelID"),
        ({"name": "ab", "seller_id": "12"}, None),
        ({"unique_id": "11"}, None),
        ({"tax_id": "12"}, None),
    ],
)
def test_the_column_that_names_the_rows(columns, found):
    assert id_header(columns) == found


def test_a_listings_columns_are_known_by_their_values_and_paths():
    columns = {
        "title": ["Квартира у парка", "Студия"],
        "type": ["продажа", "аренда"],
        "Метры": ["54,2 м²", "31 м²"],
        "Сколько": ["5 200 000 руб.", "30 000 руб."],
        "location.address": ["ул. Мира, 4", "ул. Южная, 1"],
        "area.unit": ["кв. м", "кв. м"],
    }
    roles = find_roles(columns, infer_kinds(columns), {})
    wanted = {
        "deal": "type",
        "area": "Метры",
        "price": "Сколько",
        "address": "location.address",
    }
    assert roles == wanted | {"title": "title"}


def test_a_nested_name_names_the_record_only_where_nothing_else_does():
    nested = {
        "chain.name": ["Nord", "Nord"],
        "hotel.name": ["Marlow Court", "Larkin Arms"],
    }
    assert infer_kinds(nested) == {"chain.name": "text", "hotel.name": "name"}


def test_like_numbers_alone_do_not_line_up_two_tables():
    known = {"title": ["Jug", "Mug", "Cup"], "price": ["31", "45", "52"]}
    assert find_mapping({"age": ["31", "45", "52"]}, known, {}) == {}
    assert find_mapping({"cost": known["price"]}, known, {}) == {"cost": ["price"]}
    beside = {"title": known["title"], "x": known["price"]}
    assert find_mapping(beside, known, {"title": ["title"]}) == {"x": ["price"]}
    numbers = {"price": known["price"]}
    assert find_mapping({"x": known["price"]}, numbers, {}) == {"x": ["price"]}
