"""Signs that new rows are not written as the training rows were, and would be decided wrongly."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable
from math import sqrt

import numpy as np

from evohull.errors import DataWarning, EvohullError, either, listing
from evohull.table.cells import FALSE_WORDS, TRUE_WORDS
from evohull.table.column import Column
from evohull.table.kinds import Kind, Value
from evohull.table.schema import Field
from evohull.table.spelling import folded

_ENOUGH_ROWS = 20  # fewer may all be missing, or all be new, by chance
_BY_CHANCE = 1e-5
# Values that pandas and other loaders turn into gaps unless they are told not to.
_LOST_IN_LOADING = frozenset(("NA", "N/A", "n/a", "None", "NULL", "null", "nan", "NaN"))


def check_column(column: Column, field: Field, named: Collection[Value] = ()) -> None:
    """`named` holds the values that the model's tests compare the column with."""
    if field.missing_share is None:
        return
    n_rows, n_missing = len(column.cells), int(np.count_nonzero(column.is_missing))
    if field.kind is Kind.TEXT:
        check_text(field, named, column.level_counts(), n_rows)
        return
    check_presence(field, n_rows, n_missing)
    if field.format.unit == "%" and n_rows - n_missing >= _ENOUGH_ROWS:
        _check_percentages(field, named, float(np.nanmax(np.abs(column.cells))))


def check_text(field: Field, named: Collection[Value], seen: Counter[str], n_rows: int) -> None:
    """`seen` counts the cleaned values that are not missing."""
    if field.missing_share is not None:
        check_presence(field, n_rows, n_rows - seen.total())
        _check_spelling(field, named, seen, seen.total())
        _check_lost_values(field, named, seen, n_rows, n_rows - seen.total())


def check_presence(field: Field, n_rows: int, n_missing: int) -> None:
    if field.missing_share is None or n_missing < max(n_rows, _ENOUGH_ROWS):
        return
    if field.missing_share**n_rows < _BY_CHANCE:
        raise EvohullError(
            f"Column {field.name!r} is empty in all {n_rows:,} rows, but the model needs it, and "
            f"{1 - field.missing_share:.0%} of the training rows had a value there."
        )


def _check_spelling(
    field: Field, named: Iterable[Value], seen: Collection[str], n_present: int
) -> None:
    """Text is compared exactly, so another spelling would silently take another branch."""
    if field.has_twins and not field.values:
        return
    known = {*field.values, *map(str, named)}
    new = sorted(set(seen) - known)
    if not (new and known):
        return
    by_key = {folded(value): value for value in known}
    if field.values and by_key.keys() <= {*TRUE_WORDS, *FALSE_WORDS}:
        for words in (TRUE_WORDS, FALSE_WORDS):
            by_key |= {word: by_key[key] for key in by_key.keys() & words for word in words}
    for value in new:
        if (wanted := by_key.get(folded(value))) is not None:
            raise EvohullError(
                f"Column {field.name!r} has {value!r} where the model has {wanted!r}. "
                "Spell it as the training rows did."
            )
    if field.values and len(new) == len(seen):
        message = f"Column {field.name!r} has {listing(new)}, but the model knows "
        message += f"{listing(field.values)}."
        if n_present >= _ENOUGH_ROWS and len(new) > 1:
            raise EvohullError(f"{message} Spell it as the training rows did.")
        warnings.warn(message, DataWarning, stacklevel=2)


def _check_percentages(field: Field, named: Iterable[Value], largest: float) -> None:
    """A spreadsheet shows 12.5% but stores 0.125."""
    if 0 < largest <= 1 and any(isinstance(value, float) and value > 1 for value in named):
        raise EvohullError(
            f"Column {field.name!r} was in percent in training, but here no value is above 1. "
            "If these are fractions, multiply them by 100."
        )


def _check_lost_values(
    field: Field, named: Iterable[Value], seen: Collection[str], n_rows: int, n_missing: int
) -> None:
    lost = _LOST_IN_LOADING & {*field.values, *named}
    expected = n_rows * (field.missing_share or 0)
    is_excess = n_rows >= _ENOUGH_ROWS and n_missing > expected + 4 * sqrt(expected) + 1
    if lost and is_excess and lost.isdisjoint(seen):
        raise EvohullError(
            f"Column {field.name!r} has {n_missing:,} gaps and no {min(lost)!r}, which was a value "
            "in training. It was probably loaded as missing. "
            + either("Use read_table, or pandas' keep_default_na=False.", "Use the original file.")
        )
