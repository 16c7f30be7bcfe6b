"""Columns of names, addresses and free text."""

import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.process import cpdist

from dedup_engine.arrays import Floats, Ints
from dedup_engine.census import Census
from dedup_engine.fields import Field, parse_each
from dedup_engine.hashing import token_ids
from dedup_engine.measures import Measured
from dedup_engine.normalise import plain, words
from dedup_engine.phrases import _
from dedup_engine.schema import Kind
from dedup_engine.spelling import respell
from dedup_engine.tokens import TokenSets

LONGEST_BRIEF = 80
LONGEST_NAME = 200
LONGEST_TEXT = 2000
_DIGITS = re.compile(r"\d+")
_INNER_MARKS = re.compile(r"(?<=\w)[-./](?=\w)")


def numbers_in(text: str) -> list[str]:
    return [digits.lstrip("0") or "0" for digits in _DIGITS.findall(text)]


def codes_in(cell: str) -> list[str]:
    """Model codes, read across the marks inside them: "KX-TS600" is "kxts600". A size or a year is too short."""
    if not _DIGITS.search(cell):
        return []
    found = words(plain(_INNER_MARKS.sub("", cell)))
    return [word for word in found if not word.isalpha() and len(word) >= (5 if word.isdigit() else 4)]


def is_prose(field: Field) -> bool:
    """Whether a column holds descriptions rather than short values."""
    return field.kind == Kind.text and field.length > LONGEST_BRIEF


class TextField(Field):
    """Free text, compared by its words and numbers."""

    longest = LONGEST_TEXT

    def __init__(self, column: str, kind: Kind, cells: Sequence[str], census: Census) -> None:
        texts = parse_each(lambda cell: plain(cell[: self.longest]), cells)
        super().__init__(column, kind, texts, census)
        self.words = TokenSets.of(respell(parse_each(words, texts), census / "spelling"), census / "words")
        self.numbers = TokenSets.of(parse_each(numbers_in, texts), census / "numbers")
        self.grams = TokenSets.of_grams([f" {text[:LONGEST_NAME]} " for text in texts], census / "grams")

    def measure(self, left: Ints, right: Ints) -> Measured:
        shared, grams = self.words.overlap(left, right), self.grams.overlap(left, right)
        numbers = self.numbers.overlap(left, right)
        return super().measure(left, right) | {
            self.feature("letters", _("%(name)s is spelt alike"), _("%(name)s is spelt differently")): grams.cosine,
            self.feature(
                "letters within", _("%(name)s of one is largely within the other's"), _("%(name)s differs")
            ): grams.most,
            self.feature(
                "letters in common", _("%(name)s has much in common"), _("%(name)s has little in common")
            ): grams.unweighted,
            self.feature("words", _("%(name)s uses the same words"), _("%(name)s uses different words")): shared.cosine,
            self.feature(
                "words within", _("%(name)s of one has its words in the other's"), _("%(name)s differs on both sides")
            ): shared.most,
            self.feature(
                "rarest shared", _("%(name)s shares a rare word"), _("%(name)s shares no rare word")
            ): shared.rarest,
            self.feature(
                "numbers", _("%(name)s has the same numbers"), _("%(name)s has different numbers")
            ): numbers.cosine,
            self.feature(
                "numbers within", _("%(name)s has no conflicting numbers"), _("%(name)s has conflicting numbers")
            ): numbers.most,
        }


class NameField(TextField):
    """Short text that identifies, where one word or one character can decide."""

    longest = LONGEST_NAME

    def __init__(self, column: str, kind: Kind, cells: Sequence[str], census: Census) -> None:
        super().__init__(column, kind, cells, census)
        codes = parse_each(lambda cell: codes_in(cell[: self.longest]), cells)
        self.model_codes = TokenSets.of(codes, census / "codes")
        matrix, vocabulary = self.model_codes.matrix, {code for found in codes for code in found}
        by_id = dict(zip(matrix.indices.tolist(), matrix.data.tolist(), strict=True))
        weights = dict(zip(vocabulary, map(by_id.__getitem__, token_ids(vocabulary).tolist()), strict=True))
        chief = [max(found, key=lambda code: weights[code] * min(len(code), 8), default="") for found in codes]
        self._chief_codes = np.array(chief, dtype=object)
        self._has_code = self._chief_codes != ""
        self._squashed = np.array([text.replace(" ", "") for text in self.texts], dtype=object)

    def measure(self, left: Ints, right: Ints) -> Measured:
        only_left, only_right = self.words.unshared(left, right)
        codes = self.model_codes.overlap(left, right)
        forward, backward = self._code_found(left, right), self._code_found(right, left)
        spelling = cpdist(self._squashed[left], self._squashed[right], scorer=fuzz.ratio) / 100
        feature = self.feature
        return super().measure(left, right) | {
            feature("spelling", _("%(name)s reads alike"), _("%(name)s reads differently")): spelling,
            feature(
                "own word", _("%(name)s has no rare word in just one"), _("%(name)s has a rare word in just one"), -1
            ): np.maximum(only_left, only_right),
            feature(
                "own words", _("%(name)s has no conflicting words"), _("%(name)s has a word of its own in each"), -1
            ): np.minimum(only_left, only_right),
            feature("codes within", _("%(name)s has the same codes"), _("%(name)s has different codes")): codes.most,
            feature("rarest code", _("%(name)s shares a rare code"), _("%(name)s shares no rare code")): codes.rarest,
            feature("code found", _("%(name)s has the other's code"), _("%(name)s lacks the other's code")): np.fmax(
                forward, backward
            ),
            feature("codes found", _("%(name)s has the same main code"), _("%(name)s has another main code")): np.fmin(
                forward, backward
            ),
        }

    def _code_found(self, owners: Ints, others: Ints) -> Floats:
        """How well each owner's most telling code appears in the other's text, spaces aside."""
        found = np.full(len(owners), np.nan, dtype=np.float32)
        coded = self._has_code[owners]
        found[coded] = cpdist(
            self._chief_codes[owners[coded]], self._squashed[others[coded]], scorer=fuzz.partial_ratio
        )
        return found / 100
