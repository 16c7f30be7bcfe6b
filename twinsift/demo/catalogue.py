"""A crawl of a few invented suppliers' shops, which meets many products twice."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count as counting
from random import Random

from twinsift.demo import Generated

# Each supplier's share of the products, and the share of its pages that show a SKU.
SUPPLIERS = {
    "pantrywell": (0.6, 0.8),
    "grocerlark": (0.5, 0.4),
    "basketfinch": (0.4, 0.0),
}
THROTTLED_SUPPLIER, STUB_SHARE = "grocerlark", 0.04
COLUMNS = (
    "source",
    "url",
    "sku",
    "gtin",
    "title",
    "brand",
    "weight",
    "price",
    "description",
)

_STARTS = (
    "Bram",
    "Cor",
    "Dal",
    "Fen",
    "Hal",
    "Kel",
    "Lor",
    "Mar",
    "Nor",
    "Os",
    "Quen",
    "Tal",
    "Ver",
    "Wil",
)
_ENDS = ("bick", "dova", "essa", "holt", "lumo", "nello", "vane", "wyn")
_LINES = ("Classic", "Organic", "Reserve", "Everyday", "Select", "Heritage")
_PRAISE = (
    *(
        "Made in small batches.",
        "Packed on the day it is made.",
        "A favourite of our regulars.",
        "Nothing added.",
    ),
    *(
        "The pack can be recycled.",
        "From a family firm.",
        "Keep in a cool, dry place.",
        "New recipe this year.",
    ),
)
_TRACKING = (
    "?utm_source=newsletter&utm_medium=email",
    "?gclid={}",
    "?fbclid={}",
    "/#reviews",
    "/?utm_campaign=sale",
)


@dataclass(frozen=True)
class _Range:
    section: str
    noun: str
    varieties: tuple[str, ...]
    unit: str  # "g", "ml", or "" for what is sold by the piece
    amounts: tuple[int, ...]


_RANGES = (
    _Range(
        "coffee",
        "Coffee Beans",
        ("Dark Roast", "Medium Roast", "Decaf", "Espresso"),
        "g",
        (250, 500, 1000),
    ),
    _Range(
        "tea", "Loose Tea", ("Jasmine", "Earl Grey", "Mint", "Smoked"), "g", (100, 250)
    ),
    _Range(
        "pantry",
        "Olive Oil",
        ("Extra Virgin", "Lemon", "Chilli"),
        "ml",
        (250, 500, 1000),
    ),
    _Range(
        "pantry",
        "Rice",
        ("Basmati", "Arborio", "Wild", "Brown"),
        "g",
        (500, 1000, 2000),
    ),
    _Range(
        "breakfast", "Granola", ("Honey", "Hazelnut", "Berry", "Cocoa"), "g", (400, 750)
    ),
    _Range(
        "drinks",
        "Juice",
        ("Apple", "Pear", "Blood Orange", "Tomato"),
        "ml",
        (330, 1000, 1500),
    ),
    _Range(
        "home",
        "Laundry Liquid",
        ("Lavender", "Unscented", "Cedar"),
        "ml",
        (750, 1500, 3000),
    ),
    _Range(
        "kitchen", "Tea Towel", ("Blue Stripe", "Red Check", "Plain Linen"), "", (0,)
    ),
    _Range("kitchen", "Chopping Board", ("Oak", "Bamboo", "Walnut"), "", (0,)),
)


@dataclass(frozen=True)
class _Product:
    number: int
    brand: str
    line: str
    variety: str
    range: _Range
    amount: int
    price: float
    description: str


def generate_catalogue(count: int = 1200, seed: int = 1) -> Generated:
    """Exactly `count` pages, the same ones for the same seed.

    An entity is one product at one supplier.
    """
    rng = Random(seed)
    pages = [
        (f"stub-{number}", _stub(number)) for number in range(int(count * STUB_SHARE))
    ]
    for product in _products(rng):
        if len(pages) >= count:
            break
        for supplier, (share, sku_share) in SUPPLIERS.items():
            if rng.random() < share:
                first = _page(rng, product, supplier, has_sku=rng.random() < sku_share)
                again = [
                    _met_again(rng, product, first)
                    for _ in range(rng.choice((0, 0, 0, 1, 1, 2, 3)))
                ]
                pages += [
                    (f"{supplier}-{product.number}", page) for page in (first, *again)
                ]
    del pages[count:]
    rng.shuffle(pages)
    numbered = {str(number): page for number, page in enumerate(pages, start=300_001)}
    rows = [
        {"id": key, **dict.fromkeys(COLUMNS, ""), **page}
        for key, (_, page) in numbered.items()
    ]
    return Generated(rows, {key: entity for key, (entity, _) in numbered.items()})


def _products(rng: Random) -> Iterator[_Product]:
    """Families of products that differ only in variety or size."""
    brands = [start + end for start in _STARTS for end in _ENDS]
    numbers = counting(10_001)
    for lap in counting():
        families = [
            (brand, line, goods)
            for brand in rng.sample(brands, 30)
            for line in _LINES
            for goods in _RANGES
        ]
        for brand, line, goods in rng.sample(families, len(families)):
            unit_price, praise = rng.uniform(4, 18), " ".join(rng.sample(_PRAISE, 2))
            for variety in rng.sample(goods.varieties, rng.randint(1, 3)):
                description = (
                    f"{variety} {goods.noun.lower()} from the {line} range by "
                    f"{brand}. {praise}"
                )
                edition = f"{line} No. {lap + 1}" if lap else line
                for amount in rng.sample(
                    goods.amounts, rng.randint(1, len(goods.amounts))
                ):
                    price = unit_price * (amount / 500 or 1) ** 0.8
                    yield _Product(
                        next(numbers),
                        brand,
                        edition,
                        variety,
                        goods,
                        amount,
                        price,
                        description,
                    )


def _page(
    rng: Random, product: _Product, supplier: str, has_sku: bool
) -> dict[str, str]:
    title = f"{product.brand} {product.line} {product.variety} {product.range.noun}"
    size = _size(product, large_unit=True)
    return {
        "source": supplier,
        "url": (
            f"https://www.{supplier}.example/{product.range.section}/{_slug(title)}-{product.number}"
        ),
        "sku": f"{product.brand[:3].upper()}-{product.number}" if has_sku else "",
        "gtin": _barcode(product.number) if has_sku and rng.random() < 0.5 else "",
        "title": f"{title}, {size}" if size and rng.random() < 0.5 else title,
        "brand": product.brand,
        "weight": size,
        "price": f"{product.price * rng.uniform(0.9, 1.1):.2f}",
        "description": product.description,
    }


def _met_again(rng: Random, product: _Product, page: dict[str, str]) -> dict[str, str]:
    """The same page by a tracked link, as a print version, or under another section."""
    site = f"https://www.{page['source']}.example"
    way = rng.choices(("link", "print", "section", "sale"), (4, 3, 2, 2))[0]
    if way == "link":
        url = page["url"].replace(
            "https://www.", rng.choice(("https://www.", "http://"))
        )
        return page | {
            "url": url + rng.choice(_TRACKING).format(f"{rng.getrandbits(48):x}")
        }
    if way == "print":
        printed = {
            "title": page["title"].upper(),
            "weight": _size(product, large_unit=False),
            "sku": "",
            "gtin": "",
        }
        return page | printed | {"url": f"{site}/print/{product.number}"}
    if way == "section":
        return page | {
            "url": f"{site}/new-in/{product.number}",
            "gtin": page["gtin"] and f"0{page['gtin']}",
        }
    # The sale's pages are written by hand, so without a SKU no key finds them.
    line = product.line if rng.random() < 0.7 else ""
    codes = (
        {"sku": page["sku"].lower().replace("-", " ")}
        if rng.random() < 0.7
        else {"sku": "", "gtin": ""}
    )
    label = rng.choice(("", "", "- Special Offer", "(Last Few)"))
    return (
        page
        | codes
        | {
            "url": f"{site}/sale/{product.number}",
            "title": " ".join(
                filter(
                    None,
                    (product.range.noun, product.variety, product.brand, line, label),
                )
            ),
            "weight": page["weight"] if rng.random() < 0.8 else "",
            "price": f"{float(page['price']) * 0.8:.2f}",
            "description": rng.choice(
                (product.description, "Reduced while stocks last.")
            ),
        }
    )


def _stub(number: int) -> dict[str, str]:
    return {
        "source": THROTTLED_SUPPLIER,
        "url": f"https://www.{THROTTLED_SUPPLIER}.example/new-in/{9000 - number}",
        "title": "Too many requests",
        "description": (
            "You are browsing faster than we can serve you. Please try again in a few "
            "minutes."
        ),
    }


def _size(product: _Product, large_unit: bool) -> str:
    if large_unit and product.amount >= 1000:
        return f"{product.amount / 1000:g} {'kg' if product.range.unit == 'g' else 'l'}"
    return f"{product.amount} {product.range.unit}" if product.amount else ""


def _slug(title: str) -> str:
    return "-".join(title.lower().replace(".", "").split())


def _barcode(number: int) -> str:
    """A UPC with the prefix 4, which is reserved for use inside a shop and so names no
    real product.
    """
    digits = f"4{number * 7919:010}"
    return digits + str(
        -sum(int(digit) * (1 if at % 2 else 3) for at, digit in enumerate(digits)) % 10
    )
