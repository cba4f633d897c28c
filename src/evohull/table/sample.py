"""Training rows in one canonical form, whatever their order and however copies are spelled.

A row entered again becomes one row with the weights added, so a weight of 3 and three copies give
the same model, and no copy of a row can leak into another fold.
"""

from dataclasses import dataclass, replace

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, Ints, totals
from evohull.errors import EvohullError
from evohull.limits import MAX_CATEGORIES, MAX_COLUMNS, MAX_ROWS
from evohull.table.column import Column, Kind
from evohull.table.copies import Copies
from evohull.table.labels import are_uneven
from evohull.table.table import Table


@dataclass(frozen=True, eq=False)
class Sample:
    table: Table
    is_positive: Flags
    weights: Floats
    evidence: Ints  # how many independent observations each row stands for
    origin: Ints  # a place that each row had in the given table
    fingerprint: int  # equal for equal samples
    is_weighted: bool  # by the user, rather than by merging

    @classmethod
    def of(
        cls, table: Table, is_positive: Flags, weights: Floats, merge_all: bool = True
    ) -> "Sample":
        """Without `merge_all`, every row is one observation, as splitting into folds needs."""
        present = np.flatnonzero(weights)
        if len(present) < table.n_rows:
            table, is_positive, weights = (
                table.take(present),
                is_positive[present],
                weights[present],
            )
        table = Table.from_columns(map(_without_unused_levels, table.columns()), table.n_rows)
        copies = Copies.of([column.cells for column in table.columns()], is_positive, weights)
        order, starts, keys, counts, is_natural = copies
        rows, merged = np.minimum.reduceat(order, starts), np.add.reduceat(weights[order], starts)
        evidence = np.where(is_natural, np.add.reduceat(counts, starts), 1)
        fingerprint = int((keys ^ merged.view(np.uint64)).sum())
        if not merge_all and evidence.max() > 1:
            is_apart, is_first = copies.by_row(is_natural), order == copies.by_row(rows)
            repeats = np.where(is_apart, counts, is_first)
            shares = np.where(is_apart, weights[order] / counts, copies.by_row(merged))
            rows, merged = np.repeat(order, repeats), np.repeat(shares, repeats)
            evidence = np.ones_like(rows)
        return cls(
            table.take(rows),
            is_positive[rows],
            merged,
            evidence,
            present[rows],
            fingerprint,
            are_uneven(weights),
        )

    def take(self, rows: AnyArray) -> "Sample":
        return replace(
            self,
            table=self.table.take(rows),
            is_positive=self.is_positive[rows],
            weights=self.weights[rows],
            evidence=self.evidence[rows],
            origin=self.origin[rows],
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
