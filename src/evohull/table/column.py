"""One column of a table: its name, its kind, and its cells as float64."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from itertools import compress
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from evohull.arrays import AnyArray, Floats
from evohull.errors import EvohullError

Value: TypeAlias = str | bool | float | date
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Kind(StrEnum):
    NUMBER = "number"
    CODE = "code"  # numbers that name categories and have no order
    BOOLEAN = "boolean"
    DATE = "date"
    TEXT = "text"

    @property
    def is_ordered(self) -> bool:
        return self in (Kind.NUMBER, Kind.DATE)

    def compares_with(self, other: "Kind") -> bool:
        return self is other or not {self, other} & {Kind.TEXT, Kind.DATE}


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` holds numbers, 0 or 1, days since 1970, or places in `levels`. NaN is missing."""

    name: str
    kind: Kind
    cells: Floats
    levels: tuple[str, ...] = ()  # of a text column, sorted

    @classmethod
    def from_codes(cls, name: str, codes: AnyArray, values: Sequence[Any]) -> "Column":
        """The column whose cell i is `values[codes[i]]`, where code -1 is missing."""
        is_present = [not is_missing(value) for value in values]
        present = list(compress(values, is_present))
        by_type = dict(zip(map(type, present), present, strict=True))
        examples = {kind_of(value): value for value in by_type.values()}
        if len(examples) > 1:
            first, second, *_ = examples.values()
            raise EvohullError(
                f"Column {name!r} mixes kinds of value, such as {first!r} and {second!r}. "
                "Correct the stray values, or convert the whole column to text."
            )
        column = cls(name, next(iter(examples), Kind.NUMBER), np.full(len(values) + 1, np.nan))
        cell_of: Callable[[Any], float] = column.cell_of
        if column.kind is Kind.TEXT:
            present = list(map(str, present))
            column = replace(column, levels=tuple(sorted(set(present))))
            cell_of = {level: place for place, level in enumerate(column.levels)}.__getitem__
        column.cells[np.flatnonzero(is_present)] = list(map(cell_of, present))
        return column.take(codes)

    def cell_of(self, value: Value) -> float:
        """How `value` is stored. Text that the column lacks is -1, which no cell equals."""
        if self.kind is Kind.TEXT:
            place = bisect_left(self.levels, str(value))
            return place if self.levels[place : place + 1] == (value,) else -1
        return days_since_epoch(value) if isinstance(value, date) else float(value)

    def value_of(self, cell: float) -> Value:
        match self.kind:
            case Kind.TEXT:
                return self.levels[int(cell)]
            case Kind.BOOLEAN:
                return bool(cell)
            case Kind.DATE:
                return (EPOCH + timedelta(days=cell)).date()
        return float(cell)

    def take(self, rows: AnyArray | slice) -> "Column":
        return replace(self, cells=self.cells[rows])


def kind_of(value: object) -> Kind:
    if isinstance(value, bool | np.bool_):
        return Kind.BOOLEAN
    if isinstance(value, Real | Decimal):
        return Kind.NUMBER
    return Kind.DATE if isinstance(value, date) else Kind.TEXT


def is_missing(value: Any) -> bool:
    """True for None, NaN, NaT and pandas' NA, which is the one value unsure of being itself."""
    same = value == value
    return value is None or not isinstance(same, bool | np.bool_) or not same


def days_since_epoch(moment: date) -> float:
    """A time without a zone is taken as UTC."""
    if not isinstance(moment, datetime):
        return float((moment - EPOCH.date()).days)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) / timedelta(days=1)
