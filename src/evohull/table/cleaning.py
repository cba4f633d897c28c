"""From a column as it is stored to the values that rules test.

Files and data frames both come through here, so they are treated alike.
"""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from evohull.errors import EvohullError, reading_option
from evohull.spreadsheets import ERROR_CELL
from evohull.table.cells import PADDING, is_missing, read_text
from evohull.table.column import Column
from evohull.table.formats import PLAIN, Conventions, Format, Reader, marker_values
from evohull.table.inference.dates import date_format
from evohull.table.inference.kind import kind_of_text
from evohull.table.inference.numbers import number_format
from evohull.table.kinds import Kind
from evohull.table.schema import Field

_NOUNS = {
    Kind.NUMBER: "a number",
    Kind.CODE: "a number",
    Kind.BOOLEAN: "true or false",
    Kind.DATE: "a date",
    Kind.TIME: "a time of day",
}


def cleaned(
    stored: Column, field: Field | None, conventions: Conventions, declared: Kind | None = None
) -> Column:
    """Read as a model's `field` says, or as the user `declared`, or as what it appears to hold."""
    if declared is not None:
        stored = replace(stored, is_declared=True)
    kind = field.kind if field else declared or _apparent_kind(stored, conventions)
    known = field.format if field else None
    if stored.kind is not Kind.TEXT:
        return _typed(stored, kind or stored.kind, known, conventions)
    return _from_text(stored, kind, known, conventions)


def _from_text(
    stored: Column, kind: Kind | None, known: Format | None, conventions: Conventions
) -> Column:
    form = format_of(stored.name, stored.levels, kind, known, conventions)
    values = read_all(stored.name, stored.levels, kind, form)
    if tuple(values) == stored.levels:
        return replace(stored, kind=kind or Kind.TEXT, format=form)
    column = Column.from_codes(stored.name, stored.codes, values)
    return replace(column, kind=kind or Kind.TEXT, format=form, is_declared=stored.is_declared)


def _apparent_kind(stored: Column, conventions: Conventions) -> Kind:
    if stored.kind is not Kind.TEXT or stored.is_declared:
        return stored.kind
    return kind_of_text(stored.name, tidy_counts(stored, conventions), conventions)


def tidy_counts(stored: Column, conventions: Conventions) -> Counter[str]:
    """Of a text column: each value once it is trimmed, without blanks and the user's markers."""
    counts, markers = Counter[str](), conventions.markers(stored.name)
    for level, count in stored.level_counts().items():
        if (text := read_text(_without_address(level), markers)) is not None:
            counts[text] += count
    return counts


def format_of(
    name: str,
    texts: tuple[str, ...],
    kind: Kind | None,
    known: Format | None,
    conventions: Conventions,
) -> Format:
    """How `texts` write values of this kind. `known` is the model's format, if there is a model."""
    markers = _markers(name, known, conventions)
    if kind is None or kind is Kind.TEXT:
        return replace(known or PLAIN, missing=markers)
    trimmed = [text.strip(PADDING) for text in texts]
    gaps = {text for text in trimmed if is_missing(_without_address(text), markers)}
    values = [text for text in trimmed if text not in gaps]
    if kind is Kind.DATE:
        form = date_format(name, values, known, conventions)
    elif kind in (Kind.NUMBER, Kind.CODE):
        form = number_format(name, values, known, conventions)
    else:
        form = PLAIN
    is_padded = any(text and text != own for text, own in zip(trimmed, texts, strict=True))
    marks = form.marks_seen + "\t" * is_padded
    return replace(form, missing=markers, missing_seen=tuple(sorted(gaps)), marks_seen=marks)


def read_all(name: str, texts: tuple[str, ...], kind: Kind | None, form: Format) -> list[Any]:
    read, values = Reader.of(kind, form).read, []
    for text in texts:
        bare = _without_address(text)
        if (
            bare.startswith("#")
            and ERROR_CELL.fullmatch(bare)
            and not (form.verbatim or bare in form.missing)
        ):
            raise _spreadsheet_error(name, text, bare)
        try:
            values.append(read(bare))
        except (ValueError, OverflowError):
            raise _stray(name, text.strip(PADDING), kind or Kind.TEXT) from None
    return values


