"""Facts stated in English, Russian, Czech or French text.

Readers take folded text and give NaN if it is silent.
"""

import math
import re
from collections.abc import Callable

from dedup_engine.values.text import plain

NAN = math.nan
SALE, RENT = 0, 1
CATEGORIES = ("flat", "room", "house", "land", "commercial", "parking")
SQUARE_FOOT = 0.092903

_CARDINALS = (
    r"one|single|одно|jedno|une?",
    r"two|двух|dvou|deux",
    r"three|трех|tri|trois",
    r"four|четырех|ctyr|quatre",
    r"five|пяти|peti|cinq",
    r"six|шести|sesti",
    r"seven|семи|sedmi|sept",
    r"eight|восьми|osmi|huit",
)
_ORDINALS = (
    r"first|перв\w+|prvni\w*|premier",
    r"second|втор\w+|druh\w+|deuxieme",
    r"third|трет\w+|treti\w*|troisieme",
    r"fourth|четверт\w+|ctvrt\w+|quatrieme",
    r"fifth|пят\w+|pat[ey]\w*|cinquieme",
    r"sixth|шест\w+|sest\w+|sixieme",
    r"seventh|седьм\w+|sedm\w+|septieme",
    r"eighth|восьм\w+|osm\w+|huitieme",
    r"ninth|девят\w+|devat\w+|neuvieme",
    r"tenth|десят\w+|desat\w+|dixieme",
)
_COUNT = rf"\b(\d\d?|{'|'.join(_CARDINALS)})"
_DECIMAL = r"(?<![\d.,])(\d{1,3}(?:[ ,]\d{3})(?![\d.,])|\d+(?:[.,]\d\d?)?)"
_METRES = (
    r"(?:m ?2|м ?2|кв\.? ?м|м\.? ?кв|квадрат|sq\.? ?m|square met|metres? carres?|"
    r"metru ctver)"
)
_FEET = r"(sq\.? ?f|square f|ft2)"


class _Cued:
    """A pattern that is tried only from just before its `cue`, which each match holds.

    A cue that begins with plain letters is looked for several times as fast.
    """

    def __init__(self, cue: str, pattern: str, lead: int = 40) -> None:
        self._cue, self._pattern, self._lead = (
            re.compile(cue),
            re.compile(pattern),
            lead,
        )

    def search(self, text: str) -> re.Match[str] | None:
        cue = self._cue.search(text)
        return cue and self._pattern.search(text, max(cue.start() - self._lead, 0))


def _phrases(choice: str) -> _Cued:
    return _Cued(choice, rf"\b(?:{choice})\b", lead=0)


