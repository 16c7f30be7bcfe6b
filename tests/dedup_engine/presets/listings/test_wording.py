import math
import re
from pathlib import Path
from random import Random

import pytest

from dedup_engine.presets.listings import wording
from dedup_engine.presets.listings.place import read_address
from dedup_engine.presets.listings.roles import find_roles
from dedup_engine.schema import Kind
from dedup_engine.values.text import fold

NAN = math.nan


@pytest.mark.parametrize(
    ("text", "floor", "area", "rooms", "deal"),
    [
        ("Two-room flat for sale, 54.2 m², 7th floor", 7, 54.2, 2, wording.SALE),
        ("Studio to let, floor 3 of 16, 400 sq ft", 3, 37.16, 1, wording.RENT),
        ("Ground floor office, 1,200 sq m", 0, 1200, NAN, NAN),
        ("Продам 2-комн. квартиру, 54,2 м², 7/9 эт.", 7, 54.2, 2, wording.SALE),
        (
            "Сдаётся трёхкомнатная на пятом этаже, кухня 9 кв.м, общая 70 кв.м",
            5,
            70,
            3,
            wording.RENT,
        ),
        ("3-х комнатная на 12-м этаже 17-этажного дома", 12, NAN, 3, NAN),
        ("Студия, этаж: 4. Дом сдаётся в 2027 году", 4, NAN, 1, NAN),
        ("Prodej bytu 2+kk 48 m², 3. patro", 3, 48, 2, wording.SALE),
        (
            "Pronájem bytu 3+1 ve 4. NP, balkon 6 m2, plocha 72 m2",
            3,
            72,
            3,
            wording.RENT,
        ),
        ("Garsoniéra v přízemí", 0, NAN, 1, NAN),
        ("À vendre : T3 de 61,5 m² au 2ème étage", 2, 61.5, 3, wording.SALE),
        (
            "Location deux pièces, séjour de 20 m², au troisième et dernier étage",
            3,
            NAN,
            2,
            wording.RENT,
        ),
        (
            "A 9-storey house with 3 floors of parking, ideal for rental",
            NAN,
            NAN,
            NAN,
            NAN,
        ),
        ("For sale or to let, with a 600 m² garden", NAN, NAN, NAN, NAN),
        ("Location, location, location! A quiet street", NAN, NAN, NAN, NAN),
        ("Let the sun in", NAN, NAN, NAN, NAN),
    ],
)
def test_facts_are_read_from_text(
    text: str, floor: float, area: float, rooms: float, deal: float
) -> None:
    found = [
        read(fold(text))
        for read in (wording.floor, wording.area, wording.rooms, wording.deal)
    ]
    assert found == pytest.approx([floor, area, rooms, deal], nan_ok=True, abs=0.01)


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("2-room flat", "flat"),
        ("Bright 4 room house", "house"),
        ("Room in a shared flat", "room"),
        ("Дом с участком", "house"),
        ("Prodej pozemku", "land"),
        ("PREMISES", "commercial"),
    ],
)
def test_the_category_is_the_first_one_named(text: str, category: str) -> None:
    assert wording.category(fold(text)) == wording.CATEGORIES.index(category)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("ул. Садовая, 14", "Садовая улица, д. 14"),
        ("14 Mill St", "Mill Street, 14"),
        ("Krátká 14, 110 00", "ul. Krátká 14"),
    ],
)
def test_house_styles_give_one_address(first: str, second: str) -> None:
    (street, house), other = read_address(fold(first)), read_address(fold(second))
    assert (len(street), house) == (1, 14)
    assert (street, house) == other


@pytest.mark.parametrize(
    ("address", "street", "house"),
    [
        ("Zone 4 Road, 37", "4 zone", 37),
        ("37 Zone 4 Rd", "4 zone", 37),
        ("Zone 4 Road", "4 zone", NAN),
        ("Route 66, 12", "66 route", 12),
        ("ул. 8 Марта, д. 15", "8 марта", 15),
        ("улица 1905 года, 7", "1905 года", 7),
        ("пр-т 50-летия Октября, 3", "50 летия октября", 3),
        ("28. října 12", "28 rijna", 12),
        ("rue du 8 Mai 1945, 6", "1945 8 mai", 6),
        ("6 rue du 4 Septembre", "4 septembre", 6),
        ("Vinohradská 12 Praha 2", "praha vinohradska", 12),
        ("London 12 St John Street", "john london", 12),
        ("Тверская улица 12 корпус 2", "тверская", 12),
    ],
)
def test_a_number_in_a_streets_name_is_not_the_house(
    address: str, street: str, house: float
) -> None:
    assert read_address(fold(address)) == (
        street.split(),
        pytest.approx(house, nan_ok=True),
    )


@pytest.mark.parametrize(
    "headers",
    [
        "price,totalArea,KITCHEN_AREA,Room count,floor,FLOOR_COUNT,deal type",
        "Цена,Общая площадь (м²),Площадь кухни,Количество комнат,Этаж,Этажность,Тип "
        "сделки",
        "Cena,Užitná plocha,Plocha kuchyně,Dispozice,Patro,Počet podlaží,Typ nabídky",
        "Prix,Surface habitable,Surface cuisine,Nombre de pièces,Étage,Nombre "
        "d'étages,Type de transaction",
    ],
)
def test_roles_come_from_headers(headers: str) -> None:
    names = headers.split(",")
    roles = find_roles(
        {name: [] for name in names}, dict.fromkeys(names, Kind.number), {}
    )
    assert roles == dict(
        zip(
            ("price", "area", "kitchen", "rooms", "floor", "storeys", "deal"),
            names,
            strict=True,
        )
    )


def test_a_chosen_role_outranks_headers_and_an_ignored_column_has_none() -> None:
    kinds = {"area": Kind.number, "x1": Kind.number, "floor": Kind.ignore}
    assert find_roles({name: [] for name in kinds}, kinds, {"area": "x1"}) == {
        "area": "x1"
    }


def test_a_cue_hides_no_match_of_its_pattern():
    words = re.findall(r"[^\W\d_]+", Path(wording.__file__).read_text().lower())
    rng, extras = (
        Random(0),
        ["2", "14", "1998", "2.7", "m2", "m", "#", ",", "/", "a", "-"],
    )
    named = [*vars(wording).values(), *wording._DEAL_PHRASES]
    for cued in (one for one in named if isinstance(one, wording._Cued)):
        own = re.findall(
            r"[^\W\d_]{2,}(?: [^\W\d_]+)*", cued._pattern.pattern.replace("\\b", "")
        )
        matched = 0
        for _ in range(3000):
            text = " ".join(
                rng.choice(rng.choice([words, own, extras])) for _ in range(14)
            )
            ours, plain = cued.search(text), cued._pattern.search(text)
            assert (ours and ours.span()) == (plain and plain.span()), text
            matched += bool(plain)
        assert matched > 10
