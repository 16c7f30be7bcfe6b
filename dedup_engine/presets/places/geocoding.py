"""Missing positions, looked up by address on a Nominatim-compatible server."""

import hashlib
import json
import logging
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np

from dedup_engine.presets.places.columns import ACCURACY_COLUMN, PlaceColumns, cells
from dedup_engine.progress import Progress, silent
from dedup_engine.schema import Kind
from dedup_engine.settings import Settings
from dedup_engine.table import Table
from dedup_engine.values.positions import parse_degrees, parse_position
from dedup_engine.values.text import is_missing, plain

logger = logging.getLogger(__name__)

STAGE = "geocoding"
POSITION_COLUMN = "geo_position"
CACHE_FILE = "geocoding.sqlite3"
# Metres: the best that is believed of a geocoder, and what is assumed when it reports
# no extent.
BEST_ACCURACY, UNKNOWN_ACCURACY = 20, 1000
# Metres, for a `place_rank` up to each: regions, cities, towns, villages, hamlets,
# blocks and streets. From cities to blocks, they are the extents in Nominatim's manual.
RANK_ACCURACY = {12: 50_000, 16: 15_000, 18: 4000, 19: 2000, 20: 1000, 25: 500, 27: 200}
# After this many failures in a row the server is left alone until the next run.
MOST_FAILURES = 3
# What an answer in another shape than Nominatim's raises.
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError)


@dataclass(frozen=True)
class GeocoderSettings:
    url: str  # the server's root, without "/search"
    user_agent: str = "twinsift"
    min_delay: float = 1.0  # seconds between requests
    timeout: float = 10.0


class Found(NamedTuple):
    latitude: float
    longitude: float
    accuracy: int  # metres


def add_positions(
    table: Table,
    settings: Settings,
    *,
    geocoder: GeocoderSettings,
    cache: Path,
    progress: Progress = silent,
) -> tuple[Table, Settings, dict[str, Any]]:
    """A copy of the table with missing positions filled in, settings that know any
    added column, and counts.

    `cache` is a folder. The counts are of records that are "found", "not_found" and
    "failed" (to be tried again), and of "requests" sent; "warning" is there if
    something went wrong. Only `progress` can raise.
    """
    columns = PlaceColumns.of(table, settings.kinds)
    layout = _position_columns(settings.kinds)
    wanted = _wanted(table, columns, layout)
    lookup = _Lookup(geocoder)
    if wanted:
        lookup.resolve(sorted(set(wanted.values())), cache, progress)
    found = {
        record: answer
        for record, query in wanted.items()
        if (answer := lookup.answers.get(query))
    }
    failed = sum(query not in lookup.answers for query in wanted.values())
    notes: dict[str, Any] = {
        "found": len(found),
        "not_found": len(wanted) - len(found) - failed,
        "failed": failed,
    }
    notes |= {"requests": lookup.requests} | (
        {"warning": lookup.warning} if lookup.warning else {}
    )
    if not found:
        return table, settings, notes
    accuracy = columns.accuracy or ACCURACY_COLUMN
    added = {accuracy: Kind.ignore} | (
        {} if layout else {POSITION_COLUMN: Kind.position}
    )
    filled = _filled(table, found, layout or [POSITION_COLUMN], accuracy)
    return filled, replace(settings, kinds={**settings.kinds, **added}), notes


def cached_positions(
    table: Table, kinds: Mapping[str, Kind], url: str, cache: Path
) -> dict[int, Found]:
    """By row, the missing positions that `add_positions` has found before.

    Nothing is asked of the server.
    """
    wanted = _wanted(table, PlaceColumns.of(table, kinds), _position_columns(kinds))
    try:
        with closing(_Cache(cache, url)) as answers:
            known = answers.known(list(wanted.values()))
    except _CacheError:
        return {}  # a run reports it
    return {
        record: found for record, query in wanted.items() if (found := known.get(query))
    }


def _wanted(table: Table, columns: PlaceColumns, layout: list[str]) -> dict[int, str]:
    queries = _queries(table, columns)
    return {
        record: queries[record]
        for record in _unplaced(table, layout)
        if queries[record]
    }


def _position_columns(kinds: Mapping[str, Kind]) -> list[str]:
    """A latitude and a longitude, or one column with both, or none."""
    first = {kind: column for column, kind in sorted(kinds.items(), reverse=True)}
    if Kind.latitude in first and Kind.longitude in first:
        return [first[Kind.latitude], first[Kind.longitude]]
    return [first[Kind.position]] if Kind.position in first else []


def _unplaced(table: Table, layout: list[str]) -> list[int]:
    if len(layout) == 2:
        rows = zip(*(table.columns[column] for column in layout), strict=True)
        positions = [
            (parse_degrees(north, 90), parse_degrees(east)) for north, east in rows
        ]
    else:
        positions = [
            parse_position(cell) for cell in cells(table, layout[0] if layout else "")
        ]
    # Unreadable, or the (0, 0) that another geocoder left behind.
    return np.flatnonzero(
        ~(np.abs(np.reshape(positions, (-1, 2))).sum(axis=1) > 0)
    ).tolist()


def _queries(table: Table, columns: PlaceColumns) -> list[str]:
    """What to ask for each record; "" where it has neither an address nor a town."""
    parts = [
        cells(table, column)
        for column in (columns.address, columns.postcode, columns.town, columns.country)
    ]
    return [
        ", ".join(" ".join(part.split()) for part in row if not is_missing(part))
        if plain(row[0] + row[2])
        else ""
        for row in zip(*parts, strict=True)
    ]


