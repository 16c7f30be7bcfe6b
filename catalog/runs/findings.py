"""What a run noticed about the data, in words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from catalog.clusters.pairs import RECORDS_FILE
from catalog.errors import Refusal
from catalog.models import Run
from dedup_engine.evidence import Evidence

COLUMN_WARNINGS = {
    "empty": gettext_lazy("Empty in every row"),
    "constant": gettext_lazy("The same in every row"),
    "unreadable": gettext_lazy("Its values do not read as this kind"),
    "origin": gettext_lazy("Not compared, since its header says where a row came from"),
    "doubtful": gettext_lazy(
        "Some values read in two ways, as 1.234 or 03/04/2020 do. To be sure, write "
        "1234, 1.2340 or 2020-04-03."
    ),
}
FLAGS = {
    "vague": gettext_lazy("Records that say too little to be matched"),
    "refetch": gettext_lazy("Throttling pages, to fetch again"),
}
COUNTS = {
    "keys": {
        "url": gettext_lazy("Duplicates caught by the canonical URL"),
        "sku": gettext_lazy("Duplicates caught by SKU or GTIN"),
        "title_weight": gettext_lazy("Duplicates caught by title and weight"),
        "fingerprint": gettext_lazy("Duplicates caught by content fingerprint"),
    },
    "photos": {
        "read": gettext_lazy("Photos read"),
        "missing": gettext_lazy("Photos that are missing or did not answer"),
        "unreadable": gettext_lazy("Photos that are not pictures"),
        "refused": gettext_lazy("Photos refused: too large, or at a private address"),
        "not_fetched": gettext_lazy("Photo addresses not fetched, as fetching is off"),
    },
    "geocoding": {
        "found": gettext_lazy("Positions found by address"),
        "not_found": gettext_lazy("Addresses that the geocoder does not know"),
        "failed": gettext_lazy("Addresses that the geocoder did not answer for"),
    },
}


@dataclass(frozen=True)
class Finding:
    subject: str
    value: int | str
    flag: str = ""  # its records can be exported under this name
    setting: bool = False  # the dataset's settings can switch it off


def findings(run: Run) -> Iterator[Finding]:
    notes = run.summary["notes"]
    for topic, subjects in COUNTS.items():
        for name, count in (
            (name, notes.get(topic, {}).get(name)) for name in subjects
        ):
            if count or (count == 0 and topic == "keys"):
                yield Finding(str(subjects[name]), count)
    for flag, count in run.summary["flags"].items():
        yield Finding(str(FLAGS.get(flag, flag)), count, flag)
    for column, factors in notes.get("rescaled", {}).items():
        for source, factor in factors.items():
            subject = _(
                "Column %(name)s of %(source)s seems to be in another unit, and was "
                "multiplied by"
            )
            yield Finding(
                subject % {"name": column, "source": source},
                f"{factor:g}",
                setting=True,
            )
    if not run.model_id and (
        unused := [
            one for one in notes.get("unused", ()) if one not in notes["columns"]
        ]
    ):
        yield Finding(
            _("Columns that count only once a model is trained"), ", ".join(unused)
        )
    for column, warning in notes["columns"].items():
        yield Finding(
            _("Column %(name)s") % {"name": column}, str(COLUMN_WARNINGS[warning])
        )


def flagged_records(run: Run | None, flag: str) -> list[int]:
    """The database ids of the records that a run left unmatched for this reason."""
    if flag not in FLAGS:
        raise Refusal(
            _("There is no flag “%(flag)s”. Flags: %(flags)s.")
            % {"flag": flag, "flags": ", ".join(FLAGS)}
        )
    if run is None:
        return []
    positions = Evidence.load(run.evidence_folder).flags.get(flag, [])
    return np.load(run.evidence_folder / RECORDS_FILE)[positions].tolist()
