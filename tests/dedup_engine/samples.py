"""Seeded tables with known truth, and how to judge a grouping of them."""

from collections import Counter, defaultdict
from itertools import combinations
from random import Random

LATIN = ("bcdfghklmnprstvz", "aeiou")
CYRILLIC = ("бвгдзклмнпрстфхш", "аеиоу")
GREEK = ("βγδζθκλμνπρστφχψ", "αεηιο")
DEVANAGARI = ("कखगचजटडतदनपबमरलस", "ािीुो")
HAN = (
    "".join(map(chr, range(0x4E00, 0x4E40))),
    "".join(map(chr, range(0x5B50, 0x5B90))),
)


class Firms:
    """Made-up firms, and sloppy copies of them.

    Each row's truth is under the key "entity".
    """

    def __init__(self, seed=0, script=LATIN):
        self.rng, self.script = Random(seed), script
        self.trades, self.towns, self.streets = (
            [self.word() for _ in range(count)] for count in (12, 15, 150)
        )
        self.made = 0

    def word(self):
        return "".join(
            self.rng.choice(letters)
            for _ in range(self.rng.randint(3, 4))
            for letters in self.script
        )

    def new(self):
        rng, self.made = self.rng, self.made + 1
        return {
            "entity": self.made,
            "name": f"{self.word()} {self.word()} {rng.choice(self.trades)}",
            "address": f"{rng.randint(1, 99)} {rng.choice(self.streets)}",
            "city": rng.choice(self.towns),
            "phone": str(rng.randrange(10**8, 10**9)),
        }

    def copy(self, firm):
        rng, copy = self.rng, dict(firm)
        words = firm["name"].split()
        rng.shuffle(words)
        name = " ".join(words + rng.sample(self.trades, rng.randint(0, 1)))
        slip = rng.randrange(len(name))
        copy["name"] = name[:slip] + name[slip + 1 :]
        return copy | {
            column: "" for column in ("address", "city", "phone") if rng.random() < 0.25
        }

    def table(self, count, repeated=0.5, sources=1):
        """`count` firms, of which a share has one or two copies, each in another source
        while there is one.
        """
        rows = []
        for _ in range(count):
            firm, first = self.new(), self.rng.randrange(sources)
            copies = [
                self.copy(firm)
                for _ in range(self.rng.randint(1, 2) * (self.rng.random() < repeated))
            ]
            rows += [
                row | {"source": f"s{(first + n) % sources}"}
                for n, row in enumerate([firm, *copies])
            ]
        self.rng.shuffle(rows)
        return rows


def people(count, seed=0):
    """Distinct people in a table so thin that many share two of their four values."""
    rng, words = Random(seed), Firms(seed)
    given, family, towns = (
        [words.word() for _ in range(size)] for size in (60, 300, 80)
    )
    return [
        {
            "entity": number,
            "first name": rng.choice(given),
            "surname": rng.choice(family),
            "town": rng.choice(towns),
            "postcode": str(rng.randrange(10_000, 100_000)),
        }
        for number in range(count)
    ]


def without(rows, *columns):
    return [
        {key: value for key, value in row.items() if key not in columns} for row in rows
    ]


def without_truth(rows):
    return without(rows, "entity")


def count_pairs(groups):
    return sum(size * (size - 1) // 2 for size in Counter(groups).values())


def precision_and_recall(clusters, entities):
    right = count_pairs(zip(clusters, entities, strict=True))
    return right / count_pairs(clusters), right / count_pairs(entities)


def f1(clusters, entities):
    return (
        2
        * count_pairs(zip(clusters, entities, strict=True))
        / (count_pairs(clusters) + count_pairs(entities))
    )


def merged_pairs(labels):
    members = defaultdict(list)
    for record, label in (
        labels.items() if isinstance(labels, dict) else enumerate(labels)
    ):
        members[label].append(record)
    return {
        pair for group in members.values() for pair in combinations(sorted(group), 2)
    }


def agreement(ours, theirs):
    return len(ours & theirs) / len(ours | theirs)
