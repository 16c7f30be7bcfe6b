"""The products preset: keys decide within a supplier, and are evidence across
suppliers.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy

from dedup_engine.arrays import Bools, Floats, Ints, group_sizes, logit, sigmoid
from dedup_engine.features.alignment import QUALIFIERS
from dedup_engine.features.feature import FORCED, VETOED, Feature, Measured
from dedup_engine.features.fields import parse_each
from dedup_engine.features.measures import Measures
from dedup_engine.features.records import Records
from dedup_engine.phrases import _
from dedup_engine.presets.base import Domain
from dedup_engine.presets.products.keys import join_by_keys
from dedup_engine.presets.products.offers import Offers, combine
from dedup_engine.presets.products.stubs import REFETCH, Stubs
from dedup_engine.progress import Progress
from dedup_engine.settings import Scope
from dedup_engine.statistics.tokens import TokenSets, as_keys
from dedup_engine.values.words import comparable

URL = Feature(
    "product: address",
    "",
    _("both have the same canonical address"),
    _("the addresses differ"),
    1,
)
GTIN = Feature(
    "product: GTIN", "", _("the barcodes are the same"), _("the barcodes differ"), 1
)
SKU = Feature("product: SKU", "", _("the SKUs are the same"), _("the SKUs differ"), 1)
TITLE_WEIGHT = Feature(
    "product: title and size",
    "",
    _("title and size are the same"),
    _("title or size differs"),
    1,
)
FINGERPRINT = Feature(
    "product: fingerprint",
    "",
    _("title, size and description are the same"),
    _("the content differs"),
    1,
)
BRAND = Feature(
    "product: brand", "", _("the brand is the same"), _("the brands differ"), 1
)
SIZE = Feature(
    "product: size",
    "",
    _("the weight or volume is the same"),
    _("the weight or volume differs"),
    1,
)
VARIANT = Feature(
    "product: variant",
    "",
    _("nothing marks them as variants"),
    _("they look like variants of a product"),
    -1,
)
VAGUE = Feature(
    "product: vague",
    "",
    _("the titles are specific"),
    _("the title could name many products"),
    -1,
)

# Log odds added to the any-table score where a feature agrees, and where it disagrees.
ACROSS_SUPPLIERS = {
    URL: (6, 0),
    GTIN: (8, -5),
    SKU: (4, 0),
    TITLE_WEIGHT: (3, 0),
    FINGERPRINT: (3, 0),
    SIZE: (0, -3),
    BRAND: (0, -3),
}
# The most that a supplier's own variants, or its offers with a vague title, score with
# no labels.
DOUBTFUL = 0.2
# Converted units are rounded: 1 lb is sold as 450 g.
SIZE_TOLERANCE = 0.02


class Products(Domain):
    default_scope = Scope.within_source

    def __init__(self, records: Records, progress: Progress) -> None:
        super().__init__(records, progress)
        self._offers = offers = Offers(records)
        self._scope = self.scope_under(records.settings)
        titles, statistics = (
            parse_each(comparable, offers.title_texts),
            offers.statistics,
        )
        self._title_words = TokenSets.of(
            (title.split() for title in titles), statistics / "title words"
        )
        marks = (
            [word for word in title.split() if word[0].isdigit() or word in QUALIFIERS]
            for title in titles
        )
        self._title_marks = TokenSets.of(marks, statistics / "title marks")
        self._stubs = Stubs(offers)
        progress("preparing", 1)

    def keys(self) -> list[scipy.sparse.csr_array]:
        return list(map(as_keys, self._key_values()))

    def are_keyed(self, left: Ints, right: Ints) -> Bools:
        return np.any(
            [
                (values[left] == values[right]) & (values[left] >= 0)
                for values in self._key_values()
            ],
            axis=0,
        )

    def _key_values(self) -> list[Ints]:
        offers = self._offers
        weak = [
            combine(values, offers.sources)
            for values in (offers.title_weights, offers.fingerprints)
        ]
        return [
            offers.pages,
            *offers.codes,
            self._stubs.pages,
            *([] if self._scope == Scope.across_sources else weak),
        ]

    def outline(self) -> list[Any]:
        return [self._offers, self._stubs]

    def flags(self, found: dict[str, Bools]) -> dict[str, Bools]:
        offers, stubs = self._offers, self._stubs.among_these()
        # However short its title, an offer with an address or a code says which product
        # it is.
        keyed = np.max([offers.pages, *offers.codes], axis=0) >= 0
        repeated = group_sizes(combine(offers.titles, offers.sources)) > 1
        vague = found["vague"] | (offers.says_little & repeated & (offers.titles >= 0))
        return found | {"vague": vague & ~stubs & ~keyed, REFETCH: stubs}

    def notes(self, flagged: Bools) -> dict[str, Any]:
        return {"keys": self._join(flagged)[1]}

    def _join(self, flagged: Bools) -> tuple[Ints, dict[str, int]]:
        return join_by_keys(
            self._offers,
            flagged | self.records.apart | (self._scope == Scope.across_sources),
        )

    def compare(self, left: Ints, right: Ints) -> Measured:
        offers = self._offers
        size = _size_agreement(offers, left, right)
        wordless, brand = offers.says_little, _agreement([offers.brands], left, right)
        regrouped = _agreement([offers.sku_groups], left, right) == 0
        return {
            URL: _agreement([offers.pages], left, right),
            GTIN: _agreement([offers.gtins], left, right),
            SKU: np.where(regrouped, 0, _agreement(offers.skus, left, right)),
            BRAND: brand,
            TITLE_WEIGHT: _agreement([offers.title_weights], left, right)
            * (brand != 0),
            FINGERPRINT: _agreement([offers.fingerprints], left, right) * (brand != 0),
            SIZE: size,
            VARIANT: ((size == 0) | self._variants(left, right)).astype(np.float32),
            VAGUE: (wordless[left] | wordless[right]).astype(np.float32),
        }

    def judge(
        self, pairs: Measures, general: Floats, flagged: Bools
    ) -> tuple[Floats, Ints]:
        left, right, (products, _caught) = pairs.left, pairs.right, self._join(flagged)
        joined, one_supplier = (
            products[left] == products[right],
            self.records.sources[left] == self.records.sources[right],
        )
        shift = np.zeros(len(pairs))
        for feature, (agrees, disagrees) in ACROSS_SUPPLIERS.items():
            shift += agrees * (pairs[feature.name] == 1) + disagrees * (
                pairs[feature.name] == 0
            )
        across = np.where(shift == 0, general, sigmoid(logit(general) + shift))
        # A weak key that is equal and yet did not join the two was blocked, or is too
        # common to trust.
        doubtful = np.any(
            [
                pairs[feature.name] == 1
                for feature in (VARIANT, VAGUE, TITLE_WEIGHT, FINGERPRINT)
            ],
            axis=0,
        )
        within = np.where(joined, 1, np.where(doubtful, DOUBTFUL * general, general))
        conflict = one_supplier & (_agreement(self._offers.codes, left, right) == 0)
        return np.where(one_supplier, within, across), np.where(
            joined, FORCED, np.where(conflict, VETOED, 0)
        )

    def _variants(self, left: Ints, right: Ints) -> Bools:
        """Whether brand or colour differs, each title has a word of its own, or either
        has a number or a qualifier.
        """
        differs = np.minimum(*self._title_words.unshared(left, right)) > 0
        differs |= np.maximum(*self._title_marks.unshared(left, right)) > 0
        for values in (self._offers.brands, *self._offers.variants):
            differs |= _agreement([values], left, right) == 0
        return differs


def _agreement(columns: list[Ints], left: Ints, right: Ints) -> Floats:
    """1 for equal and 0 for different, in the first column that both records fill; NaN
    if there is none.
    """
    agreement = np.full(len(left), np.nan, dtype=np.float32)
    for values in reversed(columns):
        known = (values[left] >= 0) & (values[right] >= 0)
        agreement[known] = (values[left] == values[right])[known]
    return agreement


def _size_agreement(offers: Offers, left: Ints, right: Ints) -> Floats:
    """Sizes in the titles outrank those in columns, which may be shipping weights."""
    titled, stated = offers.title_amounts, offers.stated_amounts

    def gaps(first: Floats, second: Floats) -> Floats:
        return np.abs(np.log(first[left] / second[right]))

    in_titles = gaps(titled, titled)
    elsewhere = np.fmin.reduce(
        [gaps(stated, stated), gaps(titled, stated), gaps(stated, titled)]
    )
    widest = np.fmax.reduce(np.where(np.isnan(in_titles), elsewhere, in_titles), axis=1)
    return np.where(np.isnan(widest), np.nan, widest <= SIZE_TOLERANCE)
