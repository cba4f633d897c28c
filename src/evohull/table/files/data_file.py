"""An open data file, as a DuckDB view named `records` whose columns are c0, c1, ...

DuckDB reads strictly, as its lenient mode drops cells without a word. Text that it would refuse or
misread is first rewritten as regular CSV. So a file's size never changes how it is read.
"""

import gzip
import json
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

from evohull.arrays import AnyArray
from evohull.errors import DataWarning, EvohullError, LayoutError, option
from evohull.table.cells import PADDING
from evohull.table.files import body, delimited
from evohull.table.files.arff_file import arff_rows, is_arff
from evohull.table.files.header import Header, find_header
from evohull.table.files.options import ReadOptions
from evohull.table.files.spool import as_plain_file, starts_with
from evohull.table.formats import Conventions
from evohull.table.inference.numbers import decimals_seen
from evohull.table.kinds import Kind

_HEAD_ROWS = 100  # that the header is found in
_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 500_000
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_STORED_KINDS = {
    r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)": Kind.NUMBER,
    r"BOOLEAN": Kind.BOOLEAN,
    r"DATE|TIMESTAMP[ _A-Z]*": Kind.DATE,
}


@contextmanager
def open_data(
    path: str | PathLike[str], options: ReadOptions, expected: Collection[str] = ()
) -> Iterator["DataFile"]:
    """Open CSV, TSV, Parquet, Excel or ARFF, perhaps gzipped. `-` is standard input.

    `expected` are column names that the caller will ask for.
    """
    with TemporaryDirectory(prefix="evohull-") as folder:
        settings = {"autoinstall_known_extensions": False, "temp_directory": folder}
        with duckdb.connect(config=settings) as db, _explained(path, options):  # type: ignore[arg-type]
            db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield DataFile(db, Path(path), Path(folder), options, expected)


