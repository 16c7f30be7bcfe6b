"""What `parts/evidence.html` needs to show some records together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from catalog.display import maps
from catalog.display.comparison import Cell, Field, compare
from catalog.display.traits import Trait, telling
from catalog.models import Dataset, RecordVersion
from dedup_engine.schema import Kind

MOST_COLUMNS = 4


@dataclass
class Block:
    """The rows of one part. Each row has its number, its record and its cells."""

    rows: list[tuple[int, RecordVersion, list[Cell]]]
    group: int
    has: list[Trait]
    lacks: list[Trait]
    opinion: dict[str, Any] | None = None  # the model's, where it is at hand


def lay_out(
    dataset: Dataset,
    members: Sequence[RecordVersion],
    parts: Sequence[int] = (),
    groups: Sequence[int] = (),
) -> dict[str, Any]:
    """A few records get a column each; more get a row each.

    `parts` has the sizes of the parts that they come in, the main one last, and
    `groups` the group that each is marked with at first.
    """
    fields = compare(dataset, members)
    varying = [field for field in fields if not field.is_brief_and_same]
    # Columns that most records leave empty would push the differences out of sight.
    varying.sort(
        key=lambda field: (
            field.state != "differs" and field.kind not in (Kind("name"), Kind.photos)
        )
    )
    sizes = (parts or [len(members)]) if len(members) > MOST_COLUMNS else []
    return {
        "members": members,
        "fields": fields,
        "varying": varying,
        "blocks": _blocks(members, varying, sizes, groups or [1] * len(sizes)),
        "map": maps.draw(dataset, members, fields),
    }


def _blocks(
    members: Sequence[RecordVersion],
    fields: Sequence[Field],
    sizes: Sequence[int],
    groups: Sequence[int],
) -> list[Block]:
    spans = [range(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
    blocks = []
    for span, group in zip(spans, groups, strict=True):
        is_main = span == spans[-1]
        others = range(span.start) if is_main else spans[-1]
        rows = [
            (at + 1, members[at], [field.cells[at] for field in fields]) for at in span
        ]
        has = telling(fields, span, others) if others else []
        blocks.append(
            Block(rows, group, has, [] if is_main else telling(fields, others, span))
        )
    return blocks
