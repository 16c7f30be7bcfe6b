"""Shopify's export of products, in which only a product's first row says what it is."""

import re
from dataclasses import replace

from catalog.files.sheet import Sheet
from catalog.files.wording import _

_HANDLE = re.compile(r"(url )?handle")
_OPTION = re.compile(r"option(\d) (name|value)")
_IMAGE = re.compile(r"image src|product image url")
_OF_PRODUCT = re.compile(
    r"title|body \(html\)|description|vendor|type|product category|tags|published.*|"
    r"status|option\d name"
)
NO_OPTION = "Default Title"


def with_whole_variants(sheet: Sheet) -> Sheet:
    """A full row for each variant, with a column for each option, such as Size.

    Any other sheet stays as it is.
    """
    headers = [name.casefold() for name in sheet.columns]

    def places(pattern: re.Pattern[str]) -> list[int]:
        return [at for at, name in enumerate(headers) if pattern.fullmatch(name)]

    if not places(_HANDLE) or not {"title", "option1 name", "option1 value"} <= {
        *headers
    }:
        return sheet
    handle, images, shared = places(_HANDLE)[0], places(_IMAGE), places(_OF_PRODUCT)
    options = [
        (headers.index(name), at)
        for at in places(_OPTION)
        if (name := headers[at].replace("value", "name")) != headers[at]
        and name in headers
    ]
    own = [headers.index("title"), *(value for _name, value in options)]
    products: dict[str, list[str]] = {}
    rows, lines = [], []
    for line, cells in zip(sheet.lines, sheet.rows, strict=True):
        first = products.setdefault(cells[handle], row := list(cells))
        if first is not row and not any(row[at].strip() for at in own):
            for at in images:  # the row only adds a picture
                first[at] = " | ".join(filter(None, (first[at], row[at])))
            continue
        for at in shared:
            row[at] = row[at] or first[at]
        rows.append(row)
        lines.append(line)
    chosen = [
        {
            row[name].strip().title(): row[value]
            for name, value in options
            if row[value] != NO_OPTION
        }
        for row in rows
    ]
    added = dict.fromkeys(
        name
        for one in chosen
        for name in one
        if name and name.casefold() not in headers
    )
    note = _(
        "Read as a Shopify export: each variant is a record, with its product’s values."
    )
    return replace(
        sheet,
        columns=[*sheet.columns, *added],
        rows=[
            [*row, *(one.get(name, "") for name in added)]
            for row, one in zip(rows, chosen, strict=True)
        ],
        lines=lines,
        notes=[*sheet.notes, note],
    )
