"""Which column says what about a home, judged from headers in English, Russian, Czech
and French, and from values.
"""

import math
import re
from collections.abc import Mapping, Sequence

from dedup_engine.presets.listings import wording
from dedup_engine.schema import Kind
from dedup_engine.values.headers import header_words
from dedup_engine.values.text import fold, is_missing

LEAST_PROSE = 40
_AREA = r"(area|surface|superficie|size|площадь|plocha|vymera|rozloha)"
_UNIT = r"( (m2|м2|sqm|sq m|кв м|sqft|sq ft|m|м))?"
_COUNT = r"((number|num|no|nb|nombre|pocet|количество|число|кол во) (of |de |d )?)?"

# Each pattern must match a whole header, without case and accents. The first role that
# matches takes the column.
_PATTERNS = {
    "kitchen": (
        rf"(kitchen ({_AREA}|space)|{_AREA} (de la )?(кухни|kuchyne|cuisine)|kitchen|"
        rf"кухня|kuchyne?){_UNIT}"
    ),
    "plot": (
        rf"((land|plot|lot) {_AREA}|{_AREA} (du )?(участка|pozemku|terrain)|plot|"
        rf"участок|pozemek|terrain){_UNIT}"
    ),
    "living": rf"(living ({_AREA}|space)|жилая площадь|obytna plocha){_UNIT}",
    "area": (
        rf"((total|floor|usable|общая|uzitna|celkova|podlahova) )?{_AREA}( (total\w?|"
        rf"habitable|общая))?{_UNIT}"
        r"|sqm|sqft|m2|метраж|(square|total) (feet|meters|metres)"
    ),
    "bedrooms": rf"{_COUNT}(bed(room)?s?|спал(ен|ьни)|loznic\w?|chambres?)( count)?",
    "rooms": rf"{_COUNT}(rooms?|комнат\w*|pokoj\w*|dispozice|pieces?)( count| number)?",
    "storeys": (
        r"floors|stor(ey|ie)s|total floors|floors? (count|total)|этажность|"
        r"этажеи( в доме)?|всего этажеи"
        r"|(number of|num) floors|pocet (podlazi|pater)|(nb|nombre)( d)? etages"
    ),
    "floor": r"floor( (number|no|level))?|storey|level|эт(аж)?|patro|podlazi|etage",
    "ceiling": (
        r"(ceilings?( height)?|высота потолк\w+|потолки|vyska strop\w+|"
        rf"hauteur (sous |de )?plafond){_UNIT}"
    ),
    "year": (
        r"year( built| of construction)?|(built|build|construction) year|built|"
        r"год( построики| сдачи)?"
        r"|rok (vystavby|stavby|kolaudace)|annee( de)?( construction)?"
    ),
    "lot": (
        r"(lot|unit|flat|apartment|apt)( (number|no))?|лот|номер (квартиры|лота)|"
        r"cislo (bytu|jednotky)"
        r"|(numero|no?)( de)? lot"
    ),
    "price": (
        r"(asking |sale |total )?(price|rent|цена|стоимость|cena|najem(ne)?|prix|"
        r"loyer)"
        r"( (eur|usd|gbp|rub|czk|руб|kc))?( per month| pcm)?"
    ),
    "deal": (
        r"(deal|offer|transaction|marketing|listing|operation)( type)?|сделка|"
        r"операция|тип (сделки|предложения)"
        r"|(typ )?(nabidk[ay]|transakce)|type (de |d )?(transaction|offre|annonce)"
    ),
    "new": (
        r"(is )?new( ?build(ing)?| development)|новостроика|novostavba|"
        r"(programme )?neuf"
    ),
    "category": (
        r"category|(property|estate|object|home) type|type|категория|(тип|"
        r"вид)( (недвижимости|жилья|объекта))?"
        r"|kategorie|(typ|druh)( nemovitosti)?|categorie|type (de |du )?bien"
    ),
    "building": (
        r"building (type|material)|material|тип дома|материал( стен)?|konstrukce|"
        r"stavba|typ (budovy|stavby)"
        r"|type (d immeuble|de batiment)"
    ),
    "lift": r"(has )?(lift|elevator)|лифт|vytah|ascenseur",
    "house": (
        r"(house|street|building) (number|no)|house|дом|номер дома|cislo (popisne|"
        r"domu)|numero( de rue)?"
    ),
    "address": r"(full |street )?address|street|адрес|улица|adresa|ulice|adresse|rue",
    "district": (
        r"district|neighbou?rhood|borough|(микро)?раион|округ|ctvrt|mestska cast|"
        r"quartier|arrondissement"
    ),
    "city": (
        r"city|town|(address )?locality( name)?|город|населенныи пункт|mesto|obec|"
        r"ville|commune"
    ),
    "seller": (
        r"(seller|dealer|(sales )?agent|agency|advertiser|builder|developer)( (name|"
        r"id))?|продавец|агент(ство)?|застроищик|prodejce|makler|realitni kancelar|"
        r"inzerent|vendeur|agence|annonceur"
    ),
    "title": r"title|headline|name|заголовок|название|nazev|titulek|nadpis|titre",
    "description": (
        r"(full )?description|desc|text|body|details|описание|текст( объявления)?|"
        r"popis|descriptif|texte"
    ),
}
_ROLES = {role: re.compile(pattern) for role, pattern in _PATTERNS.items()}
# Where no header names a role, the first free column of this kind takes it.
_FALLBACKS = {"title": Kind("name"), "address": Kind.address, "price": Kind.money}
# Or else one whose values, or whose header with a figure before it, read as the role's.
_READERS = {"deal": wording.deal, "area": wording.area, "rooms": wording.rooms}
BRIEF, MOST_READ = 20, 200


