"""One regression tree, grown breadth first on each row's gradient and curvature.

A leaf's value is its rows' gradient over their curvature. With weighted labels and weights in
their place, that is the share of positives, and the gain is Gini's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Floats, Ints, Words
from evohull.runtime.compiling import helper, inline
from evohull.runtime.random import below
from evohull.search.core.binning import Codes

# A node. A row goes to CHILD, or to the node after it if its code is at least THRESHOLD. A leaf is
# its own child, and no code reaches its threshold.
COLUMN, THRESHOLD, CHILD = range(3)
_NO_SPLIT = 256
_START, _STOP, _DEPTH = range(3)  # a node's rows, as a run of `Work.rows`, and its depth
_GRADIENT, _CURVATURE, _COUNT = range(3)

Nodes = NDArray[np.int32]


class Growth(NamedTuple):
    max_depth: int
    min_leaf: int  # rows
    n_tried: int  # columns, for each split
    is_random: bool  # whether each column offers a random threshold, or its best
    ridge: float


class Work(NamedTuple):
    rows: Ints
    columns: Ints
    runs: Ints  # by node
    histogram: Floats
    gains: Floats  # by column, summed over all the splits made
    random: Words

    @classmethod
    def sized(cls, codes: Codes, n_nodes: int, random: Words) -> "Work":
        n_columns, n_rows = codes.shape
        runs, histogram = np.zeros((n_nodes, 3), dtype=np.int64), np.zeros((_NO_SPLIT, 3))
        gains = np.zeros(n_columns)
        return cls(np.arange(n_rows), np.arange(n_columns), runs, histogram, gains, random)


@helper
def grow(
    nodes: Nodes,
    values: Floats,
    codes: Codes,
    targets: Floats,
    n_rows: int,
    growth: Growth,
    work: Work,
) -> None:
    """On the first `n_rows` of `work.rows`. `targets` has each row's gradient and curvature."""
    runs, n_nodes, at = work.runs, 1, 0
    runs[0, _START], runs[0, _STOP], runs[0, _DEPTH] = 0, n_rows, 0
    while at < n_nodes:
        start, stop, depth = runs[at, _START], runs[at, _STOP], runs[at, _DEPTH]
        rows = work.rows[start:stop]
        whole, is_pure = _sums(rows, targets)
        values[at] = whole[_GRADIENT] / (whole[_CURVATURE] + growth.ridge)
        column, threshold, child = 0, _NO_SPLIT, at
        has_room = depth < growth.max_depth and n_nodes + 2 <= len(nodes)
        if has_room and not is_pure and len(rows) >= 2 * growth.min_leaf:
            column, threshold = _best_split(rows, whole, codes, targets, growth, work)
        if threshold != _NO_SPLIT:
            child, middle = n_nodes, start + _partition(rows, codes[column], threshold)
            runs[child, _START], runs[child, _STOP] = start, middle
            runs[child + 1, _START], runs[child + 1, _STOP] = middle, stop
            runs[child, _DEPTH] = runs[child + 1, _DEPTH] = depth + 1
            n_nodes += 2
        nodes[at, COLUMN], nodes[at, THRESHOLD], nodes[at, CHILD] = column, threshold, child
        at += 1


@inline
def shuffle_in(items: Ints, place: int, random: Words) -> int:
    """Swap a random one of the items from `place` on into that place, and return it."""
    other = place + below(random, len(items) - place)
    items[place], items[other] = items[other], items[place]
    item: int = items[place]
    return item


@inline
def _sums(rows: Ints, targets: Floats) -> tuple[tuple[float, float, float], bool]:
    """The rows' gradient, curvature and count, and whether they all ask for the same value."""
    gradient = curvature = 0.0
    first, is_pure = targets[rows[0]], True
    for row in rows:
        own = targets[np.uint64(row)]
        gradient, curvature = gradient + own[_GRADIENT], curvature + own[_CURVATURE]
        is_pure &= own[_GRADIENT] * first[_CURVATURE] == first[_GRADIENT] * own[_CURVATURE]
    return (gradient, curvature, float(len(rows))), is_pure


