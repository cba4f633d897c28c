"""The loop that breeds small rules: CH-MOGP's selection, with variation that looks at the rows.

Each child is bred for one aim, which is a ratio of costs or a budget. Its parents come from the
population or from the archive, and wherever it gains a test, a scan picks that test for the aim.
"""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints, Words
from evohull.runtime.compiling import helper, inline, kernel
from evohull.runtime.random import below, uniform
from evohull.search.core import trees
from evohull.search.core.bitrows import BitRows
from evohull.search.core.catalogue import COLUMN, NEVER, Tests
from evohull.search.core.machine import Machine
from evohull.search.core.nodes import NOWHERE
from evohull.search.core.scoring import NOT_KEPT, weigh_tree
from evohull.search.core.trees import IF, Limits
from evohull.search.guided import edits, moves
from evohull.search.guided.archive import Archive, draw, loss, offer
from evohull.search.guided.prices import price
from evohull.search.guided.scan import Scanner, fill_best
from evohull.search.guided.tuning import FROM_POPULATION, MATE_RANGE, TOURNAMENT_SIZE
from evohull.search.selection import Ranking, Selection, survive

WORST = 2.0  # both errors of a tree that is not to survive
_MATE, _SPARE = -1, -2


class Breeder(NamedTuple):
    forest: Ints  # the members, their children, and two trees of scratch
    points: Floats
    ranking: Ranking
    selection: Selection
    limits: Limits
    # Each of these three lists its items as often as they should be drawn.
    aims: Ints
    moves: Ints
    columns: Ints
    random: Words


@kernel
def breed(
    n_generations: int,
    breeder: Breeder,
    archive: Archive,
    scanner: Scanner,
    tests: Tests,
    rows: BitRows,
    machine: Machine,
) -> None:
    forest, points, ranking = breeder[:3]
    size = len(points) // 2
    for _ in range(n_generations):
        for slot in ranking.order[size:]:
            child = forest[slot]
            aim = _any_of(breeder.aims, breeder.random)
            while True:
                hole = _vary(child, aim, breeder, archive, tests)
                if _is_readable(child, breeder.limits):
                    break
            fpr = tpr = -1.0
            if hole != NOWHERE:
                _pick_columns(scanner.columns, child[hole], breeder, tests)
                fpr, tpr = fill_best(
                    child, hole, archive.aims[aim], scanner, tests, rows, machine, breeder.random
                )
            penalty = price(child, scanner.prices)
            points[slot, 0] = points[slot, 1] = WORST
            if penalty < np.inf:
                if hole == NOWHERE:
                    fpr, tpr = weigh_tree(child, NOT_KEPT, rows, machine)
                offer(archive, child, fpr, 1 - tpr, penalty)
                points[slot, 0], points[slot, 1] = fpr + penalty, 1 - tpr + penalty
        survive(points, 2 * size, size, breeder.selection, ranking, breeder.random)


@inline
def _vary(child: Ints, aim: int, breeder: Breeder, archive: Archive, tests: Tests) -> int:
    """Write a changed copy of a parent. Returns the place of its hole, if it has one."""
    random, mate, most = breeder.random, breeder.forest[_MATE], breeder.limits.tests
    move = _any_of(breeder.moves, random)
    largest = max(most - moves.room_needed(move), 1)
    _copy_parent(child, aim, largest, breeder, archive)
    mate_aim = aim + below(random, 2 * MATE_RANGE + 1) - MATE_RANGE
    _copy_parent(mate, min(max(mate_aim, 0), len(archive.aims) - 1), most, breeder, archive)
    _trim(child, largest, random)
    hole = moves.apply(move, child, mate, breeder.forest[_SPARE], tests, random)
    if hole == NOWHERE:
        _trim(child, most, random)
    edits.tidy(child)
    return hole


@helper
def _copy_parent(out: Ints, aim: int, largest: int, breeder: Breeder, archive: Archive) -> None:
    if uniform(breeder.random) >= FROM_POPULATION:
        draw(out, archive, aim, largest, breeder.random)
        return
    best, least = 0, np.inf
    for _ in range(TOURNAMENT_SIZE):
        member = breeder.ranking.order[below(breeder.random, len(breeder.points) // 2)]
        value = loss(archive.aims[aim], breeder.points[member, 0], breeder.points[member, 1])
        if value < least:
            best, least = member, value
    trees.copy_tree(out, breeder.forest[best])


@inline
def _trim(tree: Ints, most_tests: int, random: Words) -> None:
    while trees.tests_of(tree[0]) > most_tests:
        moves.drop_any(tree, random)


@inline
def _is_readable(tree: Ints, limits: Limits) -> bool:
    """Small, shallow, and with nothing in a checklist but tests and plain ANDs and ORs of tests."""
    checklist_end = deepest_allowed = 0
    for place in range(trees.length_of(tree[0])):
        node = tree[place]
        is_checklist = trees.is_checklist(tree, place)
        if place >= checklist_end:
            deepest_allowed = limits.depth
        elif is_checklist or trees.op_of(node) == IF:
            return False
        if trees.depth_of(node) > deepest_allowed:
            return False
        if is_checklist:
            checklist_end = place + trees.length_of(node)
            deepest_allowed = min(trees.depth_of(node) + 2, limits.depth)
    n_tests: int = trees.tests_of(tree[0])
    return n_tests <= limits.tests


@inline
def _pick_columns(out: Ints, hole: int, breeder: Breeder, tests: Tests) -> None:
    """A few at random, and the one that the hole tests now."""
    for slot in range(len(out)):
        out[slot] = _any_of(breeder.columns, breeder.random)
    if trees.argument_of(hole) != NEVER:
        out[0] = tests.pairs[trees.argument_of(hole) >> 1, COLUMN]


@inline
def _any_of(items: Ints, random: Words) -> int:
    item: int = items[below(random, len(items))]
    return item
