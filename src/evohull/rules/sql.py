"""Conditions as SQL that decides every row as `predict` does.

A condition has no NOT, so a test that is NULL acts as a false one all the way up, and one COALESCE
at the top is enough. The casts are there because databases differ from Python: they compare a
float32 column in float32, order NaN above infinity, or compare text without regard to case.
"""

import math
from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Any

from sqlglot import exp, parse_one

from evohull.errors import EvohullError, suggestion
from evohull.rules.conditions import (
    Among,
    AtLeast,
    Compare,
    Condition,
    If,
    Lottery,
    Missing,
    Test,
    tests_in,
)
from evohull.rules.text import number
from evohull.table.column import Kind, Value, kind_of

# How each dialect reads column x as a float64 that is NULL where x is NULL or NaN.
_AS_NUMBER = {
    "duckdb": "NULLIF(CAST(x AS DOUBLE), 'NaN')",
    "sqlite": "CAST(NULLIF(x, '') AS REAL)",  # its CSV import stores a gap as empty text
    "postgres": "NULLIF(CAST(x AS DOUBLE PRECISION), 'NaN')",
    "mysql": "CAST(x AS DOUBLE)",
    "bigquery": "IF(IS_NAN(CAST(x AS FLOAT64)), NULL, CAST(x AS FLOAT64))",
    "snowflake": "NULLIF(CAST(x AS DOUBLE), CAST('NaN' AS DOUBLE))",
    "spark": "NANVL(CAST(x AS DOUBLE), NULL)",
}
DIALECTS = tuple(_AS_NUMBER)
_ALIASES = {"postgresql": "postgres", "mariadb": "mysql"}
_AS_TEXT = {"mysql": "CAST(CAST(x AS CHAR) AS BINARY)", "sqlite": "x COLLATE BINARY"}
_AS_DATE = {"sqlite": "JULIANDAY(x)", "bigquery": "CAST(x AS DATETIME)"}
_COMPARISONS = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
_STEP = "  "
_LARGEST = 1.7976931348623157e308


def to_sql(condition: Condition, kinds: Mapping[str, Kind], dialect: str) -> str:
    dialect = _ALIASES.get(dialect.lower(), dialect.lower())
    if dialect not in DIALECTS:
        raise EvohullError(f"Unknown SQL dialect {dialect!r}. {suggestion(dialect, DIALECTS)}")
    writer = _Writer(condition, kinds, dialect)
    if isinstance(condition, bool):
        return writer.write(condition, "")
    return f"COALESCE(\n{_STEP}{writer.write(condition, _STEP)},\n{_STEP}FALSE\n)"


class _Writer:
    def __init__(self, condition: Condition, kinds: Mapping[str, Kind], dialect: str) -> None:
        self._dialect = dialect
        self._kinds = dict(kinds)
        for test in tests_in(condition):
            if isinstance(test, Compare | Among):
                value = test.threshold if isinstance(test, Compare) else test.values[0]
                self._kinds[test.column] = kind_of(value)

    def write(self, condition: Condition, indent: str) -> str:
        """SQLGlot writes the tests. What joins them is the same in every dialect."""
        match condition:
            case bool():
                return str(condition).upper()
            case AtLeast(k, parts):
                written = [self._bracketed(part, indent) for part in parts]
                if condition.is_and or condition.is_or:
                    return f"\n{indent}{'AND' if condition.is_and else 'OR'} ".join(written)
                votes = (f"CASE WHEN {part} THEN 1 ELSE 0 END" for part in written)
                return f"\n{indent}+ ".join(votes) + f"\n{indent}>= {k}"
            case If():
                question, then, otherwise = (self._bracketed(p, indent) for p in condition.parts)
                return f"CASE WHEN {question}\n{indent}THEN {then}\n{indent}ELSE {otherwise} END"
        return str(self._test(condition).sql(self._dialect, copy=False))

    def _bracketed(self, part: Condition, indent: str) -> str:
        if not isinstance(part, AtLeast | If):
            return self.write(part, indent)
        return f"(\n{indent}{_STEP}{self.write(part, indent + _STEP)}\n{indent})"

    def _test(self, test: Test) -> Any:
        if isinstance(test, Lottery):
            return self._lottery(test)
        value = self._value(test.column)
        is_missing = exp.Is(this=value.copy(), expression=exp.null())
        claim: Any
        match test:
            case Missing(negated=negated):
                return exp.not_(is_missing) if negated else is_missing
            case Compare(operator=operator, threshold=threshold):
                claim = _COMPARISONS[operator](this=value, expression=self._literal(threshold))
            case Among(values=(only,), negated=negated):
                claim = (exp.NEQ if negated else exp.EQ)(this=value, expression=self._literal(only))
            case Among(values=values, negated=negated):
                claim = exp.In(this=value, expressions=list(map(self._literal, values)))
                claim = exp.not_(claim) if negated else claim
        return exp.Coalesce(this=claim, expressions=[exp.true()]) if test.or_missing else claim

    def _lottery(self, test: Lottery) -> Any:
        digest = exp.MD5(this=exp.cast(self._column(test.column), "text"))
        bound = exp.Literal.string(test.digest_bound)
        if test.negated:
            return exp.Coalesce(
                this=exp.GTE(this=digest, expression=bound), expressions=[exp.true()]
            )
        return exp.LT(this=digest, expression=bound)

    def _value(self, name: str) -> Any:
        readings = {
            Kind.NUMBER: _AS_NUMBER,
            Kind.CODE: _AS_NUMBER,
            Kind.TEXT: _AS_TEXT,
            Kind.DATE: _AS_DATE,
        }.get(self._kinds.get(name, Kind.BOOLEAN), {})
        return self._fill(readings.get(self._dialect, "x"), self._column(name))

    def _literal(self, value: Value) -> Any:
        match value:
            case bool():
                return exp.Boolean(this=value)
            case str():
                return exp.Literal.string(value)
            case date():
                reading = _AS_DATE.get(self._dialect, "CAST(x AS DATE)")
                return self._fill(reading, exp.Literal.string(value.isoformat()))
        return self._number(value)

    def _number(self, value: float) -> Any:
        if math.isfinite(value):
            digits = number(value)
            # An exponent makes it a float at once. As a long DECIMAL it could be rounded twice.
            is_long = len(digits) > 15 and "e" not in digits
            return exp.Literal(this=digits + "e0" * is_long, is_string=False)
        if self._dialect in (
            "sqlite",
            "mysql",
        ):  # the first overflows to infinity; the second has none
            digits = "9e999" if self._dialect == "sqlite" else repr(_LARGEST)
            return exp.Literal(this="-" * (value < 0) + digits, is_string=False)
        return exp.cast(exp.Literal.string(repr(value)), "double")

    def _fill(self, template: str, x: Any) -> Any:
        parsed = _parsed(template, self._dialect)
        return parsed.transform(lambda node: x.copy() if isinstance(node, exp.Column) else node)

    def _column(self, name: str) -> Any:
        identifier = exp.Identifier(this=name, quoted=True)
        # SQLite would silently take a double-quoted name that it cannot find for a string.
        return exp.var(identifier.sql("mysql")) if self._dialect == "sqlite" else identifier


@cache
def _parsed(template: str, dialect: str) -> Any:
    return parse_one(template, dialect=dialect)