@inline
def _best_split(
    rows: Ints,
    whole: tuple[float, float, float],
    codes: Codes,
    targets: Floats,
    growth: Growth,
    work: Work,
) -> tuple[int, int]:
    """A column that is constant on the rows does not count as tried."""
    best, most, n_tried = (0, _NO_SPLIT), 1e-12, 0
    for place in range(len(work.columns)):
        column = shuffle_in(work.columns, place, work.random)
        low, high = _code_range(rows, codes[column])
        if low == high:
            continue
        if growth.is_random:
            threshold = low + 1 + below(work.random, high - low)
            gain = _gain(_sums_below(rows, codes[column], threshold, targets), whole, growth)
        else:
            _fill_histogram(work.histogram, low, high, rows, codes[column], targets)
            threshold, gain = _best_threshold(work.histogram, low, high, whole, growth)
        if gain > most:
            best, most = (column, threshold), gain
        n_tried += 1
        if n_tried == growth.n_tried:
            break
    work.gains[best[0]] += most
    return best


@inline
def _code_range(rows: Ints, codes: Codes) -> tuple[int, int]:
    low, high = _NO_SPLIT, 0
    for row in rows:
        code = int(codes[np.uint64(row)])
        low, high = min(low, code), max(high, code)
    return low, high


@inline
def _sums_below(
    rows: Ints, codes: Codes, threshold: int, targets: Floats
) -> tuple[float, float, float]:
    gradient = curvature = count = 0.0
    for row in rows:
        is_below = np.float64(codes[np.uint64(row)] < threshold)
        gradient += is_below * targets[np.uint64(row), _GRADIENT]
        curvature += is_below * targets[np.uint64(row), _CURVATURE]
        count += is_below
    return gradient, curvature, count


@inline
def _fill_histogram(
    histogram: Floats, low: int, high: int, rows: Ints, codes: Codes, targets: Floats
) -> None:
    for code in range(low, high + 1):
        histogram[code, _GRADIENT] = histogram[code, _CURVATURE] = histogram[code, _COUNT] = 0
    for row in rows:
        sums = histogram[codes[np.uint64(row)]]
        sums[_GRADIENT] += targets[np.uint64(row), _GRADIENT]
        sums[_CURVATURE] += targets[np.uint64(row), _CURVATURE]
        sums[_COUNT] += 1


@inline
def _best_threshold(
    histogram: Floats, low: int, high: int, whole: tuple[float, float, float], growth: Growth
) -> tuple[int, float]:
    best, most, lower = _NO_SPLIT, 0.0, (0.0, 0.0, 0.0)
    for code in range(low, high):
        sums = histogram[code]
        lower = lower[0] + sums[0], lower[1] + sums[1], lower[2] + sums[2]
        gain = _gain(lower, whole, growth)
        if gain > most:
            best, most = code + 1, gain
    return best, most


@inline
def _gain(
    lower: tuple[float, float, float], whole: tuple[float, float, float], growth: Growth
) -> float:
    if min(lower[_COUNT], whole[_COUNT] - lower[_COUNT]) < growth.min_leaf:
        return 0.0
    upper = whole[_GRADIENT] - lower[_GRADIENT], whole[_CURVATURE] - lower[_CURVATURE]
    return (
        lower[_GRADIENT] ** 2 / (lower[_CURVATURE] + growth.ridge)
        + upper[_GRADIENT] ** 2 / (upper[_CURVATURE] + growth.ridge)
        - whole[_GRADIENT] ** 2 / (whole[_CURVATURE] + growth.ridge)
    )


@inline
def _partition(rows: Ints, codes: Codes, threshold: int) -> int:
    """Move the rows below the threshold to the front. Returns their count."""
    n_below = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[place], rows[n_below] = rows[n_below], row
        n_below += codes[np.uint64(row)] < threshold
    return n_below
