"""SQL that reads a column as `table/cells.py` does: it gives the same value, or the query fails.

The column may be of the proper type, or be text as it stood in the training file.
"""

import math
import re
from collections.abc import Collection, Iterable
from datetime import date, datetime, time
from typing import assert_never

from evohull.errors import EvohullError, option
from evohull.rules.export.dialects import DUCKDB, Dialect
from evohull.rules.text import number
from evohull.table.cells import BLANKS, FALSE_WORDS, TRUE_WORDS, number_pattern
from evohull.table.formats import marker_values
from evohull.table.kinds import Kind, Value
from evohull.table.schema import Field

_WHOLE = re.compile(r"-?(0|[1-9][0-9]*)")
# Text that a loader may turn into a number, a date or a Boolean, which then prints another way.
_RETYPED = re.compile(r"[-+.0-9][-+./:0-9eE T]*|(?i:true|false|yes|no|t|f)")


def literal(value: Value | int, dialect: Dialect) -> str:
    match value:
        case bool():
            return str(value).upper() if dialect.has_booleans else f"{value:d}"
        case int():
            return str(value)
        case str():
            return dialect.string(value)
        case datetime():
            return dialect.date.format(x=f"'{value}'", text=f"'{value}'", fail="NULL")
        case date():
            return dialect.date_literal.format(x=f"'{value.isoformat()}'")
        case time():
            return dialect.time_literal.format(x=f"'{value.isoformat()}'")
    if math.isfinite(value):
        digits = number(value)
        # An exponent makes it a float at once. As a long DECIMAL it could be rounded twice.
        return digits + "e0" * (len(digits) > 15 and "e" not in digits)
    if dialect.infinity:
        return "-" * (value < 0) + dialect.infinity
    return f"CAST('{value}' AS {dialect.double})"


