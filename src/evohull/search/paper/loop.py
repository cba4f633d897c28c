"""The generation loop that all eight of the paper's algorithms share (Algorithm 4)."""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints, Words
from evohull.runtime.compiling import inline, kernel
from evohull.runtime.random import new_state, uniform
from evohull.search.core import trees
from evohull.search.core.bitrows import BitRows
from evohull.search.core.catalogue import Tests
from evohull.search.core.machine import Machine
from evohull.search.core.nodes import NOWHERE, shift
from evohull.search.core.scoring import score
from evohull.search.core.trees import MAX_NODES
from evohull.search.paper import decomposition, variation
from evohull.search.paper.variation import Grammar
from evohull.search.selection import Ranking, Selection, same_point, survive, tournament

# Under EXTERNAL the loop only breeds, and the caller picks the survivors.
GENERATIONAL, STEADY_STATE, DECOMPOSITION, EXTERNAL = range(4)
EVALUATED, RECALLED, SNAPSHOTS, NEXT_SNAPSHOT = range(4)
_CROSSOVER, _MUTATION, _SHIFTING, _SPLITTING = range(4)
_MAX_SNAPSHOTS = 400


class Method(NamedTuple):
    size: int
    scheme: int
    selection: Selection
    tournament_size: int
    rates: tuple[float, float, float, float]  # crossover, mutation, shifting, splitting


class Population(NamedTuple):
    """All that a search needs in order to carry on."""

    forest: Ints  # a tree for each member and each child, and one spare
    points: Floats  # the weight of each tree's false positives and false negatives
    ranking: Ranking
    ideal: Floats
    random: Words
    counters: Ints
    snapshots: Floats  # the members' points at growing intervals
    snapshot_times: Ints

    @classmethod
    def empty(cls, size: int, capacity: int, seed: int) -> "Population":
        return cls(
            np.zeros((2 * size + 1, capacity), dtype=np.int64),
            np.zeros((2 * size, 2)),
            Ranking.empty(2 * size),
            np.full(2, np.inf),
            new_state(seed),
            np.zeros(4, dtype=np.int64),
            np.zeros((_MAX_SNAPSHOTS, size, 2)),
            np.zeros(_MAX_SNAPSHOTS, dtype=np.int64),
        )


@kernel
def evolve(
    population: Population,
    until: int,
    method: Method,
    grammar: Grammar,
    tests: Tests,
    rows: BitRows,
    machine: Machine,
) -> None:
    """Breed and select until `until` trees have been evaluated, in whole generations."""
    forest, points, ranking, ideal, random, counters = population[:6]
    size, scheme = method.size, method.scheme
    while counters[EVALUATED] < until:
        is_founding = counters[EVALUATED] == 0
        first = 0 if is_founding else size
        count = first + (size if is_founding or scheme in (GENERATIONAL, EXTERNAL) else 1)
        turn = counters[EVALUATED] % size
        for place in range(first, count):
            child = mother = ranking.order[place]
            untouched = (0, 0)
            if is_founding:
                variation.found(forest[child], child, grammar, tests, random)
            else:
                mother = _parent(turn, method, ranking, random)
                father = _parent(turn, method, ranking, random)
                family = (forest[child], forest[mother], forest[father], forest[-1])
                untouched = _vary(family, method, grammar, tests, rows, machine, random)
            counters[RECALLED] += score(forest, points, child, mother, untouched, rows, machine)
            ideal[0], ideal[1] = min(ideal[0], points[child, 0]), min(ideal[1], points[child, 1])
        counters[EVALUATED] += count - first
        if scheme == DECOMPOSITION:
            if not is_founding:
                decomposition.replace_neighbours(forest, points, turn, size, ideal, rows.totals)
        elif scheme != EXTERNAL and not (count == size + 1 and _replaces_twin(population, method)):
            survive(points, count, size, method.selection, ranking, random)
        _take_snapshot(population, size)


@inline
def _parent(turn: int, method: Method, ranking: Ranking, random: Words) -> int:
    if method.scheme == DECOMPOSITION:
        return decomposition.neighbour(turn, method.size, random)
    return tournament(ranking, method.size, method.tournament_size, random)


@inline
def _vary(
    family: tuple[Ints, Ints, Ints, Ints],
    method: Method,
    grammar: Grammar,
    tests: Tests,
    rows: BitRows,
    machine: Machine,
    random: Words,
) -> tuple[int, int]:
    """Apply each operator at its own rate. Returns how many nodes at each end are the mother's."""
    child, mother, father, spare = family
    head = tail = MAX_NODES
    for operator in range(4):
        at = NOWHERE
        if uniform(random) < method.rates[operator]:
            if operator == _CROSSOVER:
                at = variation.cross(child, mother, father, grammar.limits, random)
            elif operator == _MUTATION:
                at = variation.mutate(spare, child, grammar, tests, random)
            elif operator == _SHIFTING:
                at = shift(child, tests, random)
            else:
                at = variation.split(spare, child, grammar, tests, rows, machine, random)
        if at == NOWHERE:
            if operator == _CROSSOVER:
                trees.copy_nodes(child, mother, trees.length_of(mother[0]))
            continue
        if operator in (_MUTATION, _SPLITTING):
            trees.copy_nodes(child, spare, trees.length_of(spare[0]))
        head = min(head, at)
        tail = min(tail, trees.length_of(child[0]) - at - trees.length_of(child[at]))
    return head, tail


@inline
def _replaces_twin(population: Population, method: Method) -> bool:
    """A short cut for one child whose point a member has: without copies, no rank can change."""
    order, level, worth = population.ranking[:3]
    child, twin_place = order[method.size], -1
    for place in range(method.size):
        if level[order[place]] >= method.size:
            return False
        twin_place = place if same_point(population.points, order[place], child) else twin_place
    if twin_place < 0 or not method.selection.distinct:
        return False
    twin = order[twin_place]
    order[twin_place], order[method.size] = child, twin
    level[child], worth[child] = level[twin], worth[twin]
    return True


@inline
def _take_snapshot(population: Population, size: int) -> None:
    counters = population.counters
    now, taken = counters[EVALUATED], counters[SNAPSHOTS]
    if now >= counters[NEXT_SNAPSHOT] and taken < _MAX_SNAPSHOTS:
        for place in range(size):
            for axis in range(2):
                point = population.points[population.ranking.order[place], axis]
                population.snapshots[taken, place, axis] = point
        population.snapshot_times[taken] = now
        counters[SNAPSHOTS], counters[NEXT_SNAPSHOT] = taken + 1, now + max(size, now // 16)
