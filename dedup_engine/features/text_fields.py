"""Columns of names, addresses, categories and free text."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from dedup_engine.arrays import Floats, Ints, numbered
from dedup_engine.features.alignment import (
    MARK,
    NUMBER,
    QUALIFIER,
    WORD,
    Aligned,
    Words,
)
from dedup_engine.features.feature import Measured
from dedup_engine.features.fields import Field, Level, parse_each, read_texts
from dedup_engine.phrases import _
from dedup_engine.schema import Kind
from dedup_engine.statistics.hashing import mix, number_values, token_ids
from dedup_engine.statistics.table import Statistics
from dedup_engine.statistics.tokens import TokenSets
from dedup_engine.values.text import plain, words
from dedup_engine.values.words import comparable, model_codes, squashed

# Characters: the mean length from which a column is prose, and how much is read of a
# brief cell and of prose.
LONGEST_BRIEF, READ_OF_BRIEF, READ_OF_PROSE = 80, 250, 2000
# People's names are no longer than this on average.
LONGEST_PERSONAL = 25


class ProseField(Field):
    """Descriptions, compared by their words alone."""

    def __init__(
        self, column: str, cells: Sequence[str], statistics: Statistics
    ) -> None:
        texts = read_texts(lambda cell: plain(cell[:READ_OF_PROSE]), cells, statistics)
        super().__init__(column, Kind.text, texts, statistics)
        self.words = TokenSets.read(words, texts, statistics / "words")
        del self.texts

    def measure(self, left: Ints, right: Ints) -> Measured:
        shared = self.words.overlap(left, right)
        levels = np.select(
            [
                self.equal(left, right),
                shared.most > 0.9,
                shared.most > 0.6,
                shared.most > 0.3,
                shared.most > 0.1,
            ],
            [Level.equal, Level.compatible, Level.near, Level.partial, Level.conflict],
        )
        return self.agreement(left, right, levels) | _wording(
            self, shared.cosine, shared.most, shared.rarest
        )


def _wording(field: Field, cosine: Floats, within: Floats, rarest: Floats) -> Measured:
    feature = field.feature
    return {
        feature(
            "words",
            _("%(name)s uses the same words"),
            _("%(name)s uses different words"),
        ): cosine,
        feature(
            "words within",
            _("%(name)s of one has its words in the other's"),
            _("%(name)s differs on both sides"),
        ): within,
        feature(
            "rarest shared",
            _("%(name)s shares a rare word"),
            _("%(name)s shares no rare word"),
        ): rarest,
    }


class TextField(Field):
    """Brief text, where one word or one character can decide."""

    def __init__(
        self, column: str, kind: Kind, texts: Sequence[str], statistics: Statistics
    ) -> None:
        """`texts` are `comparable` already."""
        super().__init__(column, kind, texts, statistics)
        tokens = TokenSets.read(words, texts, statistics / "words")
        (spelt,) = (statistics / "spelt").read(lambda: [tokens.spelt(words, texts)])
        self.words = Words(tokens, spelt, self.texts)
        self.grams = TokenSets.of_grams(
            (text and f" {text[:READ_OF_BRIEF]} " for text in texts),
            statistics / "grams",
        )
        self._values = self.codes  # equal where all that is measured of two records is

    @staticmethod
    def read(cells: Sequence[str], kind: Kind, statistics: Statistics) -> list[str]:
        is_address = kind == Kind.address
        return read_texts(
            lambda cell: comparable(cell[:READ_OF_BRIEF], is_address), cells, statistics
        )

    def measure(self, left: Ints, right: Ints) -> Measured:
        """Each pair of values once."""
        values = self._numbers[left], self._numbers[right]
        some, which = numbered(np.minimum(*values), np.maximum(*values))
        left, right = left[some], right[some]
        aligned = self.words.align(
            left,
            right,
            nicknames=self.length < LONGEST_PERSONAL and self.kind == "name",
        )
        return {
            feature: values[which]
            for feature, values in self._measure(left, right, aligned).items()
        }

    @cached_property
    def _numbers(self) -> Ints:
        return np.unique(self._values, return_inverse=True)[1]

    def _measure(self, left: Ints, right: Ints, aligned: Aligned) -> Measured:
        grams, feature = self.grams.overlap(left, right), self.feature
        fewer, more = aligned.left_over.swapaxes(0, 1)
        marks = fewer[NUMBER] + fewer[MARK] + more[QUALIFIER]
        within = aligned.covered[1] > 0.999
        levels = np.select(
            [
                (aligned.cosine > 0.999) | self.equal(left, right),
                within & (aligned.slips == 0) & (marks == 0),
                within & (marks == 0),
                np.maximum(aligned.covered[1], grams.most) < 0.4,
                marks > 0,
            ],
            [
                Level.equal,
                Level.compatible,
                Level.near,
                Level.different,
                Level.conflict,
            ],
            Level.partial,
        )
        return {
            **self.agreement(left, right, levels),
            **_wording(self, aligned.cosine, aligned.within, aligned.rarest),
            feature(
                "letters",
                _("%(name)s is spelt alike"),
                _("%(name)s is spelt differently"),
            ): grams.cosine,
            feature(
                "letters within",
                _("%(name)s of one is largely within the other's"),
                _("%(name)s differs"),
            ): grams.most,
            feature(
                "covered",
                _("%(name)s has much in common"),
                _("%(name)s has little in common"),
                pivot=0.7,
            ): aligned.covered[1],
            feature(
                "own numbers",
                _("%(name)s has no conflicting numbers"),
                _("%(name)s has conflicting numbers"),
                -1,
            ): fewer[NUMBER],
        }


class NameField(TextField):
    """Text that identifies: a name, an address, or all of a record's brief text."""

    def __init__(
        self,
        column: str,
        kind: Kind,
        texts: Sequence[str],
        cells: Sequence[str],
        statistics: Statistics,
    ) -> None:
        super().__init__(column, kind, texts, statistics)
        written = read_texts(
            lambda cell: model_codes(cell[: 2 * READ_OF_BRIEF]),
            cells,
            statistics / "written",
        )
        self.model_codes = TokenSets.read(str.split, written, statistics / "codes")
        matrix = self.model_codes.matrix
        vocabulary = set(" ".join(written).split())
        by_id = dict(zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True))
        merits = {
            code: by_id[number] * min(len(code), 8)
            for code, number in zip(
                vocabulary, token_ids(vocabulary).tolist(), strict=True
            )
        }
        chief = parse_each(
            lambda codes: max(codes.split(), key=merits.__getitem__, default=""),
            written,
        )
        self._chief_codes = np.array(chief, dtype=object)
        bare = read_texts(
            lambda cell: squashed(cell[: 2 * READ_OF_BRIEF]), cells, statistics / "bare"
        )
        self._squashed = np.array(bare, dtype=object)
        self._values = mix(self.codes, number_values(written), number_values(bare))

    def _measure(self, left: Ints, right: Ints, aligned: Aligned) -> Measured:
        codes, feature = self.model_codes.overlap(left, right), self.feature
        forward, backward = self._code_found(left, right), self._code_found(right, left)
        spelling = cpdist(self.texts[left], self.texts[right], scorer=fuzz.ratio) / 100
        fewer, more = aligned.left_over.swapaxes(0, 1)
        return super()._measure(left, right, aligned) | {
            feature(
                "spelling", _("%(name)s reads alike"), _("%(name)s reads differently")
            ): spelling,
            feature("both covered"): aligned.covered[0],
            feature("surprise"): np.arcsinh(
                aligned.surprise / np.log(max(self.population, 50))
            ),
            feature("slips", direction=0): aligned.slips,
            feature(
                "own word",
                _("%(name)s has no rare word in just one"),
                _("%(name)s has a rare word in just one"),
                -1,
            ): aligned.rarest_left_over[1],
            feature(
                "own words",
                _("%(name)s has no conflicting words"),
                _("%(name)s has a word of its own in each"),
                -1,
                0.1,
            ): aligned.rarest_left_over[0],
            feature("words added", direction=-1): more[WORD],
            feature("numbers added", direction=-1): more[NUMBER],
            feature(
                "numbers shared", _("%(name)s has the same numbers")
            ): aligned.shared_numbers,
            feature(
                "own marks", "", _("%(name)s differs in a letter or mark"), -1
            ): fewer[MARK],
            feature("marks added", direction=-1): more[MARK],
            feature(
                "qualifiers", "", _("%(name)s differs in a letter or mark"), -1
            ): more[QUALIFIER],
            feature(
                "codes within",
                _("%(name)s has the same codes"),
                _("%(name)s has different codes"),
            ): codes.most,
            feature(
                "rarest code",
                _("%(name)s shares a rare code"),
                _("%(name)s shares no rare code"),
            ): codes.rarest,
            feature(
                "code found",
                _("%(name)s has the other's code"),
                _("%(name)s lacks the other's code"),
                pivot=0.99,
            ): np.fmax(forward, backward),
            feature(
                "codes found",
                _("%(name)s has the same main code"),
                _("%(name)s has another main code"),
                pivot=0.99,
            ): np.fmin(forward, backward),
        }

    def _code_found(self, owners: Ints, others: Ints) -> Floats:
        """How well each owner's most telling code appears in the other's text, spaces
        aside.
        """
        found = np.full(len(owners), np.nan, dtype=np.float32)
        coded = self.model_codes.sizes[owners] > 0
        texts = self._chief_codes[owners[coded]], self._squashed[others[coded]]
        found[coded] = np.maximum(
            cpdist(*texts, scorer=fuzz.partial_ratio, score_cutoff=60), 60
        )
        return found / 100
