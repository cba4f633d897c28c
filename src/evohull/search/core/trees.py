"""Trees as flat arrays of nodes in prefix order.

A node is one integer. Besides its own fields it holds its depth, and the length and test count
of its subtree, so a subtree is a slice and a size limit is checked without a walk. Fields
are masked even where they need not be, which tells the compiler that an index is not negative.
"""

from typing import NamedTuple, TypeVar

import numpy as np

from evohull.arrays import Ints
from evohull.runtime.compiling import helper, inline

# LEAF and IF are the paper's Tree type, and the rest its Cond type. A VOTE holds where its parts
# that hold have at least k points.
LEAF, IF, TEST, AND, OR, NOT, VOTE = range(7)
MAX_NODES = 4008
MAX_ARITY = 63
MAX_DEPTH = 31
MAX_POINTS = 4  # that a node gives to the vote above it

_POINTS, _OP, _ARITY, _DEPTH, _TESTS, _LENGTH = 22, 24, 27, 33, 39, 51
MAX_ARGUMENT = (1 << _POINTS) - 1
_SIZE_MASK = -1 << _TESTS

Node = TypeVar("Node", int, Ints)


class Limits(NamedTuple):
    tests: int
    depth: int


@inline
def make(op: int, arity: int, argument: int) -> int:
    """A node that `settle` has yet to measure. The argument is a test's number, or a vote's k."""
    return argument | op << _OP | arity << _ARITY | int(op == TEST) << _TESTS | 1 << _LENGTH


@inline
def argument_of(node: Node) -> Node:
    return node & MAX_ARGUMENT


@inline
def with_argument(node: int, argument: int) -> int:
    return node & ~MAX_ARGUMENT | argument


@inline
def points_of(node: Node) -> Node:
    return (node >> _POINTS & 3) + 1


@inline
def with_points(node: int, points: int) -> int:
    return node & ~(3 << _POINTS) | (points - 1) << _POINTS


@inline
def op_of(node: Node) -> Node:
    return node >> _OP & 7


@inline
def arity_of(node: Node) -> Node:
    return node >> _ARITY & 63


@inline
def depth_of(node: Node) -> Node:
    return node >> _DEPTH & 63


@inline
def tests_of(node: Node) -> Node:
    return node >> _TESTS & 4095


@inline
def length_of(node: Node) -> Node:
    return node >> _LENGTH & 4095


@inline
def tally(tree: Ints, vote: int) -> tuple[int, int]:
    """The points of all the parts of the node at `vote`, and of the least of them."""
    part, total, least = vote + 1, 0, MAX_POINTS
    for _ in range(arity_of(tree[vote])):
        total, least = total + points_of(tree[part]), min(least, points_of(tree[part]))
        part += length_of(tree[part])
    return total, least


@inline
def is_checklist(tree: Ints, at: int) -> bool:
    """Whether the node is a vote, but no plain AND or OR."""
    node: int = tree[at]
    return op_of(node) == VOTE and 1 < argument_of(node) < tally(tree, at)[0]


def sizes(forest: Ints) -> Ints:
    """How many tests each tree has."""
    return tests_of(forest[:, 0])


def distinct(forest: Ints) -> Ints:
    """Each tree once, with whatever lay beyond its end cleared."""
    cleared = np.where(np.arange(forest.shape[1]) < length_of(forest[:, :1]), forest, 0)
    return np.array(list({tree.tobytes(): tree for tree in cleared}.values()))


@helper
def settle(tree: Ints, length: int) -> int:
    """Measure the first `length` nodes afresh. Returns the tree's depth."""
    for place in range(length - 1, -1, -1):
        node = make(op_of(tree[place]), arity_of(tree[place]), argument_of(tree[place]))
        node = with_points(node, points_of(tree[place]))
        for _ in range(arity_of(node)):
            node += tree[place + length_of(node)] & _SIZE_MASK
        tree[place] = node
    deepest = 0
    for place in range(length):
        child, depth = place + 1, depth_of(tree[place])
        deepest = max(deepest, depth)
        for _ in range(arity_of(tree[place])):
            tree[child] += (depth + 1) << _DEPTH
            child += length_of(tree[child])
    return deepest


@inline
def copy_nodes(out: Ints, nodes: Ints, count: int) -> None:
    for place in range(count):
        out[place] = nodes[place]


@helper
def copy_tree(out: Ints, tree: Ints) -> None:
    copy_nodes(out, tree, length_of(tree[0]))


@inline
def fits(out: Ints, tree: Ints, at: int, graft: int, limits: Limits) -> bool:
    """Whether `tree` stays small enough for `out` with the subtree `graft` in place of `at`."""
    root = tree[0] + (graft & _SIZE_MASK) - (tree[at] & _SIZE_MASK)
    length = length_of(tree[0]) + length_of(graft) - length_of(tree[at])
    is_small: bool = (length <= len(out)) & (tests_of(root) <= limits.tests)
    return is_small


@helper
def splice(out: Ints, tree: Ints, at: int, graft: Ints, limits: Limits) -> bool:
    """Write `tree`, with the subtree that starts `graft` in place of the one at `at`.

    Returns False, leaving `out` undefined, if that would pass a limit.
    """
    if not fits(out, tree, at, graft[0], limits):
        return False
    growth = (graft[0] & _SIZE_MASK) - (tree[at] & _SIZE_MASK)
    for place in range(at):
        is_ancestor = place + length_of(tree[place]) > at
        out[place] = tree[place] + (growth if is_ancestor else 0)
    descent = (depth_of(tree[at]) - depth_of(graft[0])) << _DEPTH
    grafted, deepest = out[at:], 0
    for place in range(length_of(graft[0])):
        grafted[place] = graft[place] + descent
        deepest = max(deepest, depth_of(grafted[place]))
    rest = at + length_of(tree[at])
    copy_nodes(grafted[length_of(graft[0]) :], tree[rest:], length_of(tree[0]) - rest)
    return deepest <= limits.depth