_FLOOR = _Cued(
    r"floor|prizemi|rez.de|rdc|эт|patr|podlazi|np|etage",
    r"\b(?:ground floor|prizemi|rez.de.(?:chaussee|jardin)|rdc)\b"
    r"|\b(\d\d?) ?/ ?\d\d? ?эт"
    r"|\b(\d\d?)(?:st|nd|rd|th|\.|-?[оыи]?[ими]| ?(?:ieme|eme|ere?|"
    r"e))? ?(?:et dernier |and top )?"
    r"(?:floor|этаже?|эт|patr[oe]|podlazi|np|etage)\b(?!:)"
    rf"|\b({'|'.join(_ORDINALS)})[ -](?:et dernier |and top |nadzemnim )?(?:floor|"
    r"этаже?|patr[oe]|podlazi|etage)\b"
    r"|\b(?:floor|этаж|patro|podlazi|etage) ?:? ?(\d\d?)(?![.,]?\d| ?[mм]\b| ?[mм]2)",
)
# Czech counts "podlaží" from 1 and "patro" from 0.
COUNTED_FROM_ONE = re.compile(r"podlazi|(?<![a-z])np\b")
_AREA = re.compile(rf"{_DECIMAL} ?(?:{_METRES}|{_FEET})")
_PART = (
    r"kitchen|balcon|terra|garden|plot|cellar|garage|living room|bedroom|кухн|балкон|"
    r"лоджи|участ|жилая|комнат[аы]\b"
    r"|kuchyn|balkon|lodzi|teras|sklep|zahrad|pozem|cuisine|sejour|salon|chambre|"
    r"jardin|cave\b|loggia|sous.sol"
)
_PART_BEFORE = re.compile(rf"(?:{_PART})[^\d.,;]{{0,22}}$")
_PART_AFTER = re.compile(
    r"\w*\.? (?:de |of )?(?:plot|garden|terra|balcon|kitchen|jardin)"
)
_WHOLE_BEFORE = re.compile(
    r"(?:flat|apartment|house|квартир|byt|appartement|maison|total|общ)[^\d.,;]{0,14}$"
)
_ROOMS = re.compile(
    rf"{_COUNT}(?:-?х)?[ -]{{0,2}}(?:rooms?\b|комн|к\b|pokoj|pieces?\b|p\b)|"
    r"\b([1-7]) ?\+ ?(?:kk|1)\b|\b[tf]([1-7])\b"
    r"|\b(?:(studio|studette|студия|garson\w+|однушк\w+)|(двушк\w+)|(трешк\w+))\b"
)
_BEDROOMS = _Cued(
    r"bed|спал|loznic|chambre",
    rf"{_COUNT}[ -]?(?:bed(?:room)?s?\b|спал[ье]н|loznic|chambres?\b)",
)
_KITCHEN = _Cued(
    r"kitchen|кухн|kuchyn|cuisine",
    rf"(?:kitchen|кухн|kuchyn|cuisine)[^\d.;]{{0,20}}{_DECIMAL} ?{_METRES}",
)
_CEILING = _Cued(
    r"ceiling|потол|strop|plafond",
    r"(?:ceiling|потол|strop|plafond)[^\d.;]{0,16}([2-5](?:[.,]\d\d?)?) ?[mм](?!2)|"
    r"([2-5][.,]\d\d?) ?m ceiling",
)
_YEAR = _Cued(
    r"buil|постро|postaven|vystavby|constru|immeuble",
    r"(?:built|building dates|построен|построики|postaven|vystavby|construi|"
    r"construction|immeuble)[^\d.;]{0,16}"
    r"(1[6-9]\d\d|20\d\d)\b|\b(1[6-9]\d\d|20\d\d) ?(?:года?|г\.?) построики",
)
_LOT = _Cued(
    r"lot|unit|лот|кв|jednotka|byt c|#|flat ?[a-z]?(?:[\d,]|$| \d)|apt|suite"
    r"|apartment ?[a-z]?(?:[\d,]|$| \d)",
    r"\b(?:lot|unit|лот|(?:квартира|кв\.?) no|jednotka|byt c\.) ?(?:no\.?|n°|c\.|"
    r"#)? ?([a-z]?\d+[a-z]?)\b(?! ?[mм]2)"
    r"|(?:^|, ?|\d [a-z. ]+ )(?:flat|apt\.?|apartment|suite|кв\.?|"
    r"#) ?#?([a-z]?\d+[a-zа-я]?|[a-z])(?=,|$| \d)",
    lead=120,
)
_BEFORE_LOT = re.compile(
    r"^\W*(?:(?:lot|unit|flat|apt|apartment|suite|no|лот|кв|квартира|byt)\b\W*)*"
)
_DEAL_PHRASES = (
    _phrases(
        r"for sale|selling|прода(?:м|ю|ем|ется)|prodam|k prodeji|na prodej|"
        r"a vendre|a la vente|vends"
    ),
    _phrases(
        r"for rent|to rent|to let|letting|renting out|сда(?:м|ю|ем)|"
        r"сдается(?! в \d)|pronajmu|k pronajmu"
        r"|a louer|a la location"
    ),
)
# Bare words settle the deal in a column or at the start of a title, but not in passing:
# "ideal for rental".
_DEAL_WORDS = (
    re.compile(r"\W*(?:sale|sell|buy|прода\w+|покупка|prodej|vente|achat)\b"),
    re.compile(
        r"\W*(?:rent(?:al)?s?|lease|аренд\w+|снять|(?:pro|pod)?najem|let(?:ting)?s?$"
        r"|location(?=$| (?:appart|maison|studio|deux|trois|[tf]?\d)))\b"
    ),
)
_CATEGORY = re.compile(
    r"\b(?:(flats?|apartments?|condo\w*|studio|resale|new ?build\w*|квартир\w*|студия|"
    r"вторичк\w+|новостро\w+"
    r"|byty?|bytu|appartements?)"
    r"|(?<![\w-] )(?<!-)(rooms?|комнат[аы]|pokoj|chambre)"
    r"|(houses?|villa|cottage|дома?|коттедж|дача|таунхаус|dum|domy|domu|chata|"
    r"maisons?)"
    r"|(land|plot|участ[ок]+и?|pozem\w+|terrain)"
    r"|(commercial|premises|offices?|shop|офис\w*|помещение|коммерческ\w+|kancelar\w*|"
    r"komercni|bureaux?|local|commerce)"
    r"|(parking|garage|гараж|машиноместо|garaz\w*|box))\b"
)
_NEW = _phrases(
    r"new[ -]?build\w*|new development|off.plan|новостро\w+|от застроищика|"
    r"novostavb\w+|vefa|programme neuf"
)


