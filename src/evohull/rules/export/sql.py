"""Conditions as a SQL expression.

A condition has no NOT, so a test that is NULL acts as a false one all the way up, and one COALESCE
at the top is enough.
"""

import unicodedata
from collections.abc import Iterable, Mapping
from typing import assert_never

from evohull.rules.conditions import (
    Among,
    AtLeast,
    Compare,
    Condition,
    If,
    Lottery,
    Missing,
    Points,
    Term,
    Test,
    parts_of,
    values_in,
)
from evohull.rules.export.dialects import Dialect, dialect_named
from evohull.rules.export.sql_values import ColumnSql, literal
from evohull.rules.inputs import Inputs
from evohull.table.cells import read_text
from evohull.table.kinds import Kind, Value

_STEP = "  "
_MD5 = {"bigquery": "TO_HEX(MD5({}))"}


def to_sql(
    condition: Condition, inputs: Inputs, dialect: str, values: Mapping[str, str] | None = None
) -> str:
    """`values` gives SQL for columns that are cleaned already."""
    written = SqlWriter(inputs, dialect_named(dialect), values).write(condition, _STEP)
    return (
        written if isinstance(condition, bool) else f"COALESCE(\n{_STEP}{written},\n{_STEP}FALSE\n)"
    )


class SqlWriter:
    def __init__(
        self, inputs: Inputs, dialect: Dialect, values: Mapping[str, str] | None = None
    ) -> None:
        self._fields, self._dialect, self._values = inputs.fields, dialect, values or {}
        self._columns = {
            name: ColumnSql(dialect.identifier(name), field, inputs.named[name], dialect)
            for name, field in inputs.fields.items()
        }

    def write(self, condition: Condition, indent: str) -> str:
        match condition:
            case bool():
                return str(condition).upper()
            case AtLeast(k, parts):
                if condition.is_and or condition.is_or:
                    written = (self._bracketed(part, indent) for part in parts)
                    return f"\n{indent}{'AND' if condition.is_and else 'OR'} ".join(written)
                return f"{self.total(((part, 1) for part in parts), indent)}\n{indent}>= {k}"
            case Points(k, parts, points):
                return f"{self.total(zip(parts, points, strict=True), indent)}\n{indent}>= {k}"
            case If():
                question, then, otherwise = (self._bracketed(p, indent) for p in condition.parts)
                return f"CASE WHEN {question}\n{indent}THEN {then}\n{indent}ELSE {otherwise} END"
            case Compare() | Among() | Missing() | Lottery():
                return self._test(condition)
            case _:
                assert_never(condition)

    def total(self, terms: Iterable[Term], indent: str) -> str:
        """The sum of the points of the terms that hold."""
        cases = (
            f"CASE WHEN {self._bracketed(part, indent)} THEN {n} ELSE 0 END" for part, n in terms
        )
        return f"\n{indent}+ ".join(cases) or "0"

    def _bracketed(self, part: Condition, indent: str) -> str:
        if not parts_of(part):
            return self.write(part, indent)
        return f"(\n{indent}{_STEP}{self.write(part, indent + _STEP)}\n{indent})"

    def _test(self, test: Test) -> str:
        value = self._value(test)
        match test:
            case Missing(negated=negated):
                return f"{value} IS {'NOT ' * negated}NULL"
            case Lottery(negated=negated):
                digest = _MD5.get(self._dialect.name, "MD5({})").format(value)
                bound = f"'{test.digest_bound}'"
                return f"COALESCE({digest} >= {bound}, TRUE)" if negated else f"{digest} < {bound}"
            case Compare(operator=operator, threshold=threshold):
                claim = f"{value} {operator} {self._literals(test.column, threshold)[0]}"
            case Among(values=values, negated=negated):
                listed = [text for each in values for text in self._literals(test.column, each)]
                if len(listed) == 1:
                    claim = f"{value} {'<>' if negated else '='} {listed[0]}"
                else:
                    claim = f"{value} {'NOT ' * negated}IN ({', '.join(listed)})"
            case _:
                assert_never(test)
        return f"COALESCE({claim}, TRUE)" if test.or_missing else claim

    def _value(self, test: Test) -> str:
        field, column = self._fields[test.column], self._columns[test.column]
        value = self._values.get(test.column)
        if value is None:
            # A blank equals no category, so a plain test of equality need not turn it into NULL.
            is_plain = isinstance(test, Among) and not (test.negated or test.or_missing)
            is_plain = is_plain and field.kind is Kind.TEXT and not self._names_a_marker(test)
            value = column.text() if is_plain else column.value()
        if isinstance(test, Lottery) and field.kind not in (None, Kind.TEXT):
            return self._dialect.text.format(x=f"CAST({value} AS DECIMAL(18, 0))")
        if field.kind is Kind.BOOLEAN and any(type(v) is not bool for v in values_in(test)):
            return f"CASE {value} WHEN TRUE THEN 1 WHEN FALSE THEN 0 END"
        return value

    def _names_a_marker(self, test: Test) -> bool:
        form = self._fields[test.column].format
        values = test.values if isinstance(test, Among) and not form.verbatim else ()
        return any(read_text(value, form.missing) is None for value in values)

    def _literals(self, name: str, value: Value) -> list[str]:
        field = self._fields[name]
        spellings = [value]
        if isinstance(value, str) and not field.format.verbatim:
            # Some systems store an accent apart from its letter, and few databases can join them.
            spellings = list(dict.fromkeys([value, unicodedata.normalize("NFD", value)]))
        elif isinstance(value, bool) and field.kind is not Kind.BOOLEAN:
            spellings = [float(value)]
        return [literal(spelling, self._dialect) for spelling in spellings]
