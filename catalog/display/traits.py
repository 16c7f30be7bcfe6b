"""What sets a part of a cluster apart, in the records' own words."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from string import punctuation

from catalog.display.comparison import Field
from dedup_engine.schema import Kind
from dedup_engine.values.text import fold

# A word is typical of records if this share of them has it, and foreign below the rest.
TYPICAL = 0.7
MOST_WORDS, MOST_FIELDS = 5, 3


@dataclass(frozen=True)
class Trait:
    field: str
    words: list[str]


def telling(fields: Sequence[Field], rows: range, others: Sequence[int]) -> list[Trait]:
    """The words that are typical of some rows and foreign to others, field by field."""
    found = []
    for field in fields:
        if field.state == "differs" and field.kind not in (Kind.url, Kind.position):
            spelling: dict[str, str] = {}
            own, theirs = (_counts(field, some, spelling) for some in (rows, others))
            words = [
                spelling[word]
                for word, count in own.items()
                if count >= TYPICAL * len(rows)
                and theirs[word] <= (1 - TYPICAL) * len(others)
            ]
            found += [Trait(field.name, words[:MOST_WORDS])] if words else []
    return found[:MOST_FIELDS]


def _counts(
    field: Field, rows: Sequence[int], spelling: dict[str, str]
) -> Counter[str]:
    counts: Counter[str] = Counter()
    for row in rows:
        text = "".join(piece for piece, _differs in field.cells[row].pieces)
        words = (word.strip(punctuation) for word in text.split())
        folded = {fold(word): word for word in words if word}
        counts.update(list(folded))
        spelling |= {key: word for key, word in folded.items() if key not in spelling}
    return counts
