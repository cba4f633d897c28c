"""Identical rows: one observation entered again, or separate ones that happen to agree?

Oversampled or doubled rows must stay on one side of every split, or the test part is not new. But
in a table of a few flags every row has twins by nature, and keeping those together would hold out
whole patterns, from which nothing can be learnt.
"""

import warnings
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from evohull.arrays import AnyArray, Flags, Ints, Words, totals
from evohull.errors import DataWarning, EvohullError, option

# A table of so few patterns, with so few values in each column, has repeats by nature even where
# its columns are strongly correlated.
_FEW_PATTERNS, _FEW_LEVELS = 30, 8
_PLAUSIBLE = 30  # times the copies that independent columns would give
_STANDS_OUT = 10  # times the copies of its class's typical row; oversampling is even


class Copies(NamedTuple):
    """The rows in an order that depends only on their content, as runs of identical rows."""

    order: Ints
    starts: Ints  # of the runs
    keys: Words  # of each run
    is_natural: Flags  # for each run, whether its rows are separate observations

    @classmethod
    def of(
        cls, columns: list[AnyArray], classes: AnyArray, tie_breaks: Sequence[AnyArray] = ()
    ) -> "Copies":
        """Within a run, rows are sorted by `tie_breaks`, the last of them first."""
        keys = row_keys([classes, *columns])
        order = np.argsort(keys)
        starts = np.flatnonzero(np.r_[True, np.diff(keys[order]) != 0])
        if tie_breaks and len(starts) < len(keys):
            order = np.lexsort((*tie_breaks, keys))
        sizes = np.diff(starts, append=len(keys))
        examples = order[starts]
        return cls(order, starts, keys[examples], _natural(columns, classes, examples, sizes))

    def by_row(self, values: AnyArray) -> AnyArray:
        """Each run's value, for each of its rows in `order`."""
        return np.repeat(values, np.diff(self.starts, append=len(self.order)))

    def observations(self) -> Ints:
        """For each given row, the first row of the same observation."""
        firsts = self.by_row(np.minimum.reduceat(self.order, self.starts))
        numbers = np.empty_like(self.order)
        numbers[self.order] = np.where(self.by_row(self.is_natural), self.order, firsts)
        return numbers


def row_keys(columns: Iterable[AnyArray]) -> Words:
    """A 64-bit hash of each row."""
    keys = np.zeros(1, dtype=np.uint64)
    for cells in columns:
        canonical = np.add(cells, 0.0, dtype=np.float64)  # no negative zero
        canonical[np.isnan(canonical)] = np.nan  # and one spelling of NaN
        keys = keys ^ canonical.view(np.uint64)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            keys ^= keys >> np.uint64(32)
            keys *= np.uint64(multiplier)
    return keys


def check_not_aggregated(columns: list[AnyArray], classes: AnyArray) -> None:
    """Refuse a weighted table that GROUP BY made, as a split would hold out whole patterns.

    Its mark is that patterns recur with another label, but never with the same one.
    """
    patterns = np.unique(row_keys(columns), return_inverse=True)[1]
    is_rare = classes == np.bincount(classes).argmin()
    n_shared = np.count_nonzero(np.bincount(patterns)[patterns[is_rare]] > 1)
    is_mostly_shared = n_shared > 1 and 2 * n_shared >= np.count_nonzero(is_rare)
    if is_mostly_shared and len(np.unique(row_keys([patterns, classes]))) == len(classes):
        raise EvohullError(
            "This table has one row for each pattern and label, as from GROUP BY. A weight adds no "
            f"evidence, so give the number of observations in each row as {option('counts')}, not "
            f"as {option('sample_weight')}."
        )


def warn_of_unlikely_counts(columns: list[AnyArray], classes: AnyArray, counts: Ints) -> None:
    """Counts are divided between the parts of a split, so false ones flatter every figure."""
    copies = Copies.of(columns, classes)
    sizes = np.add.reduceat(counts[copies.order], copies.starts)
    examples, sizes = copies.order[copies.starts][sizes > 0], sizes[sizes > 0]
    if len(sizes) and (sizes - 1) @ ~_natural(columns, classes, examples, sizes) > sizes.sum() / 3:
        message = (
            "The counts say that many separate observations agree in every column, which is "
            "unlikely with so many different values. If they say how much a row matters, give them "
            f"as {option('sample_weight')}. As {option('counts')}, they make every figure too good."
        )
        warnings.warn(message, DataWarning, stacklevel=2)


def _natural(columns: list[AnyArray], classes: AnyArray, examples: Ints, sizes: Ints) -> Flags:
    is_coarse = len(sizes) < _FEW_PATTERNS and all(
        len(np.unique(cells[examples])) <= _FEW_LEVELS for cells in columns
    )
    if is_coarse or sizes.max() == 1:
        return np.ones(len(sizes), dtype=bool)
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
