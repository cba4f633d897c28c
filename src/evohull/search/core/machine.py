"""Trees evaluated on bit rows.

A tree becomes a list of one kind of step, `out = then if question else otherwise`, bit by bit.
AND, OR, NOT and votes are all such selects, so the inner loop has nothing to decide.
"""

from typing import NamedTuple

import numpy as np

from evohull.arrays import Floats, Ints, Words
from evohull.runtime.compiling import helper, inline
from evohull.search.core import trees
from evohull.search.core.bitrows import KEPT_ROWS, SCRATCH_TILES, TILE, BitRows
from evohull.search.core.catalogue import ALWAYS, NEVER
from evohull.search.core.trees import MAX_ARITY, MAX_NODES, NOT, OR, TEST, VOTE
from evohull.search.core.vectors import BLOCK, count_ones, pick, select_block

_COUNTERS = SCRATCH_TILES - MAX_ARITY - 1  # a vote's running counts use the tiles from here on
_ANY = 2**31 - 1  # an index masked by this is known not to be negative
MEMO_BITS = 13


class Machine(NamedTuple):
    """One worker's buffers."""

    steps: Ints  # offsets into the bits: out, question, then, otherwise
    offsets: Ints  # of each node's result
    inner: Ints  # the places of the nodes that have parts
    reached: Ints  # by a vote's total: the offset of the rows that have it
    scratch: int  # the offset of this worker's tiles
    kept: int  # and of its whole rows
    memo: Floats  # recent trees: a hash, and the point

    @classmethod
    def on(cls, rows: BitRows, worker: int = 0, remembers: bool = False) -> "Machine":
        return cls(
            np.empty((MAX_NODES, 4), dtype=np.int64),
            np.zeros(MAX_NODES, dtype=np.int64),
            np.zeros(MAX_NODES, dtype=np.int64),
            np.zeros(MAX_ARITY + 1, dtype=np.int64),
            worker * SCRATCH_TILES * min(TILE, rows.n_words),
            rows.first_row + worker * KEPT_ROWS * rows.n_words,
            np.zeros((1 << MEMO_BITS if remembers else 0, 3)),
        )


@inline
def row_of(rows: BitRows, test: int) -> int:
    return rows.first_test + test * rows.n_words


@inline
def write_step(steps: Ints, at: int, out: int, question: int, then: int, otherwise: int) -> None:
    step = steps[at & _ANY]
    step[0], step[1], step[2], step[3] = out, question, then, otherwise


@helper
def translate(tree: Ints, rows: BitRows, machine: Machine, n_steps: int) -> tuple[int, int]:
    """Add the tree's steps after `n_steps`. Returns the new count, and the result's offset."""
    offsets, inner, n_inner = machine.offsets, machine.inner, 0
    for place in range(trees.length_of(tree[0])):
        offsets[place] = row_of(rows, trees.argument_of(tree[place]))
        inner[n_inner & _ANY] = place
        n_inner += trees.arity_of(tree[place]) > 0
    free = machine.scratch  # tiles are used as a stack
    for number in range(n_inner - 1, -1, -1):
        place = inner[number & _ANY] & _ANY
        if trees.op_of(tree[place]) == VOTE:
            n_steps, free = _translate_vote(tree, place, free, rows, machine, n_steps)
        else:
            n_steps, free = _translate_select(tree, place, free, rows, machine, n_steps)
    return n_steps, offsets[0]


