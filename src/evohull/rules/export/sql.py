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
    depth,
    parts_of,
    values_in,
)
from evohull.rules.export.dialects import Dialect
from evohull.rules.export.sql_values import ColumnSql, literal
from evohull.rules.inputs import Inputs
from evohull.table.cells import read_text
from evohull.table.kinds import Kind, Value

STEP = "  "
_ONE_LINE = 72


class SqlWriter:
    """`values` gives SQL for columns that are cleaned already, and is short enough to repeat."""

    def __init__(
        self, inputs: Inputs, dialect: Dialect, values: Mapping[str, str] | None = None
    ) -> None:
        self._fields, self._dialect, self._values = inputs.fields, dialect, values or {}
        self._columns = {
            name: ColumnSql(dialect.identifier(name), field, inputs.named[name], dialect)
            for name, field in inputs.fields.items()
        }

    def flag(self, condition: Condition) -> str:
        """A value that is never NULL."""
        if isinstance(condition, bool):
            return literal(condition, self._dialect)
        if not self._dialect.has_booleans:
            return f"CASE WHEN {self.operand(condition, '')} THEN 1 ELSE 0 END"
        return f"COALESCE(\n{STEP}{self.write(condition, STEP)},\n{STEP}FALSE\n)"

    def write(self, condition: Condition, indent: str) -> str:
        """A predicate."""
        match condition:
            case bool():
                return (
                    str(condition).upper() if self._dialect.has_booleans else f"1 = {condition:d}"
                )
            case AtLeast(k, parts):
                if condition.is_and or condition.is_or:
                    written = (self.operand(part, indent) for part in parts)
                    return f"\n{indent}{'AND' if condition.is_and else 'OR'} ".join(written)
                return f"{self.total(((part, 1) for part in parts), indent)}\n{indent}>= {k}"
            case Points(k, parts, points):
                return f"{self.total(zip(parts, points, strict=True), indent)}\n{indent}>= {k}"
            case If():
                question, *sides = (self.operand(part, indent) for part in condition.parts)
                side, end = "{}", "END"
                if not self._dialect.has_booleans:
                    side, end = "CASE WHEN {} THEN 1 END", "END = 1"
                then, otherwise = map(side.format, sides)
                return f"CASE WHEN {question}\n{indent}THEN {then}\n{indent}ELSE {otherwise} {end}"
            case Compare() | Among() | Missing() | Lottery():
                return self._test(condition)
            case _:
                assert_never(condition)

    def total(self, terms: Iterable[Term], indent: str) -> str:
        """The sum of the points of the terms that hold."""
        cases = (f"CASE WHEN {self.operand(part, indent)} THEN {n} ELSE 0 END" for part, n in terms)
        return f"\n{indent}+ ".join(cases) or "0"

    def sum(self, terms: Iterable[Term]) -> str:
        """That total, in brackets."""
        return f"(\n{STEP}{self.total(terms, STEP)}\n)"

    def operand(self, part: Condition, indent: str) -> str:
        """A predicate, in brackets if it has parts. A short chain of tests takes one line."""
        if not parts_of(part):
            return self.write(part, indent)
        if isinstance(part, AtLeast) and (part.is_and or part.is_or) and depth(part) == 1:
            line = (" AND " if part.is_and else " OR ").join(self.write(p, "") for p in part.parts)
            if len(line) <= _ONE_LINE:
                return f"({line})"
        return f"(\n{indent}{STEP}{self.write(part, indent + STEP)}\n{indent})"

    def _test(self, test: Test) -> str:
        value = self._value(test)
        match test:
            case Missing(negated=negated):
                return f"{value} IS {'NOT ' * negated}NULL"
            case Lottery(negated=negated):
                digest, bound = self._dialect.md5.format(x=value), f"'{test.digest_bound}'"
                return f"COALESCE({digest}, 'g') {'>=' if negated else '<'} {bound}"  # no id loses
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
        if not test.or_missing:
            return claim
        if test.column in self._values or not self._dialect.has_booleans:
            return f"({claim} OR {value} IS NULL)"
        return f"COALESCE({claim}, TRUE)"

    def _value(self, test: Test) -> str:
        field, column = self._fields[test.column], self._columns[test.column]
        value = self._values.get(test.column)
        if value is None:
            # A blank equals no category, so a plain test of equality need not turn it into NULL.
            is_plain = isinstance(test, Among) and not (test.negated or test.or_missing)
            is_plain = is_plain and field.kind is Kind.TEXT and not self._names_a_marker(test)
            value = column.text() if is_plain else column.value()
        if isinstance(test, Lottery) and field.kind not in (None, Kind.TEXT):
            return self._dialect.text.format(x=self._dialect.whole.format(x=value))
        if field.kind is Kind.BOOLEAN and any(type(v) is not bool for v in values_in(test)):
            yes, no = (literal(each, self._dialect) for each in (True, False))
            return f"CASE {value} WHEN {yes} THEN 1 WHEN {no} THEN 0 END"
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
