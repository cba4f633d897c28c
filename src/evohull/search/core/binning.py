"""Columns as small whole numbers. The search sees only these; rules keep the real thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evohull.arrays import Floats, totals
from evohull.labelled.sample import Sample
from evohull.search.core.thresholds import clear_of_float32, cuts_before_infinity, cuts_between
from evohull.table.column import Column
from evohull.table.kinds import FEW_VALUES, Kind, Value

MISSING_BIN = 0
MAX_BINS = 254
_LEAST_EVIDENCE = 5  # observations of a value, before a column of many values may name it
_SECONDS_IN_AN_HOUR = 3600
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
    order: tuple[Value, ...] = ()  # of categories that the user has ranked; `values` follow it

    def codes_of(self, column: Column) -> Codes:
        """For new rows. A value that was rare or unseen goes to the bin after the named ones."""
        if self.column.kind.is_ordered:
            codes = np.searchsorted(self.cuts, column.cells, side="right") + 1
        else:
            codes = np.full(len(column.cells), len(self.values) + 1)
            for code, cell in enumerate(self.values, 1):
                codes[column.cells == column.cell_of(self.column.value_of(cell))] = code
        return np.where(np.isnan(column.cells), MISSING_BIN, codes).astype(np.uint8)


def bin_sample(
    sample: Sample, n_bins: int, orders: Mapping[str, tuple[Value, ...]] | None = None
) -> tuple[list[Bins], Codes]:
    """Each column's bins, and a row of bin codes for each.

    `orders` has the columns that must be monotone, with the ranking of any that are categories.
    """
    shares = sample.class_shares
    by_class = shares * ~sample.is_positive, shares * sample.is_positive
    codes = np.empty((len(sample.table.names), sample.table.n_rows), dtype=np.uint8)
    bins = []
    for place, column in enumerate(sample.table.columns()):
        values, inverse = np.unique(column.cells, return_inverse=True)
        negatives, positives = (totals(inverse, share) for share in by_class)
        if column.kind.is_ordered:
            made, value_codes = bin_ordered(column, values, negatives, positives, n_bins)
            if orders and column.name in orders:  # only a threshold keeps new values in order
                made = replace(made, values=made.values[:0])
        elif orders and column.name in orders:
            made, value_codes = _bin_ranked(column, values, orders[column.name])
        else:
            evidence = totals(inverse, sample.counts)
            made, value_codes = _bin_unordered(column, values, negatives, positives, evidence)
        value_codes[np.isnan(values)] = MISSING_BIN
        codes[place] = value_codes[inverse]
        bins.append(made)
    return bins, codes


def bin_ordered(
    column: Column, values: Floats, negatives: Floats, positives: Floats, n_bins: int
) -> tuple[Bins, Codes]:
    has_missing = bool(np.isnan(values[-1]))
    present = values[: len(values) - has_missing]
    unit = _SECONDS_IN_AN_HOUR if column.kind is Kind.TIME else 1
    finite = np.isfinite(values)
    cuts = cuts_between(values[finite] / unit, negatives[finite], positives[finite], n_bins) * unit
    cuts = _as_written(cuts[: MAX_BINS - 3], present, column.kind)
    # Equality is safe only with numbers that every database and type holds exactly as written.
    is_few = column.kind is Kind.NUMBER and len(present) == len(cuts) + 1 <= _FEW_NUMBERS
    is_few = is_few and bool(
        np.isfinite(present).all() and (present.clip(-1e9, 1e9).round(4) == present).all()
    )
    count = len(cuts) + bool(len(present))
    bins = Bins(_bare(column), cuts, present if is_few else present[:0], count, has_missing)
    return bins, (np.searchsorted(cuts, values, side="right") + 1).astype(np.uint8)


def _as_written(cuts: Floats, present: Floats, kind: Kind) -> Floats:
    """Cuts that can be printed: dates at midnight, and times at a whole minute if that serves."""
    if kind is Kind.DATE:
        return np.unique(_calendar_cuts(np.ceil(cuts), present))
    if kind is Kind.TIME:
        step = 60 if not (present % 60).any() or np.ptp(present) > _SECONDS_IN_AN_HOUR else 1
        cuts = np.unique(np.ceil(cuts.round(3) / step) * step)
        return cuts.compress(cuts <= present.max(initial=0))
    return np.union1d(clear_of_float32(cuts, present), cuts_before_infinity(present))


def _calendar_cuts(days: Floats, present: Floats) -> Floats:
    """Each day, or the first of a month or of a year that parts the same dates."""
    after = np.searchsorted(present, days).clip(max=len(present) - 1)
    for unit in ("M", "Y"):
        first = np.floor(present[after]).astype("datetime64[D]").astype(f"datetime64[{unit}]")
        start = first.astype("datetime64[D]").astype(np.float64)
        days = np.where((present[after - 1] < start) & (days <= present[after]), start, days)
    return days


def _bin_unordered(
    column: Column, values: Floats, negatives: Floats, positives: Floats, evidence: Floats
) -> tuple[Bins, Codes]:
    has_missing = bool(np.isnan(values[-1]))
    n_present = len(values) - has_missing
    kept = np.arange(n_present)
    if n_present > FEW_VALUES:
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


def _bin_ranked(column: Column, values: Floats, order: tuple[Value, ...]) -> tuple[Bins, Codes]:
    ranked = np.array([cell for cell in map(column.cell_of, order) if cell in values], dtype=float)
    codes = np.zeros(len(values), dtype=np.uint8)
    codes[np.searchsorted(values, ranked)] = np.arange(1, len(ranked) + 1)
    has_missing = bool(np.isnan(values[-1]))
    return Bins(_bare(column), np.empty(0), ranked, len(ranked), has_missing, order), codes


def _bare(column: Column) -> Column:
    return replace(column, cells=np.empty(0))