class ColumnSql:
    """`x` is SQL for the stored column, and `named` the constants that it is compared with."""

    def __init__(self, x: str, field: Field, named: Collection[Value], dialect: Dialect) -> None:
        self._x, self._field, self._format = x, field, field.format
        self._named, self._dialect = named, dialect
        self._is_duckdb = dialect.name == DUCKDB.name
        self._trimmed = dialect.trim.format(x=dialect.text.format(x=x))

    def value(self) -> str:
        """NULL where the value is missing."""
        kind = self._field.kind
        match kind:
            case None:
                return self._any()
            case Kind.TEXT:
                return self._null_if(self.text(), () if self._format.verbatim else self._blanks)
            case Kind.NUMBER | Kind.CODE:
                value = self._number()
            case Kind.BOOLEAN:
                sql_type = "BOOLEAN" if self._dialect.has_booleans else "INT"
                value = self._reading(self._dialect.boolean, "true or false", sql_type)
            case Kind.DATE:
                value = self._date()
            case Kind.TIME:
                value = self._time()
            case _:
                assert_never(kind)
        gaps = {*self._format.missing_seen}
        if kind is Kind.BOOLEAN:
            gaps.update(self._format.missing)
        else:
            value = self._null_if(value, marker_values(kind, self._format))
        if not gaps:
            return value
        listed = ", ".join(map(self._dialect.string, sorted({"", *gaps})))
        return f"CASE WHEN {self._trimmed} IN ({listed}) THEN NULL ELSE {value} END"

    def typed_value(self) -> str:
        """Of a column of the proper type, where only a marker such as -999 may stand for NULL."""
        field, form, x = self._field, self._format, self._x
        if field.kind is None:
            return self._any() if form.missing else x
        if field.kind is Kind.TEXT:
            x = self._dialect.exact.format(x=x) if field.has_twins else x
            return self._null_if(x, () if form.verbatim else form.missing)
        if field.kind is Kind.DATE and self._dialect.name in ("sqlite", "bigquery"):
            x = self._date()  # SQLite has no dates, and BigQuery compares only those of one type
        if field.kind is Kind.TIME and self._dialect.time_literal != DUCKDB.time_literal:
            x = self._time()
        return (
            x if field.kind is Kind.BOOLEAN else self._null_if(x, marker_values(field.kind, form))
        )

    def text(self) -> str:
        """Of a text column: trimmed, and with blanks and markers still in it."""
        dialect, text = self._dialect, self._dialect.text.format(x=self._x)
        retyped = [str(v) for v in self._named if _RETYPED.fullmatch(str(v))]
        # Redshift cannot be asked for a type, but nor does it cast a Boolean to text.
        is_safe = dialect.is_text is None and all(map(str.isalpha, retyped))
        if not (is_safe or all(map(_WHOLE.fullmatch, retyped))):
            text = self._text_or_failure(text, retyped)
        return dialect.exact.format(
            x=text if self._format.verbatim else dialect.trim.format(x=text)
        )

    @property
    def _blanks(self) -> tuple[str, ...]:
        return (*BLANKS, *self._format.missing)

    @property
    def _is_text(self) -> str:
        if self._dialect.is_text is None:
            raise EvohullError(
                f"Column {self._field.name!r} is read one way as text and another way as a number "
                f"or date, and {self._dialect.name} cannot tell which it holds. Give the column "
                f"its proper type there, and use {option('plain', True)}."
            )
        return self._dialect.is_text.format(x=self._x)

    def _text_or_failure(self, text: str, retyped: list[str]) -> str:
        """Loaded as a number, '01234' would silently fail to match."""
        dialect, x = self._dialect, self._x
        if dialect.name in ("duckdb", "postgres") and all(map(str.isalpha, retyped)):
            # DuckDB loads a column of yes and no as Booleans, which can be spelled back.
            yes, no = (
                dialect.string(next((v for v in sorted(retyped) if v.lower() in words), words[0]))
                for words in (TRUE_WORDS, FALSE_WORDS)
            )
            type_name = "TYPEOF({})" if self._is_duckdb else "UPPER(CAST(PG_TYPEOF({}) AS TEXT))"
            spelled = f"CASE {text} WHEN 'true' THEN {yes} WHEN 'false' THEN {no} END"
            return f"CASE WHEN {type_name.format(x)} = 'BOOLEAN' THEN {spelled} ELSE {text} END"
        is_bad = f"NOT ({self._is_text}) AND {x} IS NOT NULL"
        failure = dialect.text.format(x=self._failure("stored as text", dialect.double, is_bad))
        return f"CASE WHEN {self._is_text} THEN {text} WHEN {x} IS NOT NULL THEN {failure} END"

    def _any(self) -> str:
        numbers = [number(value) for value in marker_values(None, self._format)]
        markers = [*self._blanks, "nan", "NaN", *numbers, *(f"{digits}.0" for digits in numbers)]
        return self._null_if(self._dialect.exact.format(x=self._trimmed), dict.fromkeys(markers))

    def _number(self) -> str:
        dialect, form = self._dialect, self._format
        plain = self._reading(dialect.number, "a number", dialect.double)
        if dialect.name == "postgres" and all(v in (0, 0.5, 1) for v in self._named):
            text = dialect.text.format(x=self._x)  # it cannot cast a Boolean to a number
            plain = f"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {plain} END"
        if form.is_plain_number:
            return plain
        written = self._formatted_number()
        # Read as text, a stored 1.5 would fail, and a stored 1.234 would be over a thousand.
        if form.decimal == "," and not form.whole:
            return f"CASE WHEN {self._is_text} THEN {written} ELSE {plain} END"
        return written

    def _formatted_number(self) -> str:
        dialect, form = self._dialect, self._format
        signs = {form.unit: ""} if form.unit else {}
        signs |= {"(": "-", ")": ""} if "(" in form.marks_seen else {}
        signs |= {"−": "-"} if "−" in form.marks_seen else {}
        bare = self._replaced(self._trimmed, signs)
        spaces = [mark for mark in form.marks_seen if mark.isspace() and mark != "\t"]
        bare = self._replaced(bare, dict.fromkeys(spaces, ""))
        separators = dict.fromkeys(
            {",": ".", ".": ","}[form.decimal] + "'" * ("'" in form.marks_seen), ""
        )
        digits = self._replaced(bare, separators | ({",": "."} if form.decimal == "," else {}))
        if dialect.matches is None:
            failure = self._failure("a number", dialect.double)
            return dialect.number.format(x=digits, text=digits, fail=failure)
        pattern = dialect.string(
            number_pattern(form.decimal) + "|-?[iI]nf(inity)?" * (not dialect.infinity)
        )
        is_number = dialect.matches.format(x=bare, pattern=pattern)
        failure = self._failure(
            "a number", dialect.double, f"NOT ({is_number}) AND {self._is_present}"
        )
        value = f"CAST({digits} AS {dialect.double})"
        return f"CASE WHEN {is_number} THEN {value} WHEN {self._trimmed} <> '' THEN {failure} END"

    def _date(self) -> str:
        dialect, form, text = self._dialect, self._format, self._trimmed
        template = dialect.zoned_date if "+" in form.marks_seen else None
        iso = self._reading(template or dialect.date, "a date", dialect.timestamp)
        if not form.pattern:
            return iso
        is_iso = f"{text} LIKE '____-__-__%'"
        if form.last_year:  # a loader that read the two-digit years may have chosen another century
            is_iso += f" AND {text} < '{form.last_year + 1}'"
        if form.pattern.startswith("%Y-%d"):
            is_iso += f" AND NOT {self._is_text}"
        failure = self._failure(
            "a date, or ISO text", dialect.timestamp, f"NOT ({is_iso}) AND {self._is_present}"
        )
        if self._is_duckdb:  # the others' parsers guess, so they need a column of dates
            failure = f"COALESCE({self._parsed_date()}, {self._failure('a date', 'TIMESTAMP')})"
        return f"CASE WHEN {is_iso} THEN {iso} WHEN {text} <> '' THEN {failure} END"

    def _parsed_date(self) -> str:
        form = self._format
        moment = f"CAST(TRY_STRPTIME({self._trimmed}, {DUCKDB.string(form.pattern)}) AS TIMESTAMP)"
        if form.last_year:
            centuries = f"CAST(FLOOR(({form.last_year} - YEAR({moment})) / 100) AS INTEGER)"
            return f"{moment} + TO_YEARS(100 * {centuries})"
        return f"CASE WHEN YEAR({moment}) >= 1000 THEN {moment} END"  # %Y accepts two digits

    def _time(self) -> str:
        dialect, text = self._dialect, self._trimmed
        value = self._reading(dialect.time, "a time of day", dialect.time_type)
        if not self._is_duckdb:
            return value
        # DuckDB's cast ignores AM and PM.
        patterns = "['%I:%M%p', '%I:%M:%S%p', '%I:%M:%S.%f%p']"
        twelve_hour = f"CAST(STRPTIME(REPLACE({text}, ' ', ''), {patterns}) AS TIME)"
        return f"CASE WHEN {text} ILIKE '%M' THEN {twelve_hour} ELSE {value} END"

    def _reading(self, template: str, noun: str, sql_type: str) -> str:
        is_padded = "\t" in self._format.marks_seen
        x = self._trimmed if is_padded else self._x
        text = x if is_padded else self._dialect.text.format(x=x)
        fail = self._failure(noun, sql_type)
        parts = {"fail": fail, "message": self._message(noun), "is_present": self._is_present}
        return template.format(x=x, text=text, **parts)

    def _failure(self, noun: str, sql_type: str, is_bad: str = "TRUE") -> str:
        message, text = self._message(noun), self._dialect.text.format(x=self._x)
        return self._dialect.fail.format(message=message, text=text, type=sql_type, is_bad=is_bad)

    def _message(self, noun: str) -> str:
        return self._dialect.string(f"evohull: {self._field.name} must be {noun}, not: ")

    @property
    def _is_present(self) -> str:
        gaps = sorted({"", *self._format.missing_seen, *self._format.missing})
        return f"{self._trimmed} NOT IN ({', '.join(map(self._dialect.string, gaps))})"

    def _replaced(self, text: str, replacements: dict[str, str]) -> str:
        for old, new in replacements.items():
            text = f"REPLACE({text}, {self._dialect.string(old)}, '{new}')"
        return text

    def _null_if(self, value: str, markers: Iterable[Value]) -> str:
        for marker in markers:
            value = f"NULLIF({value}, {literal(marker, self._dialect)})"
        return value
