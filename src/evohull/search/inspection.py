"""Kernels that measure and prune finished trees."""

import numpy as np

from evohull.arrays import Floats, Ints, Words
from evohull.search import edits, trees
from evohull.search.bitrows import BitRows
from evohull.search.compiling import inline, kernel
from evohull.search.machine import Machine
from evohull.search.scoring import weigh_tree
from evohull.search.vectors import count_ones


@kernel
def measure(rates: Floats, flags: Words, forest: Ints, rows: BitRows, machine: Machine) -> None:
    """Fill in each tree's FPR and TPR and, for as many trees as `flags` has room, its bits."""
    for member in range(len(forest)):
        rates[member, 0], rates[member, 1] = weigh_tree(forest[member], machine.kept, rows, machine)
        if member < len(flags):
            for word in range(rows.n_words):
                flags[member, word] = rows.bits[machine.kept + word]


@kernel
def prune(
    forest: Ints, spare: Ints, stakes: Floats, least: float, rows: BitRows, machine: Machine
) -> None:
    """Drop every part without which less than `least` of the stakes would be decided otherwise.

    `stakes` holds what one row of each word is worth.
    """
    for tree in forest:
        weigh_tree(tree, machine.kept, rows, machine)
        attempt = 2
        while attempt < 2 * trees.length_of(tree[0]):
            trees.copy_tree(spare, tree)
            edits.drop(spare, attempt // 2, attempt % 2)
            weigh_tree(spare, machine.kept + rows.n_words, rows, machine)
            attempt += 1
            if _disagreement(stakes, rows, machine) < least:
                trees.copy_tree(tree, spare)
                weigh_tree(tree, machine.kept, rows, machine)
                attempt = 2


@inline
def _disagreement(stakes: Floats, rows: BitRows, machine: Machine) -> float:
    """Between the machine's two kept rows."""
    first, second, total = rows.bits[machine.kept :], rows.bits[machine.kept + rows.n_words :], 0.0
    for word in range(rows.n_words):
        total += np.int64(count_ones(first[word] ^ second[word])) * stakes[word]
    return total
