"""The best test for one place in a tree, from histograms of the rows that the place decides.

A bin's two rates share one integer, in fixed point, so that a row costs a single addition.
"""

from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from evohull.arrays import Floats, Ints, Words
from evohull.runtime.compiling import helper, inline
from evohull.runtime.random import below
from evohull.search.core import trees
from evohull.search.core.binning import MAX_BINS, Codes
from evohull.search.core.bitrows import BitRows
from evohull.search.core.catalogue import ALWAYS, NEVER, Tests, sum_passing
from evohull.search.core.machine import Machine, row_of, run, write_step
from evohull.search.core.scoring import weigh_tree
from evohull.search.core.vectors import count_ones, lowest_one
from evohull.search.guided.archive import SCALE, loss
from evohull.search.guided.prices import Prices, price
from evohull.search.guided.tuning import SCANNED_COLUMNS, SCANNED_ROWS

_ONE = 2**27  # a rate of 1, with room for a sample's sums to overshoot


class Scanner(NamedTuple):
    codes: Codes  # a row for each bit of the layout
    prices: Prices
    n_bins: Ints  # by column
    columns: Ints  # those under scan
    histograms: Ints  # by scanned column and bin: what it adds to the FPR, and to the TPR

    @classmethod
    def of(cls, codes: Codes, prices: Prices, n_bins: Ints) -> "Scanner":
        histograms = np.zeros((SCANNED_COLUMNS, MAX_BINS + 6), dtype=np.int64)
        return cls(codes, prices, n_bins, np.zeros(SCANNED_COLUMNS, dtype=np.int64), histograms)


@helper
def fill_best(
    tree: Ints,
    at: int,
    aim: Floats,
    scanner: Scanner,
    tests: Tests,
    rows: BitRows,
    machine: Machine,
    random: Words,
) -> tuple[float, float]:
    """Give the node at `at` the test, among the scanner's columns, that serves `aim` best.

    Returns the tree's FPR and TPR with it.
    """
    best, least = trees.argument_of(tree[at]), np.inf
    base = _keep_outcome(tree, at, NEVER, machine.kept, rows, machine)
    full = _keep_outcome(tree, at, ALWAYS, machine.kept + rows.n_words, rows, machine)
    _fill_histograms(scanner, rows, machine, random)
    for slot in range(len(scanner.columns)):
        column, up_to = scanner.columns[slot], scanner.histograms[slot]
        total = 0
        for code in range(scanner.n_bins[column] + 1):
            total += up_to[code]
            up_to[code] = total
        for test, value in _best_each_way(column, up_to, base, full, aim, scanner.prices, tests):
            if value < least:
                tree[at] = trees.with_argument(tree[at], test)
                value += aim[SCALE] * (price(tree, scanner.prices) - scanner.prices.by_test[test])
                if value < least:
                    best, least = test, value
    tree[at] = trees.with_argument(tree[at], best)
    without, with_test = machine.kept, machine.kept + rows.n_words
    write_step(machine.steps, 0, machine.scratch, row_of(rows, best), with_test, without)
    negatives, positives = run(1, machine.scratch, rows, machine)
    return negatives / rows.totals[0], positives / rows.totals[1]


@inline
def _best_each_way(
    column: int,
    up_to: Ints,
    base: tuple[float, float],
    full: tuple[float, float],
    aim: Floats,
    prices: Prices,
    tests: Tests,
) -> tuple[tuple[int, float], tuple[int, float]]:
    """The column's best test and the best opposite of one, each with its loss and own price."""
    straight = negated = (NEVER, np.inf)
    for pair in range(tests.starts[column], tests.starts[column + 1]):
        fpr, tpr = _rates_in(sum_passing(up_to, tests, pair))
        value = loss(aim, base[0] + fpr, 1 - base[1] - tpr) + aim[SCALE] * prices.by_test[2 * pair]
        if value < straight[1]:
            straight = 2 * pair, value
        value = loss(aim, full[0] - fpr, 1 - full[1] + tpr)
        value += aim[SCALE] * prices.by_test[2 * pair + 1]
        if value < negated[1]:
            negated = 2 * pair + 1, value
    return straight, negated


@inline
def _keep_outcome(
    tree: Ints, at: int, constant: int, kept: int, rows: BitRows, machine: Machine
) -> tuple[float, float]:
    """Keep the rows that the tree flags with `constant` at `at`, and return their rates."""
    tree[at] = trees.with_argument(tree[at], constant)
    return weigh_tree(tree, kept, rows, machine)


@inline
def _fill_histograms(scanner: Scanner, rows: BitRows, machine: Machine, random: Words) -> None:
    """Sum, by bin, what each deciding row adds to the rates if it passes. Many are sampled."""
    without, with_test = rows.bits[machine.kept :], rows.bits[machine.kept + rows.n_words :]
    n_deciding = 0
    for word in range(rows.n_words):
        n_deciding += int(np.int64(count_ones(without[word] ^ with_test[word])))
    for slot in range(len(scanner.columns)):
        for code in range(scanner.n_bins[scanner.columns[slot]] + 1):
            scanner.histograms[slot, code] = 0
    stride = 1 + n_deciding // SCANNED_ROWS
    scales = _ONE * stride / rows.totals[0], _ONE * stride / rows.totals[1]
    for word in range(below(random, stride), rows.n_words, stride):
        fpr, tpr = rows.weights[0, word] * scales[0], rows.weights[1, word] * scales[1]
        rates = (int(fpr + 0.5) << 32) + int(tpr + 0.5)
        _add_rows(scanner, word, with_test[word] & ~without[word], rates)
        _add_rows(scanner, word, without[word] & ~with_test[word], -rates)


@inline
def _add_rows(scanner: Scanner, word: int, members: np.uint64, rates: int) -> None:
    columns = to_fixed_tuple(scanner.columns, SCANNED_COLUMNS)  # which stays in registers
    while members:
        codes = scanner.codes[np.uint64(64 * word + lowest_one(members))]
        members &= members - np.uint64(1)
        for slot in range(SCANNED_COLUMNS):
            scanner.histograms[slot, codes[np.uint64(columns[slot])]] += rates


@inline
def _rates_in(packed: int) -> tuple[float, float]:
    tpr = packed << 32 >> 32
    return (packed - tpr >> 32) / _ONE, tpr / _ONE
