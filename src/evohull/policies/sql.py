"""A policy as one CASE."""

from collections.abc import Sequence

from evohull.labelled.labels import Label
from evohull.rules.conditions import Condition, Points, same_terms
from evohull.rules.export.query import SqlExport
from evohull.rules.export.sql_values import literal


def policy_sql(conditions: Sequence[Condition], actions: Sequence[Label], export: SqlExport) -> str:
    """A query works out a card's points once, and gives them too."""
    writer, first = export.writer, conditions[0]
    whens, steps = [writer.operand(condition, "  ") for condition in conditions], {}
    cut_offs = [c.k for c in conditions if isinstance(c, Points) and same_terms(first, c)]
    if export.table and isinstance(first, Points) and len(cut_offs) == len(conditions):
        name = export.free_name("points")
        steps["scored"] = {name: writer.sum(zip(first.parts, first.points, strict=True))}
        whens = [f"{name} >= {k}" for k in cut_offs]
    *thens, otherwise = (literal(action, export.dialect) for action in actions)
    lines = [f"WHEN {when} THEN {then}" for when, then in zip(whens, thens, strict=True)]
    case = "\n  ".join(["CASE", *lines, f"ELSE {otherwise}"]) + "\nEND"
    return export.finished(case, "action", "is that of the first tier that holds", steps)
