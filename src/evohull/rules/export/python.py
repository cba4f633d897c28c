"""Conditions as a Python function that needs nothing but the standard library."""

import ast
import inspect
import keyword
import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time
from functools import cache
from textwrap import indent
from typing import assert_never

from evohull.errors import EvohullError
from evohull.labelled.labels import Label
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
    same_terms,
)
from evohull.rules.inputs import Inputs
from evohull.table import cells
from evohull.table.formats import Reader

STEP = "    "


def to_python(
    condition: Condition, inputs: Inputs, positive: Label, negative: Label, name: str
) -> str:
    statements = [
        f"is_positive = {expression(condition, variables_of(inputs))}",
        f"return {positive!r} if is_positive else {negative!r}",
    ]
    return module(name, "label", inputs, statements)


def tiers_to_python(
    conditions: Sequence[Condition], actions: Sequence[Label], inputs: Inputs, name: str
) -> str:
    """The last action is for a row that meets no condition. A card's points are added up once."""
    variables, statements = variables_of(inputs), []
    for above, own, action in zip([False, *conditions], conditions, actions, strict=False):
        test = expression(own, variables)
        if isinstance(own, Points):
            total = _block(_total(zip(own.parts, own.points, strict=True), variables))
            statements += [] if same_terms(above, own) else [f"points = {total}"]
            test = f"points >= {own.k}"
        statements += f"if {test}:", f"{STEP}return {action!r}"
    return module(name, "action", inputs, [*statements, f"return {actions[-1]!r}"])


def points_to_python(terms: Iterable[Term], inputs: Inputs, name: str, formula: str) -> str:
    """The function returns `formula`, which is in terms of `points`."""
    total = _block(_total(terms, variables_of(inputs)))
    return module(name, "result", inputs, [f"points = {total}", f"return {formula}"])


def variables_of(inputs: Inputs) -> dict[str, str]:
    return {column: f"x{place}" for place, column in enumerate(inputs.fields, 1)}


def module(name: str, noun: str, inputs: Inputs, statements: list[str]) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or name in _definitions():
        raise EvohullError(f"{name!r} cannot be the name of the Python function.")
    readings = [
        f"{variable} = {_call(Reader.of(field.kind, field.format), field.name)}"
        for variable, field in zip(
            variables_of(inputs).values(), inputs.fields.values(), strict=True
        )
    ]
    docstring = f"The {noun} for one row, a mapping from column names to values or to their text."
    body = [f'"""{docstring}"""', *readings, *statements]
    function = f"def {name}(row):\n" + indent("\n".join(body), STEP)
    imports, helpers = _needed_by(function)
    return "\n\n\n".join(filter(None, ["\n".join(imports), function, *helpers])) + "\n"


def _call(reader: Reader, column: str) -> str:
    arguments = (f"{name}={_literal(value)}" for name, value in reader.arguments.items())
    return f"{reader.function.__name__}({', '.join([f'row[{column!r}]', *arguments])})"


def expression(condition: Condition, variables: Mapping[str, str]) -> str:
    match condition:
        case bool():
            return repr(condition)
        case AtLeast(k, parts):
            written = [expression(part, variables) for part in parts]
            if condition.is_and or condition.is_or:
                return _block(("\nand " if condition.is_and else "\nor ").join(written))
            return _block("\n+ ".join(written) + f"\n>= {k}")
        case Points(k, parts, points):
            return _block(_total(zip(parts, points, strict=True), variables) + f"\n>= {k}")
        case If():
            question, then, otherwise = (expression(part, variables) for part in condition.parts)
            return _block(f"{then}\nif {question}\nelse {otherwise}")
        case Compare() | Among() | Missing() | Lottery():
            return f"({_test(condition, variables[condition.column])})"
        case _:
            assert_never(condition)


def _total(terms: Iterable[Term], variables: Mapping[str, str]) -> str:
    return "\n+ ".join(f"{n} * {expression(part, variables)}" for part, n in terms) or "0"


def _block(lines: str) -> str:
    return f"(\n{indent(lines, STEP)}\n)"


def _test(test: Test, x: str) -> str:
    match test:
        case Missing(negated=negated):
            return f"{x} is {'not ' * negated}None"
        case Lottery(negated=negated):
            wins = f"{x} is not None and digest({x}) < {test.digest_bound!r}"
            return f"not ({wins})" if negated else wins
        case Compare(operator=operator, threshold=threshold):
            claim = f"{x} {operator} {_literal(threshold)}"
        case Among(values=values, negated=negated):
            claim = f"{x} {'not ' * negated}in {_literal(values)}"
        case _:
            assert_never(test)
    return f"{x} is None or {claim}" if test.or_missing else f"{x} is not None and {claim}"


def _literal(value: object) -> str:
    match value:
        case tuple():
            return f"[{', '.join(map(_literal, value))}]"
        case datetime() | time():
            return repr(value).removeprefix("datetime.")
        case date():
            return f"datetime({value.year}, {value.month}, {value.day})"
        case float() if math.isinf(value):
            return f"float('{value}')"
    return repr(value)


def _needed_by(source: str) -> tuple[list[str], list[str]]:
    """The imports, and then the constants and functions of `cells`, that `source` uses."""
    needed: set[str] = set()
    pending = [source]
    while pending:
        names = {
            node.id for node in ast.walk(ast.parse(pending.pop())) if isinstance(node, ast.Name)
        }
        pending += (_definitions()[name] for name in names & _definitions().keys() - needed)
        needed |= names
    sources = list(dict.fromkeys(text for name, text in _definitions().items() if name in needed))
    imports = [text for text in sources if text.startswith(("import ", "from "))]
    functions = [text for text in sources if text.startswith("def ")]
    constants = [text for text in sources if text not in imports + functions]
    return imports, ["\n".join(constants), *functions]


@cache
def _definitions() -> dict[str, str]:
    """The source of each name that `cells` defines or imports, without type annotations."""
    definitions = {}
    for node in ast.parse(inspect.getsource(cells)).body:
        match node:
            case ast.FunctionDef(name=name):
                node.returns = None
                for argument in node.args.args:
                    argument.annotation = None
                definitions[name] = ast.unparse(node)
            case ast.Assign(targets=[ast.Name(id=name)]):
                definitions[name] = ast.unparse(node)
            case ast.Import() | ast.ImportFrom():
                definitions |= {alias.name: ast.unparse(node) for alias in node.names}
    return definitions
