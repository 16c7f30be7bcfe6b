"""Short ways to match a few places."""

from collections import defaultdict

from dedup_engine import dedupe
from dedup_engine.library import make_table
from dedup_engine.schema import infer_kinds
from dedup_engine.settings import Preset, Settings

METRE = 1 / 111_195  # in degrees of latitude


def place(key, name, north=None, **more):
    """A record whose source is its id's letters, `north` metres from a fixed spot."""
    position = (
        {}
        if north is None
        else {"latitude": f"{35 + north * METRE:.6f}", "longitude": "18.250000"}
    )
    return {
        "id": key,
        "source": key.rstrip("0123456789"),
        "name": name,
        **position,
        **more,
    }


def grouped(rows, **settings):
    members = defaultdict(list)
    for row, cluster in zip(
        rows, dedupe(rows, preset="places", **settings).clusters, strict=True
    ):
        members[cluster].append(row["id"])
    return {" ".join(sorted(keys)) for keys in members.values() if len(keys) > 1}


def prepared(rows, **settings):
    table, _ = make_table(rows)
    return table, Settings(infer_kinds(table.columns), Preset.places, **settings)
