"""One column of a table: its name, its kind, and its cells as float64."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import compress
from typing import Any

import numpy as np

from evohull.arrays import AnyArray, Flags, Floats
from evohull.table.cells import is_null
from evohull.table.formats import PLAIN, Format
from evohull.table.kinds import Kind, Value, kind_of

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, eq=False)
class Column:
    """NaN is missing. Other `cells` are numbers, 0 or 1, days since 1970, seconds since midnight,
    or places in `levels`.
    """

    name: str
    kind: Kind
    cells: Floats
    levels: tuple[str, ...] = ()  # of a text column, sorted
    format: Format = PLAIN
    is_declared: bool = False  # the user gave its kind, so it is not guessed at or left out

    @classmethod
    def from_codes(cls, name: str, codes: AnyArray, values: Sequence[Any]) -> "Column":
        """The column whose cell i is `values[codes[i]]`, where code -1 is missing.

        Values of several kinds all become text, as they would be in a file.
        """
        is_present = [not is_null(value) for value in values]
        present = list(compress(values, is_present))
        one_of_each_type = dict(zip(map(type, present), present, strict=True)).values()
        kinds = set(map(kind_of, one_of_each_type)) or {Kind.NUMBER}
        kind = kinds.pop() if len(kinds) == 1 else Kind.TEXT
        column = cls(name, kind, np.full(len(values) + 1, np.nan))
        cell_of: Callable[[Any], float] = column.cell_of
        if kind is Kind.TEXT:
            present = list(map(str, present))
            column = replace(column, levels=tuple(sorted(set(present))))
            cell_of = {level: place for place, level in enumerate(column.levels)}.__getitem__
        column.cells[np.flatnonzero(is_present)] = list(map(cell_of, present))
        return column.take(codes)

    @property
    def is_missing(self) -> Flags:
        return np.isnan(self.cells)

    @property
    def codes(self) -> AnyArray:
        """Of a text column: each cell's place in `levels`, or -1."""
        return np.where(self.is_missing, -1, self.cells).astype(np.int64)

    def coded(self) -> tuple[AnyArray, Sequence[Any]]:
        """Each cell's place among the column's different values, or -1; and those values."""
        if self.kind is Kind.TEXT:
            return self.codes, self.levels
        cells = np.unique(self.cells[~self.is_missing])
        codes = np.where(self.is_missing, -1, np.searchsorted(cells, self.cells))
        return codes, list(map(self.value_of, cells.tolist()))

    def level_counts(self) -> Counter[str]:
        """Of a text column: the values that occur, and how often."""
        counts = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:].tolist()
        return Counter({level: n for level, n in zip(self.levels, counts, strict=True) if n})

    def cell_of(self, value: Value) -> float:
        """How `value` is stored. Text that the column lacks is -1, which no cell equals."""
        if self.kind is Kind.TEXT:
            place = bisect_left(self.levels, str(value))
            return place if self.levels[place : place + 1] == (value,) else -1
        return ordered_cell(value)

    def value_of(self, cell: float) -> Value:
        match self.kind:
            case Kind.TEXT:
                return self.levels[int(cell)]
            case Kind.BOOLEAN:
                return bool(cell)
            case Kind.DATE:
                return (EPOCH + timedelta(days=cell)).date()
            case Kind.TIME:
                return (EPOCH + timedelta(seconds=cell)).time()
        return float(cell)

    def take(self, rows: AnyArray | slice) -> "Column":
        return Column(
            self.name, self.kind, self.cells[rows], self.levels, self.format, self.is_declared
        )

    def without_unused_levels(self) -> "Column":
        used = list(self.level_counts()) if self.kind is Kind.TEXT else []
        if len(used) == len(self.levels):
            return self
        places = np.searchsorted([self.cell_of(level) for level in used], self.cells)
        return replace(self, cells=np.where(self.is_missing, np.nan, places), levels=tuple(used))

    def to_numpy(self) -> AnyArray:
        """The values. Whole numbers and Booleans with no gaps come in their own types."""
        is_complete = not self.is_missing.any()
        if self.kind is Kind.DATE:
            return (self.cells * 86_400e3).round().astype("datetime64[ms]")
        if self.kind is Kind.BOOLEAN and is_complete:
            return self.cells.astype(bool)
        if self.kind in (Kind.NUMBER, Kind.CODE):
            is_whole = (np.abs(self.cells) <= 2**53).all() and not (self.cells % 1).any()
            return self.cells.astype(np.int64 if is_whole else np.float64)
        cells, places = np.unique(self.cells, return_inverse=True)
        values = [None if np.isnan(cell) else self.value_of(cell) for cell in cells.tolist()]
        return np.array(values, dtype=object)[places]


def ordered_cell(value: Value) -> float:
    """How any column but one of text stores `value`."""
    if isinstance(value, time):
        return 3600 * value.hour + 60 * value.minute + value.second + value.microsecond / 1e6
    return _days_since_epoch(value) if isinstance(value, date) else float(value)


def _days_since_epoch(moment: date) -> float:
    """A time without a zone is taken as UTC."""
    if not isinstance(moment, datetime):
        return float((moment - EPOCH.date()).days)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) / timedelta(days=1)
