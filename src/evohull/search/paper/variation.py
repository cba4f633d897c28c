"""The paper's genetic decision trees: how they are grown, crossed and mutated.

    Tree := IF Cond THEN Tree ELSE Tree | 0 | 1
    Cond := Cond AND Cond | Cond OR Cond | NOT Cond | test

Each operator writes a child to `out`, and returns the place of the subtree that it changed, or
NOWHERE if it found no change within the limits.
"""

from math import log
from typing import NamedTuple

import numpy as np

from evohull.arrays import Ints, Words
from evohull.runtime.compiling import helper, inline
from evohull.runtime.random import below
from evohull.search.core import trees
from evohull.search.core.bitrows import BitRows
from evohull.search.core.catalogue import ALWAYS, NEVER, Tests
from evohull.search.core.machine import Machine, row_of, run, write_step
from evohull.search.core.nodes import NOWHERE, any_place, place_of
from evohull.search.core.scoring import translate_path
from evohull.search.core.trees import AND, IF, LEAF, NOT, TEST, Limits

_ATTEMPTS = 8  # at finding a place that suits an operator
_SPLIT_CANDIDATES = 4


class Grammar(NamedTuple):
    limits: Limits
    initial_depth: int
    graft: Ints  # room to grow a subtree in
    pending: Ints  # and for the parts that it still lacks

    @classmethod
    def within(cls, limits: Limits, initial_depth: int) -> "Grammar":
        graft, pending = (np.zeros(trees.MAX_NODES, dtype=np.int64) for _ in range(2))
        return cls(limits, min(initial_depth, limits.depth), graft, pending)


@inline
def random_test(tests: Tests, random: Words) -> int:
    """Every column is as likely as any other, however many tests it has."""
    if not len(tests.columns):
        return below(random, 2)
    column = tests.columns[below(random, len(tests.columns))]
    first: int = 2 * tests.starts[column]
    return first + below(random, 2 * tests.starts[column + 1] - first)


@helper
def grow(
    is_cond: bool, depth: int, full: bool, grammar: Grammar, tests: Tests, random: Words
) -> None:
    """A random subtree in `grammar.graft`: every branch `depth` deep if `full`, else at most."""
    graft, pending = grammar.graft, grammar.pending
    pending[0] = 2 * depth + is_cond
    length, n_pending = 0, 1
    while n_pending:
        n_pending -= 1
        room, wants_cond = pending[n_pending] >> 1, pending[n_pending] & 1
        if room == 0 or not (full or below(random, 2) or (length == 0 and not wants_cond)):
            argument = random_test(tests, random) if wants_cond else below(random, 2)
            graft[length] = trees.make(TEST if wants_cond else LEAF, 0, argument)
        else:
            op = AND + below(random, 3) if wants_cond else IF
            arity = 3 if op == IF else 1 if op == NOT else 2
            graft[length] = trees.make(op, arity, 0)
            for part in range(arity):
                pending[n_pending] = 2 * (room - 1) + (op != IF or part == arity - 1)
                n_pending += 1
        length += 1
    trees.settle(graft, length)


@inline
def found(out: Ints, member: int, grammar: Grammar, tests: Tests, random: Words) -> None:
    """Ramped half-and-half: members take turns at each depth, and at full and free growth."""
    depth, full = 1 + member // 2 % grammar.initial_depth, member % 2 == 0
    while True:
        grow(False, depth, full, grammar, tests, random)
        root = grammar.graft[0]
        if trees.tests_of(root) <= grammar.limits.tests and trees.length_of(root) <= len(out):
            trees.copy_nodes(out, grammar.graft, trees.length_of(root))
            return
        depth = max(depth - 1, 1)


@inline
def cross(out: Ints, tree: Ints, mate: Ints, limits: Limits, random: Words) -> int:
    """Swap a subtree for one of the same type from `mate`."""
    for _ in range(_ATTEMPTS):
        at, source = any_place(tree, random), any_place(mate, random)
        suits = _is_cond(tree[at]) == _is_cond(mate[source])
        suits &= trees.fits(out, tree, at, mate[source], limits)
        if suits and trees.splice(out, tree, at, mate[source:], limits):
            return at
    return NOWHERE


@inline
def mutate(out: Ints, tree: Ints, grammar: Grammar, tests: Tests, random: Words) -> int:
    """Regrow a subtree."""
    at = any_place(tree, random)
    room = min(grammar.initial_depth, grammar.limits.depth - trees.depth_of(tree[at]))
    grow(_is_cond(tree[at]), below(random, room + 1), False, grammar, tests, random)
    return at if trees.splice(out, tree, at, grammar.graft, grammar.limits) else NOWHERE


@inline
def split(
    out: Ints,
    tree: Ints,
    grammar: Grammar,
    tests: Tests,
    rows: BitRows,
    machine: Machine,
    random: Words,
) -> int:
    """Turn a leaf into the best of a few random tests, by information gain, with two leaves."""
    at, graft = place_of(LEAF, tree, random), grammar.graft
    if at == NOWHERE or trees.tests_of(tree[0]) >= grammar.limits.tests:
        return NOWHERE
    negatives, positives = run(translate_path(tree, at, rows, machine), machine.kept, rows, machine)
    if negatives == 0 or positives == 0:
        return NOWHERE
    best, least_entropy = NEVER, np.inf
    for _ in range(_SPLIT_CANDIDATES):
        test = random_test(tests, random)
        passing = row_of(rows, test)
        write_step(machine.steps, 0, machine.scratch, passing, machine.kept, row_of(rows, NEVER))
        fp, tp = run(1, machine.scratch, rows, machine)
        entropy = _entropy(fp, tp) + _entropy(negatives - fp, positives - tp)
        if entropy < least_entropy:
            # The side with the larger share of positives becomes the positive leaf.
            best, least_entropy = test ^ (tp * negatives < fp * positives), entropy
    graft[0], graft[1] = trees.make(IF, 3, 0), trees.make(TEST, 0, best)
    graft[2], graft[3] = trees.make(LEAF, 0, ALWAYS), trees.make(LEAF, 0, NEVER)
    trees.settle(graft, 4)
    return at if trees.splice(out, tree, at, graft, grammar.limits) else NOWHERE


@inline
def _entropy(negatives: float, positives: float) -> float:
    """Of a side of a split, times its weight."""
    if negatives <= 0 or positives <= 0:
        return 0.0
    total = negatives + positives
    return negatives * log(total / negatives) + positives * log(total / positives)


@inline
def _is_cond(node: int) -> bool:
    return trees.op_of(node) >= TEST
