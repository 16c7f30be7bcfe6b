import gzip
import json

import pytest

from catalog.errors import Refusal
from catalog.files import spool
from catalog.files.reading import read_table

# ruff: noqa: E501
MERCHANT = """<?xml version="1.0"?>
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
<item><g:id>007</g:id><title>Salt &amp; pepper mill</title><g:title>Salt &amp; pepper mill</g:title>
<description><![CDATA[<b>Oak</b>]]></description><g:shipping><g:price>4 EUR</g:price></g:shipping>
<g:additional_image_link>a.jpg</g:additional_image_link>
<g:additional_image_link>b.jpg</g:additional_image_link></item>
<item><g:id>8</g:id><!-- sold out --><title>Jug</title><description><p>Tall</p><p>glass</p></description></item>
</channel></rss>"""
YML = """<?xml version="1.0" encoding="windows-1251"?>
<!DOCTYPE yml_catalog SYSTEM "shops.dtd">
<yml_catalog><shop><categories><category id="1">Свет</category><category id="2">Сад</category>
</categories><offers><offer id="5" type="vendor.model"><typePrefix>Лампа</typePrefix>
<vendor>Луч</vendor><model>Л-2</model><categoryId>1</categoryId>
<param name="Цвет">белый</param><param name="Шнур" unit="м">2</param></offer></offers></shop>
</yml_catalog>"""
REALTY = """<realty-feed xmlns="http://webmaster.yandex.ru/schemas/feed/realty/2010-06">
<generation-date>2026-03-02</generation-date><offer internal-id="3"><type>аренда</type>
<location><address>ул. Садовая, 4</address></location>
<area><value>31.5</value><unit>кв. м</unit></area></offer></realty-feed>"""


def read(folder, content, name, **options):
    (folder / name).write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    sheet = read_table(folder / name, **options)
    return [
        {name: cell for name, cell in zip(sheet.columns, row, strict=True) if cell}
        for row in sheet.rows
    ]


@pytest.mark.parametrize("is_large", [False, True])
def test_a_merchant_feed(tmp_path, monkeypatch, is_large):
    monkeypatch.setattr(spool, "IN_MEMORY", 1 if is_large else 2**20)
    assert read(tmp_path, gzip.compress(MERCHANT.encode()), "feed.xml.gz") == [
        {
            "id": "007",
            "title": "Salt & pepper mill",
            "description": "<b>Oak</b>",
            "shipping.price": "4 EUR",
            "additional_image_link": '["a.jpg", "b.jpg"]',
        },
        {"id": "8", "title": "Jug", "description": "Tall glass"},
    ]


def test_yandex_feeds(tmp_path):
    [offer] = read(tmp_path, YML.encode("cp1251"), "shop.yml")
    wanted = {"id": "5", "name": "Лампа Луч Л-2", "category": "Свет"}
    assert (
        offer.items()
        >= (wanted | {"param.Цвет": "белый", "param": "Шнур: 2 м"}).items()
    )
    assert read(tmp_path, REALTY, "flats.xml") == [
        {
            "id": "3",
            "type": "аренда",
            "location.address": "ул. Садовая, 4",
            "area.value": "31.5",
            "area.unit": "кв. м",
        }
    ]


def test_an_encoding_that_the_xml_does_not_declare_can_be_given(tmp_path):
    content = REALTY.encode("cp1251")
    assert read(tmp_path, content, "in.xml", encoding="cp1251")[0]["type"] == "аренда"
    for encoding in (None, "hex"):
        with pytest.raises(Refusal, match=r"(?i)encoding"):
            read(tmp_path, content, "in.xml", encoding=encoding)


