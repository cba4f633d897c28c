"""Columns that name or number the rows. A rule on one would learn the order of the file."""

import re
import warnings
from collections.abc import Collection
from math import expm1

import numpy as np

from evohull.arrays import Floats
from evohull.errors import DataWarning, listing, reading_option
from evohull.table.column import Column
from evohull.table.inference.kind import ZERO_PADDED
from evohull.table.kinds import FEW_VALUES, Kind
from evohull.table.spelling import near_twins
from evohull.table.table import Table

_SAVED_INDEX = re.compile(r"__index_level_\d+__|Unnamed: 0")
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key)$|^(index|row)$)|[a-z]I[Dd]$")
_SERIAL_NAME = re.compile(
    r"(?i:(^|[\W_])(no|nr|num|number|idx|seq|serial|ref)\.?$)|[a-z]N(o|umber)$"
)
_NEARLY_ALL = 0.9
_DENSE = 0.25  # of the whole numbers in a column's range: a running number, or a sample of one
_LEAST_REPEATS = 7  # that a measurement would have by chance, before their absence is evidence
_FEW_CODES = 5  # so few can be told apart without their order
_LOOKED_AT = 2**14  # rows, which rule out most columns of a large table


def identifiers(table: Table, kept: Collection[str] = ()) -> list[str]:
    """The columns to leave out of a fit, but for those that are `kept` or were declared."""
    found = [
        column.name
        for column in table.columns()
        if not (column.is_declared or column.name in kept)
        and (column.name in table.index_names or _is_identifier(column))
    ]
    # Where nothing else is given, the user means an unnamed running number to be used.
    is_all = len(found) == len(table.names)
    return [name for name in found if not is_all or _is_named_like_one(name)]


def warn_of_columns(table: Table, left_out: list[str]) -> None:
    """Say what a fit leaves out, and which columns it may be reading wrongly."""
    notes = []
    if left_out:
        is_text = table.column(left_out[0]).kind is Kind.TEXT
        keeping = reading_option("category" if is_text else "number", left_out[:1])
        notes.append(f"Left out as identifiers: {', '.join(left_out)}. To keep one, use {keeping}.")
    for column in table.columns():
        if column.name not in left_out and (twins := near_twins(column.levels)):
            notes.append(f"In {column.name}, {listing(twins)} count as different categories.")
        if column.name not in left_out and _may_be_padded_numbers(column):
            notes.append(
                f"{column.name} has leading zeros, so it is read as codes with no order. If it "
                f"is a quantity, use {reading_option('number', [column.name])}."
            )
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=5)


def _is_named_like_one(name: str) -> bool:
    return bool(_SAVED_INDEX.fullmatch(name) or _ID_NAME.search(name))


def _is_identifier(column: Column) -> bool:
    if _SAVED_INDEX.fullmatch(column.name):
        return True
    if column.kind not in (Kind.NUMBER, Kind.TEXT) or column.format.unit:
        return False
    if not _are_whole(column.cells[:_LOOKED_AT]) or not _are_whole(column.cells):
        return False
    cells = column.cells[~column.is_missing]
    n_distinct = np.count_nonzero(np.diff(np.sort(cells))) + 1
    if n_distinct <= FEW_VALUES:
        return False
    if _ID_NAME.search(column.name):
        return True
    if n_distinct <= _NEARLY_ALL * len(cells):
        return False
    if column.kind is Kind.TEXT or _SERIAL_NAME.search(column.name):
        return True
    return _is_running(len(cells), int(n_distinct), float(np.ptp(cells)) + 1)


def _are_whole(cells: Floats) -> bool:
    return not (np.isinf(cells) | (np.floor(cells) < cells)).any()


def _is_running(n_values: int, n_distinct: int, span: float) -> bool:
    """Whether values fill their range so closely that a measurement would often repeat."""
    repeats_by_chance = n_values + span * expm1(-n_values / span)
    is_dense = n_distinct >= _DENSE * span and repeats_by_chance >= _LEAST_REPEATS
    return is_dense and n_values - n_distinct < (1 - _NEARLY_ALL) * repeats_by_chance


def _may_be_padded_numbers(column: Column) -> bool:
    return (
        not column.is_declared
        and len(column.levels) > _FEW_CODES
        and all(map(str.isdecimal, column.levels))
        and any(map(ZERO_PADDED.fullmatch, column.levels))
    )