def _typed(stored: Column, kind: Kind, known: Format | None, conventions: Conventions) -> Column:
    """A column that is stored as numbers, dates, times or Booleans only needs its markers read."""
    form, column = known or stored.format, stored
    if kind is stored.kind and form == PLAIN and not conventions.markers(stored.name):
        return stored if form is stored.format else replace(stored, format=form)
    form = replace(form, missing=_markers(stored.name, known, conventions))
    if markers := [stored.cell_of(value) for value in marker_values(stored.kind, form)]:
        column = replace(
            stored, cells=np.where(np.isin(stored.cells, markers), np.nan, stored.cells)
        )
    if kind is Kind.DATE and column.kind is Kind.NUMBER and form.pattern:  # such as 20240131
        return _from_text(whole_numbers_as_text(column), kind, known, conventions)
    if kind is not column.kind or form.whole or form.last_year:
        _check_values(column, kind, form)
    return replace(column, kind=kind, format=form)


def whole_numbers_as_text(column: Column) -> Column:
    cells, codes = np.unique(column.cells, return_inverse=True)
    texts = [None if np.isnan(cell) else repr(cell).removesuffix(".0") for cell in cells.tolist()]
    return replace(Column.from_codes(column.name, codes, texts), kind=Kind.TEXT)


def _check_values(column: Column, kind: Kind, form: Format) -> None:
    present = column.cells[~column.is_missing]
    if not len(present):
        return
    example, advice = present[0], ""
    if not kind.compares_with(column.kind):
        advice = " Load it as text, or with read_table." * (kind is Kind.TEXT)
    elif kind is Kind.BOOLEAN and len(others := present[(present != 0) & (present != 1)]):
        example = others[0]
    elif form.whole and len(others := present[present % 1 > 0]):
        example, advice = others[0], " In training, a point separated thousands, as in 1.500."
    elif form.last_year and f"{column.value_of(present.max())}"[:4] > f"{form.last_year}":
        example, advice = present.max(), f" In training, no year could be after {form.last_year}."
    else:
        return
    raise EvohullError(
        f"Column {column.name!r} should hold {kind} values, but holds {column.kind} values such "
        f"as {column.value_of(example)!r}.{advice}"
    )


def _without_address(text: str) -> str:
    """Of a spreadsheet error, just the error."""
    return (
        error["value"] if text.startswith("#") and (error := ERROR_CELL.fullmatch(text)) else text
    )


def _markers(name: str, known: Format | None, conventions: Conventions) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*(known or PLAIN).missing, *conventions.markers(name))))


def _stray(name: str, text: str, kind: Kind) -> EvohullError:
    if kind is Kind.NUMBER and text.startswith(("<", ">", "≤", "≥")):
        return EvohullError(
            f"Column {name!r} holds {text!r}, which is a limit and not a number. Replace it with a "
            f"number beyond the limit. {reading_option('missing', [text])} would take it as not "
            "measured."
        )
    advice = f" Dates can be described, as with {reading_option('date_format', '%d/%m/%Y')}."
    return EvohullError(
        f"Column {name!r} holds {text!r}, which is not {_NOUNS[kind]}. Correct it, or mark it as "
        f"missing with {reading_option('missing', [text])}.{advice * (kind is Kind.DATE)} A fit "
        f"can also read the column as categories, with {reading_option('category', [name])}."
    )


def _spreadsheet_error(name: str, text: str, value: str) -> EvohullError:
    cure = "Save the workbook from a spreadsheet program" if "formula" in text else "Correct it"
    return EvohullError(
        f"Column {name!r} holds the spreadsheet error {text}. {cure}, or mark it as missing with "
        f"{reading_option('missing', [value])}."
    )
