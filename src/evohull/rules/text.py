"""Conditions as the text that people read and `parse` reads back."""

import math
import re
from collections.abc import Callable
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
    parts_of,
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
                return f" {joiner} ".join(_operands(condition, _operand))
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
                operands = _operands(condition, lambda part: _operand_lines(part, indent))
                return f"\n{indent}{joiner} ".join(operands)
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


def _operands(chain: AtLeast, written: Callable[[Condition], str]) -> list[str]:
    """In an AND, a lower bound and the upper bound after it are written as one range."""
    texts, waiting = [], list(chain.parts[::-1])
    while waiting:
        part = waiting.pop()
        if chain.is_and and waiting and (text := _range(part, waiting[-1])):
            waiting.pop()
            texts.append(text)
        else:
            texts.append(written(part))
    return texts


def _range(low: Condition, high: Condition) -> str | None:
    if not (isinstance(low, Compare) and isinstance(high, Compare)):
        return None
    is_pair = (low.column, low.or_missing) == (high.column, high.or_missing)
    if not is_pair or (low.operator[0], high.operator[0]) != (">", "<"):
        return None
    return f"{literal(low.threshold)} {low.operator.replace('>', '<')} {_test(high)}"


def _needs_brackets(part: Condition) -> bool:
    parts = parts_of(part)
    return bool(_joiner(part)) and not (
        _joiner(part) == "AND" and len(parts) == 2 and _range(*parts)
    )


def _operand(part: Condition) -> str:
    return f"({one_line(part)})" if _needs_brackets(part) else one_line(part)


def _operand_lines(part: Condition, indent: str) -> str:
    if not _needs_brackets(part):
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