@inline
def _translate_select(
    tree: Ints, place: int, free: int, rows: BitRows, machine: Machine, n_steps: int
) -> tuple[int, int]:
    """A node that only repeats a test, its opposite or a constant needs no step."""
    op, arity, asked = trees.op_of(tree[place]), trees.arity_of(tree[place]), tree[place + 1]
    second = pick(arity > 1, place + 1 + trees.length_of(asked), place) & _ANY
    third = pick(arity > 2, second + trees.length_of(tree[second]), place) & _ANY
    never, always, offsets = row_of(rows, NEVER), row_of(rows, ALWAYS), machine.offsets
    # A part that it lacks reads the node's own entry, which is NEVER's row, as its argument is 0.
    question, given, last = offsets[place + 1], offsets[second], offsets[third]
    then = pick(op == OR, always, given)
    otherwise = pick(op == OR, given, pick(op == NOT, always, last))
    width = min(TILE, rows.n_words)
    out = free - width * ((question < never) + (given < never) + (last < never))
    write_step(machine.steps, n_steps, out, question, then, otherwise)
    is_test = (question >= never) & (then == always) & (otherwise == never)
    is_opposite = (trees.op_of(asked) == TEST) & (then == never) & (otherwise == always)
    result = pick(is_test, question, pick((then == otherwise) & (then >= never), then, out))
    offsets[place] = result = pick(is_opposite, row_of(rows, trees.argument_of(asked) ^ 1), result)
    return n_steps + (result == out), out + width * (result == out)


@inline
def _translate_vote(
    tree: Ints, place: int, free: int, rows: BitRows, machine: Machine, n_steps: int
) -> tuple[int, int]:
    """Keep, for each total that still matters, the rows with at least that many points so far."""
    k, n = trees.argument_of(tree[place]), trees.arity_of(tree[place])
    reached, never, width = machine.reached, row_of(rows, NEVER), min(TILE, rows.n_words)
    part, seen, to_come = place + 1, 0, trees.tally(tree, place)[0]
    reached[0] = row_of(rows, ALWAYS)
    for number in range(1, n + 1):
        voter, points = machine.offsets[part & _ANY], trees.points_of(tree[part & _ANY])
        free -= width * (voter < never)
        for total in range(min(seen + points, k), max(0, k - to_come + points - 1), -1):
            if number == 1:
                reached[total & _ANY] = voter
                continue
            before = pick(total <= seen, reached[total & _ANY], never)
            target = free if number == n else machine.scratch + (_COUNTERS + total) * width
            write_step(
                machine.steps, n_steps, target, voter, reached[max(total - points, 0)], before
            )
            reached[total & _ANY] = target
            n_steps += 1
        part += trees.length_of(tree[part & _ANY])
        seen, to_come = seen + points, to_come - points
    machine.offsets[place] = free
    return n_steps, free + width


@helper
def run(n_steps: int, result: int, rows: BitRows, machine: Machine) -> tuple[float, float]:
    """Carry out the steps. Returns the weight of the negatives and positives set in `result`."""
    bits, steps = rows.bits, machine.steps
    negatives = positives = 0.0
    for start in range(0, rows.n_words, TILE):
        width = min(TILE, rows.n_words - start)
        for step in range(n_steps):
            out, question = _at(steps[step, 0], start, rows), _at(steps[step, 1], start, rows)
            then, otherwise = _at(steps[step, 2], start, rows), _at(steps[step, 3], start, rows)
            # The question serves as either constant, which saves reading another row.
            then = pick(steps[step, 2] == row_of(rows, ALWAYS), question, then)
            otherwise = pick(steps[step, 3] == row_of(rows, NEVER), question, otherwise)
            for word in range(0, width, BLOCK):
                select_block(bits, out + word, question + word, then + word, otherwise + word)
        found = _weigh(bits[_at(result, start, rows) :], rows, start, width)
        negatives += found[0]
        positives += found[1]
    return negatives, positives


@inline
def _at(offset: int, start: int, rows: BitRows) -> int:
    """Whole rows are read from the tile's start. Scratch tiles stay where they are."""
    return offset + (start if offset >= rows.first_row else 0)


@inline
def _weigh(words: Words, rows: BitRows, start: int, width: int) -> tuple[float, float]:
    as_negative, as_positive = rows.weights[0][start:], rows.weights[1][start:]
    negatives = positives = np.uint64(0)
    for word in range(width):
        ones = count_ones(words[word])
        negatives += ones * as_negative[word]
        positives += ones * as_positive[word]
    return float(np.int64(negatives)), float(np.int64(positives))
