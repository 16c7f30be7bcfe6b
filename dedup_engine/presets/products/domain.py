"""The products preset: keys decide within a supplier, and are evidence across suppliers."""

import numpy as np
from scipy import sparse

from dedup_engine.arrays import Bools, Floats, Ints, logit, sigmoid
from dedup_engine.evidence import FORCED, VETOED, Feature
from dedup_engine.measures import Measured, Measures
from dedup_engine.phrases import _
from dedup_engine.presets.base import Domain
from dedup_engine.presets.products.keys import join_by_keys
from dedup_engine.presets.products.offers import Offers, combine
from dedup_engine.presets.products.stubs import REFETCH, stub_records
from dedup_engine.progress import Progress
from dedup_engine.records import Records
from dedup_engine.settings import Scope
from dedup_engine.text_fields import numbers_in
from dedup_engine.tokens import WIDTH, TokenSets, token_rows

URL = Feature("product: address", "", _("both have the same canonical address"), _("the addresses differ"), 1)
GTIN = Feature("product: GTIN", "", _("the barcodes are the same"), _("the barcodes differ"), 1)
SKU = Feature("product: SKU", "", _("the SKUs are the same"), _("the SKUs differ"), 1)
TITLE_WEIGHT = Feature("product: title and size", "", _("title and size are the same"), _("title or size differs"), 1)
FINGERPRINT = Feature(
    "product: fingerprint", "", _("title, size and description are the same"), _("the content differs"), 1
)
SIZE = Feature("product: size", "", _("the weight or volume is the same"), _("the weight or volume differs"), 1)
VARIANT = Feature(
    "product: variant", "", _("nothing marks them as variants"), _("they look like variants of a product"), -1
)
VAGUE = Feature("product: vague", "", _("the titles are specific"), _("the title could name many products"), -1)

# Log odds added to the any-table score where a feature agrees, and where it disagrees.
ACROSS_SUPPLIERS = {URL: (6, 0), GTIN: (8, -5), SKU: (4, 0), TITLE_WEIGHT: (3, 0), FINGERPRINT: (3, 0), SIZE: (0, -3)}
# The most that a supplier's own variants, or its offers with a vague title, score with no labels.
DOUBTFUL = 0.2
# Converted units are rounded: 1 lb is sold as 450 g.
SIZE_TOLERANCE = 0.02


class Products(Domain):
    default_scope = Scope.within_source
    joins = True

    def __init__(self, records: Records, progress: Progress) -> None:
        super().__init__(records, progress)
        self._offers = Offers(records)
        self._scope = Scope(records.settings.scope or self.default_scope)
        titles, census = self._offers.title_texts, self._offers.census
        self._title_words = TokenSets.of((title.split() for title in titles), census / "title words")
        self._title_numbers = TokenSets.of(map(numbers_in, titles), census / "title numbers")
        progress("preparing", 1)

    def flags(self, found: dict[str, Ints]) -> dict[str, Ints]:
        stubs = np.flatnonzero(stub_records(self._offers))
        # However short its title, an offer with an address or a code says which product it is.
        keyed = np.flatnonzero(np.max([self._offers.pages, *self._offers.codes], axis=0) >= 0)
        return found | {"vague": np.setdiff1d(found["vague"], np.r_[stubs, keyed]), REFETCH: stubs}

    def keys(self) -> list[sparse.csr_array]:
        offers = self._offers
        weak = [combine(values, offers.sources) for values in (offers.title_weights, offers.fingerprints)]
        weak = [] if self._scope == Scope.across_sources else weak
        return [
            token_rows(values >= 0, values[values >= 0] % WIDTH, np.ones((values >= 0).sum()))
            for values in (offers.pages, *offers.codes, *weak)
        ]

    def join(self, flagged: Bools) -> Ints:
        left_out = flagged | self.records.apart | (self._scope == Scope.across_sources)
        products, self.notes["keys"] = join_by_keys(self._offers, left_out)
        return products

    def compare(self, left: Ints, right: Ints) -> Measured:
        offers = self._offers
        size = _size_agreement(offers, left, right)
        wordless = (offers.fingerprints < 0) & ~offers.sized & offers.vague_title
        return {
            URL: _agreement([offers.pages], left, right),
            GTIN: _agreement([offers.gtins], left, right),
            SKU: _agreement(offers.skus, left, right),
            TITLE_WEIGHT: _agreement([offers.title_weights], left, right),
            FINGERPRINT: _agreement([offers.fingerprints], left, right),
            SIZE: size,
            VARIANT: ((size == 0) | self._variants(left, right)).astype(np.float32),
            VAGUE: (wordless[left] | wordless[right]).astype(np.float32),
        }

    def prior(self, pairs: Measures, general: Floats) -> Floats:
        shift = np.zeros(len(pairs))
        for feature, (agrees, disagrees) in ACROSS_SUPPLIERS.items():
            shift += agrees * (pairs[feature.name] == 1) + disagrees * (pairs[feature.name] == 0)
        across = np.where(shift == 0, general, sigmoid(logit(general) + shift))
        # A weak key that is equal and yet did not join the two was blocked, or is too common to trust.
        doubtful = np.any([pairs[feature.name] == 1 for feature in (VARIANT, VAGUE, TITLE_WEIGHT, FINGERPRINT)], axis=0)
        within = np.where(pairs.joined, 1, np.where(doubtful, DOUBTFUL * general, general))
        return np.where(self._same_supplier(pairs), within, across)

    def rulings(self, pairs: Measures, general: Ints) -> Ints:
        conflict = self._same_supplier(pairs) & (_agreement(self._offers.codes, pairs.left, pairs.right) == 0)
        return np.where(pairs.joined, FORCED, np.where(conflict, VETOED, general))

    def _same_supplier(self, pairs: Measures) -> Bools:
        return self.records.sources[pairs.left] == self.records.sources[pairs.right]

    def _variants(self, left: Ints, right: Ints) -> Bools:
        """Whether brand or colour differs, or each title has a word or a number that the other lacks."""
        differs = np.minimum(*self._title_words.unshared(left, right)) > 0
        differs |= np.maximum(*self._title_numbers.unshared(left, right)) > 0
        for values in (self._offers.brands, *self._offers.variants):
            differs |= _agreement([values], left, right) == 0
        return differs


def _agreement(columns: list[Ints], left: Ints, right: Ints) -> Floats:
    """1 for equal and 0 for different, in the first column that both records fill; NaN if there is none."""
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
    elsewhere = np.fmin.reduce([gaps(stated, stated), gaps(titled, stated), gaps(stated, titled)])
    widest = np.fmax.reduce(np.where(np.isnan(in_titles), elsewhere, in_titles), axis=1)
    return np.where(np.isnan(widest), np.nan, widest <= SIZE_TOLERANCE)
