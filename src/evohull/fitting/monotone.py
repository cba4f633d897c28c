"""The directions that the user gives to columns, and the order of any categories among them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from evohull.arrays import TableLike
from evohull.errors import EvohullError, either, listing
from evohull.search.core.binning import MAX_BINS
from evohull.table.cells import FALSE_WORDS, TRUE_WORDS, read_boolean, read_text
from evohull.table.column import Column
from evohull.table.kinds import Kind, Value
from evohull.table.table import Table

Monotone = Mapping[str, int | Sequence[Any]]


class Directions(NamedTuple):
    ways: dict[str, int]  # 1 or -1
    orders: dict[str, tuple[Value, ...]]  # from the lowest category up; empty for a number


def directions_of(monotone: Monotone, table: Table, X: TableLike) -> Directions:
    """`table` is cleaned, and `X` is as the user gave it, with any ordered categoricals."""
    directions = Directions({}, {})
    for name, given in monotone.items():
        column, listed = table.column(name), list(given) if np.ndim(given) else []  # type: ignore[arg-type]
        if not listed and (np.ndim(given) or given not in (-1, 0, 1)):
            raise EvohullError(
                f"monotone takes 1, -1 or a list of categories for {name!r}, not {given!r}."
            )
        if listed and column.kind.is_ordered:
            raise EvohullError(f"Column {name!r} has an order of its own, so give it 1 or -1.")
        if listed or given:
            directions.ways[name] = 1 if listed or given == 1 else -1
            directions.orders[name] = ()
            if not column.kind.is_ordered:
                directions.orders[name] = _order(column, listed or _declared_order(X, name))
    return directions


def _declared_order(X: TableLike, name: str) -> Sequence[Any]:
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame) and name in frame.columns:
        dtype = frame.get_column(name).dtype
        if isinstance(dtype, nw.Enum):  # as pandas' ordered categoricals are too
            return dtype.categories
    return ()


def _order(column: Column, listed: Sequence[Any]) -> tuple[Value, ...]:
    seen = [
        column.value_of(cell) for cell in sorted(set(column.cells[~column.is_missing].tolist()))
    ]
    order = [_value(column, each) for each in listed] or _no_then_yes(column, seen)
    if unranked := [value for value in seen if value not in order]:
        raise EvohullError(f"The order of column {column.name!r} lacks {listing(unranked)}.")
    if len(set(order)) < len(order) or len(order) >= MAX_BINS:
        raise EvohullError(
            f"The order of column {column.name!r} must list up to {MAX_BINS - 1} different values."
        )
    return tuple(order)


def _value(column: Column, given: Any) -> Value:
    if column.kind is Kind.TEXT:
        return read_text(str(given)) or ""
    try:
        return bool(read_boolean(given)) if column.kind is Kind.BOOLEAN else float(given)
    except ValueError:
        raise EvohullError(f"Column {column.name!r} cannot hold {given!r}.") from None


def _no_then_yes(column: Column, seen: list[Value]) -> list[Value]:
    if len(seen) > 2 or not {str(value).lower() for value in seen} <= {*TRUE_WORDS, *FALSE_WORDS}:
        name = column.name
        example = either(f"monotone={{{name!r}: [...]}}", f"--increasing {name}=A,B,C")
        raise EvohullError(
            f"Column {name!r} has no order, so it cannot be monotone. List its values from the "
            f"safest, as in {example}."
        )
    return sorted(seen, key=lambda value: str(value).lower() in TRUE_WORDS)
