"""A checklist in its plainest form: each part once, with small points, or none."""

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from math import gcd

from evohull.rules.conditions import (
    Condition,
    Term,
    all_of,
    any_of,
    at_least,
    negate,
    points_of_at_least,
)


def plainest_checklist(k: int, terms: Iterable[Term]) -> Condition:
    """The condition that the terms which hold have at least `k` points."""
    k, merged = _merged(k, terms)
    parts, points = list(merged), list(merged.values())
    if not 0 < k <= sum(points) or min(points) < 0:
        return points_of_at_least(k, merged.items())
    if (count := _parts_needed(k, points)) is not None:
        return at_least(count, parts)
    heaviest = max(parts, key=merged.__getitem__)
    most = merged.pop(heaviest)
    if most >= k:
        return any_of(heaviest, plainest_checklist(k, merged.items()))
    if sum(points) - most < k:
        return all_of(heaviest, plainest_checklist(k - most, merged.items()))
    unit = gcd(*points)
    return points_of_at_least(-(-k // unit), zip(parts, (p // unit for p in points), strict=True))


def _merged(k: int, terms: Iterable[Term]) -> tuple[int, dict[Condition, int]]:
    """Copies of a part add up. A part and its opposite cancel, as one of them always holds."""
    merged: Counter[Condition] = Counter()
    for part, points in terms:
        if isinstance(part, bool):
            k -= points * part
            continue
        if (cancelled := min(points, merged[opposite := negate(part)])) > 0:
            merged[opposite] -= cancelled
            k, points = k - cancelled, points - cancelled
        merged[part] += points
    return k, {part: points for part, points in merged.items() if points}


def _parts_needed(k: int, points: list[int]) -> int | None:
    """A number of parts that is always enough, where fewer never are."""
    count = 1 + sum(total < k for total in accumulate(sorted(points)))
    return count if sum(sorted(points, reverse=True)[: count - 1]) < k else None
