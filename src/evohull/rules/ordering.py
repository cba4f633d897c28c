"""The order of a rule's parts: what matters most first, and a column's tests together.

It goes by the rule and the rows alone, so one rule is printed alike however it was found.
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from evohull.arrays import Flags
from evohull.rules.conditions import (
    AtLeast,
    Compare,
    Condition,
    If,
    Points,
    tests_in,
    values_in,
)
from evohull.rules.evaluate import Evaluator
from evohull.rules.text import one_line


def in_order(condition: Condition, rows: Evaluator, deciding: Flags | bool = True) -> Condition:
    """`deciding` are the rows whose label hangs on this condition."""
    if isinstance(condition, If):
        asked = rows.holds(condition.question)
        return If(
            in_order(condition.question, rows, deciding),
            in_order(condition.then, rows, deciding & asked),
            in_order(condition.otherwise, rows, deciding & ~asked),
        )
    if not isinstance(condition, AtLeast | Points):
        return condition
    points = condition.points if isinstance(condition, Points) else (1,) * len(condition.parts)
    holds, own = np.array(list(map(rows.holds, condition.parts))), np.array(points)[:, None]
    lacking = condition.k - (holds * own).sum(axis=0) + holds * own  # without each part
    is_pivotal = deciding & (lacking > 0) & (lacking <= own)
    # A part of an AND does its work by failing, and any other by holding.
    decided = (is_pivotal & (holds != (condition.k == sum(points)))).sum(axis=1).tolist()
    parts = [in_order(p, rows, each) for p, each in zip(condition.parts, is_pivotal, strict=True)]
    order = _places(parts, list(zip(points, decided, strict=True)))
    condition = replace(condition, parts=tuple(parts[place] for place in order))
    if isinstance(condition, Points):
        return replace(condition, points=tuple(points[place] for place in order))
    return condition


def _places(parts: list[Condition], weights: list[tuple[int, int]]) -> list[int]:
    """From the weightiest down. The other parts that test only its column follow each."""
    groups: dict[str | int, list[int]] = defaultdict(list)
    by_text = sorted(range(len(parts)), key=lambda place: one_line(parts[place]))
    for place in sorted(by_text, key=weights.__getitem__, reverse=True):
        columns = {test.column for test in tests_in(parts[place])}
        groups[columns.pop() if len(columns) == 1 else place].append(place)
    return [
        place
        for group in groups.values()
        for place in sorted(group, key=lambda place: _position(parts[place]))
    ]


def _position(part: Condition) -> tuple[bool, tuple[Any, ...]]:
    """Thresholds come first, and rise, so that the two ends of a range are side by side."""
    first = next(tests_in(part))
    return not isinstance(first, Compare), values_in(first)
