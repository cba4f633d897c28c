"""Dropping the parts of finished trees that decide too few rows."""

import numpy as np

from evohull.arrays import Floats, Ints
from evohull.runtime.compiling import inline, kernel
from evohull.search.core import trees
from evohull.search.core.bitrows import BitRows
from evohull.search.core.machine import Machine
from evohull.search.core.packed_rows import PackedRows
from evohull.search.core.scoring import weigh_tree
from evohull.search.core.vectors import count_ones
from evohull.search.guided import edits


def pruned(forest: Ints, packed: PackedRows, least_share: float) -> Ints:
    """The trees, without parts that decide no rows, or less than a share of their weight."""
    forest, least = forest.copy(), max(least_share, 1e-300)
    spare = np.zeros(forest.shape[1], dtype=np.int64)
    _prune(forest, spare, packed.row_shares, least, packed.rows, Machine.on(packed.rows))
    return forest


@kernel
def _prune(
    forest: Ints, spare: Ints, row_shares: Floats, least: float, rows: BitRows, machine: Machine
) -> None:
    """Drop every part without which less than `least` of the weight would be decided otherwise.

    `row_shares` holds one row's share of the weight, for each word.
    """
    for member in range(len(forest)):
        tree = forest[member]
        weigh_tree(tree, machine.kept, rows, machine)
        at, laxer = 1, 0
        while at < trees.length_of(tree[0]):
            trees.copy_tree(spare, tree)
            edits.drop(spare, at, laxer)
            weigh_tree(spare, machine.kept + rows.n_words, rows, machine)
            at, laxer = (at, laxer + 1) if laxer < trees.points_of(tree[at]) else (at + 1, 0)
            if _disagreement(row_shares, rows, machine) < least:
                trees.copy_tree(tree, spare)
                weigh_tree(tree, machine.kept, rows, machine)
                at, laxer = 1, 0


@inline
def _disagreement(row_shares: Floats, rows: BitRows, machine: Machine) -> float:
    """Between the machine's two kept rows."""
    first, second, total = rows.bits[machine.kept :], rows.bits[machine.kept + rows.n_words :], 0.0
    for word in range(rows.n_words):
        total += np.int64(count_ones(first[word] ^ second[word])) * row_shares[word]
    return total
