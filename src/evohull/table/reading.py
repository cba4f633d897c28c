"""Files and data frames as tables, read as their user says they are written."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from os import PathLike
from typing import Any

from evohull.errors import EvohullError
from evohull.table.cleaning import cleaned, tidy_counts, whole_numbers_as_text
from evohull.table.column import Column
from evohull.table.containers import stored_columns
from evohull.table.files.options import ReadOptions
from evohull.table.formats import Conventions
from evohull.table.inference.kind import kind_of_categories
from evohull.table.kinds import Kind
from evohull.table.schema import Field
from evohull.table.spelling import match_name
from evohull.table.table import Table


def read_table(
    source: Any,
    *,
    number: Sequence[str] = (),
    category: Sequence[str] = (),
    missing: Sequence[object] = (),
    decimal: str | None = None,
    date_format: str | None = None,
    last_year: int | None = None,
    encoding: str = "utf-8",
    separator: str | None = None,
    skip_rows: int | None = None,
    skip_footer: int | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    keep_empty_rows: bool = False,
) -> Table:
    """Read a file as the command line does, or say how a data frame's columns are written.

    Whatever is None is worked out from the data. Where that is ambiguous, an error names the
    argument that settles it. A model fitted on the table keeps its markers, units and formats.

    Parameters
    ----------
    source : path, data frame, array or dict of columns
        A path to CSV, TSV, Parquet, Excel or ARFF, perhaps gzipped, or "-" for standard input.
    number : sequence of str, default=()
        Columns to read as numbers, and never to leave out as identifiers.
    category : sequence of str, default=()
        Columns to read as categories, and never to leave out as identifiers.
    missing : sequence of str or numbers, default=()
        More values that mean missing: -999 in any column, or "score=-999" in that one.
    decimal : {".", ","} or None, default=None
        The decimal mark.
    date_format : str or None, default=None
        A `strptime` pattern, such as "%d/%m/%Y".
    last_year : int or None, default=None
        The latest year that a two-digit year can mean.
    encoding : str, default="utf-8"
        Of a text file.
    separator : str or None, default=None
        The character between fields, or "tab" or "space".
    skip_rows : int or None, default=None
        The number of rows above the header.
    skip_footer : int or None, default=None
        The number of rows under the data, not counting blank ones.
    header : bool or None, default=None
        Whether the first row names the columns. If not, they are column1, column2, ...
    sheet : str or None, default=None
        Of a workbook with several visible ones.
    keep_empty_rows : bool, default=False
        In a file of up to three columns, take a row of bare separators as a record with every
        value missing, as `predict_file` does.

    Returns
    -------
    Table
        Any estimator or rule takes it as `X`.

    Examples
    --------
    >>> from pathlib import Path
    >>> from evohull import read_table
    >>> _ = Path("loans.csv").write_text("score;rate;bad\\n510;5,5%;yes\\n-999;12%;no\\n")
    >>> table = read_table("loans.csv", missing=[-999])
    >>> table["score"].tolist(), table["rate"].tolist()
    ([510.0, nan], [5.5, 12.0])
    """
    options = ReadOptions(
        missing=missing,
        decimal=decimal,
        date_format=date_format,
        last_year=last_year,
        encoding=encoding,
        separator=separator,
        skip_rows=skip_rows,
        skip_footer=skip_footer,
        header=header,
        sheet=sheet,
        keep_empty_rows=keep_empty_rows,
    )
    return read(source, options, listed(number), listed(category))


def read(
    source: Any,
    options: ReadOptions,
    number: Sequence[str] = (),
    category: Sequence[str] = (),
    expected: Collection[str] = (),
    only: Collection[Field] | None = None,
) -> Table:
    """`expected` are names that the caller will ask for. With `only`, no others are fetched."""
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | PathLike):
        names, n_rows, stored = stored_columns(source)
        kinds = _declared(names, number, category)
        return Table(names, n_rows, _cleaner(stored, kinds, options.conventions(names), ()))
    from evohull.table.files.columns import fetch_columns  # DuckDB takes a while to load
    from evohull.table.files.data_file import open_data

    with open_data(source, options, [*expected, *(field.name for field in only or ())]) as file:
        kinds = dict.fromkeys(file.categories, Kind.TEXT) | _declared(file.names, number, category)
        as_text = {name for name, kind in kinds.items() if kind is Kind.TEXT}
        fetched = file.names if only is None else _present(only, file.names) or file.names[:1]
        as_text.update(_present([f for f in only or () if f.kind in (Kind.TEXT, None)], file.names))
        columns = fetch_columns(file, list(dict.fromkeys(fetched)), as_text)
        converted = {name for name in columns if file.stored_kind(name) is Kind.TEXT}
        source = _cleaner(columns.__getitem__, kinds, file.conventions, converted)
        return Table(
            file.names, len(columns[fetched[0]].cells), source, file.index_names, file.notes
        )


def listed(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def find_column(wanted: str, names: Sequence[str]) -> str:
    """The column that a user means, by its name in any spelling or by its position from 1."""
    is_position = wanted not in names and wanted.isdecimal() and 0 < int(wanted) <= len(names)
    return names[int(wanted) - 1] if is_position else match_name(wanted, names)


def _present(fields: Iterable[Field], names: Sequence[str]) -> list[str]:
    found = []
    for field in fields:
        with suppress(EvohullError):
            found.append(find_column(field.name, names))
    return found


def _declared(
    names: Sequence[str], number: Sequence[str], category: Sequence[str]
) -> dict[str, Kind]:
    kinds = {find_column(name, names): Kind.TEXT for name in category}
    return kinds | {find_column(name, names): Kind.NUMBER for name in number}


def _cleaner(
    stored: Callable[[str], Column],
    kinds: dict[str, Kind],
    conventions: Conventions,
    were_text: Collection[str],
) -> Callable[[str, Field | None], Column]:
    def source(name: str, field: Field | None) -> Column:
        column = stored(name)
        if field and field.kind is Kind.TEXT and name in were_text and _is_whole(column):
            column = whole_numbers_as_text(column)
        if field is not None or name not in kinds:
            return cleaned(column, field, conventions)
        return cleaned(column, None, conventions, _declared_kind(column, kinds[name], conventions))

    return source


def _is_whole(column: Column) -> bool:
    return column.kind is Kind.NUMBER and not (column.cells % 1 > 0).any()


def _declared_kind(column: Column, declared: Kind, conventions: Conventions) -> Kind:
    """Categories that are whole numbers are codes, so that they stay numbers in rules and SQL."""
    if declared is Kind.NUMBER:
        return declared
    if column.kind is not Kind.TEXT:
        return Kind.CODE if column.kind is Kind.NUMBER else column.kind
    return kind_of_categories(tidy_counts(column, conventions))
