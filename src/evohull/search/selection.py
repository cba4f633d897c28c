"""Who survives and who breeds, from two objectives that are both minimised.

These are the CH-MOGP paper's Algorithms 1 to 3, and with other settings the selection of NSGA-II
and SMS-EMOA. Members are row numbers in an array of points, and never move.

Ties follow fixed rules. A point on a hull's edge is not a corner, so it falls to a later level.
Of equal points, the one that entered last is preferred, which lets a search drift.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evohull.arrays import Floats, Ints, Words
from evohull.errors import EvohullError, suggestion
from evohull.runtime.compiling import helper, inline, kernel
from evohull.runtime.random import below, new_state
from evohull.search.core.vectors import pick
from evohull.search.indicators import (
    CROWDING,
    HYPERVOLUME,
    INDICATORS,
    NO_NEIGHBOUR,
    contribution,
    turn,
)

# Each sort: (levels are convex hulls rather than Pareto fronts, copies of a point rank last).
SORTS = {
    "hull-no-redundancy": (True, True),
    "hull": (True, False),
    "pareto-no-redundancy": (False, True),
    "pareto": (False, False),
}
Members = NDArray[np.uint32]  # unsigned, so that indexing by them needs no test for a negative
REDUNDANT = 1 << 30  # the level of a copy
DISCARDED = REDUNDANT + 1


class Selection(NamedTuple):
    convex: bool
    distinct: bool
    indicator: int
    reference: tuple[float, float]  # for hypervolume: beyond the worst possible point

    @classmethod
    def named(cls, sort: str, indicator: str, reference: tuple[float, float]) -> "Selection":
        for name, known in ((sort, SORTS), (indicator, INDICATORS)):
            if name not in known:
                raise EvohullError(f"Unknown selection part {name!r}. {suggestion(name, known)}")
        beyond = float(reference[0]), float(reference[1])
        return cls(*SORTS[sort], INDICATORS[indicator], beyond)


class Ranking(NamedTuple):
    order: Members  # members; candidates first on the way in, survivors first on the way out
    level: Ints  # of each member; 0 is the best
    worth: Floats  # of each member, within its level
    work: Members  # two rows of scratch

    @classmethod
    def empty(cls, size: int) -> "Ranking":
        level, work = np.zeros(size, dtype=np.int64), np.zeros((2, size), dtype=np.uint32)
        return cls(np.arange(size, dtype=np.uint32), level, np.zeros(size), work)


def rank(
    objectives: ArrayLike,
    n_survivors: int | None = None,
    sort: str = "hull-no-redundancy",
    indicator: str = "area",
    reference: tuple[float, float] | None = None,
    seed: int = 0,
) -> tuple[Ints, Ints, Floats]:
    """Select survivors as the CH-MOGP paper does, on any two objectives.

    Parameters
    ----------
    objectives : array-like of shape (n, 2)
        Both are minimised.
    n_survivors : int or None, default=None
        None keeps all.
    sort : str, default="hull-no-redundancy"
        How points are put in levels, as for `CHMOGPClassifier`.
    indicator : str, default="area"
        What decides within the last level, as for `CHMOGPClassifier`.
    reference : (float, float) or None, default=None
        The worst corner, for hypervolumes. By default it lies 1 beyond the worst of each objective.
    seed : int, default=0
        For breaking ties.

    Returns
    -------
    survivors : ndarray of int
        Rows of `objectives`, by level.
    levels : ndarray of int
        Of each survivor. 0 is the best.
    worths : ndarray of float
        Each survivor's indicator.

    Examples
    --------
    >>> from evohull.search.selection import rank
    >>> survivors, levels, _ = rank([[0, 9], [9, 0], [3, 3], [1, 8]], 3)
    >>> survivors.tolist(), levels.tolist()
    ([0, 2, 1], [0, 0, 0])
    """
    points = np.array(objectives, dtype=np.float64, order="C")
    if points.ndim != 2 or points.shape[1] != 2 or not (points.size and np.isfinite(points).all()):
        raise EvohullError("Selection needs rows of two finite objectives.")
    keep = len(points) if n_survivors is None else max(0, min(n_survivors, len(points)))
    selection = Selection.named(sort, indicator, reference or tuple(points.max(axis=0) + 1))
    ranking = Ranking.empty(len(points))
    _survive(points, len(points), keep, selection, ranking, new_state(seed))
    survivors = ranking.order[:keep].astype(np.int64)
    return survivors, ranking.level[survivors], ranking.worth[survivors]


@kernel
def _survive(
    points: Floats, count: int, keep: int, selection: Selection, ranking: Ranking, random: Words
) -> None:
    survive(points, count, keep, selection, ranking, random)


@helper
def survive(
    points: Floats, count: int, keep: int, selection: Selection, ranking: Ranking, random: Words
) -> None:
    """Reduce (Algorithm 3): leave `keep` of the first `count` members at the front of the order."""
    order, level = ranking.order, ranking.level
    waiting, chain = ranking.work[0], ranking.work[1]
    _sort(points, order, count)
    n_waiting = _set_aside_copies(points, count, selection.distinct, ranking, waiting)
    n_distinct, room, depth = n_waiting, keep, 0
    while room > 0 and n_waiting > 0:
        length = _best_chain(points, waiting, n_waiting, selection.convex, chain)
        for place in range(length):
            level[chain[place]] = depth
        n_waiting = _still_waiting(waiting, n_waiting, level)
        room -= _thin(points, chain, length, room, selection, ranking)
        depth += 1
    _admit_copies(ranking, count, count - n_distinct, room, random)
    _survivors_first(ranking, count)


@inline
def tournament(ranking: Ranking, population: int, size: int, random: Words) -> int:
    """The best of `size` random survivors: by level, then by indicator."""
    best = int(np.int64(ranking.order[below(random, population)]))
    for _ in range(size - 1):
        rival = ranking.order[below(random, population)]
        lead = ranking.level[best] - ranking.level[rival]
        wins = (lead > 0) | ((lead == 0) & (ranking.worth[rival] > ranking.worth[best]))
        best = pick(wins, rival, best)
    return best


@inline
def same_point(points: Floats, first: int, second: int) -> bool:
    same: bool = (points[first, 0] == points[second, 0]) & (points[first, 1] == points[second, 1])
    return same


@inline
def _sort(points: Floats, order: Members, count: int) -> None:
    """Insertion sort, as the survivors of the last round are in order already. It is stable."""
    for end in range(1, count):
        member = order[end]
        x, y = points[member, 0], points[member, 1]
        place = end
        while place > 0:
            ahead = order[np.uint64(place - 1)]
            if points[ahead, 0] <= x and (points[ahead, 0] < x or points[ahead, 1] <= y):
                break
            order[np.uint64(place)] = ahead
            place -= 1
        order[place] = member


@inline
def _set_aside_copies(
    points: Floats, count: int, distinct: bool, ranking: Ranking, waiting: Members
) -> int:
    """List the members that compete for levels. All count as discarded until they win one."""
    n_waiting = 0
    for place in range(count):
        member, following = ranking.order[place], ranking.order[min(place + 1, count - 1)]
        is_copy = distinct & (member != following) & same_point(points, member, following)
        ranking.level[member] = REDUNDANT if is_copy else DISCARDED
        ranking.worth[member] = 0.0
        waiting[n_waiting] = member
        n_waiting += not is_copy
    return n_waiting


@inline
def _best_chain(points: Floats, waiting: Members, count: int, convex: bool, chain: Members) -> int:
    """One level of Algorithm 1: the Pareto front of sorted members, or its convex corners."""
    chain[0] = last = waiting[0]
    length = 1
    for place in range(1, count):
        member = waiting[place]
        on_front = (points[member, 1] < points[last, 1]) | same_point(points, member, last)
        chain[length] = member
        length += on_front
        last = pick(on_front, member, last)
    return _convex_corners(points, chain, length) if convex else length


@inline
def _convex_corners(points: Floats, chain: Members, count: int) -> int:
    length = 1
    for place in range(1, count):
        member = chain[place]
        while not same_point(points, member, chain[length - 1]):
            before = length - 2
            while before >= 0 and same_point(points, chain[before], chain[length - 1]):
                before -= 1
            if before < 0 or turn(points, chain[before], chain[length - 1], member) > 0:
                break
            length = before + 1
        chain[length] = member
        length += 1
    return length


@inline
def _thin(
    points: Floats, chain: Members, length: int, room: int, selection: Selection, ranking: Ranking
) -> int:
    """DeltaArea (Algorithm 2): drop the least contributor until the level fits. Returns its size.

    The neighbours of a dropped point are valued again, except under crowding distance, which
    NSGA-II computes once.
    """
    indicator, worth, scale = selection.indicator, ranking.worth, selection.reference
    if indicator != HYPERVOLUME:
        first, last = chain[0], chain[length - 1]
        width, height = points[last, 0] - points[first, 0], points[first, 1] - points[last, 1]
        scale = (width if width > 0 else 1.0, height if height > 0 else 1.0)
    start, stop = 0, length
    while True:
        for place in range(start, stop):
            left = chain[place - 1] if place > 0 else NO_NEIGHBOUR
            right = chain[place + 1] if place + 1 < length else NO_NEIGHBOUR
            worth[chain[place]] = contribution(indicator, points, left, chain[place], right, scale)
        if length <= room:
            return length
        least = 0
        for place in range(1, length):
            least = place if worth[chain[place]] < worth[chain[least]] else least
        ranking.level[chain[least]] = DISCARDED
        length -= 1
        for place in range(least, length):
            chain[place] = chain[place + 1]
        start = max(least - 1, 0)
        stop = start if indicator == CROWDING else min(least + 1, length)


@inline
def _still_waiting(waiting: Members, count: int, level: Ints) -> int:
    kept = 0
    for place in range(count):
        waiting[kept] = waiting[place]
        kept += level[waiting[place]] == DISCARDED
    return kept


@inline
def _admit_copies(ranking: Ranking, count: int, n_copies: int, room: int, random: Words) -> None:
    """Fill what room is left with copies drawn at random, and discard the others."""
    for place in range(count):
        member = ranking.order[place]
        if ranking.level[member] == REDUNDANT:
            if room > 0 and below(random, n_copies) < room:
                room -= 1
            else:
                ranking.level[member] = DISCARDED
            n_copies -= 1


@inline
def _survivors_first(ranking: Ranking, count: int) -> None:
    order, discarded = ranking.order, ranking.work[0]
    n_kept = n_discarded = 0
    for place in range(count):
        member = order[place]
        is_kept = ranking.level[member] != DISCARDED
        order[n_kept] = discarded[n_discarded] = member
        n_kept += is_kept
        n_discarded += not is_kept
    for place in range(n_discarded):
        order[n_kept + place] = discarded[place]
