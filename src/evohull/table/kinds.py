"""The kinds of value that a column can hold."""

from datetime import date, time
from decimal import Decimal
from enum import StrEnum
from numbers import Real
from typing import TypeAlias

import numpy as np

Value: TypeAlias = str | bool | float | date | time

# A column with no more different values than this is a short list of categories: never an
# identifier, and small enough for a model to remember in full.
FEW_VALUES = 20


class Kind(StrEnum):
    NUMBER = "number"
    CODE = "code"  # numbers that name categories and have no order
    BOOLEAN = "boolean"
    DATE = "date"
    TIME = "time"  # of day
    TEXT = "text"

    @property
    def is_ordered(self) -> bool:
        return self in (Kind.NUMBER, Kind.DATE, Kind.TIME)

    @property
    def is_numeric(self) -> bool:
        return self in (Kind.NUMBER, Kind.CODE, Kind.BOOLEAN)

    def compares_with(self, other: "Kind") -> bool:
        return self is other or (self.is_numeric and other.is_numeric)


def kind_of(value: object) -> Kind:
    if isinstance(value, bool | np.bool_):
        return Kind.BOOLEAN
    if isinstance(value, Real | Decimal):
        return Kind.NUMBER
    if isinstance(value, time):
        return Kind.TIME
    return Kind.DATE if isinstance(value, date) else Kind.TEXT
