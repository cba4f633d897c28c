"""What a fitted baseline is."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.table.column import Column
from evohull.table.table import Table


class Scorer(NamedTuple):
    score: Callable[[Table], Floats]  # higher is likelier to be positive
    size: float = np.nan  # in tests, where that means something


class Levels:
    """The values of an unordered column, numbered as they were in training."""

    def __init__(self, column: Column) -> None:
        cells = np.unique(column.cells[~np.isnan(column.cells)])
        self._name, self._kind = column.name, column.kind
        self.values = [column.value_of(cell) for cell in cells]

    def numbers(self, table: Table) -> Floats:
        """NaN for a value that is missing or new."""
        column = table.column(self._name, self._kind)
        known = np.array([*map(column.cell_of, self.values), np.inf])
        order: Ints = np.argsort(known)
        places = order[np.searchsorted(known[order], column.cells).clip(max=len(known) - 1)]
        return np.where(known[places] == column.cells, places, np.nan)


class Matrix:
    """A table as numbers: ordered columns as they are, and the others as level numbers."""

    def __init__(self, table: Table) -> None:
        columns = table.columns()
        self._levels = {c.name: None if c.kind.is_ordered else Levels(c) for c in columns}
        self.n_levels = [len(levels.values) if levels else 0 for levels in self._levels.values()]

    def of(self, table: Table) -> Floats:
        cells = [
            levels.numbers(table) if levels else table.column(name).cells
            for name, levels in self._levels.items()
        ]
        return np.stack(cells, axis=1).clip(-1e300, 1e300)
