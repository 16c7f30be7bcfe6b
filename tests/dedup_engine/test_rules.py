from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from dedup_engine import dedupe
from dedup_engine.clustering import cluster
from dedup_engine.constraints import Constraints
from dedup_engine.errors import EngineError
from dedup_engine.rules import Effect, Rule

NEVER, ALWAYS, WITHIN = Effect.never.value, Effect.always.value, Effect.within.value
KETTLE = "Vortex KX-2040 steel kettle"
OTHERS = [
    "Oak dining table",
    "Wool blanket",
    "Cordless drill D18",
    "Road bicycle RB-77",
]


def groups(keys, titles=None, kind="ignore", **given):
    rows = [
        {"title": title, "key": key}
        for title, key in zip(titles or [KETTLE] * len(keys), keys, strict=True)
    ]
    rows += [{"title": title} for title in ("Desk lamp", "Garden hose", "Iron pan")]
    return dedupe(rows, kinds={"key": kind}, **given).groups


def test_a_record_with_no_value_cannot_bridge_two_that_never_merge():
    assert groups(["A+", "", "A-"]) == [[0, 1, 2]]
    assert groups(["A+", "", "A-"], rules={NEVER: ["key"]}) in ([[0, 1]], [[1, 2]])


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("code", ["036000291452", "0036000291452", "", "n/a"]),
        ("phone", ["+44 20 7946 0001", "020 7946 0001", "0000000", "0000000"]),
        ("number", ["1,200", "1200.0", "-", "-"]),
        ("ignore", ["Ünit  A", "unit a", "", ""]),
    ],
)
def test_equal_values_always_merge_however_spelt_and_blanks_do_not(kind, keys):
    assert groups(keys, OTHERS, kind, rules={ALWAYS: ["key"]}) == [[0, 1]]


def test_a_rule_merges_more_records_than_a_list_of_neighbours_holds():
    titles = [f"{OTHERS[at % 4]} {at * 7919}" for at in range(300)]
    assert groups(["x"] * 300, titles, rules={ALWAYS: ["key"]}, neighbours=5) == [
        [*range(300)]
    ]


def test_look_alikes_in_other_blocks_hide_no_duplicate():
    towns = [f"town {at}" for at in range(150)]
    titles = [KETTLE] * 150 + ["Steel kettle Vortex KX-2040"] * 150
    rows = [
        {"title": f"{title} 17 litres", "town": town}
        for title, town in zip(titles, towns * 2, strict=True)
    ]
    found = dedupe(
        rows,
        kinds={"town": "ignore"},
        rules={WITHIN: ["town"]},
        neighbours=10,
        threshold=0.01,
    )
    pairs = found.pairs.to_pydict()
    assert set(zip(pairs["left_row"], pairs["right_row"], strict=True)) == {
        (at, at + 150) for at in range(150)
    }


def test_people_outrank_rules():
    assert groups(["a", "b"], rules={NEVER: ["key"]}, labels=[(0, 1, True)]) == [[0, 1]]
    assert groups(["a", "a"], rules={ALWAYS: ["key"]}, labels=[(0, 1, False)]) == []


@pytest.mark.parametrize(
    ("rules", "named"),
    [({"never": ["key"]}, "no rule “never”"), ({NEVER: ["kee"]}, "“kee”")],
)
def test_an_unknown_rule_or_column_is_refused_by_name(rules, named):
    with pytest.raises(EngineError, match=named):
        groups(["a"], rules=rules)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    some.integers(0, 10**6), some.sampled_from(["average", "binomial"]), some.booleans()
)
def test_no_scores_break_a_rule_or_a_decision(seed, method, one_to_one):
    rng, count = np.random.default_rng(seed), 12
    left, right = np.array(list(combinations(range(count), 2))).T
    marks, sources = rng.integers(-1, [6, 2, 3], (count, 3)), rng.integers(0, 4, count)
    rules = [Rule(Effect.always, "a"), Rule(Effect.never, "b"), Rule(Effect.never, "c")]
    labels = cluster(
        count,
        left,
        right,
        rng.random(len(left)) ** 0.5,
        method=method,
        constraints=Constraints([[[0], [1]]]),
        rules=rules,
        marks=marks,
        sources=sources if one_to_one else None,
        one_to_one=one_to_one,
    )

    def is_allowed(members):
        return (
            not {0, 1} <= set(members)
            and all(len(set(marks[members, at]) - {-1}) < 2 for at in (1, 2))
            and (not one_to_one or len(set(sources[members])) == len(members))
        )

    assert all(is_allowed(np.flatnonzero(labels == one)) for one in labels)
    for value in set(marks[:, 0]) - {-1}:
        members = np.flatnonzero(marks[:, 0] == value)
        assert not is_allowed(members) or len(set(labels[members])) == 1
