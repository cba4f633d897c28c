"""One tree, grown breadth first on each row's gradient and curvature.

A leaf's value is its rows' gradient over their curvature. Each row's gradient goes to one output.
With an output for each class, and the row's weight as both, the gain is Gini's.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Floats, Ints, Words
from evohull.runtime.compiling import helper, inline
from evohull.runtime.random import below, shuffle_in
from evohull.search.core.binning import Codes

# A node. A row goes to CHILD, or to the node after it if its code is at least THRESHOLD. A leaf is
# its own child, and no code reaches its threshold. OUTPUT is the one with the most gradient.
COLUMN, THRESHOLD, CHILD, OUTPUT = range(4)
_NO_SPLIT = 256
_START, _STOP, _DEPTH = range(3)  # a node's rows, as a run of `Work.rows`, and its depth
_COUNT, _CURVATURE, _GRADIENT = range(3)  # some rows' sums. A gradient for each output comes last

Nodes = NDArray[np.int32]


class Targets(NamedTuple):
    gradients: Floats
    curvatures: Floats
    outputs: Codes


class Growth(NamedTuple):
    max_depth: int
    min_leaf: int  # rows
    n_tried: int  # columns, for each split
    is_random: bool  # whether each column offers a random threshold, or its best
    ridge: float

    def most_nodes(self, n_rows: int) -> int:
        return int(min(2 ** (self.max_depth + 1), 2 * n_rows // self.min_leaf + 1))


class Work(NamedTuple):
    rows: Ints
    spare: Ints
    columns: Ints
    tops: Codes  # each column's highest code
    runs: Ints  # by node
    histogram: Floats  # sums by code; all zero between uses
    whole: Floats  # the sums of a node's rows
    lower: Floats  # and of those below a threshold
    gains: Floats  # by column, summed over all the splits made
    random: Words

    @classmethod
    def sized(cls, codes: Codes, rows: Ints, n_nodes: int, n_outputs: int, random: Words) -> "Work":
        n_columns, width = len(codes), _GRADIENT + n_outputs
        runs, histogram = np.zeros((n_nodes, 3), dtype=np.int64), np.zeros((_NO_SPLIT, width))
        sums = np.zeros(width), np.zeros(width), np.zeros(n_columns)
        columns, tops = np.arange(n_columns), codes.max(axis=1)
        return cls(rows.copy(), rows.copy(), columns, tops, runs, histogram, *sums, random)


@helper
def grow(
    nodes: Nodes,
    values: Floats,
    codes: Codes,
    targets: Targets,
    n_rows: int,
    growth: Growth,
    work: Work,
) -> int:
    """On the first `n_rows` of `work.rows`, and on `work.columns`. Returns the number of nodes."""
    runs, n_nodes, at = work.runs, 1, 0
    runs[0, _START], runs[0, _STOP], runs[0, _DEPTH] = 0, n_rows, 0
    while at < n_nodes:
        start, stop, depth = runs[at, _START], runs[at, _STOP], runs[at, _DEPTH]
        rows = work.rows[start:stop]
        _sum_below(work.whole, rows, codes[0], _NO_SPLIT, targets)
        output = _largest(work.whole[_GRADIENT:])
        values[at] = work.whole[_GRADIENT + output] / (work.whole[_CURVATURE] + growth.ridge)
        column, threshold, child = 0, _NO_SPLIT, at
        has_room = depth < growth.max_depth and n_nodes + 2 <= len(nodes)
        if has_room and len(rows) >= 2 * growth.min_leaf and not _is_pure(rows, targets):
            column, threshold = _best_split(rows, codes, targets, growth, work)
        if threshold != _NO_SPLIT:
            child, middle = n_nodes, start + _partition(rows, codes[column], threshold, work.spare)
            runs[child, _START], runs[child, _STOP] = start, middle
            runs[child + 1, _START], runs[child + 1, _STOP] = middle, stop
            runs[child, _DEPTH] = runs[child + 1, _DEPTH] = depth + 1
            n_nodes += 2
        node = nodes[at]
        node[COLUMN], node[THRESHOLD], node[CHILD], node[OUTPUT] = column, threshold, child, output
        at += 1
    return n_nodes


@inline
def _largest(values: Floats) -> int:
    best = 0
    for place in range(1, len(values)):
        best = place if values[place] > values[best] else best
    return best


@inline
def _is_pure(rows: Ints, targets: Targets) -> bool:
    """Whether the rows all ask for the same value of the same output."""
    gradients, curvatures, outputs = targets
    first = rows[0]
    for row in rows:
        differs = gradients[row] * curvatures[first] != gradients[first] * curvatures[row]
        if differs or outputs[row] != outputs[first]:
            return False
    return True


@inline
def _best_split(
    rows: Ints, codes: Codes, targets: Targets, growth: Growth, work: Work
) -> tuple[int, int]:
    """A column that is constant on the rows does not count as tried."""
    best, most, n_tried = (0, _NO_SPLIT), 1e-12, 0
    for place in range(len(work.columns)):
        column = shuffle_in(work.columns, place, work.random)
        low, high = _code_range(rows, codes[column], work.tops[column])
        if low == high:
            continue
        if growth.is_random or high == low + 1:
            threshold = low + 1 + below(work.random, high - low)
            _sum_below(work.lower, rows, codes[column], threshold, targets)
            gain = _gain(work, growth)
        else:
            _fill_histogram(work.histogram, rows, codes[column], targets)
            threshold, gain = _best_threshold(low, high, growth, work)
        if gain > most:
            best, most = (column, threshold), gain
        n_tried += 1
        if n_tried == growth.n_tried:
            break
    work.gains[best[0]] += most
    return best


@inline
def _code_range(rows: Ints, codes: Codes, top: int) -> tuple[int, int]:
    low, high = _NO_SPLIT, 0
    for row in rows:
        code = int(codes[np.uint64(row)])
        low, high = min(low, code), max(high, code)
        if high - low == top:
            break
    return low, high


@helper
def _sum_below(sums: Floats, rows: Ints, codes: Codes, threshold: int, targets: Targets) -> None:
    """It is quickest if rows with the same output come together."""
    by_output, output = sums[_GRADIENT:], targets.outputs[rows[0]]
    for place in range(len(by_output)):
        by_output[place] = 0
    count = curvature = gradient = 0.0
    for row in rows:
        at = np.uint64(row)
        if targets.outputs[at] != output:
            by_output[output] += gradient
            gradient, output = 0.0, targets.outputs[at]
        is_below = np.float64(codes[at] < threshold)
        count += is_below
        curvature += is_below * targets.curvatures[at]
        gradient += is_below * targets.gradients[at]
    by_output[output] += gradient
    sums[_COUNT], sums[_CURVATURE] = count, curvature


@inline
def _fill_histogram(histogram: Floats, rows: Ints, codes: Codes, targets: Targets) -> None:
    for row in rows:
        at = np.uint64(row)
        sums = histogram[codes[at]]
        sums[_COUNT] += 1
        sums[_CURVATURE] += targets.curvatures[at]
        sums[np.uint64(_GRADIENT) + targets.outputs[at]] += targets.gradients[at]


@inline
def _best_threshold(low: int, high: int, growth: Growth, work: Work) -> tuple[int, float]:
    """Midway between the codes that it parts. It leaves the histogram empty."""
    best, most, previous = _NO_SPLIT, 0.0, low
    for place in range(len(work.lower)):
        work.lower[place] = 0
    for code in range(low, high + 1):
        sums = work.histogram[code]
        if sums[_COUNT]:
            gain = _gain(work, growth)
            if gain > most:
                best, most = (previous + code) // 2 + 1, gain
            for place in range(len(sums)):
                work.lower[place] += sums[place]
                sums[place] = 0
            previous = code
    return best, most


@inline
def _gain(work: Work, growth: Growth) -> float:
    """Of parting the rows of `work.lower` from the others."""
    lower, whole = work.lower, work.whole
    if min(lower[_COUNT], whole[_COUNT] - lower[_COUNT]) < growth.min_leaf:
        return 0.0
    of_lower = of_upper = of_whole = 0.0
    for place in range(_GRADIENT, len(whole)):
        of_lower += lower[place] ** 2
        of_upper += (whole[place] - lower[place]) ** 2
        of_whole += whole[place] ** 2
    gain: float = (
        of_lower / (lower[_CURVATURE] + growth.ridge)
        + of_upper / (whole[_CURVATURE] - lower[_CURVATURE] + growth.ridge)
        - of_whole / (whole[_CURVATURE] + growth.ridge)
    )
    return gain


@inline
def _partition(rows: Ints, codes: Codes, threshold: int, spare: Ints) -> int:
    """Move the rows below the threshold to the front, in their order. Returns their count."""
    n_below = 0
    for place in range(len(rows)):
        row = rows[place]
        rows[np.uint64(n_below)] = spare[np.uint64(place - n_below)] = row
        n_below += codes[np.uint64(row)] < threshold
    for place in range(n_below, len(rows)):
        rows[place] = spare[place - n_below]
    return n_below
