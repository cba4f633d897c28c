"""Small changes, in place, to trees of votes, IFs and tests. Each ends by recounting its nodes."""

from evohull.arrays import Ints
from evohull.runtime.compiling import helper, inline
from evohull.search.core import trees
from evohull.search.core.trees import IF, VOTE


@helper
def replace(tree: Ints, start: int, stop: int, nodes: Ints, count: int, length: int) -> int:
    """Put `count` nodes in place of those from `start` to `stop`. Returns the new length."""
    growth = count - (stop - start)
    for step in range(length - stop):
        place = length - 1 - step if growth > 0 else stop + step
        tree[place + growth] = tree[place]
    trees.copy_nodes(tree[start:], nodes, count)
    return length + growth


@inline
def swap_subtree(tree: Ints, at: int, piece: Ints) -> None:
    stop, length = at + trees.length_of(tree[at]), trees.length_of(tree[0])
    trees.settle(tree, replace(tree, at, stop, piece, trees.length_of(piece[0]), length))


@inline
def join(tree: Ints, vote: int, piece: Ints, stricter: int) -> int:
    """Add `piece` as a voter, raising k if `stricter`. Returns its place."""
    node, length = tree[vote], trees.length_of(tree[0])
    tree[vote] = trees.make(VOTE, trees.arity_of(node) + 1, trees.argument_of(node) + stricter)
    trees.settle(tree, replace(tree, vote + 1, vote + 1, piece, trees.length_of(piece[0]), length))
    return vote + 1


@inline
def wrap(tree: Ints, at: int, head: Ints, count: int) -> int:
    """Make the subtree at `at` the last part of the node that `head` starts."""
    trees.settle(tree, replace(tree, at, at, head, count, trees.length_of(tree[0])))
    return at + 1


@helper
def drop(tree: Ints, at: int, laxer: int) -> None:
    """Remove the subtree at `at`, lowering its vote's k if `laxer`. An IF becomes an AND or OR."""
    parent = parent_of(tree, at)
    node, none = tree[parent], 0
    arity = trees.arity_of(node) - 1
    k = 1 + laxer if trees.op_of(node) == IF else trees.argument_of(node) - laxer
    length = replace(tree, at, at + trees.length_of(tree[at]), tree, none, trees.length_of(tree[0]))
    tree[parent] = trees.make(VOTE, arity, min(max(k, 1), arity))
    trees.settle(tree, replace(tree, parent, parent + (arity == 1), tree, none, length))


@inline
def parent_of(tree: Ints, at: int) -> int:
    parent = at - 1
    while trees.depth_of(tree[parent]) >= trees.depth_of(tree[at]):
        parent -= 1
    return parent
