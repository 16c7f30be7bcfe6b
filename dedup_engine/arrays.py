"""Array types, and the few operations on pairs and groups that every stage needs."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Pairs = tuple[Ints, Ints]
Result = TypeVar("Result")

TOKEN_BITS = 30  # in a sparse matrix of tokens, a column is a hash of this length
THREADS = min(
    len(os.sched_getaffinity(0))
    if hasattr(os, "sched_getaffinity")
    else os.cpu_count() or 1,
    8,
)
LEAST_FOR_THREADS = 5000
_ON_ONE_CORE = ContextVar("on one core", default=False)


@contextmanager
def on_one_core(is_so: bool = True) -> Iterator[None]:
    """Where other processes have the other cores."""
    before = _ON_ONE_CORE.set(is_so)
    try:
        yield
    finally:
        _ON_ONE_CORE.reset(before)


def pair_keys(left: ArrayLike, right: ArrayLike) -> Ints:
    """One integer per pair, whichever way round it is given.

    Keys sort as (smaller, larger).
    """
    first, second = np.asarray(left, dtype=np.int64), np.asarray(right, dtype=np.int64)
    return np.minimum(first, second) << 32 | np.maximum(first, second)


def split_keys(keys: Ints) -> Pairs:
    return (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)


def distinct(values: Ints) -> Ints:
    """The sorted distinct values; on millions of integers, many times quicker than
    `np.unique`.
    """
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def order_by(*columns: Ints) -> Ints:
    """The stable order of rows of integers from 0, the first column foremost.

    Sorting numbers that carry their own index is several times as quick as `argsort`.
    """
    count = len(columns[0])
    widths = [int(column.max(initial=0)).bit_length() for column in columns]
    if sum(widths) + count.bit_length() > 63:
        if len(columns) == 1:
            return np.argsort(columns[0], kind="stable")
        order = order_by(*columns[1:])
        return order[order_by(columns[0][order])]
    packed = np.zeros(count, dtype=np.int64)
    for column, width in zip(columns, [*widths[1:], count.bit_length()], strict=True):
        packed |= column
        packed <<= width
    packed |= np.arange(count)
    packed.sort()
    packed &= (1 << count.bit_length()) - 1
    return packed


def numbered(*columns: Ints) -> Pairs:
    """Where each distinct row of such columns first stands, in sorted order; and each
    row's number among those.
    """
    order = order_by(*columns)
    is_new = np.arange(len(order)) == 0
    for ordered in (column[order] for column in columns):
        is_new[1:] |= ordered[1:] != ordered[:-1]
    numbers = np.empty(len(order), dtype=np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return order[is_new], numbers


def places_in(ordered: Ints, present: Ints) -> Ints:
    """Like `locate`, for ids that are all there."""
    if not len(present) or 8 * len(present) < ordered[-1]:
        return np.searchsorted(ordered, present).astype(np.int32)
    places = np.empty(ordered[-1] + 1, dtype=np.int32)
    places[ordered] = np.arange(len(ordered))
    return places[present]


def split(ids: Ints, size: int) -> list[Ints]:
    """At least one part."""
    return np.split(ids, range(size, len(ids), size))


def rounded(values: Floats) -> Floats:
    """To 11 significant bits, which compress to a third. NaN for what is not finite."""
    bits = np.asarray(values, np.float32).view(np.uint32) + np.uint32(1 << 12)
    bits &= np.uint32(0xFFFFE000)
    found = bits.view(np.float32)
    np.copyto(found, np.float32("nan"), where=~np.isfinite(values))
    return found


def run_starts(ordered: Ints) -> Ints:
    """Where each run of equal values begins."""
    changes = np.ones(len(ordered), dtype=bool)
    changes[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(changes)


def locate(ordered: Ints, wanted: Ints) -> Ints:
    """The position of each wanted value in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(wanted), -1)
    found = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return np.where(ordered[found] == wanted, found, -1)


def ranges(starts: Ints, ends: Ints) -> Pairs:
    """Every index in each of many ranges, after the number of its range."""
    sizes = ends - starts
    numbers = np.repeat(np.arange(len(sizes)), sizes)
    return numbers, np.arange(len(numbers)) + (ends - np.cumsum(sizes))[numbers]


