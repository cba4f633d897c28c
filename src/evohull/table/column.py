"""One column of a table: its name, its kind, and its cells as float64."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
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
        present = [value for value in values if not is_missing(value)]
        examples = {kind_of(value): value for value in present}
        if len(examples) > 1:
            first, second, *_ = examples.values()
            raise EvohullError(
                f"Column {name!r} mixes kinds of value, such as {first!r} and {second!r}. "
                "Correct the stray values, or convert the whole column to text."
            )
        kind = next(iter(examples), Kind.NUMBER)
        levels = tuple(sorted(set(map(str, present)))) if kind is Kind.TEXT else ()
        empty = cls(name, kind, np.empty(0), levels)
        cells = [np.nan if is_missing(value) else empty.cell_of(value) for value in values]
        return replace(empty, cells=np.array([*cells, np.nan])[codes])

    @cached_property
    def _places(self) -> dict[str, int]:
        return {level: place for place, level in enumerate(self.levels)}

    def cell_of(self, value: Value) -> float:
        """How `value` is stored. Text that the column lacks is -1, which no cell equals."""
        if self.kind is Kind.TEXT:
            return self._places.get(str(value), -1)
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
