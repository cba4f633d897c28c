"""Every test computed once, as a row of bits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Ints, Words
from evohull.runtime.compiling import helper, kernel
from evohull.search.core.binning import MAX_BINS, MISSING_BIN, Codes
from evohull.search.core.catalogue import HIGH, LOW, WITH_MISSING, Tests
from evohull.search.core.layout import PADDING, Layout
from evohull.search.core.vectors import BLOCK

TILE = 256  # words of each row that are worked on at once, so that partial results stay in cache
SCRATCH_TILES = 144  # for each worker
KEPT_ROWS = 2  # for each worker


class BitRows(NamedTuple):
    """One aligned array: each worker's scratch tiles, then their kept rows, then the tests."""

    bits: Words
    weights: NDArray[np.uint32]
    n_words: int
    first_row: int  # the offset at which tiles end and whole rows begin
    first_test: int
    totals: tuple[float, float]

    @classmethod
    def build(cls, tests: Tests, codes: Codes, layout: Layout, n_workers: int = 1) -> "BitRows":
        n_words = len(layout.rows) // 64
        first_row = n_workers * SCRATCH_TILES * min(TILE, n_words)
        first_test = first_row + n_workers * KEPT_ROWS * n_words
        bits = _aligned(first_test + 2 * len(tests.pairs) * n_words)
        rows = bits[first_test:].reshape(-1, n_words)
        rows[0] = 0
        rows[1] = np.packbits(layout.rows != PADDING, bitorder="little").view("<u8")
        up_to = np.empty((MAX_BINS + 3, n_words), dtype=np.uint64)
        _fill_tests(rows, tests.pairs, tests.starts, codes, layout.rows, up_to)
        return cls(bits, layout.weights, n_words, first_row, first_test, layout.totals)


def affordable_bins(n_rows: int, n_columns: int, most: int, budget_bytes: int = 2**29) -> int:
    """As many bins as keep the bit rows within the budget, but at least a few."""
    return max(8, min(most, 4 * budget_bytes // (n_rows * n_columns)))


def _aligned(size: int) -> Words:
    spare = np.empty(size + BLOCK, dtype=np.uint64)
    start = -spare.ctypes.data % (8 * BLOCK) // 8
    return spare[start : start + size]


@kernel
def _fill_tests(
    out: Words, pairs: Ints, starts: Ints, codes: Codes, rows: Ints, up_to: Words
) -> None:
    everyone = out[1]
    for column in range(len(codes)):
        n_bins = 0
        for pair in range(starts[column], starts[column + 1]):
            n_bins = max(n_bins, pairs[pair, HIGH])
        _mark_bins(up_to, n_bins, codes[column], rows)
        for pair in range(starts[column], starts[column + 1]):
            before, through = up_to[pairs[pair, LOW] - 1], up_to[pairs[pair, HIGH] - 1]
            missing = up_to[MISSING_BIN] if pairs[pair, WITH_MISSING] else out[0]
            passing, failing = out[2 * pair], out[2 * pair + 1]
            for word in range(len(everyone)):
                passing[word] = through[word] & ~before[word] | missing[word]
                failing[word] = everyone[word] & ~passing[word]


@helper
def _mark_bins(up_to: Words, n_bins: int, codes: Codes, rows: Ints) -> None:
    """Set `up_to[b]` to the rows in bins 0 to b, for each b below `n_bins`."""
    n_words = up_to.shape[1]
    for code in range(n_bins):
        for word in range(n_words):
            up_to[code, word] = 0
    for bit in range(len(rows)):
        if rows[bit] != PADDING:
            up_to[codes[rows[bit]], bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
    for code in range(1, n_bins):
        lower, upper = up_to[code - 1], up_to[code]
        for word in range(n_words):
            upper[word] |= lower[word]
