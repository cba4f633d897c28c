"""C4.5, with the defaults of Weka's J48: gain ratio, then error-based pruning with raising.

A row whose value is missing goes down every branch, with a share of its weight.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from evohull.arrays import Flags, Floats, Ints, totals
from evohull.baselines.scorer import Matrix, Scorer
from evohull.table.table import Table

_CONFIDENCE = 0.25
_LEAST_ROWS = 2
_Z = NormalDist().inv_cdf(1 - _CONFIDENCE)
_TINY = 1e-6


class _Rows(NamedTuple):
    places: Ints
    weights: Floats


class _Split(NamedTuple):
    column: int
    threshold: float | None  # None for a branch to each level
    gain: float
    ratio: float


@dataclass
class _Node:
    counts: Floats
    split: _Split | None = None
    children: list["_Node"] = field(default_factory=list)

    def nodes(self) -> Iterator["_Node"]:
        yield self
        for child in self.children:
            yield from child.nodes()

    def leaves(self) -> Iterator["_Node"]:
        return (node for node in self.nodes() if not node.children)


def fit_c45(table: Table, is_positive: Flags, seed: int) -> Scorer:
    matrix = Matrix(table)
    learner = _Learner(matrix.of(table), matrix.n_levels, is_positive)
    everyone = _Rows(np.arange(table.n_rows), np.ones(table.n_rows))
    root = learner.grow(everyone)
    _collapse(root)
    learner.prune(root, everyone)

    def score(new: Table) -> Floats:
        chances = np.zeros(new.n_rows)
        _descend(root, matrix.of(new), _Rows(np.arange(new.n_rows), np.ones(new.n_rows)), chances)
        return chances

    return Scorer(score, sum(bool(node.children) for node in root.nodes()))


class _Learner:
    def __init__(self, x: Floats, n_levels: list[int], is_positive: Flags) -> None:
        self._x, self._n_levels, self._y = np.asfortranarray(x), n_levels, is_positive.astype(int)
        self._values = [np.unique(cells) for cells in self._x.T]

    def grow(self, rows: _Rows) -> _Node:
        node = _Node(self._counts(rows))
        if node.counts.sum() >= 2 * _LEAST_ROWS - _TINY and node.counts.min() > _TINY:
            node.split = self._best_split(rows)
        if node.split:
            node.children = list(map(self.grow, self._parts(node.split, rows)))
        return node

    def prune(self, node: _Node, rows: _Rows) -> None:
        """Replace a subtree by a leaf, or by its largest branch, if that should err no more."""
        node.counts = self._counts(rows)
        if not node.split:
            return
        for child, part in zip(node.children, self._parts(node.split, rows), strict=True):
            self.prune(child, part)
        largest = max(reversed(node.children), key=lambda child: round(child.counts.sum(), 6))
        as_tree = sum(_feared_errors(leaf.counts) for leaf in node.leaves())
        as_leaf, as_branch = _feared_errors(node.counts), self._feared_under(largest, rows)
        if as_leaf <= min(as_tree, as_branch) + 0.1 + _TINY:
            node.split, node.children = None, []
        elif as_branch <= as_tree + 0.1 + _TINY:
            node.split, node.children = largest.split, largest.children
            self.prune(node, rows)

    def _feared_under(self, node: _Node, rows: _Rows) -> float:
        if not node.split:
            return _feared_errors(self._counts(rows))
        return sum(map(self._feared_under, node.children, self._parts(node.split, rows)))

    def _best_split(self, rows: _Rows) -> _Split | None:
        """The best gain ratio, among splits whose gain is at least the average."""
        splits = [s for column in range(self._x.shape[1]) if (s := self._split_on(column, rows))]
        # Columns with very many levels do not set the average.
        gains = [s.gain for s in splits if self._n_levels[s.column] < 0.3 * len(self._x)]
        best, least_gain = None, np.mean(gains or [np.inf]) - 1e-3
        for split in splits:
            if split.gain >= least_gain and split.ratio > (best.ratio if best else 0) + _TINY:
                best = split
        return best

    def _split_on(self, column: int, rows: _Rows) -> _Split | None:
        cells, total = self._x[rows.places, column], rows.weights.sum()
        known = ~np.isnan(cells)
        cells, y, weights = cells[known], self._y[rows.places][known], rows.weights[known]
        if n_levels := self._n_levels[column]:
            bags = totals(2 * cells.astype(int) + y, weights, 2 * n_levels).reshape(-1, 2)
            if (bags.sum(axis=1) >= _LEAST_ROWS - _TINY).sum() < 2:
                return None
            gain = (_information(bags.sum(axis=0)) - _information(bags).sum()) / total
            return _Split(column, None, gain, _gain_ratio(gain, bags, total))
        return self._threshold_split(column, cells, y, weights, total)

    def _threshold_split(
        self, column: int, cells: Floats, y: Ints, weights: Floats, total: float
    ) -> _Split | None:
        values, places = np.unique(cells, return_inverse=True)
        running = (
            np.bincount(2 * places + y, weights, 2 * len(values)).reshape(-1, 2).cumsum(axis=0)
        )
        left, right = running[:-1], running[-1:] - running[:-1]
        least = np.clip(0.05 * weights.sum(), _LEAST_ROWS, 25) - _TINY
        is_allowed = (left.sum(axis=1) >= least) & (right.sum(axis=1) >= least)
        allowed = np.flatnonzero(is_allowed & (np.diff(values) > 1e-5))
        if not len(allowed):
            return None
        gains = (
            _information(running[-1]) - _information(left[allowed]) - _information(right[allowed])
        )
        best = allowed[np.argmax(gains > gains.max() - _TINY * total)]
        gain = (gains.max() - np.log2(len(allowed))) / total  # the cost of naming the threshold
        if gain <= _TINY:
            return None
        seen = self._values[column]
        threshold = seen[np.searchsorted(seen, values[best : best + 2].mean() + _TINY, "right") - 1]
        bags = np.stack([left[best], right[best]])
        return _Split(column, threshold, gain, _gain_ratio(gain, bags, total))

    def _parts(self, split: _Split, rows: _Rows) -> list[_Rows]:
        branches = _branches(split, self._x, rows)
        n_branches = self._n_levels[split.column] or 2
        sizes = np.bincount(branches[branches >= 0], rows.weights[branches >= 0], n_branches)
        shares = sizes / sizes.sum() if sizes.any() else np.full(n_branches, 1 / n_branches)
        return _share_out(rows, branches, shares)

    def _counts(self, rows: _Rows) -> Floats:
        return totals(self._y[rows.places], rows.weights, 2)


def _branches(split: _Split, x: Floats, rows: _Rows) -> Ints:
    """Each row's branch, or -1 where its value is missing."""
    cells = x[rows.places, split.column]
    chosen = cells if split.threshold is None else cells > split.threshold
    return np.where(np.isnan(cells), -1, chosen).astype(np.int64)