def _filled(
    table: Table, found: dict[int, Found], layout: list[str], accuracy: str
) -> Table:
    changed = {
        column: list(table.columns.get(column, [""] * len(table)))
        for column in (*layout, accuracy)
    }
    for record, answer in found.items():
        degrees = [f"{answer.latitude:.7f}", f"{answer.longitude:.7f}"]
        for column, text in zip(
            layout, degrees if len(layout) == 2 else [", ".join(degrees)], strict=True
        ):
            changed[column][record] = text
        changed[accuracy][record] = str(answer.accuracy)
    return replace(table, columns=table.columns | changed)


class _Lookup:
    """Answers by query: a position, or None where the server knows none.

    An outage leaves no answer.
    """

    def __init__(self, settings: GeocoderSettings) -> None:
        self._settings = settings
        self.answers: dict[str, Found | None] = {}
        self.requests = 0
        self.warning = ""

    def resolve(self, queries: list[str], folder: Path, progress: Progress) -> None:
        try:
            with closing(_Cache(folder, self._settings.url)) as cache:
                self.answers = cache.known(queries)
                self._ask(
                    [query for query in queries if query not in self.answers],
                    cache,
                    progress,
                )
        except _CacheError as error:
            self._warn(f"The geocoder's cache cannot be used: {error}")

    def _ask(self, queries: list[str], cache: "_Cache", progress: Progress) -> None:
        from geopy.exc import GeocoderQueryError, GeocoderRateLimited, GeopyError

        try:
            geocode = _connect(self._settings)
        except (GeopyError, ValueError) as error:
            self._warn(f"The geocoder is not set up properly: {error}")
            return
        failures = 0
        for done, query in enumerate(queries):
            progress(STAGE, done / len(queries))
            self.requests += 1
            try:
                self.answers[query] = _read(geocode(query))
            except (GeopyError, *_MALFORMED) as error:
                self._warn(f"The geocoder did not answer ({type(error).__name__}).")
                # An address that the server rejects must not keep the later ones from
                # ever being asked.
                failures += not isinstance(error, GeocoderQueryError)
                if failures >= MOST_FAILURES or isinstance(error, GeocoderRateLimited):
                    return
            else:
                failures = 0
                cache.keep(query, self.answers[query])

    def _warn(self, message: str) -> None:
        self.warning = message
        logger.warning(message)


def _connect(settings: GeocoderSettings) -> Callable[[str], Any]:
    from geopy.adapters import URLLibAdapter
    from geopy.extra.rate_limiter import RateLimiter
    from geopy.geocoders import Nominatim

    url = urlsplit(settings.url)
    if url.scheme not in ("http", "https") or not url.netloc:
        raise ValueError("its address must start with http:// or https://")
    server = Nominatim(
        scheme=url.scheme,
        domain=url.netloc + url.path.rstrip("/").removesuffix("/search"),
        user_agent=settings.user_agent,
        timeout=settings.timeout,
        adapter_factory=URLLibAdapter,
    )
    delay = settings.min_delay
    return RateLimiter(
        server.geocode,
        min_delay_seconds=delay,
        error_wait_seconds=delay,
        max_retries=0,
        swallow_exceptions=False,
    )


def _read(location: Any) -> Found | None:
    """A place's box may be that of a point, or of one piece of a street, so its rank
    counts too.
    """
    from geopy.distance import great_circle

    if location is None:
        return None
    latitude, longitude = float(location.raw["lat"]), float(location.raw["lon"])
    rank, extent = int(location.raw.get("place_rank", 30)), UNKNOWN_ACCURACY
    if box := location.raw.get("boundingbox"):
        south, north, west, east = map(float, box)
        extent = round(great_circle((south, west), (north, east)).meters / 2)
    ranked = (metres for upto, metres in RANK_ACCURACY.items() if rank <= upto)
    return Found(latitude, longitude, max(extent, next(ranked, BEST_ACCURACY)))


class _CacheError(Exception):
    pass


class _Cache:
    """Each answer is written as it arrives, so a cancelled run loses none.

    Addresses are stored only as digests.
    """

    def __init__(self, folder: Path, server: str) -> None:
        self._server = server.rstrip("/")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(
                folder / CACHE_FILE, timeout=30, isolation_level=None
            )
        except (OSError, sqlite3.Error) as error:
            raise _CacheError(error) from error

    def known(self, queries: list[str]) -> dict[str, Found | None]:
        self._execute(
            "CREATE TABLE IF NOT EXISTS answers (query BLOB PRIMARY KEY, answer TEXT "
            "NOT NULL)"
        )
        known = {}
        for query in queries:
            for (text,) in self._execute(
                "SELECT answer FROM answers WHERE query = ?", self._key(query)
            ):
                answer = json.loads(text)
                known[query] = Found(*answer) if answer else None
        return known

    def keep(self, query: str, answer: Found | None) -> None:
        self._execute(
            "INSERT OR REPLACE INTO answers VALUES (?, ?)",
            self._key(query),
            json.dumps(answer),
        )

    def close(self) -> None:
        self._database.close()

    def _key(self, query: str) -> bytes:
        return hashlib.blake2b(
            f"{self._server}\n{query.casefold()}".encode(errors="replace"),
            digest_size=16,
            salt=b"ranked",  # change it with `_read`, so that answers are asked again
        ).digest()

    def _execute(self, statement: str, *parameters: object) -> list[Any]:
        try:
            return self._database.execute(statement, parameters).fetchall()
        except sqlite3.Error as error:
            raise _CacheError(error) from error
