"""The pairs that clusters imply."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product


def linked_pairs(sources: Sequence[int], across: bool) -> Iterator[tuple[int, int]]:
    """The pairs of a cluster's members. If `across`, only those in two sources, the
    lesser source on the left.
    """
    if not across:
        yield from combinations(range(len(sources)), 2)
        return
    members = defaultdict(list)
    for member, source in enumerate(sources):
        members[source].append(member)
    for left, right in combinations(sorted(members), 2):
        yield from product(members[left], members[right])
