"""The changes that the guided search makes to a tree of votes, IFs and tests.

A move may leave a hole: a test that a scan then chooses.
"""

from evohull.arrays import Ints, Words
from evohull.runtime.compiling import helper, inline
from evohull.runtime.random import below
from evohull.search.core import trees
from evohull.search.core.catalogue import NEVER, Tests
from evohull.search.core.nodes import NOWHERE, place_of, shift
from evohull.search.core.trees import IF, TEST, VOTE
from evohull.search.guided import edits
from evohull.search.guided.tuning import DOUBLING

RETEST, ADD, ADD_PAIR, DROP, QUORUM, REWEIGH, SHIFT, CROSS, BORROW, BRANCH = range(10)
NAMES = "retest add add_pair drop quorum reweigh shift cross borrow branch".split()  # noqa: SIM905


@inline
def room_needed(move: int) -> int:
    return 1 if move == ADD else 2 if move == ADD_PAIR or move == BRANCH else 0  # noqa: SIM109


@helper
def apply(move: int, tree: Ints, mate: Ints, spare: Ints, tests: Tests, random: Words) -> int:
    """Change `tree` in place. Returns the place of the hole, if there is one."""
    at = below(random, trees.length_of(tree[0]))
    piece = mate[below(random, trees.length_of(mate[0])) :]
    if move == RETEST:
        return place_of(TEST, tree, random)
    if move == QUORUM:
        return _change_quorum(tree, random)
    if move == REWEIGH:
        return _reweigh(tree, at, random)
    if move == BRANCH:
        return _branch(tree, at, mate if at == 0 else piece, spare)
    if move == ADD or move == ADD_PAIR:  # noqa: SIM109
        # A pair can cross a valley that neither of its tests crosses alone.
        new_test = mate[max(place_of(TEST, mate, random), 0) :]
        for _ in range(room_needed(move)):
            at = _attach(tree, at, new_test, spare, random)
        return at if trees.op_of(new_test[0]) == TEST else NOWHERE
    if move == DROP:
        drop_any(tree, random)
    elif move == SHIFT:
        shift(tree, tests, random)
    elif move == CROSS:
        edits.swap_subtree(tree, at, piece)
    else:
        _attach(tree, at, piece, spare, random)
    return NOWHERE


@helper
def drop_any(tree: Ints, random: Words) -> None:
    if trees.length_of(tree[0]) > 1:
        at = 1 + below(random, trees.length_of(tree[0]) - 1)
        edits.drop(tree, at, below(random, trees.points_of(tree[at]) + 1))


@inline
def _change_quorum(tree: Ints, random: Words) -> int:
    """Ask a vote for one more or one fewer, and choose one of its tests anew to suit."""
    at = place_of(VOTE, tree, random)
    if at == NOWHERE:
        return NOWHERE
    k = trees.argument_of(tree[at]) + 2 * below(random, 2) - 1
    tree[at] = trees.with_argument(tree[at], max(k, 1))
    within = place_of(TEST, tree[at:], random)
    return NOWHERE if within == NOWHERE else at + within


@inline
def _reweigh(tree: Ints, at: int, random: Words) -> int:
    """Give a part a point more or fewer, and perhaps its vote too. A test is then chosen anew."""
    if at == 0:
        return NOWHERE
    vote, points = edits.parent_of(tree, at), trees.points_of(tree[at])
    change = 1 if points == 1 else -1 if points == trees.MAX_POINTS else 2 * below(random, 2) - 1
    k = trees.argument_of(tree[vote]) + change * below(random, 2)
    tree[at] = trees.with_points(tree[at], points + change)
    tree[vote] = trees.with_argument(tree[vote], max(k, 1))
    return at if trees.op_of(tree[at]) == TEST and below(random, 2) else NOWHERE


@inline
def _branch(tree: Ints, at: int, piece: Ints, spare: Ints) -> int:
    """Let a new question decide between `piece` and the subtree at `at`."""
    spare[0], spare[1] = trees.make(IF, 3, 0), trees.make(TEST, 0, NEVER)
    trees.copy_tree(spare[2:], piece)
    return edits.wrap(tree, at, spare, 2 + trees.length_of(piece[0]))


@helper
def _attach(tree: Ints, at: int, piece: Ints, spare: Ints, random: Words) -> int:
    """AND or OR `piece` with the subtree at `at`, or add it to a vote there. Returns its place."""
    if at > 0 and trees.op_of(tree[at]) == TEST and below(random, 2):
        at = edits.parent_of(tree, at)
    if trees.op_of(tree[at]) == VOTE and below(random, 4):
        return _join(tree, at, piece, random)
    spare[0] = trees.make(VOTE, 2, 1 + below(random, 2))
    trees.copy_tree(spare[1:], piece)
    return edits.wrap(tree, at, spare, 1 + trees.length_of(piece[0]))


@inline
def _join(tree: Ints, vote: int, piece: Ints, random: Words) -> int:
    """With about as many points as the others have or, by doubling theirs, with half as many."""
    mean = -(-trees.tally(tree, vote)[0] // trees.arity_of(tree[vote]))
    points = 1 + below(random, mean)
    if mean <= 2 and not below(random, DOUBLING):
        edits.rescale(tree, vote, 2)
        k = 2 * trees.argument_of(tree[vote]) - below(random, 2)
        tree[vote], points = trees.with_argument(tree[vote], k), 1
    return edits.join(tree, vote, piece, points, below(random, points + 1))
