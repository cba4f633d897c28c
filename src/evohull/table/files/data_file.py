"""An open data file: its columns by name, each readable as any kind of value."""

import gzip
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

from evohull.arrays import AnyArray
from evohull.errors import EvohullError
from evohull.table.column import Column, Kind
from evohull.table.convert import column_from_array, column_from_objects
from evohull.table.files import casting, spelling
from evohull.table.files.header import match_name
from evohull.table.files.options import ReadOptions
from evohull.table.files.source import Source, open_source
from evohull.table.table import Table

_SAMPLE_CELLS = 500_000
_SAMPLE_ROWS = 20_000
_MEMORY_LIMIT = "512MB"
_STORED_KINDS = {
    r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)": Kind.NUMBER,
    r"BOOLEAN": Kind.BOOLEAN,
    r"DATE|TIMESTAMP[ _A-Z]*": Kind.DATE,
}


@contextmanager
def open_data(path: str | Path, options: ReadOptions | None = None) -> Iterator["DataFile"]:
    """Open CSV, TSV, Parquet, Excel or ARFF, perhaps gzipped. `-` is standard input."""
    options = options or ReadOptions()
    with TemporaryDirectory(prefix="evohull-") as folder:
        settings = {"autoinstall_known_extensions": False, "temp_directory": folder}
        with duckdb.connect(config=settings) as db, _explained(path, options):  # type: ignore[arg-type]
            db.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            try:
                source = open_source(Path(path), options, Path(folder), db)
            except EvohullError as error:
                raise EvohullError(f"Cannot read {path}. {error}") from None
            yield DataFile(db, source, options)


@contextmanager
def _explained(path: str | Path, options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise EvohullError(
            f"{path} is not {options.encoding} text. Name its encoding, such as --encoding cp1252 "
            "for Windows text or --encoding utf-16 for Excel's Unicode text."
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise EvohullError(f"{path} is a damaged gzip file: {error}") from None
    except duckdb.Error as error:
        # DuckDB goes on to suggest options of its own, which are not ours.
        said = re.split(r"\n+(?:Possible |\s+file = |LINE \d)", str(error))[0]
        message = said.split(" Error: ", 1)[-1].strip()
        advice = " Name the file's --encoding." if "unicode" in message else ""
        raise EvohullError(f"{path}: {message}{advice}") from None


class DataFile:
    def __init__(self, db: duckdb.DuckDBPyConnection, source: Source, options: ReadOptions) -> None:
        self.db, self.source, self._options = db, source, options
        self._places = {name: place for place, name in enumerate(source.header.names) if name}
        self.names = list(self._places)
        self._samples: dict[str, Counter[str]] = {}

    def find(self, wanted: str) -> str:
        return match_name(wanted, self.names)

    def limit_memory(self) -> None:
        self.db.execute(f"SET memory_limit = '{_MEMORY_LIMIT}'")

    def natural_kind(self, name: str) -> Kind:
        if name in self.source.nominal:
            return self.category_kind(name)
        return self._stored_kind(name) or spelling.kind_of_text(name, self.sample(name))

    def category_kind(self, name: str) -> Kind:
        """For a column to be read as categories: codes if all are whole numbers, else text."""
        is_code = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.0)?").fullmatch
        return Kind.CODE if all(map(is_code, self.sample(name))) else Kind.TEXT

    def sample(self, name: str) -> Counter[str]:
        """The column's first values, as text."""
        if name not in self._samples:
            place = self._places[name]
            counts = Counter(self._head[place])
            if not any(counts):
                cells = f"SELECT {self.cell(name)}::VARCHAR AS v FROM ({self.source.query})"
                query = f"{cells} WHERE v != ''"
                counts = Counter(v for (v,) in self.db.sql(query).limit(_SAMPLE_ROWS).fetchall())
            tidy: Counter[str] = Counter()
            for value, count in counts.items():
                tidy[unicodedata.normalize("NFC", (value or "").strip())] += count
            for word in (*spelling.MISSING_TEXT, *self._options.missing):
                del tidy[word]
            self._samples[name] = tidy
        return self._samples[name]

    def cell(self, name: str) -> str:
        """SQL for the column as it stands in the file."""
        return f"c{self._places[name]}"

    def select(self, kinds: Mapping[str, Kind], extra: str = "") -> str:
        """A query for the named columns, each as its kind, as v0, v1, ..., then `extra`."""
        values = (
            f"{self._value(name, kind)} AS v{i}" for i, (name, kind) in enumerate(kinds.items())
        )
        return f"SELECT {', '.join([*values, extra or 'NULL'])} FROM ({self.source.query})"

    def table(self, kinds: Mapping[str, Kind]) -> Table:
        """The named columns, each as its kind. Names are matched loosely and kept as given."""
        return table_of(list(self.db.sql(self.select(kinds)).fetchnumpy().values()), kinds)

    def _value(self, wanted: str, kind: Kind) -> str:
        name, missing = self.find(wanted), self._options.missing
        cell, stored = self.cell(name), self._stored_kind(name)
        if kind is Kind.DATE and stored is Kind.DATE:
            return f"CAST({cell} AS TIMESTAMP)"
        if kind not in (Kind.DATE, Kind.TEXT) and stored in (Kind.NUMBER, Kind.BOOLEAN):
            number = casting.unless_marked(f"CAST({cell} AS DOUBLE)", missing)
            return f"CAST({cell} AS BOOLEAN)" if kind is Kind.BOOLEAN else number
        text = f"CAST({cell} AS VARCHAR)"
        match kind:
            case Kind.TEXT:
                return casting.as_text(text, missing)
            case Kind.BOOLEAN:
                return casting.as_boolean(name, text, missing)
            case Kind.DATE:
                form = self._options.date_format or spelling.date_format(name, self.sample(name))
                return casting.as_date(name, text, form, missing)
        return casting.unless_marked(
            casting.as_number(name, text, self._decimal_mark(name), missing), missing
        )

    def _decimal_mark(self, name: str) -> str:
        others = (v.strip() for cells in self._head for v in set(cells) if v and not v.isalnum())
        given, separator = self._options.decimal, self.source.separator
        return given or spelling.decimal_mark(name, self.sample(name), others, separator)

    def _stored_kind(self, name: str) -> Kind | None:
        stored = self.source.types[self._places[name]]
        return next(
            (k for pattern, k in _STORED_KINDS.items() if re.fullmatch(pattern, stored)), None
        )

    @cached_property
    def _head(self) -> list[list[str | None]]:
        n_rows = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // len(self.source.types), 200))
        query = f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({self.source.query}) LIMIT {n_rows}"
        return [cells.tolist() for cells in self.db.sql(query).fetchnumpy().values()]


def table_of(fetched: list[AnyArray], kinds: Mapping[str, Kind]) -> Table:
    """A table from the first columns of what DuckDB fetched for `DataFile.select`."""
    columns = (_column(*named, cells) for named, cells in zip(kinds.items(), fetched, strict=False))
    return Table.from_columns(columns, len(fetched[0]))


def _column(name: str, kind: Kind, cells: AnyArray) -> Column:
    if kind is Kind.TEXT:
        return replace(column_from_objects(name, cells.tolist()), kind=kind)
    values = column_from_array(name, np.ma.getdata(cells)).cells
    return Column(name, kind, np.where(np.ma.getmaskarray(cells), np.nan, values))