def _number(word: str, names: tuple[str, ...]) -> float:
    if word.isdigit():
        return int(word)
    return next(
        value
        for value, pattern in enumerate(names, start=1)
        if re.fullmatch(pattern, word)
    )


def _decimal(digits: str) -> float:
    number = float(re.sub(r"[ ,](?=\d{3})", "", digits).replace(",", "."))
    return number if number < 1e30 else NAN


def floor(text: str) -> float:
    """The floor as its language counts it.

    The first one named is taken: later ones tend to be the cellar's.
    """
    if not (found := _FLOOR.search(text)):
        return NAN
    if not found.lastindex:
        return 0
    return _number(found[found.lastindex], _ORDINALS) - bool(
        COUNTED_FROM_ONE.search(found[0])
    )


def area(text: str) -> float:
    """The first area, in m², that is not that of a part such as the kitchen."""
    for found in _AREA.finditer(text):
        before = text[max(found.start() - 40, 0) : found.start()]
        is_part = _PART_BEFORE.search(before) and not _WHOLE_BEFORE.search(before)
        if not is_part and not _PART_AFTER.match(text, found.end()):
            return _decimal(found[1]) * (SQUARE_FOOT if found[2] else 1)
    return NAN


def rooms(text: str) -> float:
    if not (found := _ROOMS.search(text)):
        return NAN
    group = found.lastindex or 1
    return group - 3 if group > 3 else _number(found[group], _CARDINALS)


def bedrooms(text: str) -> float:
    return _number(found[1], _CARDINALS) if (found := _BEDROOMS.search(text)) else NAN


def _figure(pattern: _Cued) -> Callable[[str], float]:
    return lambda text: (
        _decimal(found[found.lastindex or 1])
        if (found := pattern.search(text))
        else NAN
    )


kitchen, ceiling, year = _figure(_KITCHEN), _figure(_CEILING), _figure(_YEAR)


def lot(text: str) -> str:
    """The builder's number for the flat, or ""."""
    return found[1] or found[2] if (found := _LOT.search(text)) else ""


def listed_lot(cell: str) -> str:
    """From a column of them: "Unit 6" and "#6" are "6"."""
    return plain(_BEFORE_LOT.sub("", cell)).replace(" ", "")


def deal(text: str) -> float:
    """SALE or RENT, unless the text speaks of both."""
    named = [
        bool(word.match(text) or phrase.search(text))
        for word, phrase in zip(_DEAL_WORDS, _DEAL_PHRASES, strict=True)
    ]
    return named.index(True) if sum(named) == 1 else NAN


def category(text: str) -> float:
    """The place in CATEGORIES of the first one named."""
    return (found.lastindex or 1) - 1 if (found := _CATEGORY.search(text)) else NAN


def is_new(text: str) -> bool:
    return bool(_NEW.search(text))


def yes_or_no(text: str) -> float:
    if re.fullmatch(r"true|yes|y|1|да|есть|ano|oui", text):
        return 1
    return 0 if re.fullmatch(r"false|no|n|0|нет|ne|non", text) else NAN
