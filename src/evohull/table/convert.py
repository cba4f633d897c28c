"""A NumPy vector or a data frame's series as a `Column`, with its text not yet cleaned."""

from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from evohull.arrays import AnyArray
from evohull.errors import EvohullError
from evohull.table.column import Column
from evohull.table.formats import Format
from evohull.table.kinds import Kind

_FEW_CATEGORIES = 100
ZONED = Format(marks_seen="+")  # of moments that carry a time zone


def column_from_array(name: str, vector: AnyArray) -> Column:
    match vector.dtype.kind:
        case "f" | "i" | "u":
            return Column(name, Kind.NUMBER, np.ascontiguousarray(vector, dtype=np.float64))
        case "b":
            return Column(name, Kind.BOOLEAN, vector.astype(np.float64))
        case "M":
            # Nanoseconds do not fit a float64, which would round the day's last one up to midnight.
            moments = vector.astype("datetime64[ms]")
            days = (moments - np.datetime64(0, "D")) / np.timedelta64(1, "D")
            return Column(name, Kind.DATE, days)
        case "U" | "S":
            levels, codes = np.unique(vector.astype(str), return_inverse=True)
            return Column.from_codes(name, codes, levels.tolist())
        case "O" | "T":
            return column_from_objects(name, vector.tolist())
        case "c":
            raise EvohullError(f"Complex data not supported, as in column {name!r}.")
    raise _unusable(name, vector.dtype)


def column_from_frame(name: str, frame: nw.DataFrame[Any], key: Any) -> Column:
    """pandas' commonest types are read directly, as on few rows Narwhals takes most of the time."""
    if frame.implementation.is_pandas():
        stored = frame.to_native()[key].values
        if isinstance(stored, np.ndarray) and stored.dtype.kind in "fiub":
            return column_from_array(name, stored)
        if stored.dtype.name == "category" and len(stored.categories) <= _FEW_CATEGORIES:
            is_used = np.bincount(stored.codes + np.int64(1), minlength=len(stored.categories) + 1)
            pairs = zip(stored.categories.tolist(), is_used[1:].tolist(), strict=True)
            return _declared(_from_values(name, stored.codes, [v if n else None for v, n in pairs]))
    return column_from_series(name, frame.get_column(key))


def column_from_series(name: str, series: nw.Series[Any]) -> Column:
    dtype = series.dtype
    if dtype == nw.Decimal:  # Arrow's own cast to float64 is often off by one in the last place
        return _numbers(name, Kind.NUMBER, series.cast(nw.String).cast(nw.Float64))
    if dtype.is_numeric():
        return _numbers(name, Kind.NUMBER, series)
    if dtype == nw.Boolean:
        return _numbers(name, Kind.BOOLEAN, series.cast(nw.Float64))
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        in_utc = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        return replace(column_from_array(name, in_utc.to_numpy()), format=ZONED)
    if dtype in (nw.Datetime, nw.Date):
        moments = series.cast(nw.Datetime("us")) if dtype == nw.Date else series
        return column_from_array(name, moments.to_numpy())
    if dtype.is_nested() or dtype == nw.Duration:
        raise _unusable(name, dtype)
    column = _from_categories(name, series)
    return _declared(column) if dtype in (nw.Categorical, nw.Enum) else column


def _declared(column: Column) -> Column:
    kind = Kind.CODE if column.kind is Kind.NUMBER else column.kind
    return replace(column, kind=kind, is_declared=True)


def column_from_objects(name: str, cells: list[object]) -> Column:
    if set(map(type, cells)) <= {float, int, type(None)}:
        return Column(name, Kind.NUMBER, np.array(cells, dtype=np.float64))
    places: dict[object, int] = {}
    try:
        codes = [places.setdefault(cell, len(places)) for cell in cells]
    except TypeError:
        raise _unusable(name, "object, with lists or dictionaries in it") from None
    return _from_values(name, np.array(codes, dtype=np.int64), list(places))


def _numbers(name: str, kind: Kind, series: nw.Series[Any]) -> Column:
    """Through NumPy, as Arrow refuses to cast an integer that float64 would round."""
    is_arrow = series.implementation.is_pyarrow()
    cells = (series if is_arrow else series.cast(nw.Float64)).to_numpy()
    return Column(name, kind, np.ascontiguousarray(cells, dtype=np.float64))


def _from_categories(name: str, series: nw.Series[Any]) -> Column:
    if series.implementation.is_pandas_like():
        codes, values = series.to_native().factorize()
        return _from_values(name, codes, values.tolist())
    if series.dtype not in (nw.String, nw.Categorical, nw.Enum):
        return column_from_objects(name, series.to_list())
    texts = series.cast(nw.String)
    levels = texts.drop_nulls().unique().to_list()
    if not levels:
        return Column(name, Kind.TEXT, np.full(len(series), np.nan))
    places = texts.replace_strict(levels, range(len(levels)), default=-1, return_dtype=nw.Int64)
    return Column.from_codes(name, places.fill_null(-1).to_numpy(), levels)


def _from_values(name: str, codes: AnyArray, values: list[Any]) -> Column:
    if any(hasattr(kind, "start_time") for kind in set(map(type, values))):  # pandas' Period
        values = [getattr(value, "start_time", value) for value in values]
    return Column.from_codes(name, codes, values)


def _unusable(name: str, dtype: object) -> EvohullError:
    return EvohullError(
        f"Column {name!r} has type {dtype}. Convert it to numbers, text, Booleans, dates or times."
    )
