"""Columns as small whole numbers. The search sees only these; rules keep the real thresholds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Floats, totals
from evohull.search.core.thresholds import cuts_between
from evohull.table.column import Column, Kind
from evohull.table.sample import Sample

MISSING_BIN = 0
MAX_BINS = 254
_FEW_VALUES = 20  # a column with no more than these cannot be an id
_LEAST_EVIDENCE = 5  # for a value of a column with more
_FEW_NUMBERS = 8  # a number with no more values than these may be a category in disguise

Codes = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Bins:
    """Bin 0 is missing. Bin i + 2 starts at `cuts[i]`, or bin i + 1 holds `values[i]`."""

    column: Column  # without its cells
    cuts: Floats  # of an ordered column
    values: Floats  # that can be tested for equality; of an unordered column, by rising risk
    count: int  # of bins, missing aside; an unordered column's rare values share the last
    has_missing: bool

    def codes_of(self, column: Column) -> Codes:
        """For new rows. A value that was rare or unseen goes to the bin after the named ones."""
        if self.column.kind.is_ordered:
            codes = np.searchsorted(self.cuts, column.cells, side="right") + 1
        else:
            codes = np.full(len(column.cells), len(self.values) + 1)
            for code, cell in enumerate(self.values, 1):
                codes[column.cells == column.cell_of(self.column.value_of(cell))] = code
        return np.where(np.isnan(column.cells), MISSING_BIN, codes).astype(np.uint8)


def bin_sample(sample: Sample, n_bins: int) -> tuple[list[Bins], Codes]:
    """Each column's bins, and a row of bin codes for each column."""
    shares = sample.class_shares
    by_class = shares * ~sample.is_positive, shares * sample.is_positive
    codes = np.empty((len(sample.table.names), sample.table.n_rows), dtype=np.uint8)
    bins = []
    for place, column in enumerate(sample.table.columns()):
        values, inverse = np.unique(column.cells, return_inverse=True)
        negatives, positives = (totals(inverse, share) for share in by_class)
        if column.kind.is_ordered:
            made, value_codes = _bin_ordered(column, values, negatives, positives, n_bins)
        else:
            evidence = totals(inverse, sample.evidence)
            made, value_codes = _bin_unordered(column, values, negatives, positives, evidence)
        value_codes[np.isnan(values)] = MISSING_BIN
        codes[place] = value_codes[inverse]
        bins.append(made)
    return bins, codes


def _bin_ordered(
    column: Column, values: Floats, negatives: Floats, positives: Floats, n_bins: int
) -> tuple[Bins, Codes]:
    finite = np.isfinite(values)
    cuts = cuts_between(values[finite], negatives[finite], positives[finite], n_bins)
    if column.kind is Kind.DATE:
        cuts = np.unique(np.ceil(cuts))
    cuts = cuts[: MAX_BINS - 1]
    has_missing = bool(np.isnan(values[-1]))
    present = values[: len(values) - has_missing]
    is_few = column.kind is Kind.NUMBER and len(present) == len(cuts) + 1 <= _FEW_NUMBERS
    bins = Bins(_bare(column), cuts, present if is_few else present[:0], len(cuts) + 1, has_missing)
    return bins, (np.searchsorted(cuts, values, side="right") + 1).astype(np.uint8)


def _bin_unordered(
    column: Column, values: Floats, negatives: Floats, positives: Floats, evidence: Floats
) -> tuple[Bins, Codes]:
    has_missing = bool(np.isnan(values[-1]))
    n_present = len(values) - has_missing
    kept = np.arange(n_present)
    if n_present > _FEW_VALUES:
        kept = kept[evidence[kept] >= _LEAST_EVIDENCE]
        kept = kept[np.argsort(-np.maximum(negatives, positives)[kept], kind="stable")]
        kept = kept[: MAX_BINS - 1]
    prior = 1 / evidence.sum()
    risk = (positives[kept] + prior) / (negatives[kept] + prior)
    kept = kept[np.argsort(risk.round(9), kind="stable")]
    codes = np.full(len(values), len(kept) + 1, dtype=np.uint8)
    codes[kept] = np.arange(1, len(kept) + 1)
    count = len(kept) + (len(kept) < n_present)
    return Bins(_bare(column), np.empty(0), values[kept], count, has_missing), codes


def _bare(column: Column) -> Column:
    return replace(column, cells=np.empty(0))
