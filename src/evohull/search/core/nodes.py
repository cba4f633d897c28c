"""Picking a node of a tree at random, and shifting a threshold. Both searches use these."""

from evohull.arrays import Ints, Words
from evohull.runtime.compiling import helper, inline
from evohull.runtime.random import below
from evohull.search.core import trees
from evohull.search.core.catalogue import FIRST, LAST, Tests
from evohull.search.core.trees import TEST

NOWHERE = -1
_ATTEMPTS = 64  # at drawing a node of the wanted kind; enough for one node in sixteen


@helper
def place_of(op: int, tree: Ints, random: Words) -> int:
    """The place of a random node of kind `op`, if there is one."""
    for _ in range(_ATTEMPTS):
        place = any_place(tree, random)
        if trees.op_of(tree[place]) == op:
            return place
    return NOWHERE


@inline
def any_place(tree: Ints, random: Words) -> int:
    return below(random, trees.length_of(tree[0]))


@inline
def shift(tree: Ints, tests: Tests, random: Words) -> int:
    """Move one threshold, in place."""
    at = place_of(TEST, tree, random)
    if at != NOWHERE:
        test = _nearby(trees.argument_of(tree[at]), tests, random)
        tree[at] = trees.with_argument(tree[at], test)
    return at


@inline
def _nearby(test: int, tests: Tests, random: Words) -> int:
    """The same comparison with a nearby observed value. Short moves are the most likely."""
    pair = test >> 1
    step = (1 + below(random, 1 << below(random, 5))) * (2 * below(random, 2) - 1)
    moved: int = min(max(pair + step, tests.pairs[pair, FIRST]), tests.pairs[pair, LAST])
    return 2 * moved + (test & 1)
