"""A tree's errors for the least work: looked up if known, else corrected from its mother's."""

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.runtime.compiling import helper, inline
from evohull.search.core import trees
from evohull.search.core.bitrows import BitRows
from evohull.search.core.catalogue import ALWAYS, NEVER
from evohull.search.core.machine import MEMO_BITS, Machine, row_of, run, translate, write_step
from evohull.search.core.trees import IF, MAX_NODES

NOT_KEPT = -1
_HASH_FACTORS = np.random.SeedSequence(0).generate_state(MAX_NODES, np.uint64) | np.uint64(1)
_LONGEST_REMEMBERED = 128  # longer trees seldom come back
_LEAST_CORRECTED = 2000  # nodes times words; less is quicker to count afresh
_CORRECTION_OVERHEAD = 10  # in nodes' worth of work


@inline
def score(
    forest: Ints,
    points: Floats,
    child: int,
    mother: int,
    untouched: tuple[int, int],
    rows: BitRows,
    machine: Machine,
) -> bool:
    """Set the child's point to the weight of its false positives and of its false negatives.

    `untouched` counts the nodes at the child's start and end that are its mother's.
    Returns whether the point was looked up.
    """
    tree = forest[child]
    known, check = _memo_entry(tree, machine)
    is_recalled: bool = known[0] == check
    if not is_recalled:
        worthwhile = trees.length_of(tree[0]) * rows.n_words > _LEAST_CORRECTED
        at = _changed_branch(tree, forest[mother], untouched) if worthwhile else 0
        fp, tp = weigh_branch(tree, at, True, rows, machine)
        fn = rows.totals[1] - tp
        if at > 0:
            lost = weigh_branch(forest[mother], at, False, rows, machine)
            fp, fn = points[mother, 0] + fp - lost[0], points[mother, 1] - tp + lost[1]
        known[0], known[1], known[2] = abs(check), fp, fn
    points[child, 0], points[child, 1] = known[1], known[2]
    return is_recalled


@inline
def _memo_entry(tree: Ints, machine: Machine) -> tuple[Floats, float]:
    """Where the tree's point belongs, and the mark that shows it is there; no entry has -1."""
    if trees.length_of(tree[0]) > _LONGEST_REMEMBERED:
        return machine.memo[0], -1.0
    digest = np.uint64(0)
    for place in range(trees.length_of(tree[0])):
        digest += np.uint64(tree[place]) * _HASH_FACTORS[place]
    check = float(np.int64(digest & np.uint64(2**52 - 1)) + 2)
    return machine.memo[digest >> np.uint64(64 - MEMO_BITS)], check


@inline
def _changed_branch(tree: Ints, mother: Ints, untouched: tuple[int, int]) -> int:
    """The deepest IF branch that holds the whole change, or 0 if starting afresh is less work."""
    length = trees.length_of(tree[0])
    first, stop = untouched[0], length - untouched[1]
    at, work = 0, _CORRECTION_OVERHEAD
    while trees.op_of(tree[at]) == IF:
        then = at + 1 + trees.length_of(tree[at + 1])
        otherwise = then + trees.length_of(tree[then])
        if first < then or first < otherwise < stop:
            break
        work += then - at
        at = then if first < otherwise else otherwise
    return at if work + trees.length_of(tree[at]) + trees.length_of(mother[at]) < length else 0


@helper
def weigh_branch(
    tree: Ints, at: int, find_rows: bool, rows: BitRows, machine: Machine
) -> tuple[float, float]:
    """The negatives and positives that the branch at `at` flags, of the rows that arrive there.

    Those rows are left in the machine's first kept row, or taken from it unless `find_rows`.
    """
    n_steps = translate_path(tree, at, rows, machine) if find_rows and at > 0 else 0
    n_steps, result = translate(tree[at:], rows, machine, n_steps)
    if at > 0:
        write_step(
            machine.steps, n_steps, machine.scratch, result, machine.kept, row_of(rows, NEVER)
        )
        n_steps, result = n_steps + 1, machine.scratch
    return run(n_steps, result, rows, machine)


@helper
def weigh_tree(tree: Ints, kept: int, rows: BitRows, machine: Machine) -> tuple[float, float]:
    """The tree's FPR and TPR. Its bits are left in the row at offset `kept`, unless NOT_KEPT."""
    n_steps, result = translate(tree, rows, machine, 0)
    if kept != NOT_KEPT:
        if result >= rows.first_test:  # the tree comes to one test, so copy it
            write_step(machine.steps, n_steps, kept, result, result, result)
            n_steps += 1
        machine.steps[n_steps - 1, 0] = result = kept
    negatives, positives = run(n_steps, result, rows, machine)
    return negatives / rows.totals[0], positives / rows.totals[1]


@helper
def translate_path(tree: Ints, at: int, rows: BitRows, machine: Machine) -> int:
    """Write steps that keep the rows arriving at the branch at `at`. Returns their count."""
    never, arriving = row_of(rows, NEVER), row_of(rows, ALWAYS)
    write_step(machine.steps, 0, machine.kept, arriving, arriving, never)
    place, n_steps = 0, int(at == 0)
    while place != at:
        n_steps, asked = translate(tree[place + 1 :], rows, machine, n_steps)
        then = place + 1 + trees.length_of(tree[place + 1])
        otherwise = then + trees.length_of(tree[then])
        place = then if at < otherwise else otherwise
        yes, no = (arriving, never) if at < otherwise else (never, arriving)
        write_step(machine.steps, n_steps, machine.kept, asked, yes, no)
        arriving, n_steps = machine.kept, n_steps + 1
    return n_steps
