"""What people have settled, and what follows from it.

A decision is a list of groups of records: the records of a group are the same, and
records of different groups are different. "Same" is `[[a, b]]`, "different" is `[[a],
[b]]`, and a split cluster has a group per part.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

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
    """The consequences of decisions, also through third records.

    One that contradicts earlier ones is left out.
    """

    def __init__(self, decisions: Iterable[Groups] = ()) -> None:
        self._bond_of: dict[int, Bond] = {}
        self._count = 0
        for groups in decisions:
            self.add(groups)

    @property
    def bonds(self) -> list[Bond]:
        """Each with its members in order, and ordered by the first."""
        found = {id(bond): bond for bond in self._bond_of.values()}.values()
        return sorted(
            (Bond(sorted(bond.members), bond.sides) for bond in found),
            key=lambda bond: bond.members[0],
        )

    def add(self, groups: Groups) -> bool:
        """Take a decision in, and say whether it could be."""
        parts = [self._bonds_of(group) for group in groups]
        joined = [id(bond) for bonds in parts for bond in bonds]
        if len(set(joined)) < len(joined) or any(map(_any_clash, parts)):
            return False
        for side, (largest, *others) in enumerate(parts):
            for bond in others:
                largest.members += bond.members
                largest.sides |= bond.sides
                self._bond_of |= dict.fromkeys(bond.members, largest)
            self._bond_of[largest.members[0]] = largest
            if len(groups) > 1:
                largest.sides[self._count] = side
        self._count += 1
        return True

    def add_all(self, decisions: Sequence[Groups]) -> bool:
        """Take all of them in, or none."""
        if len(decisions) > 1:
            trial, copies = Constraints(), dict[int, Bond]()
            trial._count = self._count
            for record in {
                record for groups in decisions for group in groups for record in group
            }:
                if bond := self._bond_of.get(record):
                    trial._bond_of[record] = copies.setdefault(
                        id(bond), Bond([], dict(bond.sides))
                    )
                    trial._bond_of[record].members.append(record)
            if not all(map(trial.add, decisions)):
                return False
        return all(map(self.add, decisions))

    def _bonds_of(self, group: Sequence[int]) -> list[Bond]:
        """The distinct bonds of some records, the largest first, so that joining them
        moves the fewest.
        """
        found = [self._bond_of.get(record) or Bond([record]) for record in group]
        distinct = {id(bond): bond for bond in found}.values()
        return sorted(distinct, key=lambda bond: -len(bond.members) - len(bond.sides))

    def verdict(self, left: int, right: int) -> bool | None:
        """True when two records are settled as the same, False as different, and None
        when nothing settles them.
        """
        first, second = self._bond_of.get(left), self._bond_of.get(right)
        if first is None or second is None:
            return None
        if first is second:
            return True
        return False if clash(first.sides, second.sides) else None


def _any_clash(bonds: list[Bond]) -> bool:
    largest, *others = bonds
    gathered: dict[int, int] = {}
    for bond in others:
        if clash(largest.sides, bond.sides) or clash(gathered, bond.sides):
            return True
        gathered |= bond.sides
    return False


def contradicted(settled: Mapping[int, Groups], proposed: Groups) -> list[int]:
    """The keys of a short chain of settled decisions that cannot hold together with
    `proposed`; empty if all can.
    """
    import networkx as nx  # a third of a second that most commands never need

    decisions: dict[int | None, Groups] = {None: proposed, **settled}  # type: ignore[dict-item]
    graph = nx.Graph(
        ((key, side), record)
        for key, groups in decisions.items()
        for side, group in enumerate(groups)
        for record in group
    )
    component = {
        node: number
        for number, nodes in enumerate(nx.connected_components(graph))
        for node in nodes
    }
    for key, groups in decisions.items():
        side_in: dict[int, int] = {}
        for side in range(len(groups)):
            earlier = side_in.setdefault(component[key, side], side)
            if earlier != side:
                path = nx.shortest_path(graph, (key, earlier), (key, side))
                return list(
                    dict.fromkeys(
                        node[0]
                        for node in path
                        if isinstance(node, tuple) and node[0] is not None
                    )
                )
    return []
