"""Shorter conditions that decide every possible row the same way, missing values included.

The constants that a rule compares a column with cut that column's values into a few cases. A test
is then a set of cases, held as the bits of an integer, and implication is a bit operation.
"""

from collections import defaultdict
from typing import Any, TypeAlias, assert_never

from evohull.errors import EvohullError
from evohull.rules.conditions import (
    Among,
    AtLeast,
    Compare,
    Condition,
    If,
    Lottery,
    Missing,
    Points,
    Test,
    all_of,
    any_of,
    at_least,
    if_else,
    parts_of,
    points_of_at_least,
    tests_in,
    values_in,
)

Possible: TypeAlias = dict[str, int]  # for each column, the cases that are not yet ruled out
_MISSING = 1
_ANYTHING = -1


def simplify(condition: Condition) -> Condition:
    simplifier = _Simplifier(condition)
    while (simpler := simplifier.reduce(condition, {})) != condition:
        condition = simpler
    return condition


class _Simplifier:
    """Bit 0 is missing, bit 2i + 2 the column's i-th constant, and odd bits the gaps between."""

    def __init__(self, condition: Condition) -> None:
        constants: dict[str, set[Any]] = defaultdict(set)
        for test in tests_in(condition):
            constants[test.column].update(values_in(test))
        try:
            self._bit = {
                (column, value): 4 << 2 * place
                for column, values in constants.items()
                for place, value in enumerate(sorted(values))
            }
        except TypeError:
            raise EvohullError("The rule compares a column with values of two kinds.") from None

    def reduce(self, condition: Condition, possible: Possible) -> Condition:
        match condition:
            case bool() | Lottery():
                return condition
            case If(question, then, otherwise):
                question = self.reduce(question, possible)
                then = self.reduce(then, self._given(question, True, possible))
                otherwise = self.reduce(otherwise, self._given(question, False, possible))
                return if_else(question, then, otherwise)
            case AtLeast(k, parts):
                if condition.is_and or condition.is_or:
                    return self._reduce_chain(condition, possible)
                return at_least(k, (self.reduce(part, possible) for part in parts))
            case Points(k, parts, points):
                reduced = (self.reduce(part, possible) for part in parts)
                return points_of_at_least(k, zip(reduced, points, strict=True))
            case Compare() | Among() | Missing():
                remaining = possible.get(condition.column, _ANYTHING)
                passing = self._cases(condition) & remaining
                return True if passing == remaining else condition if passing else False
            case _:
                assert_never(condition)

    def _reduce_chain(self, chain: AtLeast, possible: Possible) -> Condition:
        """A part of an AND matters only where the others hold; of an OR, where they fail."""
        parts = _merge_sets(list(dict.fromkeys(chain.parts)), chain.is_and)
        tests = [place for place, part in enumerate(parts) if not parts_of(part)]
        others = [place for place in range(len(parts)) if place not in tests]
        # Tests are weighed against those on both sides. Then each other part is visited once.
        for places in (tests[::-1], tests + others):
            remaining = possible
            for place in places:
                parts[place] = self.reduce(parts[place], remaining)
                remaining = self._given(parts[place], chain.is_and, remaining)
        return _factor(parts, chain.is_and)

    def _given(self, condition: Condition, outcome: bool, possible: Possible) -> Possible:
        """What remains possible once `condition` is known to have `outcome`."""
        match condition:
            case AtLeast(_, parts) if condition.is_and if outcome else condition.is_or:
                for part in parts:
                    possible = self._given(part, outcome, possible)
            case Compare() | Among() | Missing():
                cases = self._cases(condition) if outcome else ~self._cases(condition)
                remaining = possible.get(condition.column, _ANYTHING) & cases
                return possible | {condition.column: remaining}
        return possible

    def _cases(self, test: Compare | Among | Missing) -> int:
        match test:
            case Missing(negated=negated):
                return ~_MISSING if negated else _MISSING
            case Compare(column, operator, threshold):
                bit = self._bit[column, threshold]
                below = (2 * bit if operator in ("<=", ">") else bit) - 1
                cases = below if operator in ("<", "<=") else ~below
            case Among(column, values, negated):
                listed = sum(self._bit[column, value] for value in values)
                cases = ~listed if negated else listed
            case _:
                assert_never(test)
        return cases & ~_MISSING | test.or_missing


def _merge_sets(parts: list[Condition], is_and: bool) -> list[Condition]:
    """`c = 1 OR c = 2` is `c IN (1, 2)`, and `c != 1 AND c != 2` is `c NOT IN (1, 2)`."""
    merged: dict[Test | str | int, Condition] = {}
    for place, part in enumerate(parts):
        if not (isinstance(part, Among) and part.negated == is_and):
            merged[place] = part
            continue
        earlier = merged.get(part.column, part)
        assert isinstance(earlier, Among)
        values = tuple(sorted({*earlier.values, *part.values}))
        or_missing = (all if is_and else any)([earlier.or_missing, part.or_missing])
        merged[part.column] = Among(part.column, values, is_and, or_missing)
    return list(merged.values())


def _factor(parts: list[Condition], is_and: bool) -> Condition:
    """Join `parts`, printing once a term that two of them share: `a AND (b OR c)`."""
    outer, inner = (all_of, any_of) if is_and else (any_of, all_of)
    first_seen: dict[Condition, int] = {}
    for place, part in enumerate(parts):
        for term in _terms(part, is_and):
            earlier = first_seen.setdefault(term, place)
            if earlier != place and not isinstance(term, bool):
                rests = (
                    inner(*(other for other in _terms(parts[holder], is_and) if other != term))
                    for holder in (earlier, place)
                )
                parts[earlier] = inner(term, outer(*rests))
                return outer(*parts[:place], *parts[place + 1 :])
    return outer(*parts)


def _terms(part: Condition, in_and: bool) -> tuple[Condition, ...]:
    is_dual = isinstance(part, AtLeast) and (part.is_or if in_and else part.is_and)
    return part.parts if isinstance(part, AtLeast) and is_dual else (part,)
