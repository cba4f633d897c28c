"""The groups or periods that results are broken down by, numbered as they are met."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.errors import DataWarning, EvohullError, listing, option, suggestion
from evohull.limits import MAX_BREAKDOWN
from evohull.rules.text import number
from evohull.table.column import Column
from evohull.table.kinds import Kind
from evohull.table.spelling import folded, near_twins

PERIODS = ("day", "week", "month", "quarter", "year")
_MISSING = "(missing)"
_UNITS = {"month": "M", "quarter": "M", "year": "Y"}
_FIRST_MONDAY = 4  # in days since 1970


def split_period(by: str, names: Sequence[str]) -> tuple[str, str | None]:
    """`opened:month` as its column and its period."""
    name, colon, period = by.rpartition(":")
    if by in names or not colon:
        return by, None
    if period.lower() not in PERIODS:
        raise EvohullError(f"There is no period {period!r}. {suggestion(period, PERIODS)}")
    return name, period.lower()


class Breakdown:
    """Numbers start from 1, as 0 stands for all the rows."""

    def __init__(self, name: str, period: str | None) -> None:
        self.name, self.period, self._numbers = name, period, dict[str, int]()

    def __len__(self) -> int:
        return len(self._numbers)

    def numbers(self, column: Column) -> Ints:
        if self.period:
            column = Column(column.name, Kind.NUMBER, self._starts(column.cells))
        codes, values = column.coded()
        used = np.flatnonzero(np.bincount(codes + 1)).tolist()
        numbers = np.zeros(len(values) + 1, dtype=np.int64)
        for place in used[: MAX_BREAKDOWN + 1]:
            label = self._label(values[place - 1]) if place else _MISSING
            numbers[place] = self._numbers.setdefault(label, len(self) + 1)
        if len(self) > MAX_BREAKDOWN:
            raise EvohullError(
                f"{self.name!r} has over {MAX_BREAKDOWN:,} different values, which is the limit. "
                f"Put numbers in bands, or dates in periods: {option('by', self.name + ':month')}."
            )
        return numbers.take(codes + 1)

    def in_order(self) -> dict[str, int]:
        """Each group's number, by its name."""
        if twins := near_twins(self._numbers):
            message = f"In {self.name}, {listing(twins)} count as different groups."
            warnings.warn(message, DataWarning, stacklevel=4)
        return dict(sorted(self._numbers.items(), key=lambda item: _sort_key(item[0])))

    def find(self, wanted: object) -> str:
        spelled = number(wanted) if isinstance(wanted, float) else str(wanted)
        alike = [name for name in self._numbers if folded(name) == folded(spelled)]
        if spelled not in self._numbers and len(alike) != 1:
            hint = suggestion(spelled, self._numbers)
            raise EvohullError(f"No row has the reference group {spelled!r}. {hint}")
        return spelled if spelled in self._numbers else alike[0]

    def _starts(self, days: Floats) -> Floats:
        """Of each day's period: in days, months or years since 1970."""
        days = np.floor(days)
        if self.period in ("day", "week"):
            return days - (days - _FIRST_MONDAY) % 7 * (self.period == "week")
        dates = days.astype("datetime64[D]").astype(f"datetime64[{_UNITS[str(self.period)]}]")
        starts = dates.astype(np.int64)
        return np.where(np.isnan(days), np.nan, starts - starts % 3 * (self.period == "quarter"))

    def _label(self, value: Any) -> str:
        if self.period is None:
            return number(value) if isinstance(value, float) else str(value)
        start = np.datetime64(int(value), _UNITS.get(self.period, "D"))  # type: ignore[call-overload]
        if self.period == "week":
            return "{}-W{:02}".format(*start.item().isocalendar())
        return (
            f"{str(start)[:4]}-Q{int(value) % 12 // 3 + 1}"
            if self.period == "quarter"
            else str(start)
        )


def _sort_key(name: str) -> tuple[bool, bool, float, str]:
    """Numbers, and bands such as (2, 10], go by the number that they start with."""
    start = re.match(r"[(\[]?(-?[0-9]+(\.[0-9]+)?)", name)
    return name == _MISSING, start is None, float(start[1]) if start else 0, name
