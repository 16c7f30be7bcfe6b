"""Reading a message of the records topic, or saying why it cannot be read."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from xxhash import xxh3_64_hexdigest

from catalog.errors import Refusal
from catalog.files.decoding import find_flaw
from catalog.files.objects import read_object
from catalog.files.sheet import excerpt
from catalog.imports.identity import LONGEST_ID, LONGEST_SOURCE
from catalog.models.datasets import ID, SOURCE

VERSION_HEADER, VERSION_FIELD = "version", "_version"
NO_VALUES = (
    "It holds no values. To withdraw a record, send a tombstone: its key with a null "
    "value."
)


@dataclass(frozen=True, slots=True)
class Message:
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Mapping[str, bytes | None] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """Tells it from the message that a topic made anew has in its place."""
        return xxh3_64_hexdigest(repr((self.timestamp, self.key, self.value)).encode())


@dataclass(frozen=True, slots=True)
class Change:
    """The fields that a record gets. With none at all, it is withdrawn."""

    key: str
    source: str
    version: int | None
    values: dict[str, str] | None


@dataclass(frozen=True)
class DeadLetter:
    """A message as it came, in Base64, with headers that say where from and what is
    wrong.
    """

    key: str | None
    value: str | None
    headers: dict[str, str | None]

    @classmethod
    def of(cls, message: Message, topic: str, reason: str) -> Self:
        added = {
            "reason": reason,
            "topic": topic,
            "partition": message.partition,
            "offset": message.offset,
        }
        headers = {
            **message.headers,
            **{f"twinsift-{name}": str(text).encode() for name, text in added.items()},
        }
        return cls(
            _base64(message.key),
            _base64(message.value),
            {name: _base64(raw) for name, raw in headers.items()},
        )


def read(
    message: Message, identifying: Mapping[str, str], columns: Iterable[str] = ()
) -> Change:
    """`identifying` names the dataset's id column and, if it has one, its source
    column.

    Raises `Refusal`.
    """
    values = (
        None
        if message.value is None
        else read_object(_text(message.value, "value"), columns)
    )
    names = {column.casefold(): role for role, column in identifying.items()}
    named = {
        names[name.casefold()]: text.strip()
        for name, text in (values or {}).items()
        if name.casefold() in names
    }
    if not named.get(ID) or (SOURCE in identifying and not named.get(SOURCE)):
        named = _from_key(message.key, names) | {
            role: text for role, text in named.items() if text
        }
    key, source = named.get(ID, ""), named.get(SOURCE, "")
    if not key:
        raise Refusal(
            f"It names no record: there is no {excerpt(identifying[ID])} in its value "
            "or its key."
        )
    if len(key) > LONGEST_ID or len(source) > LONGEST_SOURCE:
        raise Refusal(
            f"An id may have up to {LONGEST_ID} characters, and a source "
            f"{LONGEST_SOURCE}."
        )
    version = values.pop(VERSION_FIELD, "") if values else ""
    if (header := message.headers.get(VERSION_HEADER)) is not None:
        version = _text(header, "version")
    if (version and not re.fullmatch(r"[0-9]{1,19}", version)) or int(
        version or 0
    ) >= 2**63:
        raise Refusal(
            "Its version must be a whole number from 0 to 2^63 - 1, not "
            f"{excerpt(version)}."
        )
    if values is not None and all(name.casefold() in names for name in values):
        raise Refusal(NO_VALUES)
    return Change(key, source, int(version) if version else None, values)


def _from_key(raw: bytes | None, names: Mapping[str, str]) -> dict[str, str]:
    """The id itself, or an object with the id and the source."""
    text = _text(raw or b"", "key").strip()
    if not re.match(r'\{\s*"', text):
        return {ID: text}
    roles = {ID: ID, **({SOURCE: SOURCE} if SOURCE in names.values() else {}), **names}
    return {
        roles[name.casefold()]: part.strip()
        for name, part in read_object(text).items()
        if name.casefold() in roles
    }


def _text(raw: bytes, part: str) -> str:
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Refusal(f"Its {part} is not UTF-8 text.") from error
    if flaw := find_flaw(text):
        raise Refusal(f"Its {part} holds {flaw[1]}.")
    return text


def _base64(raw: bytes | None) -> str | None:
    return None if raw is None else b64encode(raw).decode()
