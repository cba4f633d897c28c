"""Identical rows: one observation entered again, or separate ones that happen to agree?

Oversampled or doubled rows must stay on one side of every split, or they vouch for each other.
But in a table of a few flags every row has twins by nature, and keeping those together would hold
out whole patterns, from which nothing can be learnt.
"""

from typing import NamedTuple

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, Ints, Words, totals

_LARGEST_COUNT = 10  # whole-number weights up to this are the same as copies
_FEW_PATTERNS = 30
_PLAUSIBLE = 30  # times the copies that independent columns would give
_STANDS_OUT = 10  # times the copies of its class's typical row; oversampling is even


class Copies(NamedTuple):
    """The rows in an order that depends only on their content, as runs of identical rows."""

    order: Ints
    starts: Ints  # of the runs
    keys: Words  # of each run
    counts: Ints  # the observations that each row in `order` may stand for
    is_natural: Flags  # for each run, whether its rows are separate observations

    @classmethod
    def of(
        cls, columns: list[AnyArray], classes: AnyArray, weights: Floats | None = None
    ) -> "Copies":
        keys = _row_keys([classes.astype(np.float64), *columns])
        order = np.argsort(keys)
        keys = keys[order]
        starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
        counts = _counts(np.ones(len(keys)) if weights is None else weights[order], len(starts))
        sizes = np.add.reduceat(counts, starts)
        return cls(
            order, starts, keys[starts], counts, _natural(columns, classes, order[starts], sizes)
        )

    def by_row(self, values: AnyArray) -> AnyArray:
        """Each run's value, for each of its rows in `order`."""
        return np.repeat(values, np.diff(self.starts, append=len(self.order)))

    def observations(self) -> Ints:
        """For each given row, the first row of the same observation."""
        firsts = self.by_row(np.minimum.reduceat(self.order, self.starts))
        numbers = np.empty_like(self.order)
        numbers[self.order] = np.where(self.by_row(self.is_natural), self.order, firsts)
        return numbers


def _row_keys(columns: list[AnyArray]) -> Words:
    keys = np.zeros(len(columns[0]), dtype=np.uint64)
    for cells in columns:
        canonical = np.add(cells, 0.0, dtype=np.float64)  # no negative zero
        canonical[np.isnan(canonical)] = np.nan  # and one spelling of NaN
        keys ^= canonical.view(np.uint64)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            keys ^= keys >> np.uint64(32)
            keys *= np.uint64(multiplier)
    return keys


def _counts(weights: Floats, n_runs: int) -> Ints:
    """Large whole numbers are stakes, such as money, unless the table could be one of counts."""
    if (weights % 1).any() or (weights.max() > _LARGEST_COUNT and n_runs < len(weights)):
        return np.ones(len(weights), dtype=np.int64)
    return np.minimum(weights, _LARGEST_COUNT).astype(np.int64)


def _natural(columns: list[AnyArray], classes: AnyArray, examples: Ints, sizes: Ints) -> Flags:
    if len(sizes) < _FEW_PATTERNS or sizes.max() == 1:
        return np.full(len(sizes), len(sizes) < _FEW_PATTERNS)
    labels = classes[examples].astype(np.int64)
    typical = np.array(
        [np.median(sizes[labels == n]) if n in labels else 1 for n in range(labels.max() + 1)]
    )
    surplus = _PLAUSIBLE * sizes.sum() / sizes
    for cells in columns:
        places = np.unique(cells[examples], return_inverse=True)[1]
        surplus *= totals(places, sizes)[places] / sizes.sum()
        if surplus.max() < 1:
            break
    is_natural: Flags = (surplus >= 1) | (sizes > _STANDS_OUT * typical[labels])
    return is_natural
