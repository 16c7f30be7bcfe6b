"""What people have settled, and what follows from it.

A decision is a list of groups of records: the records of a group are the same, and records of different
groups are different. "Same" is `[[a, b]]`, "different" is `[[a], [b]]`, and a split cluster has a group per part.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

Groups = Sequence[Sequence[int]]
# For each decision that separates records: the group that a set of records falls in.
Sides = Mapping[int, int]


@dataclass
class Bond:
    """Records that must share a cluster."""

    members: list[int] = field(default_factory=list)
    sides: dict[int, int] = field(default_factory=dict)


def clash(first: Sides, second: Sides) -> bool:
    """Whether some decision puts two sets of records in different groups."""
    fewer, more = sorted((first, second), key=len)
    return any(more.get(decision, group) != group for decision, group in fewer.items())


class Constraints:
    """The consequences of a consistent list of decisions, also through third records."""

    def __init__(self, decisions: Iterable[Groups] = ()) -> None:
        decisions = list(decisions)
        bonds: dict[int, Bond] = defaultdict(Bond)
        for record, component in _components([group for groups in decisions for group in groups]).items():
            bonds[component].members.append(record)
        self.bonds = list(bonds.values())
        self._bond_of = {record: bond for bond in self.bonds for record in bond.members}
        for decision, groups in enumerate(decisions):
            if len(groups) > 1:
                for side, group in enumerate(groups):
                    self._bond_of[group[0]].sides[decision] = side

    def verdict(self, left: int, right: int) -> bool | None:
        """True when two records are settled as the same, False as different, and None when nothing settles them."""
        first, second = self._bond_of.get(left), self._bond_of.get(right)
        if first is None or second is None:
            return None
        if first is second:
            return True
        return False if clash(first.sides, second.sides) else None


def _components(groups: Groups) -> dict[int, int]:
    """For each record, in ascending order: a number that it shares with all those linked to it by groups."""
    if not groups:
        return {}
    from scipy.sparse import coo_array, csgraph  # most commands never get here, and it is slow to load

    ends = np.array([(group[0], record) for group in groups for record in group])
    records, nodes = np.unique(ends, return_inverse=True)
    links = coo_array((np.ones(len(ends)), tuple(nodes.reshape(-1, 2).T)), shape=(len(records), len(records)))
    return dict(zip(records.tolist(), csgraph.connected_components(links, directed=False)[1].tolist(), strict=True))


def contradicted(settled: Mapping[int, Groups], proposed: Groups) -> list[int]:
    """The keys of a short chain of settled decisions that cannot hold together with `proposed`; empty if all can."""
    import networkx as nx  # a third of a second that most commands never need

    decisions: dict[int | None, Groups] = {None: proposed, **settled}  # type: ignore[dict-item]
    graph = nx.Graph(
        ((key, side), record)
        for key, groups in decisions.items()
        for side, group in enumerate(groups)
        for record in group
    )
    component = {node: number for number, nodes in enumerate(nx.connected_components(graph)) for node in nodes}
    for key, groups in decisions.items():
        side_in: dict[int, int] = {}
        for side in range(len(groups)):
            earlier = side_in.setdefault(component[key, side], side)
            if earlier != side:
                path = nx.shortest_path(graph, (key, earlier), (key, side))
                return list(dict.fromkeys(node[0] for node in path if isinstance(node, tuple) and node[0] is not None))
    return []
