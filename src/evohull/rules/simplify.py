"""Shorter conditions that decide every possible row the same way, missing values included.

The constants that a rule compares a column with cut that column's values into a few cases. A test
is then a set of cases, held as the bits of an integer, and implication is a bit operation.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from typing import Any, TypeAlias, assert_never

from evohull.errors import EvohullError
from evohull.limits import MAX_TESTS
from evohull.rules.checklists import plainest_checklist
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
    count_tests,
    if_else,
    map_tests,
    parts_of,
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
            self._constants = {column: sorted(values) for column, values in constants.items()}
        except TypeError:
            raise EvohullError("The rule compares a column with values of two kinds.") from None
        self._bit = {
            (column, value): 4 << 2 * place
            for column, values in self._constants.items()
            for place, value in enumerate(values)
        }

    def reduce(self, condition: Condition, possible: Possible) -> Condition:
        reduced = self._reduce_parts(condition, possible)
        return self._as_ranges(reduced) if parts_of(reduced) else reduced

    def _reduce_parts(self, condition: Condition, possible: Possible) -> Condition:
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
                return plainest_checklist(k, ((self.reduce(part, possible), 1) for part in parts))
            case Points(k, parts, points):
                reduced = (self.reduce(part, possible) for part in parts)
                return plainest_checklist(k, zip(reduced, points, strict=True))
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
        return _factor(_without_idle_missing(parts) if chain.is_and else parts, chain.is_and)

    def _as_ranges(self, condition: Condition) -> Condition:
        """What tests one ordered column, as an OR of ranges, unless that takes more tests."""
        tests = _tests_of_one_column(condition)
        if len(tests) < 2 or not any(isinstance(test, Compare) for test in tests):
            return condition
        column = tests[0].column
        constants = self._constants[column]
        if len(constants) > 2 * MAX_TESTS or any(isinstance(value, bool) for value in constants):
            return condition
        cases: dict[Test, int] = {test: self._cases(test) for test in tests}

        def holds(bit: int) -> bool:
            return map_tests(condition, lambda test: bool(cases[test] >> bit & 1)) is True

        runs = (list(run) for held, run in groupby(range(1, 2 * len(constants) + 2), holds) if held)
        ranges = [_range(column, constants, run[0], run[-1]) for run in runs]
        written = any_of(*_with_missing(column, ranges, holds(0)))
        return written if count_tests(written) <= count_tests(condition) else condition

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


def _tests_of_one_column(condition: Condition) -> list[Compare | Among | Missing]:
    """All its tests, or none if they are too many, or of several columns."""
    tests: list[Compare | Among | Missing] = []
    for test in tests_in(condition):
        is_another = tests and test.column != tests[0].column
        if is_another or isinstance(test, Lottery) or len(tests) == MAX_TESTS:
            return []
        tests.append(test)
    return tests


def _range(column: str, constants: list[Any], first: int, last: int) -> list[Compare | Among]:
    """The bounds of the cases from bit `first` to bit `last`."""
    if first == last and first % 2 == 0:
        return [Among(column, (constants[first // 2 - 1],))]
    bounds: list[Compare | Among] = []
    if first > 1:
        bounds.append(Compare(column, ">" if first % 2 else ">=", constants[first // 2 - 1]))
    if last <= 2 * len(constants):
        bounds.append(Compare(column, "<" if last % 2 else "<=", constants[(last - 1) // 2]))
    return bounds


def _with_missing(
    column: str, ranges: list[list[Compare | Among]], missing_passes: bool
) -> list[Condition]:
    """Each range as a condition. The last one also takes the missing values, if they pass."""
    if not ranges or not ranges[0]:  # no value passes, or every one does
        return [Missing(column, bool(ranges)) if bool(ranges) != missing_passes else missing_passes]
    ranges[-1] = [replace(bound, or_missing=missing_passes) for bound in ranges[-1]]
    return [all_of(*bounds) for bounds in ranges]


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


def _without_idle_missing(parts: list[Condition]) -> list[Condition]:
    """In an AND, one test that a missing value fails makes `(or missing)` idle in the others."""
    failed = {p.column for p in parts if isinstance(p, Compare | Among) and not p.or_missing}
    return [
        replace(p, or_missing=False) if isinstance(p, Compare | Among) and p.column in failed else p
        for p in parts
    ]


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
