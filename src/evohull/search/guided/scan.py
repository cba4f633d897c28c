"""The best test for one place in a tree, from histograms of the rows that the place decides."""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Flags, Floats, Ints, Words
from evohull.runtime.compiling import helper, inline
from evohull.runtime.random import below
from evohull.search.core import trees
from evohull.search.core.binning import MAX_BINS, Codes
from evohull.search.core.bitrows import BitRows
from evohull.search.core.catalogue import ALWAYS, NEVER, Tests, sum_passing
from evohull.search.core.machine import Machine
from evohull.search.core.scoring import weigh_tree
from evohull.search.core.vectors import count_ones, lowest_one
from evohull.search.guided.archive import loss


class Scanner(NamedTuple):
    codes: Codes  # a row for each bit of the layout
    allowed: Flags  # by test
    n_bins: Ints  # by column
    most_rows: int
    columns: Ints  # those under scan
    histograms: Floats  # by scanned column and bin: what it adds to the FPR, and to the TPR

    @classmethod
    def of(
        cls, codes: Codes, allowed: Flags, n_bins: Ints, most_rows: int, width: int
    ) -> "Scanner":
        histograms = np.zeros((width, MAX_BINS + 6, 2))
        return cls(codes, allowed, n_bins, most_rows, np.zeros(width, dtype=np.int64), histograms)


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
) -> None:
    """Give the node at `at` the test, among the scanner's columns, that serves `aim` best."""
    best, least = trees.argument_of(tree[at]), np.inf
    base = _keep_outcome(tree, at, NEVER, machine.kept, rows, machine)
    full = _keep_outcome(tree, at, ALWAYS, machine.kept + rows.n_words, rows, machine)
    _fill_histograms(scanner, rows, machine, random)
    for slot in range(len(scanner.columns)):
        column, up_to = scanner.columns[slot], scanner.histograms[slot]
        for code in range(1, scanner.n_bins[column] + 1):
            up_to[code, 0] += up_to[code - 1, 0]
            up_to[code, 1] += up_to[code - 1, 1]
        for pair in range(tests.starts[column], tests.starts[column + 1]):
            more_fpr = sum_passing(up_to, tests, pair, 0)
            more_tpr = sum_passing(up_to, tests, pair, 1)
            for negated in range(2):
                fpr = full[0] - more_fpr if negated else base[0] + more_fpr
                tpr = full[1] - more_tpr if negated else base[1] + more_tpr
                value = loss(aim, fpr, 1 - tpr)
                if value < least and scanner.allowed[2 * pair + negated]:
                    best, least = 2 * pair + negated, value
    tree[at] = trees.with_argument(tree[at], best)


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
            scanner.histograms[slot, code, 0] = scanner.histograms[slot, code, 1] = 0
    stride = 1 + n_deciding // scanner.most_rows
    scales = stride / rows.totals[0], stride / rows.totals[1]
    for word in range(below(random, stride), rows.n_words, stride):
        fpr, tpr = rows.weights[0, word] * scales[0], rows.weights[1, word] * scales[1]
        _add_rows(scanner, word, with_test[word] & ~without[word], fpr, tpr)
        _add_rows(scanner, word, without[word] & ~with_test[word], -fpr, -tpr)


@inline
def _add_rows(scanner: Scanner, word: int, members: np.uint64, fpr: float, tpr: float) -> None:
    while members:
        codes = scanner.codes[64 * word + lowest_one(members)]
        members &= members - np.uint64(1)
        for slot in range(len(scanner.columns)):
            sums = scanner.histograms[slot, codes[np.uint64(scanner.columns[slot])]]
            sums[0], sums[1] = sums[0] + fpr, sums[1] + tpr