def within_groups(groups: Ints, left: Ints, right: Ints, block: int = 1 << 20) -> Ints:
    """The indexes of the pairs whose ends share a group."""

    def find(part: slice) -> Ints:
        return part.start + np.flatnonzero(groups[left[part]] == groups[right[part]])

    return np.concatenate([found for _part, found in in_blocks(find, len(left), block)])


def kd_tree(points: Floats) -> "scipy.spatial.cKDTree":
    """Cut at midpoints, which takes a third of the time that medians do."""
    return scipy.spatial.cKDTree(points, 32, compact_nodes=False, balanced_tree=False)


def sigmoid(log_odds: ArrayLike) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * np.asarray(log_odds))


def logit(probability: ArrayLike, margin: float = 1e-4) -> Floats:
    clipped = np.clip(probability, margin, 1 - margin)
    return np.log(clipped / (1 - clipped))


def ratio(above: ArrayLike, below: ArrayLike) -> Floats:
    """A quotient that is unknown (NaN) where the divisor is zero."""
    return np.asarray(above) / np.where(np.asarray(below) > 0, below, np.float32("nan"))


def in_blocks(
    work: Callable[[slice], Result], count: int, size: int
) -> Iterator[tuple[slice, Result]]:
    """Results for consecutive blocks of `range(count)`, in order, computed on all
    cores.

    Only a few blocks are in flight, so memory is bounded and a caller that stops
    reading stops the work.
    """
    # As for one live record, where starting threads would take longer than the work.
    if count <= size or _ON_ONE_CORE.get():
        for start in range(0, max(count, 1), size):
            yield (block := slice(start, min(start + size, count))), work(block)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        running: deque[tuple[slice, Future[Result]]] = deque()
        for start in range(0, count, size):
            block = slice(start, min(start + size, count))
            running.append((block, pool.submit(work, block)))
            if len(running) > THREADS:
                block, future = running.popleft()
                yield block, future.result()
        for block, future in running:
            yield block, future.result()


def side_by_side(*steps: Callable[[], Any], size: float = math.inf) -> list[Any]:
    """Their results, from all cores if the `size` of each step's input is worth it."""
    if size < LEAST_FOR_THREADS or _ON_ONE_CORE.get():
        return [step() for step in steps]
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda step: step(), steps))


def sample_by_weight(weights: Floats, size: int) -> tuple[Ints, Floats]:
    """About `size` indexes, the same every time, drawn in proportion to weight; and
    each one's chance.
    """
    chances = np.minimum(weights * (size / max(weights.sum(), 1e-9)), 1)
    drawn = np.flatnonzero(
        np.random.default_rng(0).random(len(weights), dtype=np.float32) < chances
    )
    return drawn, chances[drawn]


def sums(groups: Ints, values: ArrayLike, count: int) -> Floats:
    """For each of so many groups, the sum of its entries' values."""
    return np.asarray(
        np.bincount(groups, np.asarray(values, dtype=float), count), dtype=float
    )


def group_sizes(groups: Ints) -> Ints:
    """For each entry, how many have its value."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return sizes[numbers]


def ranks(groups: Ints, scores: Floats, strict: bool = False) -> Ints:
    """How many in each entry's group score higher.

    When `strict`, the earlier of two equals counts as higher.

    Scores run from 0 to 1.
    """
    steps = ((1 - scores) * (2**20 - 1)).astype(np.int64).clip(min=0)
    order, found = order_by(groups, steps), np.empty(len(groups), dtype=np.int32)
    groups = groups[order].astype(np.int64)
    found[order] = (
        np.arange(len(order)) if strict else _start_of_run(groups << 20 | steps[order])
    ) - _start_of_run(groups)
    return found


def _start_of_run(ordered: Ints) -> Ints:
    starts = run_starts(ordered)
    return np.repeat(starts, np.diff(starts, append=len(ordered)))


def best_rivals(groups: Ints, scores: Floats) -> Floats:
    """For each entry, the best score among the others in its group, or 0.

    Groups are numbered from 0.
    """
    size = groups.max(initial=0) + 1
    best, second = (
        np.zeros(size, dtype=scores.dtype),
        np.zeros(size, dtype=scores.dtype),
    )
    np.maximum.at(best, groups, scores)
    leads = scores == best[groups]
    np.maximum.at(second, groups[~leads], scores[~leads])
    tied = np.bincount(groups[leads], minlength=size) > 1
    return np.where(leads & ~tied[groups], second[groups], best[groups])
