"""Conditions as the text that people read and `parse` reads back."""

import math
import re
from datetime import date, time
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
)
from evohull.table.kinds import Value

KEYWORDS = frozenset(
    "ALWAYS AND AT BETWEEN DATE ELSE FALSE IF IN INF IS LEAST MISSING NEVER NOT NULL OF OR SAMPLE "  # noqa: SIM905
    "THEN TRUE".split()
)
BARE_NAME = r"[^\W\d]\w*"
_WIDTH = 72
_STEP = "    "


def literal(value: Value) -> str:
    match value:
        case bool():
            return str(value).upper()
        case str():
            return "'" + value.replace("'", "''") + "'"
        case date():
            return f"DATE '{value.isoformat()}'"
        case time():
            is_round = not (value.second or value.microsecond)
            return f"TIME '{value.isoformat('minutes' if is_round else 'auto')}'"
    return number(value)


def number(value: float) -> str:
    """The shortest decimal that reads back as the same float64."""
    return repr(value).removesuffix(".0") if math.isfinite(value) else repr(value).upper()


def column_name(name: str) -> str:
    if re.fullmatch(BARE_NAME, name) and name.upper() not in KEYWORDS:
        return name
    return '"' + name.replace('"', '""') + '"'


def one_line(condition: Condition) -> str:
    match condition:
        case bool():
            return "ALWAYS" if condition else "NEVER"
        case AtLeast(k, parts):
            if joiner := _joiner(condition):
                return f" {joiner} ".join(map(_operand, parts))
            return f"AT LEAST {k} OF ({', '.join(map(one_line, parts))})"
        case Points(k, parts, points):
            return (
                f"AT LEAST {k} POINTS OF ({', '.join(map(term, zip(parts, points, strict=True)))})"
            )
        case If():
            return "(IF {} THEN {} ELSE {})".format(*map(one_line, condition.parts))
        case Compare() | Among() | Missing() | Lottery():
            return _test(condition)
        case _:
            assert_never(condition)


def term(given: Term) -> str:
    return f"{one_line(given[0])}: {given[1]:+}"


def lines(condition: Condition, indent: str = "") -> str:
    """`condition` on one line if it fits, else with a line for each part, after `indent`."""
    flat = one_line(condition)
    if len(indent + flat) <= _WIDTH:
        return flat
    inner = indent + _STEP
    match condition:
        case AtLeast(k, parts):
            if joiner := _joiner(condition):
                return f"\n{indent}{joiner} ".join(_operand_lines(part, indent) for part in parts)
            items = ",\n".join(inner + lines(part, inner) for part in parts)
            return f"AT LEAST {k} OF (\n{items}\n{indent})"
        case Points(k, parts, points):
            terms = zip(parts, points, strict=True)
            items = ",\n".join(f"{inner}{lines(part, inner)}: {each:+}" for part, each in terms)
            return f"AT LEAST {k} POINTS OF (\n{items}\n{indent})"
        case If():
            texts = (lines(part, inner + _STEP) for part in condition.parts)
            rows = map(f"{inner}{{}} {{}}\n".format, ("IF", "THEN", "ELSE"), texts)
            return f"(\n{''.join(rows)}{indent})"
        case bool() | Compare() | Among() | Missing() | Lottery():
            return flat
        case _:
            assert_never(condition)


def _joiner(condition: Condition) -> str | None:
    if not isinstance(condition, AtLeast):
        return None
    return "AND" if condition.is_and else "OR" if condition.is_or else None


def _operand(part: Condition) -> str:
    return f"({one_line(part)})" if _joiner(part) else one_line(part)


def _operand_lines(part: Condition, indent: str) -> str:
    if not _joiner(part):
        return lines(part, indent)
    if len(indent + one_line(part)) <= _WIDTH:
        return _operand(part)
    return f"(\n{indent}{_STEP}{lines(part, indent + _STEP)}\n{indent})"


def _test(test: Test) -> str:
    name = column_name(test.column)
    match test:
        case Missing(negated=negated):
            return f"{name} IS {'NOT ' * negated}MISSING"
        case Lottery(share=share, negated=negated):
            return f"{name} {'NOT ' * negated}IN SAMPLE {number(share)}"
        case Compare(operator=operator, threshold=threshold):
            claim = f"{operator} {literal(threshold)}"
        case Among(values=(value,), negated=negated):
            claim = f"{'!=' if negated else '='} {literal(value)}"
        case Among(values=values, negated=negated):
            claim = f"{'NOT ' * negated}IN ({', '.join(map(literal, values))})"
        case _:
            assert_never(test)
    return f"{name} {claim}{' (or missing)' * test.or_missing}"