class DataFile:
    def __init__(
        self,
        db: duckdb.DuckDBPyConnection,
        path: Path,
        folder: Path,
        options: ReadOptions,
        expected: Collection[str],
    ) -> None:
        self.db, self.folder, self._name, self._options = db, folder, path, options
        self.categories: Collection[str] = ()  # columns that the file declares to be categories
        self.index_names: Collection[str] = ()
        self._types: list[str] = []
        self._separator: str | None = None
        self._rewrite: Callable[[], None] | None = None  # while the view is on the file itself
        with self._naming_the_file():
            self._open(as_plain_file(path, options, folder), expected)
        self._places = {name: place for place, name in enumerate(self._header.names) if name}
        self.names, self.notes = list(self._places), self._header.notes

    def execute(self, query: str) -> duckdb.DuckDBPyConnection:
        """Run a query that reads `records` to the end, such as CREATE TABLE or COPY."""
        try:
            return self.db.execute(query)
        except duckdb.Error as error:
            if self._rewrite is None or not re.search(r"CSV (Error|Parser)", str(error)):
                raise
        with self._naming_the_file():
            self._rewrite()
        return self.db.execute(query)

    def fetch(self, query: str) -> list[AnyArray]:
        """The query's columns. A NULL is masked."""
        self.execute(f"CREATE OR REPLACE TEMP TABLE fetched AS {query}")
        columns = list(self.db.sql("FROM fetched").fetchnumpy().values())
        self.db.execute("DROP TABLE fetched")
        return columns

    def cell(self, name: str) -> str:
        """SQL for the column as it stands in the file."""
        return f"c{self._places[name]}"

    def stored_kind(self, name: str) -> Kind:
        stored = self._types[self._places[name]] if self._types else ""
        kinds = (kind for pattern, kind in _STORED_KINDS.items() if re.fullmatch(pattern, stored))
        return next(kinds, Kind.TEXT)

    def has_time_zone(self, name: str) -> bool:
        return bool(self._types) and self._types[self._places[name]].endswith("TIME ZONE")

    def first_values(self, name: str) -> Counter[str]:
        """The values in the column's first rows, as they are written."""
        return self._first_rows[1][self._places[name]]

    @property
    def n_first_rows(self) -> int:
        return self._first_rows[0]

    @cached_property
    def conventions(self) -> Conventions:
        texts = (self.first_values(n) for n in self.names if self.stored_kind(n) is Kind.TEXT)
        marked = (islice((v.strip() for v in values if not v.isalnum()), 50) for values in texts)
        return replace(
            self._options.conventions(self.names),
            decimals_seen=frozenset().union(*map(decimals_seen, marked)),
            has_semicolons=self._separator == ";",
        )

    @cached_property
    def _first_rows(self) -> tuple[int, list[Counter[str]]]:
        n_rows = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // len(self._header.names), 200))
        columns = self.fetch(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM records LIMIT {n_rows}")
        return len(columns[0]), [Counter(np.ma.compressed(cells).tolist()) for cells in columns]

    def _open(self, path: Path, expected: Collection[str]) -> None:
        if starts_with(path, b"PAR1"):
            self._open_parquet(path)
        elif starts_with(path, *_WORKBOOKS):
            from evohull.table.files.workbook import sheet_rows

            rows = list(sheet_rows(path, self._options.sheet))
            self._find_header(rows, expected)
            self._open_rows(rows)
        elif is_arff(lines := delimited.first_lines(path)):
            rows, self.categories = arff_rows(path)
            self._options = replace(self._options, header=True, skip_rows=0, skip_footer=0)
            self._find_header(rows, ())
            self._open_rows(rows)
        else:
            separator = self._options.delimiter or delimited.find_separator(lines)
            self._find_header(delimited.rows_of(path, separator), expected)
            self._open_delimited(path, separator)

    def _open_parquet(self, path: Path) -> None:
        file = f"read_parquet({_literal_path(path)}, hive_partitioning = false)"
        described = self.db.sql(f"DESCRIBE FROM {file}").fetchall()
        self._header = Header([row[0] for row in described], 0, [])
        self._types = [row[1] for row in described]
        self.db.execute(f"CREATE VIEW records({', '.join(self._cells)}) AS FROM {file}")
        notes = f"SELECT value FROM parquet_kv_metadata({_literal_path(path)}) WHERE key = 'pandas'"
        for (note,) in self.db.sql(notes).fetchall():
            frame = json.loads(note)
            self.index_names = [name for name in frame["index_columns"] if isinstance(name, str)]
            self.categories = [
                c["name"] for c in frame["columns"] if c["pandas_type"] == "categorical"
            ]

    def _find_header(self, rows: Iterable[list[str]], expected: Collection[str]) -> None:
        head = list(islice(rows, _HEAD_ROWS + (self._options.skip_rows or 0)))
        self._header = find_header(head, self._options, expected)
        self._first_records = [r for r in head[self._header.first_row :] if not body.is_blank(r)]
        self._above_records = head[: self._header.first_row]

    def _open_delimited(self, path: Path, separator: str) -> None:
        self._separator = separator
        if self._is_regular(path, separator):
            self._rewrite = lambda: self._open_rows(delimited.rows_of(path, separator))
            self._create_view(path, separator, self._header.first_row)
        else:
            self._open_rows(delimited.rows_of(path, separator))

    def _is_regular(self, path: Path, separator: str) -> bool:
        """Whether DuckDB, if it accepts the file at all, finds the records that we would."""
        above = "".join(cell for row in self._above_records for cell in row)
        if separator == " " or self._options.skip_footer or re.search(r'["\r\n]', above):
            return False
        last = next(reversed(delimited.last_rows(path, separator)), None)
        if last and (
            body.is_blank(last) or body.is_footer(last, self._header, self._first_records)
        ):
            return False
        return not delimited.has_padded_quotes(path)

    def _open_rows(self, rows: Iterable[list[str]]) -> None:
        path, self._rewrite = self.folder / "records.csv", None
        footer = body.write_records(rows, self._header, self._first_records, self._options, path)
        if footer and self._options.skip_footer is None:
            warnings.warn(
                f"Passed over {len(footer)} row(s) at the end of {self._name}, from "
                f"{', '.join(filter(None, footer[0]))[:60]!r}. If they are records, use "
                f"{option('skip_footer', 0)}.",
                DataWarning,
                stacklevel=2,
            )
        self._create_view(path, ",", 1)

    def _create_view(self, path: Path, separator: str, n_skipped: int) -> None:
        cells = self._cells
        columns = ", ".join(f"{cell}: 'VARCHAR'" for cell in cells)
        query = (
            f"FROM read_csv({_literal_path(path)}, columns = {{{columns}}}, skip = {n_skipped},"
            f" delim = {quoted(separator)}, quote = '\"', escape = '\"', compression = 'none',"
            f" allow_quoted_nulls = {len(cells) > 1}, strict_mode = true, header = false,"
            " auto_detect = false, hive_partitioning = false)"
        )
        if not body.keeps_empty_rows(self._header, self._options):
            # Most rows show at their first cell that they are not blank.
            is_filled = f"trim(concat({', '.join(cells)}), {quoted(PADDING)}) != ''"
            query += f" WHERE CASE WHEN c0 BETWEEN '!' AND '~' THEN true ELSE {is_filled} END"
        elif len(cells) == 1:
            query += " WHERE c0 IS NOT NULL"  # an empty line, where "" is an empty record
        self.db.execute(f"CREATE OR REPLACE VIEW records AS {query}")

    @property
    def _cells(self) -> list[str]:
        return [f"c{place}" for place in range(len(self._header.names))]

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except EvohullError as error:
            raise LayoutError(f"Cannot read {self._name}. {error}") from None


def quoted(text: str) -> str:
    """A DuckDB string literal."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def _literal_path(path: Path) -> str:
    """DuckDB would take brackets and stars in a name for a pattern."""
    return quoted(re.sub(r"[*?\[]", r"[\g<0>]", str(path.resolve())))


def duckdb_message(error: duckdb.Error) -> str:
    """What went wrong, without DuckDB's own suggestions, which name options that are not ours."""
    text = str(error)
    if found := re.search(r'"exception_message":\s*("(?:[^"\\]|\\.)*")', text):
        text = json.loads(found[1])
    said = re.split(r"\n+(?:Possible |\s+file = |LINE \d)", text)[0]
    return said.split(" Error: ", 1)[-1].strip()


@contextmanager
def _explained(path: str | PathLike[str], options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise LayoutError(
            f"{path} is not {options.encoding} text. Name its encoding, such as "
            f"{option('encoding', 'cp1252')} for Windows text or {option('encoding', 'utf-16')} "
            "for Excel's Unicode text."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise EvohullError(f"{path} is a damaged gzip file: {error}") from None
    except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException):
        raise  # a fault in our own SQL, and not in the file
    except duckdb.Error as error:
        raise EvohullError(f"{path}: {duckdb_message(error)}") from None
