"""A file's columns as they are stored, ready to be cleaned like a data frame's."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from evohull.arrays import AnyArray
from evohull.table.cells import PADDING, is_missing
from evohull.table.column import Column
from evohull.table.convert import ZONED, column_from_array, column_from_objects
from evohull.table.files.data_file import DataFile, quoted
from evohull.table.formats import Format
from evohull.table.inference.numbers import decimal_marks
from evohull.table.kinds import Kind

_PLAIN = re.compile(r" *-?(0|[1-9][0-9]*)?(\.[0-9]+)?([eE][-+]?[0-9]+)? *")
_LONGEST_WHOLE = 15  # digits, which a float64 holds exactly


def fetch_columns(file: DataFile, names: list[str], as_text: Collection[str]) -> dict[str, Column]:
    """Columns of plain numbers are converted by DuckDB, which is far quicker. The rest are text."""
    gaps = {name: _gaps_among_numbers(file, name) for name in names if name not in as_text}
    selected = [
        _as_text(file, name) if name in as_text else _selected(file, name, gaps[name])
        for name in names
    ]
    fetched = dict(
        zip(names, file.fetch(f"SELECT {', '.join(selected)} FROM records"), strict=True)
    )
    converted = [name for name, found in gaps.items() if found is not None]
    if not_plain := [name for name in converted if np.isnan(np.ma.filled(fetched[name], 0)).any()]:
        texts = ", ".join(_as_text(file, name) for name in not_plain)
        fetched |= zip(not_plain, file.fetch(f"SELECT {texts} FROM records"), strict=True)
    columns = {name: column_of(name, fetched.pop(name)) for name in names}
    for name in set(converted) - set(not_plain):
        seen = tuple(sorted({gap.strip(PADDING) for gap in gaps[name] or ()}))
        columns[name] = replace(columns[name], format=Format(missing_seen=seen))
    for name in filter(file.has_time_zone, set(names) - set(as_text)):
        columns[name] = replace(columns[name], format=ZONED)
    return columns


def column_of(name: str, fetched: AnyArray) -> Column:
    if fetched.dtype == object:
        return replace(column_from_objects(name, fetched.tolist()), kind=Kind.TEXT)
    column = column_from_array(name, np.ma.getdata(fetched))
    return replace(column, cells=np.where(np.ma.getmaskarray(fetched), np.nan, column.cells))


def typed_cell(file: DataFile, name: str) -> str:
    """SQL for the column in the type that we hold its stored kind in."""
    types = {Kind.NUMBER: "DOUBLE", Kind.BOOLEAN: "BOOLEAN", Kind.DATE: "TIMESTAMP"}
    return f"CAST({file.cell(name)} AS {types.get(file.stored_kind(name), 'VARCHAR')})"


def _as_text(file: DataFile, name: str) -> str:
    return f"CAST({file.cell(name)} AS VARCHAR)"


def _selected(file: DataFile, name: str, gaps: list[str] | None) -> str:
    """With `gaps`, a number or NULL for each cell, but NaN where the cell is not a plain number."""
    if gaps is None:
        return typed_cell(file, name)
    cell = _as_text(file, name)
    is_gap = f"{cell} IS NULL" + f" OR {cell} IN ({', '.join(map(quoted, gaps))})" * bool(gaps)
    is_odd = f"({cell} >= '00' AND {cell} < '0:') OR contains({cell}, '_')"
    if not any("." in value for value in set(file.first_values(name)) - set(gaps)):
        is_odd += f" OR contains({cell}, '.') OR strlen({cell}) > {_LONGEST_WHOLE}"
    number = f"coalesce(TRY_CAST({cell} AS DOUBLE), 'NaN')"
    return f"CASE WHEN {is_gap} THEN NULL WHEN {is_odd} THEN 'NaN'::DOUBLE ELSE {number} END"


def _gaps_among_numbers(file: DataFile, name: str) -> list[str] | None:
    """How the first rows spell a gap, if all else in them can only be plain numbers."""
    conventions = file.conventions
    if file.stored_kind(name) is not Kind.TEXT or conventions.decimal == ",":
        return None
    values, gaps = [], []
    for value in file.first_values(name):
        if _PLAIN.fullmatch(value) and value.strip(" -"):
            values.append(value.strip())
        elif is_missing(value, conventions.markers(name)):
            gaps.append(value)
        else:
            return None
    if not values or (conventions.date_format and values[0].isdecimal()):
        return None
    is_whole = not any("." in value for value in values)
    return gaps if is_whole or any(decimal_marks(value) == "." for value in values) else None
