"""A model's columns in a file that is too large to load, cleaned inside DuckDB.

The library decides how each column is written, from the first rows, and the SQL fails on any cell
that those did not prepare it for. Only then is the whole file searched for such cells, so that the
library can accept them or refuse them by name. A regular file is read just once.
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import duckdb
import numpy as np

from evohull.errors import DataWarning, EvohullError
from evohull.rules.export.dialects import DUCKDB
from evohull.rules.export.sql_values import ColumnSql
from evohull.rules.inputs import Inputs
from evohull.table.checks import check_column, check_presence, check_text
from evohull.table.cleaning import cleaned, format_of, read_all
from evohull.table.column import Column
from evohull.table.files.columns import column_of, typed_cell
from evohull.table.files.data_file import DataFile, quoted
from evohull.table.formats import Format, marker_values
from evohull.table.kinds import Kind
from evohull.table.schema import Field
from evohull.table.spelling import match_name
from evohull.table.table import Table, table_of_columns

_MOST_LISTED = 200  # values of a text column that the SQL may list as known
_MOST_UNREAD = 20_000  # different cells that are fetched at once, to see how they are written


class FileValues:
    def __init__(self, file: DataFile, inputs: Inputs) -> None:
        self._file, self._inputs = file, inputs
        self._names = {name: match_name(name, file.names) for name in inputs.fields}
        self._seen = {name: Counter(file.first_values(n)) for name, n in self._names.items()}
        self._texts = [name for name, field in inputs.fields.items() if field.kind is Kind.TEXT]
        self._converted = [name for name in inputs.fields if self._needs_converting(name)]
        self._n_rows: int | None = None  # known once the whole file has been searched
        self._formats: dict[tuple[str, int], Format] = {}
        self.aliases = {name: f"v{place}" for place, name in enumerate(inputs.fields)}

    def execute(self, statement: Callable[[str], str], carried: list[str], is_raw: bool) -> None:
        """Run `statement` of a query for the `aliases`, then `carried`. Text stays raw if asked."""
        self._check_first_rows()
        while True:
            values = (
                f"{self._sql(name, is_raw)} AS {alias}" for name, alias in self.aliases.items()
            )
            try:
                self._file.execute(
                    statement(f"SELECT {', '.join([*values, *carried, 'NULL'])} FROM records")
                )
                return
            except (duckdb.ConversionException, duckdb.InvalidInputException):
                if not self._search_file():
                    raise

    def batches(self, source: str, size: int, whole: str | None = None) -> Iterator[Table]:
        """The rows of a table that `execute` made with raw text, in order.

        A run of rows that agree in the column `whole` is never split.
        """
        db, start = self._file.db, 0
        [(n_rows,)] = db.sql(f"SELECT count(*) FROM {source}").fetchall()
        while start < n_rows:
            stop = min(start + size, n_rows)
            if whole is not None and stop < n_rows:
                last = f"SELECT {self.aliases[whole]} FROM {source} WHERE rowid = {stop - 1}"
                later = f"{self.aliases[whole]} = ({last}) AND rowid >= {stop}"
                stop += db.sql(f"SELECT count(*) FROM {source} WHERE {later}").fetchall()[0][0]
            yield self._batch(f"{source} WHERE rowid >= {start} AND rowid < {stop}")
            start = stop

    def _batch(self, rows: str) -> Table:
        """Text comes as codes, as a Python string for each cell would take most of the time."""
        db, fields, selected, levels = self._file.db, self._inputs.fields, dict(self.aliases), {}
        for name, alias in self.aliases.items():
            if fields[name].kind in (Kind.TEXT, None):
                values = f"SELECT DISTINCT {alias} FROM {rows} AND {alias} IS NOT NULL"
                db.execute(f"CREATE OR REPLACE TEMP TYPE {alias}_levels AS ENUM ({values})")
                [(levels[name],)] = db.sql(f"SELECT enum_range(NULL::{alias}_levels)").fetchall()
                selected[name] = f"coalesce(enum_code({alias}::{alias}_levels)::INTEGER, -1)"
        listed = [f"{sql} AS {self.aliases[name]}" for name, sql in selected.items()]
        fetched, columns = (
            db.sql(f"SELECT {', '.join(['rowid', *listed])} FROM {rows}").fetchnumpy(),
            [],
        )
        for name, field in fields.items():
            cells = fetched[self.aliases[name]]
            if name in levels:
                stored = replace(Column.from_codes(name, cells, levels[name]), kind=Kind.TEXT)
                columns.append(cleaned(stored, field, self._file.conventions))
            else:
                column = column_of(name, cells)
                columns.append(replace(column, kind=field.kind or Kind.TEXT, format=field.format))
        table = table_of_columns(columns, len(fetched["rowid"]))
        table.is_checked = True
        return table

    def _needs_converting(self, name: str) -> bool:
        kind, stored = self._inputs.fields[name].kind, self._file.stored_kind(self._names[name])
        is_number = kind in (Kind.NUMBER, Kind.CODE) and stored.is_numeric
        return kind not in (Kind.TEXT, None, stored) and not is_number

    def _cell(self, name: str) -> str:
        return f"CAST({self._file.cell(self._names[name])} AS VARCHAR)"

    def _check_first_rows(self) -> None:
        """Anything doubtful in them is judged on the whole file."""
        for name in self._converted:
            try:
                self._format(name)
            except EvohullError:  # such as dates whose first rows read two ways
                query = f"SELECT DISTINCT {self._cell(name)} FROM records LIMIT {5 * _MOST_UNREAD}"
                self._seen[name].update(np.ma.compressed(self._file.fetch(query)[0]).tolist())
        for name in self._inputs.fields.keys() - set(self._texts):
            self._check_values(name)
        try:
            with warnings.catch_warnings(action="error", category=DataWarning):
                self._check_texts(self._file.n_first_rows)
            is_doubtful = any(len(self._seen[name]) > _MOST_LISTED for name in self._texts)
        except (EvohullError, DataWarning):
            is_doubtful = True
        if is_doubtful:
            self._search_texts()

    def _check_values(self, name: str) -> None:
        field, seen = self._inputs.fields[name], self._seen[name]
        if field.missing_share is None or (name not in self._converted and set(seen) - {"nan"}):
            return
        stored = Column.from_codes(
            name, np.repeat(np.arange(len(seen)), list(seen.values())), list(seen)
        )
        column = cleaned(replace(stored, kind=Kind.TEXT), field, self._file.conventions)
        if not column.is_missing.all():
            check_column(column, field, self._inputs.named[name])
            return
        is_empty = f"coalesce(TRY({self._sql(name, False)} IS NULL), false)"
        n_rows, n_missing = self._file.fetch(
            f"SELECT count(*), count(*) FILTER ({is_empty}) FROM records"
        )
        check_presence(field, int(n_rows[0]), int(n_missing[0]))

    def _check_texts(self, n_rows: int) -> None:
        for name in self._texts:
            counts: Counter[str] = Counter()
            for text, value in self._readings(name).items():
                if value is not None:
                    counts[value] += self._seen[name][text]
            check_text(self._inputs.fields[name], self._inputs.named[name], counts, n_rows)

    def _search_file(self) -> bool:
        """Look for cells that are new to us. Returns whether the SQL may now succeed."""
        has_found = self._n_rows is None and bool(self._texts)
        if has_found:
            self._search_texts()
        unread = {
            name: f"CASE WHEN TRY({self._sql(name, False)}) IS NULL THEN {self._cell(name)} END"
            for name in self._converted
        }
        for name, text, _ in self._count_cells(unread, _MOST_UNREAD):
            if text is not None and text not in self._seen[name]:
                self._seen[name][text], has_found = 1, True
        return has_found

    def _search_texts(self) -> None:
        counted = self._count_cells({name: self._cell(name) for name in self._texts}, None)
        self._seen |= {name: Counter() for name in self._texts}
        for name, text, count in counted:
            if text is not None:
                self._seen[name][text] = count
        self._n_rows = sum(count for _, _, count in counted) // len(self._texts)
        self._check_texts(self._n_rows)

    def _count_cells(
        self, cells: dict[str, str], limit: int | None
    ) -> list[tuple[str, str | None, int]]:
        """Each column's different values and their counts, in one pass over the file."""
        if not cells:
            return []
        pairs = f"unnest(range({len(cells)})), unnest([{', '.join(cells.values())}])"
        query = f"SELECT *, count(*) FROM (SELECT {pairs} FROM records) GROUP BY ALL"
        places, texts, counts = self._file.fetch(query + f" LIMIT {limit}" * bool(limit))
        names = list(cells)
        return list(
            zip((names[i] for i in places.tolist()), texts.tolist(), counts.tolist(), strict=True)
        )

    def _format(self, name: str) -> Format:
        field, texts = self._inputs.fields[name], tuple(self._seen[name])
        if (name, len(texts)) not in self._formats:  # the values seen only grow
            form = format_of(
                self._names[name], texts, field.kind, field.format, self._file.conventions
            )
            self._formats[name, len(texts)] = form
        return self._formats[name, len(texts)]

    def _readings(self, name: str) -> dict[str, Any]:
        texts, kind = tuple(self._seen[name]), self._inputs.fields[name].kind
        return dict(
            zip(texts, read_all(self._names[name], texts, kind, self._format(name)), strict=True)
        )

    def _sql(self, name: str, is_raw: bool) -> str:
        field, cell = self._inputs.fields[name], self._cell(name)
        if field.kind is Kind.TEXT:
            return self._text_sql(name, is_raw)
        if field.kind is None and is_raw:
            return cell
        if name not in self._converted:
            markers = (*field.format.missing, *self._file.conventions.markers(name))
            stored = typed_cell(self._file, self._names[name]) if field.kind else cell
            return _reading(stored, replace(field, format=Format(missing=markers)))
        self._readings(name)  # which refuses any stray
        form = self._format(name)
        if field.kind is not Kind.DATE:
            return _reading(cell, replace(field, format=replace(form, whole=form.decimal == ",")))
        # DuckDB's plain cast is quick, but it accepts 01/02/03 and ignores a time zone.
        strict = replace(form, pattern=form.pattern or "%Y-%m-%d", marks_seen="+\t")
        careful = _reading(cell, replace(field, format=strict))
        if marker_values(Kind.DATE, form) or form.missing_seen or form.pattern:
            return careful
        is_plain = f"{cell} LIKE '____-__-__' OR {cell} LIKE '____-__-_____:__:__'"
        return f"CASE WHEN {is_plain} THEN CAST({cell} AS TIMESTAMP) ELSE {careful} END"

    def _text_sql(self, name: str, is_raw: bool) -> str:
        """Only the spellings of missing, and of values that a test names, need changing."""
        cell, spellings = self._cell(name), defaultdict(list)
        for text, value in ({} if is_raw else self._readings(name)).items():
            if value != text and (value is None or value in self._inputs.named[name]):
                spellings["NULL" if value is None else quoted(str(value))].append(quoted(text))
        cases = [
            f"WHEN {cell} IN ({', '.join(texts)}) THEN {to}" for to, texts in spellings.items()
        ]
        if self._n_rows is None:
            known = ", ".join(map(quoted, self._seen[name]))
            is_new = f"{cell} NOT IN ({known})" if known else f"{cell} IS NOT NULL"
            cases.append(f"WHEN {is_new} THEN error('A new value: ' || {cell})")
        return f"CASE {' '.join(cases)} ELSE {cell} END" if cases else cell


def _reading(x: str, field: Field) -> str:
    return ColumnSql(x, field, (), DUCKDB).value()
