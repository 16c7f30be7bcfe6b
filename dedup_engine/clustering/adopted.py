"""Another tool's clusters, changed no more than people's decisions demand."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from dedup_engine.arrays import Floats, Ints, within_groups
from dedup_engine.constraints import Constraints, clash

UNSEEN = -1


@dataclass(eq=False)
class _Group:
    members: list[int]
    # The other tool's cluster that it belongs to; None while it is torn between some.
    home: int | None
    sides: dict[int, int] = field(default_factory=dict)


def corrected(
    given: Ints,
    left: Ints,
    right: Ints,
    scores: Floats,
    threshold: float,
    constraints: Constraints,
) -> Ints:
    """A label for each record, from 0. `given` is UNSEEN for one that came later.

    The scores decide only what the other tool and people leave open: where a cluster
    breaks, and whether the mates of two records that are the same belong together too.
    """
    given = _with_arrivals(given, left, right, scores, threshold)
    group_of: dict[int, _Group] = {}
    for bond in constraints.bonds:
        members = [record for record in bond.members if record < len(given)]
        homes = set(given[members].tolist())
        group = _Group(
            members, homes.pop() if len(homes) == 1 else None, {**bond.sides}
        )
        group_of |= dict.fromkeys(members, group)
    touched = np.isin(given, given[list(group_of)])
    by_home = defaultdict(list)
    for record in np.flatnonzero(touched).tolist():
        group_of.setdefault(record, _Group([record], int(given[record])))
        by_home[int(given[record])].append(record)

    def join(one: int, other: int, is_strong: bool) -> bool:
        home = int(given[one])
        small, large = sorted(
            (group_of[one], group_of[other]), key=lambda group: len(group.members)
        )
        fits = is_strong or {small.home, large.home} <= {None, home}
        if small is not large and fits and not clash(small.sides, large.sides):
            large.members += small.members
            large.sides |= small.sides
            large.home = home if large.home is None else large.home
            group_of.update(dict.fromkeys(small.members, large))
        return group_of[one] is group_of[other]

    rows = within_groups(given, left, right)
    rows = rows[touched[left[rows]]]
    for row in rows[np.argsort(-scores[rows], kind="stable")].tolist():
        join(int(left[row]), int(right[row]), scores[row] >= np.float32(threshold))
    for records in by_home.values():
        firsts: list[int] = []
        for record in records:
            if not any(join(record, first, is_strong=False) for first in firsts):
                firsts.append(record)
    labels, unused = given.copy(), given.max(initial=0) + 1
    for record, group in group_of.items():
        labels[record] = unused + group.members[0]
    return np.unique(labels, return_inverse=True)[1]


def _with_arrivals(
    given: Ints, left: Ints, right: Ints, scores: Floats, threshold: float
) -> Ints:
    """Each joins the cluster of its best match, if that reaches the threshold."""
    is_new = given == UNSEEN
    labels = np.where(is_new, given.max(initial=0) + 1 + np.arange(len(given)), given)
    rows = np.flatnonzero(
        (is_new[left] | is_new[right]) & (scores >= np.float32(threshold))
    )
    for row in rows[np.argsort(-scores[rows], kind="stable")].tolist():
        settled, new = sorted(
            (left[row], right[row]), key=lambda record: is_new[record]
        )
        if is_new[new]:
            labels[new], is_new[[settled, new]] = labels[settled], False
    return labels
