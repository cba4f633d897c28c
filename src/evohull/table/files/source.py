"""Any supported file, as a query whose columns are c0, c1, ..."""

import csv
import re
import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from duckdb import DuckDBPyConnection

from evohull.errors import EvohullError
from evohull.table.files import rows as readers
from evohull.table.files.casting import quoted
from evohull.table.files.header import Header, find_header
from evohull.table.files.options import ReadOptions

# Above this, plain UTF-8 text goes straight to DuckDB, which is fast but forgives less.
_TIDIED_BYTES = 2**23
_NARROW = 3  # columns; in a wider table, a row with no value at all is a spacer
_HEAD_ROWS = 100
_SPREADSHEETS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_TOTAL = re.compile(r"(grand )?(totals?|sum)\b:?", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    query: str
    header: Header
    types: list[str]
    separator: str | None = None
    nominal: set[str] = field(default_factory=set)  # columns that the file declares as categories


def open_source(path: Path, options: ReadOptions, folder: Path, db: DuckDBPyConnection) -> Source:
    if str(path) == "-" or path.is_fifo():
        with sys.stdin.buffer if str(path) == "-" else path.open("rb") as stream:
            path = folder / "input"
            with path.open("wb") as spool:
                shutil.copyfileobj(stream, spool)
    if readers.starts_with(path, b"PAR1"):
        return _parquet(path, db)
    if readers.starts_with(path, *_SPREADSHEETS):
        return _tidied(readers.sheet_rows(path, options), options, folder)
    lines = readers.first_lines(path, options)
    if readers.is_arff(lines):
        records, nominal = readers.arff_rows(path, options)
        known = replace(options, header=True, skip_rows=0)
        return replace(_tidied(records, known, folder), nominal=nominal)
    separator = options.separator or readers.find_separator(lines)
    rows = readers.delimited_rows(path, separator, options)
    if path.stat().st_size < _TIDIED_BYTES or options.encoding != "utf-8":
        return replace(_tidied(rows, options, folder), separator=separator)
    header = find_header(list(islice(rows, _HEAD_ROWS + (options.skip_rows or 0))), options)
    return replace(
        _delimited(path, header, separator, header.first_row, options.keeps_empty_records),
        separator=separator,
    )


def _parquet(path: Path, db: DuckDBPyConnection) -> Source:
    file = f"read_parquet({_literal_path(path)}, hive_partitioning = false)"
    described = db.sql(f"DESCRIBE FROM {file}").fetchall()
    names, types = [row[0] for row in described], [row[1] for row in described]
    query = f"FROM {file} AS file({', '.join(f'c{i}' for i in range(len(names)))})"
    return Source(query, Header(names, 0, 0, is_present=True), types)


def _delimited(path: Path, header: Header, separator: str, skip: int, keeps_empty: bool) -> Source:
    cells = [f"c{place}" for place in range(len(header.names))]
    columns = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
    compression = "gzip" if readers.is_gzip(path) else "none"
    query = (
        f"FROM read_csv({_literal_path(path)}, columns = {{{columns}}}, skip = {skip},"
        f" delim = {quoted(separator)}, compression = '{compression}', quote = '\"', escape = '\"',"
        " header = false, auto_detect = false, hive_partitioning = false)"
    )
    if len(cells) > 1 and not keeps_empty:
        query += f" WHERE coalesce({', '.join(cells)}) IS NOT NULL"
    return Source(query, header, ["VARCHAR"] * len(cells))


def _tidied(rows: Iterable[list[str]], options: ReadOptions, folder: Path) -> Source:
    """Write the table's rows as plain CSV, and read that."""
    rest = iter(rows)
    head = list(islice(rest, _HEAD_ROWS + (options.skip_rows or 0)))
    header = find_header(head, options)
    width, last, n_empty = len(header.names), [""], 0
    with (folder / "tidy.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(range(width))  # DuckDB learns the line end from the first line
        for line, row in enumerate(chain(head[header.first_row :], rest), header.first_row + 1):
            if not any(map(str.strip, row)):
                n_empty += len(row) == width
                continue
            if len(row) != width:
                _check_ragged(row, header, line)
            writer.writerows([[""] * width] * n_empty)  # those at the end are never records
            writer.writerow(last := (row + [""] * width)[:width])
            n_empty = 0
    if _TOTAL.fullmatch(last[0].strip()) and not all(last):
        raise EvohullError(f"Its last row, {last[0]!r}, looks like a row of totals. Remove it.")
    return _delimited(
        folder / "tidy.csv", header, ",", 1, options.keeps_empty_records and width <= _NARROW
    )


def _check_ragged(row: list[str], header: Header, line: int) -> None:
    """A row may lack or add only cells that are blank."""
    if any(map(str.strip, row[len(header.names) :])) or any(header.names[len(row) :]):
        raise EvohullError(
            f"Row {line} has {len(row)} fields where the table has {len(header.names)}: "
            f"{', '.join(row)[:60]!r}. Correct it, or use --separator or --skip-rows."
        )


def _literal_path(path: Path) -> str:
    """DuckDB would take brackets and stars in a name for a pattern."""
    return quoted(re.sub(r"[*?\[]", r"[\g<0>]", str(path.resolve())))