def find_roles(
    columns: Mapping[str, Sequence[str]],
    kinds: Mapping[str, Kind],
    chosen: Mapping[str, str],
) -> dict[str, str]:
    """The column for each role that has one.

    `chosen` outranks the headers; ignored columns take no role.
    """
    usable = [column for column, kind in kinds.items() if kind != Kind.ignore]
    roles = {
        role: column
        for role, column in chosen.items()
        if role in _ROLES and column in usable
    }
    named = {column: role_by_header(column) for column in usable}
    for column in usable:
        # A "type" that holds "sale" and "rent" is no category.
        if named[column] == "category" and _reads_as("deal", column, columns[column]):
            named[column] = "deal"
    for column, role in named.items():
        if role and column not in roles.values():
            roles.setdefault(role, column)
    for role in _READERS:
        for column in usable:
            is_free = not named[column] and column not in roles.values()
            if (
                role not in roles
                and is_free
                and _reads_as(role, column, columns[column])
            ):
                roles[role] = column
    for role, kind in _FALLBACKS.items():
        if free := [
            column
            for column in usable
            if kinds[column] == kind and column not in roles.values()
        ]:
            roles.setdefault(role, free[0])
    lengths = {
        c: sum(map(len, columns[c]))
        for c in usable
        if kinds[c] == Kind.text and c not in roles.values()
    }
    if prose := [
        column
        for column, length in lengths.items()
        if length > LEAST_PROSE * len(columns[column])
    ]:
        roles.setdefault("description", max(prose, key=lengths.__getitem__))
    if "area" not in roles and "living" in roles:
        roles["area"] = roles.pop("living")
    return roles


def role_by_header(header: str) -> str:
    words = header_words(header)
    return next((role for role in _ROLES if _ROLES[role].fullmatch(words)), "")


def _reads_as(role: str, header: str, cells: Sequence[str]) -> bool:
    unit = " ".join(header_words(header).split()[-1:])
    some = sorted({fold(cell) for cell in set(cells) if not is_missing(cell)})
    some = some[:: len(some) // MOST_READ + 1]
    read = sum(
        len(cell) < BRIEF and not math.isnan(_READERS[role](f"{cell} {unit}"))
        for cell in some
    )
    return 2 * read > len(some)
