"""Merged rows of two classes, as the learners of rules and cards take them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats, Ints, totals
from evohull.labelled.merging import Merged
from evohull.labelled.rows import LabelledRows
from evohull.labelled.splitting import drawn_counts
from evohull.roc.outcomes import Outcomes
from evohull.roc.rates import Source
from evohull.table.table import Table

_COLUMNS_JUDGED = 25  # for how alike the rows of a group are


@dataclass(frozen=True, eq=False)
class Sample:
    """All its fields but the last are those of `Merged`."""

    table: Table
    is_positive: Flags
    weights: Floats
    counts: Ints
    cases: Ints
    groups: Ints | None
    times: Ints | None
    origin: Ints
    fingerprint: int
    is_weighted: bool  # by the user, rather than by merging copies

    @classmethod
    def of(cls, rows: LabelledRows, table: Table, is_positive: Flags) -> "Sample":
        """`table` holds the cleaned columns of `rows` that are to be used."""
        return cls(*Merged.of(rows, table, is_positive), rows.is_weighted)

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