def _share_out(rows: _Rows, branches: Ints, shares: Floats) -> list[_Rows]:
    parts = []
    for branch, share in enumerate(shares):
        weights = rows.weights * np.where(branches < 0, share, branches == branch)
        parts.append(_Rows(rows.places[weights > 0], weights[weights > 0]))
    return parts


def _descend(node: _Node, x: Floats, rows: _Rows, chances: Floats) -> None:
    if not node.split or not len(rows.places):
        chances[rows.places] += rows.weights * node.counts[1] / max(node.counts.sum(), _TINY)
        return
    sizes = np.array([child.counts.sum() for child in node.children])
    parts = _share_out(rows, _branches(node.split, x, rows), sizes / max(sizes.sum(), _TINY))
    for child, part in zip(node.children, parts, strict=True):
        _descend(child if child.counts.any() else _Node(node.counts), x, part, chances)


def _collapse(node: _Node) -> None:
    """Undo splits that do not lower the training error."""
    if sum(leaf.counts.min() for leaf in node.leaves()) >= node.counts.min() - 1e-3:
        node.split, node.children = None, []
    for child in node.children:
        _collapse(child)


def _information(counts: Floats) -> Floats:
    """Entropy in bits times the total, along the last axis."""
    counts = np.maximum(counts, 0)
    total = counts.sum(axis=-1)
    bits: Floats = (xlogy(total, total) - xlogy(counts, counts).sum(axis=-1)) / np.log(2)
    return bits


def _gain_ratio(gain: float, bags: Floats, total: float) -> float:
    sizes = np.append(bags.sum(axis=1), total - bags.sum())
    spread = float(_information(sizes)) / total
    return gain / spread if spread > _TINY else 0.0


def _feared_errors(counts: Floats) -> float:
    """The upper confidence limit on a leaf's errors."""
    n, errors = float(counts.sum()), float(counts.min())
    if n < _TINY:
        return 0.0
    if errors >= 1:
        return errors + _margin(n, errors)
    if_none = n * (1 - _CONFIDENCE ** (1 / n))
    return float(errors + if_none + errors * (_margin(n, 1) - if_none))


def _margin(n: float, errors: float) -> float:
    if errors + 0.5 >= n:
        return max(n - errors, 0.0)
    rate, z2 = (errors + 0.5) / n, _Z**2 / n
    limit = (rate + z2 / 2 + (z2 * (rate - rate**2 + z2 / 4)) ** 0.5) / (1 + z2)
    return float(limit * n - errors)
