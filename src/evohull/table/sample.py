"""Training rows in one canonical form, whatever their order and however copies are spelled.

Identical rows become one row with their weights added, so a weight of 3 and three copies give
the same model, and no copy of a row can leak into another fold.
"""

from dataclasses import dataclass, replace

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, Ints, Words, totals
from evohull.errors import EvohullError
from evohull.limits import MAX_CATEGORIES, MAX_COLUMNS, MAX_ROWS
from evohull.table.column import Column, Kind
from evohull.table.table import Table

# A few copies of a row may be one observation entered again. More are a common pattern.
_FEW_COPIES = 10


@dataclass(frozen=True, eq=False)
class Sample:
    table: Table
    is_positive: Flags
    weights: Floats
    evidence: Ints  # how many independent observations each row stands for
    origin: Ints  # a place that each row had in the given table
    fingerprint: int  # equal for equal samples

    @classmethod
    def of(cls, table: Table, is_positive: Flags, weights: Floats) -> "Sample":
        present = np.flatnonzero(weights)
        if len(present) < table.n_rows:
            table, is_positive, weights = (
                table.take(present),
                is_positive[present],
                weights[present],
            )
        table = Table.from_columns(map(_without_unused_levels, table.columns()), table.n_rows)
        keys = row_keys([is_positive.astype(np.float64), *(c.cells for c in table.columns())])
        order = np.argsort(keys)
        keys = keys[order]
        starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
        rows, copies = np.minimum.reduceat(order, starts), np.diff(starts, append=len(order))
        merged = np.add.reduceat(weights[order], starts)
        evidence = np.where(copies > _FEW_COPIES, copies, 1)
        fingerprint = int((keys[starts] ^ merged.view(np.uint64)).sum())
        return cls(
            table.take(rows), is_positive[rows], merged, evidence, present[rows], fingerprint
        )

    def take(self, rows: AnyArray) -> "Sample":
        return Sample(
            self.table.take(rows),
            self.is_positive[rows],
            self.weights[rows],
            self.evidence[rows],
            self.origin[rows],
            self.fingerprint,
        )

    @property
    def class_evidence(self) -> Floats:
        """The independent observations of negatives, and of positives."""
        return totals(self.is_positive, self.evidence, 2)

    @property
    def prevalence(self) -> float:
        return float(self.weights @ self.is_positive / self.weights.sum())

    @property
    def class_shares(self) -> Floats:
        """Each row's share of its own class's weight."""
        return self.weights / totals(self.is_positive, self.weights).take(self.is_positive)


def row_keys(columns: list[Floats]) -> Words:
    """A 64-bit hash of each row."""
    keys = np.zeros(len(columns[0]), dtype=np.uint64)
    for cells in columns:
        canonical = cells + 0.0  # no negative zero
        canonical[np.isnan(canonical)] = np.nan  # and one spelling of NaN
        keys ^= canonical.view(np.uint64)
        for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            keys ^= keys >> np.uint64(32)
            keys *= np.uint64(multiplier)
    return keys


def check_size(table: Table) -> None:
    """Refuse a table that is empty, or too large to fit on."""
    shape = (table.n_rows, len(table.names))
    if not table.n_rows:
        raise EvohullError("The data has no rows.")
    if not table.names:
        raise EvohullError(
            f"The data has 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )
    for size, limit, what in zip(shape, (MAX_ROWS, MAX_COLUMNS), ("rows", "columns"), strict=True):
        if size > limit:
            raise EvohullError(f"The data has {size:,} {what}; evohull fits on up to {limit:,}.")


def _without_unused_levels(column: Column) -> Column:
    if column.kind is not Kind.TEXT:
        return column
    if len(column.levels) > MAX_CATEGORIES:
        raise EvohullError(
            f"Column {column.name!r} has {len(column.levels):,} different values; the limit is "
            f"{MAX_CATEGORIES:,}. If it is an id, leave it out."
        )
    present = column.cells[~np.isnan(column.cells)].astype(np.int64)
    used = np.flatnonzero(np.bincount(present, minlength=len(column.levels)))
    if len(used) == len(column.levels):
        return column
    cells = np.where(np.isnan(column.cells), np.nan, np.searchsorted(used, column.cells))
    return replace(column, cells=cells, levels=tuple(column.levels[place] for place in used))
