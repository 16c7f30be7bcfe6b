"""The measures of a pair of listings."""

import numpy as np

from dedup_engine.arrays import Floats, Ints
from dedup_engine.features.fields import SetField, read_texts
from dedup_engine.features.records import Records
from dedup_engine.photos.references import photo_tokens
from dedup_engine.presets.listings.facts import Facts, equal, numbered
from dedup_engine.presets.listings.marks import Marks, phrases
from dedup_engine.presets.listings.place import Places
from dedup_engine.schema import Kind
from dedup_engine.statistics.tokens import TokenSets
from dedup_engine.values.phones import parse_phones
from dedup_engine.values.urls import canonical_url


class Comparison:
    def __init__(self, records: Records) -> None:
        self.facts = facts = Facts(records)
        self.places = Places(records, facts)
        texts = facts.descriptions if "description" in facts.roles else facts.titles
        counts = facts.statistics / "phrases"
        self.phrases = Marks(phrases(texts, counts), facts, counts)
        photos = photo_tokens(records.table, records.kinds, records.statistics)
        self.photos = Marks(photos, facts, facts.statistics / "photos")
        self._sources = records.sources
        self._phones = TokenSets.read(
            parse_phones,
            _first_column(records, Kind.phone),
            facts.statistics / "phones",
        )
        self._pages = _own_pages(_first_column(records, Kind.url), facts)
        self._amenities = [
            field for field in records.of_kind(Kind.list) if isinstance(field, SetField)
        ]
        offer = np.nan_to_num(facts.category.value, nan=-1) * 3 + np.nan_to_num(
            facts.deal.value, nan=2
        )
        self._shares = {
            "offer share": facts.share(
                "offer", offer, np.zeros(facts.count), usual=0.5
            ),
            "area share": facts.share(
                "area", np.round(facts.area.value), offer, usual=0.015
            ),
            "floor share": facts.share(
                "floor", facts.floor.value, offer * 2 + facts.is_new, usual=0.12
            ),
        }

    def compare(self, left: Ints, right: Ints) -> dict[str, Floats]:
        groups = self._home, self._details, self._place, self._advert
        return {
            measure: values
            for group in groups
            for measure, values in group(left, right).items()
        }

    def _home(self, left: Ints, right: Ints) -> dict[str, Floats]:
        facts = self.facts
        floors_listed = facts.floor.is_listed(left, right)
        return {
            name: np.maximum(share[left], share[right])
            for name, share in self._shares.items()
        } | {
            "same deal": equal(facts.deal.value, left, right),
            "same category": equal(facts.category.value, left, right),
            "new building": (facts.is_new[left] | facts.is_new[right]).astype(float),
            "area gap": facts.log_area.least_gap(left, right),
            "area rounds alike": self._rounds_alike(left, right),
            "rooms gap": facts.rooms.least_gap(left, right),
            "bedrooms gap": facts.bedrooms.least_gap(left, right),
            "floor gap": np.where(
                floors_listed,
                facts.floor.gap(left, right),
                facts.floor.least_gap(left, right),
            ),
            "floors listed": floors_listed.astype(float),
            "same lot": equal(facts.lot, left, right),
            "price gap": np.abs(facts.log_price[left] - facts.log_price[right]),
        }

    def _rounds_alike(self, left: Ints, right: Ints) -> Floats:
        """Whether the areas are equal, or one is the other without its decimals. 54.2
        and 54.6 are two plans.
        """
        first, second = self.facts.area.value[left], self.facts.area.value[right]
        gap = np.abs(first - second)
        return np.where(
            np.isnan(gap),
            np.nan,
            (gap < 0.1) | ((gap < 1) & ((first % 1 == 0) | (second % 1 == 0))),
        )

    def _details(self, left: Ints, right: Ints) -> dict[str, Floats]:
        facts = self.facts
        amenities = [
            field.items.overlap(left, right).cosine for field in self._amenities
        ]
        return {
            "kitchen gap": facts.kitchen.least_gap(left, right),
            "ceiling gap": facts.ceiling.least_gap(left, right),
            "year gap": facts.year.least_gap(left, right),
            "storeys gap": np.abs(facts.storeys[left] - facts.storeys[right]),
            "plot gap": np.abs(np.log(facts.plot[left] / facts.plot[right])),
            "same building type": equal(facts.building, left, right),
            "same lift": equal(facts.lift, left, right),
            "amenities": np.fmax.reduce([np.full(len(left), np.nan), *amenities]),
        }

    def _place(self, left: Ints, right: Ints) -> dict[str, Floats]:
        places = self.places
        metres, same_street = (
            places.metres(left, right),
            places.same_street(left, right),
        )
        house_gap = np.where(
            same_street > 0.8, np.abs(places.house[left] - places.house[right]), np.nan
        )
        return {
            "metres": metres,
            "same street": same_street,
            "house gap": house_gap,
            "same district": equal(places.district, left, right),
            "same city": equal(places.city, left, right),
            "crowd": places.crowd(left, right, metres, house_gap == 0),
        }

    def _advert(self, left: Ints, right: Ints) -> dict[str, Floats]:
        text = self.phrases.shared(left, right)
        same_phone = np.sign(self._phones.overlap(left, right).cosine)
        return {
            "own phrases": text.weight,
            "own phrases share": text.share,
            "wording": text.within,
            "own photos": self.photos.shared(left, right).weight,
            "same seller": np.fmax(equal(self.facts.seller, left, right), same_phone),
            "same source": (self._sources[left] == self._sources[right]).astype(float),
            "full copy": (self.facts.copy[left] == self.facts.copy[right]).astype(
                float
            ),
            "same page": equal(self._pages, left, right),
        }


def _first_column(records: Records, wanted: Kind) -> list[str]:
    columns = (
        records.table.columns[column]
        for column, kind in records.kinds.items()
        if kind == wanted
    )
    return next(columns, [""] * records.count)


def _own_pages(cells: list[str], facts: Facts) -> Floats:
    """Web addresses, numbered.

    One that many different adverts give is the agency's, and counts as unknown.
    """
    pages = numbered(read_texts(canonical_url, cells, facts.statistics / "pages"))
    return np.where(facts.holders("pages", pages) <= 2, pages, np.nan)
