"""A NumPy vector or a data frame's series, turned into a `Column`."""

import re
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from evohull.arrays import AnyArray
from evohull.errors import EvohullError
from evohull.table.column import Column, Kind

# A leading zero marks a code, such as a postcode, that must stay text.
_SPELLED_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?|nan")


def column_from_array(name: str, vector: AnyArray, wanted: Kind | None = None) -> Column:
    match vector.dtype.kind:
        case "f" | "i" | "u":
            return Column(name, Kind.NUMBER, np.ascontiguousarray(vector, dtype=np.float64))
        case "b":
            return Column(name, Kind.BOOLEAN, vector.astype(np.float64))
        case "M":
            return Column(
                name, Kind.DATE, (vector - np.datetime64(0, "D")) / np.timedelta64(1, "D")
            )
        case "U" | "S":
            return _from_strings(name, vector.astype(str), wanted)
        case "O" | "T":
            return column_from_objects(name, vector.tolist())
        case "c":
            raise EvohullError(f"Complex data not supported, as in column {name!r}.")
    raise _unusable(name, vector.dtype)


def column_from_series(name: str, series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if dtype.is_numeric() or dtype == nw.Boolean:
        kind = Kind.BOOLEAN if dtype == nw.Boolean else Kind.NUMBER
        cells = series.cast(nw.Float64).to_numpy()
        return Column(name, kind, np.ascontiguousarray(cells, dtype=np.float64))
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if dtype in (nw.Datetime, nw.Date):
        return column_from_array(name, series.cast(nw.Datetime("us")).to_numpy())
    if dtype.is_nested() or dtype.is_temporal():
        raise _unusable(name, dtype)
    column = _from_categories(name, series)
    is_code = dtype in (nw.Categorical, nw.Enum) and column.kind is Kind.NUMBER
    return replace(column, kind=Kind.CODE) if is_code else column


def _from_categories(name: str, series: nw.Series[Any]) -> Column:
    if series.implementation.is_pandas_like():
        codes, values = series.to_native().factorize()
        return Column.from_codes(name, codes, values.tolist())
    if series.dtype not in (nw.String, nw.Categorical, nw.Enum):
        return column_from_objects(name, series.to_list())
    texts = series.cast(nw.String)
    levels = texts.drop_nulls().unique().to_list()
    places = texts.replace_strict(levels, range(len(levels)), default=-1, return_dtype=nw.Int64)
    return Column.from_codes(name, places.fill_null(-1).to_numpy(), levels)


def column_from_objects(name: str, cells: list[object]) -> Column:
    if set(map(type, cells)) <= {float, int, type(None)}:
        return Column(name, Kind.NUMBER, np.array(cells, dtype=np.float64))
    places: dict[object, int] = {}
    try:
        codes = [places.setdefault(cell, len(places)) for cell in cells]
    except TypeError:
        raise _unusable(name, "object, with lists or dictionaries in it") from None
    return Column.from_codes(name, np.array(codes, dtype=np.int64), list(places))


def _from_strings(name: str, vector: AnyArray, wanted: Kind | None) -> Column:
    """NumPy turns every number of a mixed table into a string, so this turns them back."""
    levels, codes = np.unique(vector, return_inverse=True)
    if wanted is not Kind.TEXT and all(map(_SPELLED_NUMBER.fullmatch, levels)):
        levels = levels.astype(np.float64)
    return Column.from_codes(name, codes, levels.tolist())


def _unusable(name: str, dtype: object) -> EvohullError:
    return EvohullError(
        f"Column {name!r} has type {dtype}. Convert it to numbers, text, Booleans or dates."
    )