def test_in_any_other_xml_the_records_are_found_or_named(tmp_path):
    hotel = '<hotel id="{0}"><name>H{0}</name><p>1</p><p>2</p><p>3</p></hotel>'
    text = f"<x><tags><tag>a</tag><tag>b</tag></tags><list>{hotel.format(1)}{hotel.format(2)}</list></x>"
    assert [row["name"] for row in read(tmp_path, text, "in.xml")] == ["H1", "H2"]
    assert read(tmp_path, text, "in.xml", sheet="tag") == [{"tag": "a"}, {"tag": "b"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            '<!DOCTYPE r [<!ENTITY e SYSTEM "{secret}">]><r><i><t>&e;</t></i></r>',
            "entities",
        ),
        (
            '<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><r><i t="&b;"/></r>',
            "entities",
        ),
        ("<rss><item><title>A & B</title></item></rss>", "XML is broken.*line 1"),
        ("<rss><channel><item><id>1</id></item><item>", "XML is broken"),
        ("name: a file of YAML", "XML is broken"),
        ("<rss/>", "no records"),
        ("<rss><channel><title>Shop</title></channel></rss>", "no records"),
    ],
)
def test_xml_refusals_name_the_cause(tmp_path, text, cause):
    (tmp_path / "secret").write_text("hidden")
    with pytest.raises(Refusal, match=cause):
        read(tmp_path, text.format(secret=(tmp_path / "secret").as_uri()), "in.xml")


def test_an_outside_dtd_is_not_read(tmp_path):
    (tmp_path / "shop.dtd").write_text('<!ENTITY e "hidden">')
    text = f'<!DOCTYPE rss SYSTEM "{tmp_path}/shop.dtd"><rss><item><t>a &e; b</t></item></rss>'
    assert read(tmp_path, text, "in.xml") == [{"t": "a &e; b"}]


@pytest.mark.parametrize("form", ["collection", "lines", "sequence"])
def test_geojson(tmp_path, form):
    shapes = [
        {"type": "Point", "coordinates": ["14.42", 50.08, 200]},
        {"type": "Polygon", "coordinates": [[[1, 4], [3, 4], [3, 6], [1, 4]]]},
        None,
    ]
    features = [
        {"type": "Feature", "id": at, "geometry": shape, "properties": {"name": "Inn"}}
        for at, shape in enumerate(shapes)
    ]
    text = {
        "collection": json.dumps(
            {"type": "FeatureCollection", "id": "x", "features": features}
        ),
        "lines": "\n".join(map(json.dumps, features)),
        "sequence": "".join(f"\x1e{json.dumps(one)}\n" for one in features),
    }[form]
    assert read(tmp_path, text, "in.geojson") == [
        {"id": "0", "name": "Inn", "latitude": "50.08", "longitude": "14.42"},
        {"id": "1", "name": "Inn", "latitude": "5", "longitude": "2"},
        {"id": "2", "name": "Inn"},
    ]


def test_nested_json_is_flattened_inside_any_wrapper(tmp_path):
    record = {
        "id": 1,
        "address": {"geo": {"lat": 1.5}},
        "photos": [{"url": "a"}, {"url": "b"}],
    }
    text = json.dumps(
        {"count": 2, "data": {"links": [{"next": 2}], "items": [record, {"id": 2}]}}
    )
    assert read(tmp_path, text, "in.json") == [
        {"id": "1", "address.geo.lat": "1.5", "photos.url": '["a", "b"]'},
        {"id": "2"},
    ]
    assert read(tmp_path, text, "in.json", sheet="data.links") == [{"next": "2"}]


def test_shopify_variants_are_whole_records_and_picture_rows_are_none(tmp_path):
    text = (
        "Handle,Title,Vendor,Option1 Name,Option1 Value,Variant SKU,Image Src\n"
        "cap,Wool cap,Nord,Size,S,C-S,a.jpg\ncap,,,,M,C-M,\ncap,,,,,,b.jpg\n"
        "jug,Glass jug,Sud,Title,Default Title,J,\n"
    )
    shown = ("Title", "Vendor", "Size", "Variant SKU", "Image Src")
    assert [
        [row.get(name) for name in shown] for row in read(tmp_path, text, "in.csv")
    ] == [
        ["Wool cap", "Nord", "S", "C-S", "a.jpg | b.jpg"],
        ["Wool cap", "Nord", "M", "C-M", None],
        ["Glass jug", "Sud", None, "J", None],
    ]
