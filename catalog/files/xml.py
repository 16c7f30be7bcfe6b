"""XML feeds, read a record at a time. No entity is expanded, and no DTD is fetched."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import IO, Any

from lxml import etree

from catalog.errors import Refusal
from catalog.files.nested import tabulate
from catalog.files.sheet import Sheet, excerpt
from catalog.files.wording import _

# The element of a record, by the root: Google Merchant's two forms, and Yandex's feeds.
RECORDS = {
    "rss": "item",
    "feed": "entry",
    "yml_catalog": "offer",
    "realty-feed": "offer",
}
Parse = Callable[..., Iterator[Any]]
_HTML = {"p", "div", "br", "ul", "ol", "h2", "h3", "table", "span", "b", "strong"}


def read_xml(
    file: IO[bytes], sheet: str | None, encoding: str | None, notes: list[str]
) -> Sheet:
    """`sheet` names the element of a record."""
    parse = partial(_parse, file, encoding=encoding)
    try:
        root = next(parse(events=("start",)))
        declared = root.getroottree().docinfo.internalDTD
        if declared is not None and declared.entities():
            raise Refusal(
                _("The XML declares entities, which are not expanded. Write them out.")
            )
        tag = sheet or RECORDS.get(_local(root.tag))
        found = tabulate(_records(parse, tag), notes) if tag else None
        # Any feed may call its root "feed".
        if not found or (tag == "entry" and not sheet and not found.rows):
            tag = _likeliest_record(parse)
            note = _(
                "Each element %(name)s was read as a record. For another, name it as "
                "the sheet."
            )
            notes.append(note % {"name": excerpt(tag)})
            found = tabulate(_records(parse, tag), notes)
    except (etree.XMLSyntaxError, LookupError) as error:
        raise Refusal(
            _("The XML is broken. %(cause)s.") % {"cause": getattr(error, "msg", error)}
        ) from error
    if not found.rows:
        raise Refusal(_("The file is empty: it holds no records."))
    return found


def _parse(file: IO[bytes], **options: Any) -> Iterator[Any]:
    file.seek(0)
    parsed = etree.iterparse(
        file,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        **options,
    )
    return (element for _event, element in parsed)


def _records(parse: Parse, tag: str) -> Iterator[tuple[int, dict[str, Any]]]:
    categories: dict[str, str] = {}
    number, tags = 0, [f"{{*}}{tag}", "{*}categories"]
    for element in parse(tag=tags):
        if next(element.iterancestors(tags[0]), None) is not None:
            continue
        if _local(element.tag) != tag:
            categories |= {one.get("id"): one.text for one in element}
            continue
        record = _value(element)
        record = record if isinstance(record, dict) else {tag: record}
        if "" in record:
            record[tag] = record.pop("")
        if "internal-id" in record and "id" not in record:  # Yandex Realty's
            record = {"id": record.pop("internal-id"), **record}
        _complete_offer(record, categories)
        yield (number := number + 1), record
        _release(element)


def _complete_offer(record: dict[str, Any], categories: dict[str, str]) -> None:
    """In YML an offer points to its category, and may give its name in parts."""
    if category := categories.get(str(record.get("categoryId"))):
        record.setdefault("category", category)
    if record.get("type") == "vendor.model":
        parts = (record.get(part) for part in ("typePrefix", "vendor", "model"))
        record.setdefault("name", " ".join(str(part) for part in parts if part))


def _value(element: Any) -> Any:
    """Text, or else a dict of attributes and children, with any text under ""."""
    members = defaultdict(list)
    for name, text in element.items():
        if "XMLSchema-instance}" not in name:
            members[_local(name)].append(text)
    text = (element.text or "").strip()
    if len(element) and (text or any(map(_is_in_prose, element))):
        text = " ".join(" ".join(element.itertext()).split())
    else:
        for child in element:
            # Google's feeds may say one thing twice, as `title` and `g:title`.
            if (value := _value(child)) not in (found := members[_local(child.tag)]):
                found.append(value)
    if not members:
        return text
    if text:
        members["value" if "name" in members else ""].append(text)
    return {
        name: found[0] if len(found) == 1 else found for name, found in members.items()
    }


def _is_in_prose(child: Any) -> bool:
    """An entity, or markup inside a description."""
    if not isinstance(child.tag, str) or (child.tail or "").strip():
        return True
    return child.tag in _HTML and "desc" in child.getparent().tag.lower()


def _likeliest_record(parse: Parse) -> str:
    """Of the outermost elements that repeat, the one with the most in it."""
    repeated, sizes = set(), Counter[tuple[str, ...]]()
    for element in parse():
        path: tuple[str, ...] = tuple(
            _local(one.tag) for one in (*element.iterancestors(),)[::-1]
        )
        path += (_local(element.tag),)
        sizes.update(
            {path[:end]: 1 + len(element.attrib) for end in range(1, len(path) + 1)}
        )
        if any(one.tag == element.tag for one in element.itersiblings(preceding=True)):
            repeated.add(path)
            _release(element)
    outer = [path for path in sizes if path[1:] and not path[2:]] or list(sizes)
    chosen = [
        path
        for path in sorted(repeated)
        if not any(path[:end] in repeated for end in range(len(path)))
    ]
    return max(chosen or outer, key=sizes.__getitem__)[-1]


def _release(element: Any) -> None:
    element.clear()
    while element.getprevious() is not None and element.getparent() is not None:
        del element.getparent()[0]


@lru_cache(maxsize=1024)
def _local(tag: str) -> str:
    return tag.rpartition("}")[2]
