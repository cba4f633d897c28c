"""Conditions as a Python function that needs nothing but the standard library."""

import keyword
import math
from datetime import date
from textwrap import indent

from evohull.errors import EvohullError
from evohull.rules.conditions import Among, AtLeast, Compare, Condition, If, Lottery, Missing, Test
from evohull.table.column import Kind, Value, kind_of
from evohull.table.labels import Label

_STEP = "    "
# The function defines those of these that its tests call.
_HELPERS = {
    "has": """\
def has(name):
    value = row[name]
    try:
        return value is not None and bool(value == value)
    except TypeError:  # pandas' NA
        return False
""",
    "moment": """\
def moment(value):
    from datetime import datetime, timezone

    when = datetime.fromisoformat(str(value).replace("Z", "+00:00"))
    return when if when.tzinfo else when.replace(tzinfo=timezone.utc)
""",
    "digest": """\
def digest(value):
    from hashlib import md5

    return md5((value if isinstance(value, str) else str(int(value))).encode()).hexdigest()
""",
}


def to_python(condition: Condition, positive: Label, negative: Label, name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise EvohullError(f"{name!r} cannot be the name of a Python function.")
    expression = _expression(condition)
    body = [
        '"""The label for one row, a mapping from column names to values. None is missing."""\n',
        *(source for helper, source in _HELPERS.items() if f"{helper}(" in expression),
        f"is_positive = {expression}\nreturn {positive!r} if is_positive else {negative!r}\n",
    ]
    return f"def {name}(row):\n" + indent("\n".join(body), _STEP)


def _expression(condition: Condition) -> str:
    match condition:
        case bool():
            return repr(condition)
        case AtLeast(k, parts):
            written = list(map(_expression, parts))
            if condition.is_and or condition.is_or:
                return _block(("\nand " if condition.is_and else "\nor ").join(written))
            return _block("\n+ ".join(written) + f"\n>= {k}")
        case If():
            return _block("{1}\nif {0}\nelse {2}".format(*map(_expression, condition.parts)))
    return f"({_test(condition)})"


def _block(lines: str) -> str:
    return f"(\n{indent(lines, _STEP)}\n)"


def _test(test: Test) -> str:
    cell, has = f"row[{test.column!r}]", f"has({test.column!r})"
    match test:
        case Missing(negated=negated):
            return has if negated else f"not {has}"
        case Lottery(negated=negated):
            wins = f"{has} and digest({cell}) < {test.digest_bound!r}"
            return f"not ({wins})" if negated else wins
        case Compare(operator=operator, threshold=threshold):
            claim = f"{_read(cell, threshold)} {operator} {_literal(threshold)}"
        case Among(values=values, negated=negated):
            listed = ", ".join(map(_literal, values))
            claim = f"{_read(cell, values[0])} {'not ' * negated}in [{listed}]"
    return f"not {has} or {claim}" if test.or_missing else f"{has} and {claim}"


def _read(cell: str, example: Value) -> str:
    reader = {Kind.NUMBER: "float", Kind.DATE: "moment"}.get(kind_of(example))
    return f"{reader}({cell})" if reader else cell


def _literal(value: Value) -> str:
    if isinstance(value, date):
        return f"moment({value.isoformat()!r})"
    return f"float('{value}')" if isinstance(value, float) and math.isinf(value) else repr(value)
