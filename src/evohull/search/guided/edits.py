"""Small changes, in place, to trees of votes, IFs and tests. Each ends by recounting its nodes.

Points belong to a place in a vote, and stay there when another subtree takes that place.
"""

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
    old, length = tree[at], trees.length_of(tree[0])
    length = replace(tree, at, at + trees.length_of(old), piece, trees.length_of(piece[0]), length)
    tree[at] = trees.with_points(tree[at], trees.points_of(old))
    trees.settle(tree, length)


@inline
def join(tree: Ints, vote: int, piece: Ints, points: int, stricter: int) -> int:
    """Add `piece` to a vote, and raise its k by `stricter`. Returns its place."""
    node, length = tree[vote], trees.length_of(tree[0])
    tree[vote] = _vote_like(node, trees.arity_of(node) + 1, trees.argument_of(node) + stricter)
    length = replace(tree, vote + 1, vote + 1, piece, trees.length_of(piece[0]), length)
    tree[vote + 1] = trees.with_points(tree[vote + 1], points)
    trees.settle(tree, length)
    return vote + 1


@inline
def wrap(tree: Ints, at: int, head: Ints, count: int) -> int:
    """Make the subtree at `at` the last part of the node that `head` starts."""
    head[0] = trees.with_points(head[0], trees.points_of(tree[at]))
    head[1], tree[at] = trees.with_points(head[1], 1), trees.with_points(tree[at], 1)
    trees.settle(tree, replace(tree, at, at, head, count, trees.length_of(tree[0])))
    return at + 1


@helper
def drop(tree: Ints, at: int, laxer: int) -> None:
    """Remove the subtree at `at`, lowering its vote's k by `laxer`. An IF becomes an AND or OR."""
    parent = parent_of(tree, at)
    node, none = tree[parent], 0
    arity = trees.arity_of(node) - 1
    k = 1 + laxer if trees.op_of(node) == IF else trees.argument_of(node) - laxer
    length = replace(tree, at, at + trees.length_of(tree[at]), tree, none, trees.length_of(tree[0]))
    tree[parent] = _vote_like(node, arity, max(k, 1))
    if arity == 1:
        length = replace(tree, parent, parent + 1, tree, none, length)
        tree[parent] = trees.with_points(tree[parent], trees.points_of(node))
    trees.settle(tree, length)
    tidy(tree)


@helper
def tidy(tree: Ints) -> None:
    """Keep each vote's k within reach, and leave points only in checklists."""
    for at in range(trees.length_of(tree[0])):
        node = tree[at]
        if trees.arity_of(node) == 0:
            continue
        (total, least), k = trees.tally(tree, at), trees.argument_of(node)
        if trees.op_of(node) == IF or not least < k <= total - least:
            rescale(tree, at, 0)
            k = 0 if trees.op_of(node) == IF else 1 if k <= least else trees.arity_of(node)
        tree[at] = trees.with_argument(node, min(k, trees.MAX_ARITY))


@inline
def rescale(tree: Ints, vote: int, factor: int) -> None:
    """Multiply the points of the vote's parts, as far as points go."""
    part = vote + 1
    for _ in range(trees.arity_of(tree[vote])):
        points = min(max(factor * trees.points_of(tree[part]), 1), trees.MAX_POINTS)
        tree[part] = trees.with_points(tree[part], points)
        part += trees.length_of(tree[part])


@inline
def parent_of(tree: Ints, at: int) -> int:
    parent = at - 1
    while trees.depth_of(tree[parent]) >= trees.depth_of(tree[at]):
        parent -= 1
    return parent


@inline
def _vote_like(node: int, arity: int, k: int) -> int:
    return trees.with_points(trees.make(VOTE, arity, k), trees.points_of(node))
