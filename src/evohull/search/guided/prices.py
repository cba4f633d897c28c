"""What a tree must save, in error rate, for being harder to read and to defend than a simpler one.

A tree that breaks a limit on its columns, or repeats a test in a checklist, has an infinite price.
"""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.runtime.compiling import helper, inline, kernel
from evohull.search.core import trees
from evohull.search.core.column_budget import COST, COUNT, ColumnBudget
from evohull.search.core.trees import IF, TEST
from evohull.search.guided.tuning import NODE_COST, POINT_COST


class Prices(NamedTuple):
    by_test: Floats  # infinite for a test that is not allowed
    reversal: float  # for each test that pulls against an earlier one of its column, and each IF
    columns: Ints  # by test
    slopes: Ints  # by test: 1 if its column's high or risky values pass, -1 if the others, or 0
    budget: ColumnBudget

    def of(self, forest: Ints) -> Floats:
        prices = np.empty(len(forest))
        _fill_prices(prices, forest, self)
        return prices


@kernel
def _fill_prices(out: Floats, forest: Ints, prices: Prices) -> None:
    for member in range(len(forest)):
        out[member] = price(forest[member], prices)


@helper
def price(tree: Ints, prices: Prices) -> float:
    total = count = cost = 0.0
    checklist_start = checklist_end = columns_seen = 0  # the last has a bit for each, modulo 64
    for at in range(trees.length_of(tree[0])):
        node = tree[at]
        total += NODE_COST + POINT_COST * (trees.points_of(node) - 1)
        if trees.op_of(node) == IF:
            total += prices.reversal
        elif trees.op_of(node) == TEST:
            test = trees.argument_of(node)
            bit = 1 << (prices.columns[test] & 63)
            earlier = tree[: at if columns_seen & bit else 0]
            is_new, is_reversal, last_copy = _among(earlier, test, prices)
            columns_seen |= bit
            if checklist_start < last_copy and at < checklist_end:
                return np.inf
            total += prices.by_test[test] + prices.reversal * is_reversal
            count += is_new * prices.budget.usage[prices.columns[test], COUNT]
            cost += is_new * prices.budget.usage[prices.columns[test], COST]
        elif trees.is_checklist(tree, at):
            checklist_start, checklist_end = at, at + trees.length_of(node)
    is_over = count > prices.budget.allowance[COUNT] or cost > prices.budget.allowance[COST]
    return np.inf if is_over else total


@inline
def _among(earlier: Ints, test: int, prices: Prices) -> tuple[bool, bool, int]:
    """Whether the test's column is new, whether the test turns it, and where it last stood."""
    is_new, is_reversal, last_copy = True, False, -1
    for place in range(len(earlier)):
        other = trees.argument_of(earlier[place])
        if trees.op_of(earlier[place]) == TEST and prices.columns[other] == prices.columns[test]:
            is_new = False
            is_reversal |= prices.slopes[other] * prices.slopes[test] < 0 or other == test ^ 1
            last_copy = place if other == test else last_copy
    return is_new, is_reversal, last_copy
