"""What `parts/evidence.html` needs to show some records together."""

from collections.abc import Sequence
from typing import Any

from catalog.display import maps
from catalog.display.comparison import compare
from catalog.models import Dataset, RecordVersion
from dedup_engine.schema import Kind

MOST_COLUMNS = 4


def lay_out(dataset: Dataset, members: Sequence[RecordVersion]) -> dict[str, Any]:
    """A few records get a column each; more get a row each."""
    fields = compare(dataset, members)
    varying = [field for field in fields if not field.is_brief_and_same]
    # Columns that most records leave empty would push the differences out of sight.
    varying.sort(
        key=lambda field: (
            field.state != "differs" and field.kind not in (Kind("name"), Kind.photos)
        )
    )
    rows = [
        (member, [field.cells[at] for field in varying])
        for at, member in enumerate(members)
    ]
    return {
        "members": members,
        "fields": fields,
        "varying": varying,
        "rows": rows if len(members) > MOST_COLUMNS else None,
        "map": maps.draw(dataset, members, fields),
    }
