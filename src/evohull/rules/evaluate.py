"""Which rows a condition holds for, and its rates on them."""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import assert_never

import numpy as np

from evohull.arrays import AnyArray, Flags, Ints
from evohull.errors import EvohullError
from evohull.labelled.labels import Label
from evohull.labelled.rows import LabelledRows
from evohull.roc.outcomes import Outcomes
from evohull.roc.rates import Rates, Source
from evohull.rules.conditions import (
    Among,
    AtLeast,
    Compare,
    Condition,
    If,
    Lottery,
    Missing,
    Points,
    Term,
    Test,
)
from evohull.table.cells import digest
from evohull.table.column import Column
from evohull.table.kinds import Kind
from evohull.table.table import Table

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Evaluator:
    """Evaluates conditions on one cleaned table. A test that several share is computed once."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._known: dict[Test, Flags] = {}
        self._totals: dict[tuple[object, ...], AnyArray] = {}

    def holds(self, condition: Condition) -> Flags:
        match condition:
            case bool():
                return np.full(self._table.n_rows, condition)
            case AtLeast(k, parts):
                if condition.is_and or condition.is_or:
                    join = operator.and_ if condition.is_and else operator.or_
                    return reduce(join, map(self.holds, parts))
                return self._sum(parts, (1,) * len(parts)) >= k
            case Points(k, parts, points):
                if (parts, points) not in self._totals:  # a card's cut-offs all share one
                    self._totals[parts, points] = self._sum(parts, points)
                return self._totals[parts, points] >= k
            case If(question, then, otherwise):
                asked = self.holds(question)
                return (asked & self.holds(then)) | (~asked & self.holds(otherwise))
            case Compare() | Among() | Missing() | Lottery():
                if condition not in self._known:
                    self._known[condition] = _passes(condition, self._table)
                return self._known[condition]
            case _:
                assert_never(condition)

    def total(self, terms: Sequence[Term]) -> Ints:
        """Each row's sum of the points of the terms that hold."""
        parts, points = [part for part, _ in terms], [points for _, points in terms]
        return self._sum(parts, points).astype(np.int64)

    def _sum(self, parts: Sequence[Condition], points: Sequence[int]) -> AnyArray:
        """In the smallest type that is safe, which is the quickest."""
        total = np.zeros(self._table.n_rows, np.min_scalar_type(-1 - sum(map(abs, points))))
        for part, each in zip(parts, points, strict=True):
            holds = self.holds(part).view(np.int8)
            total += holds if each == 1 else holds * total.dtype.type(each)
        return total


def total_points(terms: Sequence[Term], table: Table) -> Ints:
    """Of each cleaned row."""
    totals = np.empty(table.n_rows, dtype=np.int64)
    for rows, block in table.blocks():
        totals[rows] = Evaluator(block).total(terms)
    return totals


def outcomes_of(rows: LabelledRows, negative: Label, positive: Label, source: Source) -> Outcomes:
    is_positive, weights = rows.labels.positives(negative, positive), rows.total_weights
    cases = rows.present_counts if rows.is_weighted else None
    return Outcomes(is_positive, source, weights, rows.present_counts, rows.groups, cases)


def measure(conditions: Sequence[Condition], table: Table, outcomes: Outcomes) -> list[Rates]:
    """Each condition's rates on the cleaned rows whose `outcomes` are given."""
    if outcomes.is_grouped:  # the intervals then depend on how the flags fall among the groups
        evaluator = Evaluator(table)
        return [outcomes.rates_of(evaluator.holds(condition)) for condition in conditions]
    points = np.zeros((len(conditions), len(outcomes.row_shares)))
    for rows, block in table.blocks():
        evaluator = Evaluator(block)
        for point, condition in zip(points, conditions, strict=True):
            point += outcomes.shares(evaluator.holds(condition), rows)
    return [outcomes.rates(*point) for point in points.tolist()]


def _passes(test: Test, table: Table) -> Flags:
    passes: Flags
    match test:
        case Missing(name, negated):
            passes = np.isnan(table.column(name).cells) ^ negated
            return passes
        case Lottery(name, _, negated):
            return _draws(table.column(name), test.digest_bound) ^ negated
        case Compare(name, comparison, threshold):
            column = table.column(name)
            passes = COMPARISONS[comparison](column.cells, column.cell_of(threshold))
        case Among(name, values, negated):
            column = table.column(name)
            passes = np.isin(column.cells, [column.cell_of(value) for value in values])
            if negated:
                passes = ~(passes | np.isnan(column.cells))
        case _:
            assert_never(test)
    return passes | np.isnan(column.cells) if test.or_missing else passes


def _draws(ids: Column, digest_bound: str) -> Flags:
    """Which ids win the lottery. A missing id loses."""
    cells, places = np.unique(ids.cells, return_inverse=True)
    present = cells[~np.isnan(cells)]
    if ids.kind is Kind.TEXT:
        texts = [ids.levels[int(cell)] for cell in present]
    elif ids.kind.is_numeric and np.all((present % 1 == 0) & (np.abs(present) < 2**53)):
        texts = [str(int(cell)) for cell in present]
    else:
        raise EvohullError(
            f"The ids in column {ids.name!r} must be text, or whole numbers of up to 15 digits."
        )
    return np.array([*(digest(text) < digest_bound for text in texts), False])[places]
