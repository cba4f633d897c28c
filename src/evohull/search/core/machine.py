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
from evohull.search.core.trees import AND, MAX_ARITY, MAX_NODES, NOT, OR, VOTE
from evohull.search.core.vectors import BLOCK, count_ones, select_block

_STACK_FLOOR = 3  # a step reads the top three entries, whatever its arity
_COUNTERS = SCRATCH_TILES - MAX_ARITY - 1  # a vote's running counts use the tiles from here on
_ANY = 2**31 - 1  # an index masked by this is known not to be negative
MEMO_BITS = 13


class Machine(NamedTuple):
    """One worker's buffers."""

    steps: Ints  # offsets into the bits: out, question, then, otherwise
    stack: Ints
    scratch: int  # the offset of this worker's tiles
    kept: int  # and of its whole rows
    memo: Floats  # recent trees: a hash, and the point

    @classmethod
    def on(cls, rows: BitRows, worker: int = 0, remembers: bool = False) -> "Machine":
        return cls(
            np.empty((MAX_NODES, 4), dtype=np.int64),
            np.zeros(SCRATCH_TILES, dtype=np.int64),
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
    stack, width = machine.stack, min(TILE, rows.n_words)
    never, always = row_of(rows, NEVER), row_of(rows, ALWAYS)
    top = _STACK_FLOOR
    for place in range(trees.length_of(tree[0]) - 1, -1, -1):
        node = tree[place]
        op, arity = trees.op_of(node), trees.arity_of(node)
        first, second, third = stack[top - 1 & _ANY], stack[top - 2 & _ANY], stack[top - 3 & _ANY]
        top -= arity
        out = machine.scratch + top * width
        if op == VOTE:
            n_steps = _translate_vote(tree[place:], top, out, rows, machine, n_steps)
        else:
            then = always if op == OR else never if op == NOT else second
            otherwise = (
                never if op == AND else second if op == OR else always if op == NOT else third
            )
            write_step(machine.steps, n_steps, out, first, then, otherwise)
            n_steps += arity > 0
        stack[top & _ANY] = out if arity > 0 else row_of(rows, trees.argument_of(node))
        top += 1
    return n_steps, stack[_STACK_FLOOR]


@inline
def _translate_vote(
    vote: Ints, bottom: int, out: int, rows: BitRows, machine: Machine, n_steps: int
) -> int:
    """Keep, for each total that still matters, the rows with at least that many points so far."""
    k, n, width = trees.argument_of(vote[0]), trees.arity_of(vote[0]), min(TILE, rows.n_words)
    reached = machine.stack[_COUNTERS:]
    reached[0], part, seen, to_come = row_of(rows, ALWAYS), 1, 0, trees.tally(vote, 0)[0]
    for number in range(1, n + 1):
        voter, points = machine.stack[bottom + n - number], trees.points_of(vote[part])
        for total in range(min(seen + points, k), max(0, k - to_come + points - 1), -1):
            if number == 1:
                reached[total] = voter
                continue
            before = reached[total] if total <= seen else row_of(rows, NEVER)
            target = out if number == n else machine.scratch + (_COUNTERS + total) * width
            if_voted = reached[max(total - points, 0)]
            write_step(machine.steps, n_steps, target, voter, if_voted, before)
            reached[total] = target
            n_steps += 1
        part, seen, to_come = part + trees.length_of(vote[part]), seen + points, to_come - points
    return n_steps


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
