"""Rows packed into bits, on which trees can be measured."""

from functools import cached_property

import numpy as np

from evohull.arrays import Flags, Floats, Ints, Words
from evohull.runtime.compiling import kernel
from evohull.search.core.binning import Codes
from evohull.search.core.bitrows import BitRows
from evohull.search.core.catalogue import Catalogue
from evohull.search.core.layout import PADDING, Layout, are_counted_exactly
from evohull.search.core.machine import Machine
from evohull.search.core.scoring import weigh_tree

N_WORKERS = 2  # that may search one set of rows at once, each with its own scratch space
_MANY_ROWS = 2**13
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class PackedRows:
    """Rows as bits. `chances` are of being positive: 0 or 1 for real rows, or a teacher's."""

    def __init__(
        self, catalogue: Catalogue, codes: Codes, chances: Floats, weights: Floats
    ) -> None:
        self.codes, self.chances, self.weights = codes, chances, weights
        self._twins = None
        if ((chances == 0) | (chances == 1)).all():
            # Only rates matter, so each class may have its own unit, which keeps the rows short.
            is_positive = chances == 1
            units = [weights[side].min(initial=np.inf) for side in (~is_positive, is_positive)]
            relative = weights / np.take(units, is_positive)
            self._twins = _twins(codes, is_positive, relative)
            self.layout = Layout.of_labels(is_positive, relative, self._twins)
        else:
            self.layout = Layout.of_chances(chances, weights)
        self.rows = BitRows.build(catalogue.tests, codes, self.layout, N_WORKERS)
        self._catalogue = catalogue

    def rates(self, forest: Ints) -> Floats:
        """Each tree's FPR and TPR."""
        return self._measure(forest, 0)[0]

    def flags(self, forest: Ints) -> Flags:
        """For each tree, which rows it flags."""
        words = self._measure(forest, len(forest))[1].astype("<u8", copy=False)
        bits = np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").view(bool)
        return bits.take(self.bit_of_row, axis=1)

    @cached_property
    def bit_of_row(self) -> Ints:
        places = np.zeros(len(self.chances) + 1, dtype=np.int64)
        places[self.layout.rows] = np.arange(len(self.layout.rows))
        return places[:PADDING] if self._twins is None else places[self._twins]

    @property
    def class_weights(self) -> Floats:
        """Of all the negatives, and of all the positives."""
        weights: Floats = np.stack([1 - self.chances, self.chances]) @ self.weights
        return weights

    @cached_property
    def row_shares(self) -> Floats:
        """For each word, the share of all the weight that one of its rows has."""
        prevalence = self.weights @ self.chances / self.weights.sum()
        shares: Floats = (
            np.array([1 - prevalence, prevalence]) / self.rows.totals @ self.rows.weights
        )
        return shares

    @cached_property
    def codes_by_bit(self) -> Codes:
        return np.ascontiguousarray(self.codes.T)[self.layout.rows]

    @cached_property
    def column_draws(self) -> Ints:
        """Every column with tests at least once, and those that say more on their own oftener."""
        columns = self._catalogue.tests.columns
        positive, negative = self.weights * self.chances, self.weights * (1 - self.chances)
        lean = positive / max(positive.sum(), 1e-300) - negative / max(negative.sum(), 1e-300)
        strength = np.array(
            [np.abs(np.bincount(self.codes[column], lean).cumsum()).max() for column in columns]
        )
        shares = strength**2 / max((strength**2).sum(), 1e-300)
        return np.repeat(columns, 1 + (2 * len(columns) * shares).astype(np.int64))

    def _measure(self, forest: Ints, n_kept: int) -> tuple[Floats, Words]:
        rates, words = np.empty((len(forest), 2)), np.empty((n_kept, self.rows.n_words), np.uint64)
        _measure_trees(rates, words, forest, self.rows, Machine.on(self.rows))
        return rates, words


def _twins(codes: Codes, is_positive: Flags, weights: Floats) -> Ints | None:
    """For each row, the first with the same bins and class; or None if merging would not pay."""
    n_rows = len(weights)
    if n_rows < _MANY_ROWS or weights.sum() > 2**30 or not are_counted_exactly(weights):
        return None
    keys = is_positive.astype(np.uint64)
    for column in codes:
        keys = keys * _HASH_FACTOR + column
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return first[places] if 2 * len(first) < n_rows else None


@kernel
def _measure_trees(
    rates: Floats, flags: Words, forest: Ints, rows: BitRows, machine: Machine
) -> None:
    """Fill in each tree's FPR and TPR and, for as many trees as `flags` has room, its bits."""
    for member in range(len(forest)):
        rates[member, 0], rates[member, 1] = weigh_tree(forest[member], machine.kept, rows, machine)
        if member < len(flags):
            for word in range(rows.n_words):
                flags[member, word] = rows.bits[machine.kept + word]
