"""How many columns a rule or a card may read, and what they may cost. Each is paid for once."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from evohull.arrays import Flags, Floats

COUNT, COST = range(2)


class ColumnBudget(NamedTuple):
    usage: Floats  # by column: what it adds to the count, and to the cost
    allowance: Floats  # of each

    @classmethod
    def of(cls, costs: Floats, max_columns: int | None = None) -> "ColumnBudget":
        usage = np.column_stack([np.ones(len(costs)), costs])
        return cls(usage, np.array([max_columns or np.inf, np.inf], dtype=np.float64))

    def after(self, columns: Iterable[int]) -> "ColumnBudget":
        """What is left once these are paid for."""
        paid, usage = list(columns), self.usage.copy()
        usage[paid] = 0
        return ColumnBudget(usage, self.left(paid))

    def with_cost(self, most: float) -> "ColumnBudget":
        # A hair more, as a sum of the same costs in another order may be rounded up.
        return ColumnBudget(self.usage, np.array([self.allowance[COUNT], most * (1 + 1e-12)]))

    def left(self, columns: Iterable[int]) -> Floats:
        left: Floats = self.allowance - self.usage[sorted(columns)].sum(axis=0)
        return left

    def cost_of(self, columns: Iterable[int]) -> float:
        return float(self.usage[sorted(columns), COST].sum())

    def levels_below(self, dearest: float, most: int) -> list[float]:
        """Up to `most` falling costs that some columns add up to, in even ratios, and then 0."""
        sums = np.zeros(1)
        for cost in np.sort(self.usage[:, COST].compress(self.usage[:, COST] > 0)):
            sums = np.union1d(sums, sums + cost)
            sums = sums[sums < dearest * (1 - 1e-9)]
            sums = sums[np.unique(np.log(sums + 1e-300).round(2), return_index=True)[1]]
        if len(sums) > most:
            wanted = np.geomspace(sums[1], sums[-1], most - 1) * (1 + 1e-9)
            sums = np.union1d([0], sums[np.searchsorted(sums, wanted) - 1])
        return sums[::-1].tolist() if dearest else []

    @property
    def affordable(self) -> Flags:
        """By column: whether it fits in the budget by itself."""
        return np.asarray((self.usage <= self.allowance).all(axis=1))
