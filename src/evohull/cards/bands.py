"""A card's terms as people read them: for each column, bands of values with their points.

Terms add up, so `x < 6: +3` and `x < 17: +4` make the bands `< 6: +7`, `6 to < 17: +4` and 0.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from evohull.rules.conditions import Among, Compare, Condition, Missing, Term, all_of, values_in
from evohull.rules.evaluate import COMPARISONS
from evohull.rules.text import literal

MISSING, OTHER = "missing", "other"

_Banded = list[tuple[Compare | Among | Missing, int]]


class Band(NamedTuple):
    label: str
    condition: Condition
    points: int


class Layout(NamedTuple):
    bands: dict[str, list[Band]]  # by column. Every row is in exactly one of a column's bands
    others: list[Term]  # ANDs, and whatever else makes no band


def layout_of(terms: Iterable[Term]) -> Layout:
    given = list(terms)
    ordered = {part.column for part, _ in given if isinstance(part, Compare)}
    by_column: dict[str, _Banded] = defaultdict(list)
    others: list[Term] = []
    for part, points in given:
        match part:
            case Compare(operator="<" | ">=") | Missing():
                by_column[part.column].append((part, points))
            case Among(column) if column not in ordered:
                by_column[column].append((part, points))
            case _:
                others.append((part, points))
    return Layout({name: _bands(name, own) for name, own in by_column.items()}, others)


def _bands(name: str, terms: _Banded) -> list[Band]:
    named: list[Any] = sorted({value for test, _ in terms for value in values_in(test)})
    has_order = any(isinstance(test, Compare) for test, _ in terms)
    bands = _ranges(name, named, terms) if has_order else _categories(name, named, terms)
    if_missing = (
        not test.negated if isinstance(test, Missing) else test.or_missing for test, _ in terms
    )
    missing = sum(points for (_, points), holds in zip(terms, if_missing, strict=True) if holds)
    return [*bands, Band(MISSING, Missing(name), missing)]


def _ranges(name: str, cuts: Sequence[Any], terms: _Banded) -> Iterator[Band]:
    yield Band(f"< {literal(cuts[0])}", Compare(name, "<", cuts[0]), _points_at(None, terms))
    for low, high in pairwise(cuts):
        between = all_of(Compare(name, ">=", low), Compare(name, "<", high))
        yield Band(f"{literal(low)} to < {literal(high)}", between, _points_at(low, terms))
    last = cuts[-1]
    yield Band(f">= {literal(last)}", Compare(name, ">=", last), _points_at(last, terms))


def _categories(name: str, named: Sequence[Any], terms: _Banded) -> Iterator[Band]:
    """From the most points down. Values with the same points share a band."""
    is_boolean = bool(named) and isinstance(named[0], bool)
    by_points = defaultdict(list)
    for value in (False, True) if is_boolean else named:
        by_points[_points_at(value, terms)].append(value)
    for points, values in sorted(by_points.items(), reverse=True):
        yield Band(", ".join(map(literal, values)), Among(name, tuple(values)), points)
    if not is_boolean:
        rest = Among(name, tuple(named), negated=True) if named else Missing(name, negated=True)
        yield Band(OTHER, rest, _points_at(None, terms))


def _points_at(value: Any, terms: _Banded) -> int:
    return sum(points for test, points in terms if holds_at(test, value))


def holds_at(test: Compare | Among | Missing, value: Any) -> bool:
    """For a value that is present. None is an unlisted category, or below every threshold."""
    if isinstance(test, Missing):
        return test.negated
    if isinstance(test, Among):
        return (value in test.values) != test.negated
    if value is None:
        return test.operator in ("<", "<=")
    return bool(COMPARISONS[test.operator](value, test.threshold))
