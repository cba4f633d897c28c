"""Rows of two classes in one canonical form, whatever their order and the unit of their weights.

A weight says how much an observation matters, and a count how many there are. Only counts are
evidence. A row entered again adds weight but no count, so no copy can leak into another fold.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, Ints, totals
from evohull.errors import EvohullError
from evohull.labelled.copies import Copies
from evohull.labelled.rows import LabelledRows
from evohull.labelled.splitting import drawn_counts
from evohull.roc.outcomes import Outcomes
from evohull.roc.rates import Source
from evohull.table.column import Column
from evohull.table.table import Table, table_of_columns

_WEIGHT_BITS = 32  # kept of each weight, so that the rounding in a change of unit changes nothing
_LEAST_WEIGHT = 2.0**-100  # as a share of the largest, so that no ratio or square overflows
_COLUMNS_JUDGED = 25  # for how alike the rows of a group are


@dataclass(frozen=True, eq=False)
class Sample:
    table: Table
    is_positive: Flags
    weights: Floats  # of all of a row's observations together; the lightest observation has 1
    counts: Ints  # how many independent observations each row stands for
    cases: Ints  # and how many in all, copies included
    groups: Ints | None
    times: Ints | None
    origin: Ints  # a place that each row had in the given table
    fingerprint: int  # equal for equal samples
    is_weighted: bool  # by the user, rather than by merging copies

    @classmethod
    def of(cls, rows: LabelledRows, table: Table, is_positive: Flags) -> "Sample":
        """`table` holds the cleaned columns of `rows` that are to be used."""
        present = np.flatnonzero(rows.present_counts)
        if not len(present):
            raise EvohullError("No row has both a weight and a count above zero.")
        if len(present) < table.n_rows:
            table = table.take(present)
        table = table_of_columns(map(Column.without_unused_levels, table.columns()), table.n_rows)
        is_positive, counts = is_positive[present], rows.present_counts[present]
        weights = _unit_free(rows.weights[present]) if rows.weights is not None else None
        groups, times = (None if v is None else v[present] for v in (rows.groups, rows.times))
        traits = [values for values in (weights, groups, times) if values is not None]
        copies = Copies.of([column.cells for column in table.columns()], is_positive, traits)
        is_natural = copies.by_row(copies.is_natural) | (rows.counts is not None)
        order, starts = copies.order, _run_starts(copies, is_natural, traits)
        masses = np.add.reduceat((counts * (1.0 if weights is None else weights))[order], starts)
        cases = np.add.reduceat(counts[order], starts)
        counts = np.where(is_natural[starts], cases, 1)
        masses, kept = _unit_free(masses / counts) * counts, order[starts]
        return cls(
            table.take(kept),
            is_positive[kept],
            masses,
            counts,
            cases,
            None if groups is None else groups[kept],
            None if times is None else times[kept],
            present[kept],
            int((copies.by_row(copies.keys)[starts] ^ masses.view(np.uint64)).sum()),
            rows.is_weighted,
        )

    def take(self, rows: AnyArray) -> "Sample":
        return replace(
            self,
            table=self.table.take(rows),
            is_positive=self.is_positive[rows],
            weights=self.weights[rows],
            counts=self.counts[rows],
            cases=self.cases[rows],
            groups=None if self.groups is None else self.groups[rows],
            times=None if self.times is None else self.times[rows],
            origin=self.origin[rows],
        )

    @cached_property
    def in_given_order(self) -> "Sample":
        """The same rows, in the order that reads their columns' memory most quickly."""
        return self.take(np.argsort(self.origin))

    def observations(self, most: int, rng: np.random.Generator) -> "Sample":
        """A row for each observation, as folds need.

        Of more than `most`, it is a draw that spares the rarer class. The weights of a class that
        is drawn from are raised to keep its share.
        """
        drawn, factors = self.counts.copy(), np.ones(2)
        if self.counts.sum() > most:
            room = most // 2
            for label in np.argsort(self.class_counts, kind="stable").tolist():
                members, total = self.is_positive == label, int(self.class_counts[label])
                drawn[members] = drawn_counts(self.counts[members], min(total, room), rng)
                factors[label], room = total / min(total, room), most - min(total, room)
        rows = np.repeat(np.arange(len(drawn)), drawn)
        weights = (self.weights / self.counts)[rows] * factors.take(self.is_positive[rows])
        ones = np.ones_like(rows)
        return replace(self.take(rows), weights=weights, counts=ones, cases=ones)

    def outcomes(self, source: Source) -> Outcomes:
        cases = self.cases if self.is_weighted else None
        return Outcomes(self.is_positive, source, self.weights, self.counts, self.groups, cases)

    @property
    def class_counts(self) -> Floats:
        """The observations of negatives, and of positives."""
        return totals(self.is_positive, self.counts, 2)

    @cached_property
    def effective_sizes(self) -> Floats:
        """For each class, how many equal, independent observations would tell as much.

        With groups that depends on the test, so it is the median over a split of each column.
        """
        outcomes = self.outcomes(Source.TRAINING)
        if not outcomes.is_grouped:
            return outcomes.sizes
        columns = [np.nan_to_num(c.cells) for c in self.table.columns()[:_COLUMNS_JUDGED]]
        splits = [
            cells >= np.median(cells[cells > cells.min()]) for cells in columns if np.ptp(cells)
        ]
        sizes: Floats = np.median([*map(outcomes.sizes_for, splits)] or [outcomes.sizes], axis=0)
        return sizes

    @property
    def prevalence(self) -> float:
        """The positives' share of the weight."""
        return float(self.weights @ self.is_positive / self.weights.sum())

    @property
    def class_shares(self) -> Floats:
        """Each row's share of its own class's weight."""
        return self.weights / totals(self.is_positive, self.weights).take(self.is_positive)


def _unit_free(weights: Floats) -> Floats:
    """As multiples of the smallest."""
    weights = weights.clip(weights.max() * _LEAST_WEIGHT)
    fractions, exponents = np.frexp(weights / weights.min())
    rounded: Floats = np.ldexp(np.round(fractions * 2**_WEIGHT_BITS), exponents - _WEIGHT_BITS)
    return rounded


def _run_starts(copies: Copies, is_natural: Flags, traits: list[AnyArray]) -> Ints:
    """Separate observations merge only if their weight, group and time agree too."""
    is_start = np.zeros(len(copies.order), dtype=bool)
    is_start[copies.starts] = True
    for values in traits:
        is_start[1:] |= is_natural[1:] & (np.diff(values[copies.order]) != 0)
    return np.flatnonzero(is_start)
