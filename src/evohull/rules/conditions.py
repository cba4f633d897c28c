"""What a rule is made of: tests of one column, and the ways to join them.

There is no NOT. Every test says what a missing value does, so its opposite is another test.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, time
from typing import Literal, TypeAlias, assert_never

from evohull.table.kinds import Value

MAX_SET_SIZE = 4  # this many values of a set count as one test

Operator: TypeAlias = Literal["<", "<=", ">", ">="]
_OPPOSITE: dict[Operator, Operator] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


@dataclass(frozen=True, slots=True)
class Compare:
    column: str
    operator: Operator
    threshold: float | date | time
    or_missing: bool = False


@dataclass(frozen=True, slots=True)
class Among:
    """The value is one of `values` or, when `negated`, present and none of them."""

    column: str
    values: tuple[Value, ...]
    negated: bool = False
    or_missing: bool = False


@dataclass(frozen=True, slots=True)
class Missing:
    column: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Lottery:
    """True for a fixed `share` of ids: those whose MD5 digest sorts before `digest_bound`."""

    column: str
    share: float
    negated: bool = False

    @property
    def digest_bound(self) -> str:
        return f"{min(round(self.share * 16**8), 16**8 - 1):08x}"


@dataclass(frozen=True, slots=True)
class AtLeast:
    """At least `k` of `parts` hold. OR is k = 1, and AND is k = len(parts)."""

    k: int
    parts: tuple["Condition", ...]

    @property
    def is_and(self) -> bool:
        return self.k == len(self.parts)

    @property
    def is_or(self) -> bool:
        return self.k == 1


@dataclass(frozen=True, slots=True)
class Points:
    """The `points` of those `parts` that hold add up to at least `k`."""

    k: int
    parts: tuple["Condition", ...]
    points: tuple[int, ...]

    def without_negatives(self) -> "Points":
        """The same condition, where a part that took points away gives them when it fails."""
        pairs = zip(self.parts, self.points, strict=True)
        parts = tuple(part if points > 0 else negate(part) for part, points in pairs)
        return Points(
            self.k - sum(min(p, 0) for p in self.points), parts, tuple(map(abs, self.points))
        )


@dataclass(frozen=True, slots=True)
class If:
    question: "Condition"
    then: "Condition"
    otherwise: "Condition"

    @property
    def parts(self) -> tuple["Condition", ...]:
        return self.question, self.then, self.otherwise


Test: TypeAlias = Compare | Among | Missing | Lottery
Condition: TypeAlias = Test | AtLeast | Points | If | bool
Term: TypeAlias = tuple[Condition, int]  # a part, with its points


def at_least(k: int, parts: Iterable[Condition]) -> Condition:
    """`AtLeast`, with constants folded away, and ANDs in ANDs and ORs in ORs opened out."""
    given = list(parts)
    k -= sum(part is True for part in given)
    kept = [part for part in given if not isinstance(part, bool)]
    if k <= 0 or k > len(kept):
        return k <= 0
    if len(kept) == 1:
        return kept[0]
    is_and, is_or = k == len(kept), k == 1
    flat: list[Condition] = []
    for part in kept:
        if isinstance(part, AtLeast) and ((is_and and part.is_and) or (is_or and part.is_or)):
            flat.extend(part.parts)
        else:
            flat.append(part)
    return AtLeast(len(flat) if is_and else k, tuple(flat))


def points_of_at_least(k: int, terms: Iterable[Term]) -> Condition:
    """`Points`, with constants folded away."""
    given = list(terms)
    k -= sum(points for part, points in given if part is True)
    kept = {
        place: points
        for place, (part, points) in enumerate(given)
        if points and not isinstance(part, bool)
    }
    lowest, highest = (sum(bound(points, 0) for points in kept.values()) for bound in (min, max))
    if not lowest < k <= highest:
        return k <= lowest
    return Points(k, tuple(given[place][0] for place in kept), tuple(kept.values()))


def same_terms(first: Condition, second: Points) -> bool:
    """Whether the two are cut-offs of one card."""
    return isinstance(first, Points) and replace(first, k=second.k) == second


def all_of(*parts: Condition) -> Condition:
    return at_least(len(parts), parts)


def any_of(*parts: Condition) -> Condition:
    return at_least(1, parts)


def added_to(kept: Sequence[Condition], added: Condition) -> Condition:
    """The OR of them all, with each alternative once."""
    return any_of(*dict.fromkeys(_alternatives(any_of(*kept, added)))) if kept else added


def added_part(whole: Condition, kept: Condition) -> Condition:
    """Undo `added_to`, also on each side of a mix."""
    if isinstance(whole, If) and isinstance(whole.question, Lottery) and whole != kept:
        return if_else(whole.question, *(added_part(side, kept) for side in whole.parts[1:]))
    known = set(_alternatives(kept))
    return any_of(*(part for part in _alternatives(whole) if part not in known))


def _alternatives(condition: Condition) -> tuple[Condition, ...]:
    return condition.parts if isinstance(condition, AtLeast) and condition.is_or else (condition,)


def if_else(question: Condition, then: Condition, otherwise: Condition) -> Condition:
    """`If`, or the AND or OR that it amounts to when one of its parts is constant."""
    if isinstance(question, bool):
        return then if question else otherwise
    if then == otherwise:
        return then
    if isinstance(otherwise, bool):
        return any_of(negate(question), then) if otherwise else all_of(question, then)
    if isinstance(then, bool):
        return any_of(question, otherwise) if then else all_of(negate(question), otherwise)
    return If(question, then, otherwise)


def negate(condition: Condition) -> Condition:
    """The condition that holds on exactly the other rows."""
    match condition:
        case bool():
            return not condition
        case AtLeast(k, parts):
            return AtLeast(len(parts) - k + 1, tuple(map(negate, parts)))
        case Points(k, parts, points):
            return Points(sum(points) - k + 1, tuple(map(negate, parts)), points)
        case If(question, then, otherwise):
            return If(question, negate(then), negate(otherwise))
        case Compare() | Among() | Missing() | Lottery():
            return opposite(condition)
        case _:
            assert_never(condition)


def opposite(test: Test) -> Test:
    match test:
        case Compare(column, operator, threshold, or_missing):
            return Compare(column, _OPPOSITE[operator], threshold, not or_missing)
        case Among(column, values, negated, or_missing):
            return Among(column, values, not negated, not or_missing)
        case Missing() | Lottery():
            return replace(test, negated=not test.negated)
        case _:
            assert_never(test)


def map_tests(condition: Condition, change: Callable[[Test], Condition]) -> Condition:
    match condition:
        case bool():
            return condition
        case AtLeast(k, parts):
            return at_least(k, (map_tests(part, change) for part in parts))
        case Points(k, parts, points):
            changed = (map_tests(part, change) for part in parts)
            return points_of_at_least(k, zip(changed, points, strict=True))
        case If():
            return if_else(*(map_tests(part, change) for part in condition.parts))
        case Compare() | Among() | Missing() | Lottery():
            return change(condition)
        case _:
            assert_never(condition)


def parts_of(condition: Condition) -> tuple[Condition, ...]:
    match condition:
        case AtLeast() | Points() | If():
            return condition.parts
        case bool() | Compare() | Among() | Missing() | Lottery():
            return ()
        case _:
            assert_never(condition)


def tests_in(condition: Condition) -> Iterator[Test]:
    """Every test, in the order printed."""
    pending = [condition]
    while pending:
        if isinstance(part := pending.pop(), Test):
            yield part
        else:
            pending += parts_of(part)[::-1]


def values_in(test: Test) -> tuple[Value, ...]:
    """The constants that the test compares its column with."""
    match test:
        case Compare():
            return (test.threshold,)
        case Among():
            return test.values
        case Missing() | Lottery():
            return ()
        case _:
            assert_never(test)


def count_tests(condition: Condition) -> int:
    return sum(
        -(-len(test.values) // MAX_SET_SIZE) if isinstance(test, Among) else 1
        for test in tests_in(condition)
    )


def depth(condition: Condition) -> int:
    return max((1 + depth(part) for part in parts_of(condition)), default=0)
