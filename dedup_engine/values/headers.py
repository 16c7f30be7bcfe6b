"""A column's header as plain words, and what it means, whichever language it is in."""

import re

from dedup_engine.values.text import plain

# In the path of a nested value, such as "location.address" or "price.value", these say
# nothing about it.
_WRAPPERS = re.compile(
    r"(?i)^(?:(?:location|address|geo\w*|position|coord\w*|properties|attributes|data|"
    r"fields|details|contacts?|params?|specs)\.)+(?!(?:value|text)$)(?=\w)|\.(?:value|amount|text)$"
)
# Patterns for whole words of a header. The first that occurs in it wins.
_WORDS = {
    "given": (
        r"(first|given|fore|christian) ?names?|fname|^(first|given|имя|jmeno|imie|名)$|"
        r"krestni|prenom|vorname|voornaam"
    ),
    "middle": r"middle|patronymic|отчество",
    "family": (
        r"(last|family|sur|second) ?name|lname|^(last|family|姓)$|фамилия|prijmeni|"
        r"nachname|familienname|apellidos?|cognome|sobrenome|nazwisko|achternaam|famille"
    ),
    "birth": r"dob|birth ?(date|day)|of birth|born|рождения|narozeni|naissance|"
    r"geburts(datum|tag)|nacimiento|nascita|urodzenia",
    "latitude": r"lat|latitude|широта|sirka|breite(ngrad)?|latitud|纬度",
    "longitude": r"lon|lng|^long$|longitude|долгота|langengrad|longitud|经度",
    "position": r"coord\w*|gps|latlo?ng?|position|координаты|souradnice|koordinaten",
    "email": r"e ?mail|mail|почта|courriel|correo|邮箱",
    "phone": r"\w*phones?|tel|mobile|телефон\w*|тел|telefon\w*|电话",
    "postcode": r"post(al)? ?code|zip( ?code)?|plz|psc|индекс|postal|postleitzahl|邮编",
    "barcode": r"(gtin|ean|upc|isbn)\d*|bar ?code|штрих ?код|carovy",
    "sku": r"sku|mpn|(model|part|article|item|vendor) ?(no|number|code)|артикул|"
    r"artikelnummer",
    "photos": r"photos?|images?|pictures?|img|фото\w*|изображени\w|bild(er)?|obraz\w+",
    "url": r"url|link|website|homepage|ссылка|саит|odkaz",
    "country": r"country|^land$|страна|zeme|pays|pais|paese|kraj|国家",
    "region": r"state|region|province|county|область|регион|bundesland|provincia",
    "city": r"city|town|locality|город|mesto|obec|ville|stadt|ort|ciudad|citta|cidade|"
    r"miasto|城市",
    "house": r"house ?(number|no)|^house$|^дом$|hausnummer|popisne",
    "address": r"address\d?|addr|street|адрес|улица|adresa?|ulic[ea]|adresse|anschrift|"
    r"strasse|direccion|indirizzo|endereco|rue|地址",
    "brand": r"brand|manufacturer|maker?|vendor|бренд|производитель|марка|znacka|"
    r"vyrobce|marke|hersteller|marque|fabricant|marca|producent|品牌",
    "seller": (
        r"seller|owner|agent|dealer|merchant|supplier|продавец|поставщик|prodejce"
    ),
    "author": (
        r"authors?|artist|performer|creator|автор|исполнитель|auto?e?ur|autor|interpret"
    ),
    "duration": r"duration|length|runtime|длительность|dauer|duree|duracion",
    "price": r"price|cost|цена|стоимость|cena|preis|prix|precio|prezzo|preco|价格",
    "colour": r"colou?r|цвет|barva|farbe|couleur|colore|kolor|颜色",
    "weight": r"\w*weight|вес|масса|hmotnost|vaha|gewicht|poids|peso|重量",
    "stars": r"stars?|rating|звезд\w*|реитинг|sterne|etoiles|estrellas",
    "gender": r"gender|sex|пол|pohlavi|geschlecht|sexe|sexo",
    "year": r"year|год|rok|jahr|annee|ano|anno",
    "category": r"category|категория|kategori[ea]|categori[ea]|类别",
    "description": r"description|descr?|details|summary|abstract|body|описание|popis|"
    r"beschreibung|descripcion|descrizione|descricao|opis|描述",
    "name": r"name|fullname|title|headline|название|наименование|заголовок|фио|nazev|"
    r"nom|titre|titel|bezeichnung|nombre|titulo|nome|titolo|nazwa|naam|名称|姓名",
}
_MEANINGS = {name: re.compile(rf"\b(?:{words})\b") for name, words in _WORDS.items()}
_ORIGIN = re.compile(
    r"(data )?(source|origin|источник|zdroj|quelle)( (file|list|system|name|table|"
    r"id))?|file ?name"
)


def header_words(header: str) -> str:
    """Folded, and cut at capitals: "address.postalCode" is "postal code"."""
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _WRAPPERS.sub("", header)))


def meaning_of(header: str) -> str:
    """Empty for a header that is not known."""
    words = header_words(header)
    return next((name for name in _MEANINGS if _MEANINGS[name].search(words)), "")


def is_origin(header: str) -> bool:
    """Whether it says where a row came from, and nothing about what that describes."""
    return bool(_ORIGIN.fullmatch(header_words(header)))
