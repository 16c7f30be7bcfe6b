"""Markup, formulas and control characters in every place that a user can type."""

import io
import logging
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import queue
from annotation.models import Purpose
from catalog.models import Dataset, Role
from tests.support import SHOP, answer, author, load, run, turn
from tests.twinsift.web.test_roles import Visitor, routes
from twinsift.cli.terminal import say

pytestmark = pytest.mark.django_db
MARKUP = "\"'><img src=x onerror=alert(1)>"


def test_on_every_page(alice, bob, pages):
    marked = {
        "source": MARKUP,
        MARKUP: MARKUP,
        "url": "javascript:alert(1)",
        "latitude": "50.1",
        "longitude": "14.4",
    }
    shop = load(
        [
            row
            | marked
            | {"id": MARKUP + row["id"], "title": f"{row['title']} {MARKUP}"}
            for row in SHOP
        ]
    )
    run(shop)
    records = list(shop.records.order_by("key").values_list("pk", flat=True))
    bob.username = MARKUP
    bob.save()
    bob.grants.create(dataset=shop, role=Role.MODERATOR)
    alice.tokens.create(name=MARKUP, dataset=MARKUP, digest="")
    shop.imports.update(file_name=MARKUP, notes=[MARKUP])
    shop.jobs.update(message=MARKUP)
    answer(shop, author(bob), (records[0], records[-1]), "unsure", comment=MARKUP)
    queue.add(shop, Purpose.REVIEW, [(records[0], records[-2])])

    visitor = Visitor(alice, shop)
    replies = {
        route: visitor.ask("GET", route) for route in routes() if "/api/" not in route
    }
    shown = {
        route: reply.text
        for route, reply in replies.items()
        if "html" in reply.get("Content-Type", "")
    }
    shown["card"] = str(turn(pages, Dataset.objects.get()).json()["cards"].values())
    upload = SimpleUploadedFile(
        f"{MARKUP}.csv", f"id,a{MARKUP}\n1,b{MARKUP}\n".encode()
    )
    shown["preview"] = pages.post("/uploads/", {"file": upload}, follow=True).text
    assert [
        route
        for route, html in shown.items()
        if re.search(r"<img src=x|href=.javascript:", html)
    ] == []
    assert sum("&lt;img src=x" in html for html in shown.values()) > 12


def test_in_a_downloads_name(pages):
    load(SHOP, name="Прайс.2026")
    header = pages.get("/datasets/Прайс.2026/export/")["Content-Disposition"]
    assert (
        header == "attachment; filename*=utf-8''%D0%9F%D1%80%D0%B0%D0%B9%D1%81.2026.csv"
    )


def test_in_a_log(monkeypatch):
    [handler] = (one for one in logging.getLogger().handlers if one.name == "stderr")
    monkeypatch.setattr(handler, "stream", io.StringIO())
    logging.getLogger("catalog").warning(
        "Cannot read %s", "a\n2026-01-01 ERROR forged\x1b[2J"
    )
    assert handler.stream.getvalue().endswith(
        "Cannot read a\\n2026-01-01 ERROR forged\\x1b[2J\n"
    )


def test_on_a_terminal(capsys):
    say("Column \x1b]0;title\x07\rнет\nNext line")
    assert capsys.readouterr().err == "Column \\x1b]0;title\\x07\\rнет\nNext line\n"
