"""Columns that together say what one column of another table says."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from dedup_engine.mapping.cells import split
from dedup_engine.mapping.likeness import Column
from dedup_engine.values.headers import meaning_of

LEAST_PAIRS, MOSTLY, LEAST_GAIN = 2, 0.7, 0.1
# What is often kept in several columns, and its parts in their usual order.
PARTS = {
    "name": ("given", "middle", "family"),
    "position": ("latitude", "longitude"),
}
Pairs = Sequence[tuple[int, int]]


def parts_by_header(
    header: str, whole: Column, others: Mapping[str, Column]
) -> list[str]:
    meanings = {meaning_of(name): name for name in others}
    wanted = PARTS.get(meaning_of(header), ())
    if not wanted or not {wanted[0], wanted[-1]} <= meanings.keys():
        return []
    parts = [meanings[meaning] for meaning in wanted if meaning in meanings]
    if wanted == PARTS["name"] and 2 * sum("," in c for c in whole.some) > len(
        whole.some
    ):
        parts = [parts[-1], *parts[:-1]]  # "Lee, Ada"
    return _in_order(whole, {name: others[name] for name in parts})


def parts_by_values(
    whole: Column, others: Mapping[str, Column], pairs: Pairs, to_split: bool
) -> list[str]:
    """`pairs` are a row of the whole and one of the others, about one thing."""
    rows = [(set(whole.words[one]), other) for one, other in pairs if whole.words[one]]
    if len(rows) < LEAST_PAIRS:
        return []

    def covered(names: Sequence[str]) -> float:
        return fmean(
            len(words & {word for name in names for word in others[name].words[row]})
            / len(words)
            for words, row in rows
        )

    inside = [
        name
        for name, column in others.items()
        if (own := [(words, set(column.words[row])) for words, row in rows])
        and fmean([part <= words for words, part in own if part] or [0]) >= MOSTLY
    ]
    parts: list[str] = []
    for name in sorted(inside, key=lambda name: -covered([name])):
        if covered([*parts, name]) >= covered(parts) + LEAST_GAIN:
            parts.append(name)
    if len(parts) < 2 or covered(parts) < MOSTLY:
        return []
    parts = _in_order(whole, {name: others[name] for name in parts})
    if to_split:
        # A title may hold a brand and a model, and still not come apart at its spaces.
        pieces = [split(whole.cells[one], len(parts)) for one, _other in pairs]
        for name, cells in zip(parts, zip(*pieces, strict=True), strict=True):
            found = zip(Column(cells).words, pairs, strict=True)
            if (
                fmean(words == others[name].words[row] for words, (_, row) in found)
                < 0.5
            ):
                return []
    return parts


def _in_order(whole: Column, parts: Mapping[str, Column]) -> list[str]:
    """By where their words stand in the whole's cells, if each has some there."""
    places = {}
    for name, part in parts.items():
        vocabulary = {word for cell in part.words for word in cell}
        places[name] = [
            (at + 0.5) / len(cell)
            for cell in whole.words
            for at, word in enumerate(cell)
            if word in vocabulary
        ]
    if not all(places.values()):
        return list(parts)
    return sorted(parts, key=lambda name: fmean(places[name]))
